"""The generated C++, compiled and called, against the Python evaluator; and that against Python itself."""

import json
import math
import random
import subprocess
from fractions import Fraction

import pytest
from toolbox import CXX

from opkiln import ABSENT, TensorSpec
from opkiln.capacity import Call, Evaluation, Tensor, load_rules
from opkiln.capacity.generate import generate
from opkiln.capacity.model import SOC_RESOURCES
from opkiln.dtypes import BY_NAME
from opkiln.errors import TilingError
from opkiln.runtime import open_operators
from opkiln.soc import families, resolve

SOCS = ("ascend950", "ascend910b")
EDGES = [0, 1, -1, 2, -2, 3, -7, 63, 64, 65, 2**31, -(2**32), 3037000499, 3037000500, 2**62, 2**63 - 1, -(2**63)]
INFIX = ["+", "-", "*", "//", "%", "==", "!=", "<", "<=", ">", ">=", "and", "or"]
FUNCTIONS = ["min", "max", "ceil_div", "round_up"]
PAIRS = [f"a {symbol} b" for symbol in (*INFIX, "**")] + [f"{function}(a, b)" for function in FUNCTIONS]
MEASURES = ["x.elements", "x.bytes", "x.itemsize", "x.rank", "x.shape[1]", "x.shape[-2]", "bias.present", "bias.bytes"]
RESOURCES = [f"soc.{name}" for name in SOC_RESOURCES]
AWKWARD_TEXT = '"); int broken; // \\ ??/ %s %n */ {% raw %} 容量 \\'


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(["a", "b", "c", "a", "b", "wide", "shared", str(rng.choice(EDGES[:10]))])
    a, b, c = (f"({random_expression(rng, depth - 1)})" for _ in range(3))
    return rng.choice(
        [
            *(f"{a} {rng.choice(INFIX)} {b}" for _ in range(4)),
            f"{a} {rng.choice(INFIX)} {b} {rng.choice(INFIX)} {c}",
            f"{a} ** ({b} % 5)",
            f"{rng.choice(['-', 'not '])}{a}",
            f"{a} if {b} else {c}",
            f"{rng.choice([*FUNCTIONS, 'mix'])}({a}, {b})",
            f"max({a}, {b}, {c})",
        ]
    )


RANDOM = [random_expression(random.Random(seed), 3) for seed in range(120)]
EXPRESSIONS = [*PAIRS, *MEASURES, *RESOURCES, *RANDOM]
# Attribute `pick` chooses an expression. Its requirement then fails with the result as the message.
RULES = f"""
[values]
shared = "a % 1000 - 3"
"mix(p, q)" = "p // q if q else p"

[[override]]
socs = ["ascend910b"]
values = {{ shared = "b % 7", "mix(p, q)" = "q - p" }}

[outputs]
y.shape = ["10 // (c + 1) if pick == -2 else 2", "soc.ub_bytes + soc.l1_bytes + shared % 2"]
z.bytes = "y.elements + inferred.rank"

[[require]]
that = "pick != -1"
message = {json.dumps(AWKWARD_TEXT.replace("{", "{{").replace("}", "}}"))}

[[require]]
that = "pick != -2 or c != -1"
message = "c is {{c}}"
""" + "".join(
    f'[[require]]\nthat = "pick != {pick}"\nmessage = "={{{text}}}"\n' for pick, text in enumerate(EXPRESSIONS, 1)
)


@pytest.fixture(scope="module")
def built(build_probe):
    return build_probe("expressions", RULES)


@pytest.fixture(scope="module")
def rules(built):
    return load_rules(built.rules_file)


@pytest.fixture(scope="module", params=SOCS)
def soc(request):
    return resolve(request.param)


@pytest.fixture(scope="module")
def probe(built, soc):
    return open_operators([built], soc).probe


@pytest.fixture(scope="module")
def agreed(probe, rules, soc):
    """The result of an expression, or the fault that it meets, after checking that both languages give the same."""

    def call(text, shape=(4, 5), dtype="float32", bias=False, **attrs):
        attrs["pick"] = EXPRESSIONS.index(text) + 1
        x, tensor = TensorSpec(shape, dtype), Tensor(shape, BY_NAME[dtype].bits)
        tensors = dict.fromkeys(["x", "y", "z", "inferred", *["bias"] * bias], tensor)
        expected = Evaluation(rules, Call(soc, tensors, attrs)).check()
        with pytest.raises(TilingError) as caught:
            probe.tiling(x, x if bias else ABSENT, out=(x, x, x), **attrs)
        assert str(caught.value).endswith(expected), (text, attrs)
        return int(expected[1:]) if expected[0] == "=" else expected.split(": ", 1)[1]

    return call


def as_python(text, **names):
    def ceil_div(a, b):
        return math.ceil(Fraction(a, b))

    return eval(text, {"ceil_div": ceil_div, "round_up": lambda a, b: ceil_div(a, b) * b, **names})


@pytest.mark.parametrize("text", PAIRS)
def test_each_operation_on_every_pair_of_edges(agreed, text):
    for a in EDGES:
        for b in EDGES:
            result = agreed(text, a=a, b=b)
            if "**" in text and (b < 0 or (b > 65 and abs(a) > 1)):
                assert result == f"{a} ** {b} {'has a negative exponent' if b < 0 else 'overflows 64 bits'}"
            elif b == 0 and text in ("a // b", "a % b", "ceil_div(a, b)", "round_up(a, b)"):
                assert result.endswith(" divides by zero")
            elif -(2**63) <= (exact := as_python(text, a=a, b=b)) < 2**63:
                assert result == exact
            else:
                assert result.endswith(" overflows 64 bits")


def test_random_expressions(agreed, soc):
    rng, outcomes = random.Random(2), []
    for text in RANDOM * 20:
        a, b, c = (rng.choice([rng.choice(EDGES), rng.randint(-9, 9), rng.randint(-9, 9)]) for _ in range(3))
        attrs = {"a": a, "b": b, "c": c, "wide": rng.random() < 0.5}
        if soc.name == "ascend950":
            values = {"shared": a % 1000 - 3, "mix": lambda p, q: p // q if q else p}
        else:
            values = {"shared": b % 7, "mix": lambda p, q: q - p}
        result = agreed(text, **attrs)
        outcomes.append("value" if isinstance(result, int) else result.split()[-1])
        if outcomes[-1] == "value":
            assert result == as_python(text, **attrs, **values), (text, attrs)
        elif outcomes[-1] == "zero":
            with pytest.raises(ZeroDivisionError):
                as_python(text, **attrs, **values)
    assert min(map(outcomes.count, ("value", "zero", "bits"))) > 50


@pytest.mark.parametrize(
    ("tensor", "expected"),
    [
        ({"shape": (2, 3, 5), "bias": True}, [30, 120, 4, 3, 3, 3, 1, 120]),
        ({"shape": (0, 3)}, [0, 0, 4, 2, 3, 0, 0, "bias is missing"]),
        ({"shape": ()}, [1, 4, 4, 0, "x has rank 0, so no axis 1", "x has rank 0, so no axis -2"]),
        ({"shape": (7,), "dtype": "int4"}, [7, 4, "x has 4-bit elements, so no itemsize in bytes"]),
    ],
)
def test_measures(agreed, tensor, expected):
    assert [agreed(text, **tensor) for text in MEASURES[: len(expected)]] == expected


@pytest.mark.parametrize("family", families())
def test_resources_are_what_the_platform_tells_tiling(built, rules, family):
    soc, x = resolve(family), TensorSpec((4,), "float32")
    probe = open_operators([built], soc).probe
    for text in RESOURCES:
        pick = EXPRESSIONS.index(text) + 1
        with pytest.raises(TilingError) as caught:
            probe.tiling(x, ABSENT, pick=pick)
        assert str(caught.value).endswith(Evaluation(rules, Call(soc, {}, {"pick": pick})).check()), text


def test_defaults_follow_supplied_and_inferred_outputs(probe, rules, soc):
    x = TensorSpec((4, 5), "float32")
    default = Evaluation(rules, Call(soc, {"y": Tensor(None, 32)})).shape("y", 0)
    for y, shape in [(None, default), (TensorSpec((11,), "float32"), (11,))]:
        outputs = probe.tiling(x, ABSENT, out=(y, None, None)).outputs
        assert [tuple(output.shape) for output in outputs] == [shape, (math.ceil((math.prod(shape) + 2) / 4),), (4, 5)]


@pytest.mark.parametrize(("c", "ending"), [(-1, "c is -1"), (-2, "the default size of y is negative: -10")])
def test_a_default_with_no_result_is_explained_by_a_requirement_if_any(probe, c, ending):
    with pytest.raises(TilingError) as caught:
        probe.tiling(TensorSpec((4,), "float32"), ABSENT, pick=-2, c=c)
    assert str(caught.value).endswith(ending)


def test_a_message_stays_text(probe):
    with pytest.raises(TilingError) as caught:
        probe.tiling(TensorSpec((4,), "float32"), ABSENT, pick=-1)
    assert str(caught.value).endswith(AWKWARD_TEXT)


def test_generating_again_leaves_the_files_alone(rules, tmp_path):
    def files():
        generate(rules, "probe", tmp_path)
        return {path.name: path.stat().st_ino for path in tmp_path.iterdir()}

    first = files()
    assert sorted(first) == ["probe_capacity.h", "probe_rules.cpp"]
    assert files() == first


def test_generated_code_is_clean_cpp11(load, repository, tmp_path):
    deepest = f"[values]\ndeep = '{'1+' * 99}1'"
    smallest = b"format = 1\noperator = {inputs = [], outputs = []}"
    for name, text in {
        "full": (repository / "tests/capacity/format_1.toml").read_bytes(),
        "deep": deepest,
        "bare": smallest,
    }.items():
        generate(load(text), name, tmp_path)
    flags = ["-std=c++11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    includes = [f"-I{repository / part / 'include'}" for part in ("tiling", "op_host")]
    subprocess.run([*CXX, *flags, *includes, *tmp_path.glob("*.cpp")], check=True)
