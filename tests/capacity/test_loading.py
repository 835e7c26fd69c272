"""What the loader accepts, and the exact words with which it refuses the rest."""

import contextlib
import random
import re
from pathlib import Path

import pytest

from opkiln.capacity import Call, Evaluation, Tensor
from opkiln.capacity.generate import generate
from opkiln.errors import RulesError
from opkiln.soc import resolve

FORMAT_1 = Path(__file__).with_name("format_1.toml").read_bytes()
REQUIRE = '[[require]]\nthat = "1"\n'


def refusal(load, *arguments, **options):
    with pytest.raises(RulesError) as caught:
        load(*arguments, **options)
    return str(caught.value).partition("capacity.toml:")[2].lstrip()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("size", "unknown name 'size'; did you mean SIZE?"),
        ("true", "unknown name 'true'; did you mean True?"),
        ("x", "x is a tensor; use a measure of it, such as x.elements or x.bytes"),
        ("x.byte", "x has no 'byte'; did you mean bytes?"),
        ("bais.rank", "unknown tensor 'bais'; did you mean bias?"),
        ("soc.ub", "soc has no 'ub'; known: aiv_cores, aic_cores, ub_bytes, l1_bytes, l0a_bytes, l0b_bytes, "
                   "l0c_bytes, l2_bytes"),
        ("x.shape", "x.shape needs an axis, such as x.shape[0]"),
        ("x.shape[8]", "an axis must be a number from -8 to 7"),
        ("mode", 'the attribute mode has no type; declare it as "mode: bool" or "mode: int"'),
        ("SIZE / 2", "/ gives fractions; use // to round down or ceil_div(a, b) to round up"),
        ("ceildiv(1, 2)", "unknown function 'ceildiv'; did you mean ceil_div?"),
        ("min(1)", "min is given 1 argument(s); it takes 2 or more"),
        ("f(1, 2)", "f is given 2 argument(s); it takes 1"),
        ("f", "f is a function; call it as f(...)"),
        ("SIZE(1)", "SIZE is a value, not a function"),
        ("1 + 0.5", "'0.5' is not part of the rules language"),
        ("1 << 4", "'1 << 4' is not part of the rules language"),
        ("x.bytes.real", "'x.bytes.real' is not part of the rules language"),
        ("open(1).read()", "'open(1).read()' is not part of the rules language"),
        ("1 +", "this is not an expression: invalid syntax"),
        ("1 # + 2", "the character '#' cannot be part of an expression"),
        ("min(1\uff0c2)", "the character '\uff0c' cannot be part of an expression"),
        ("9223372036854775808", "a number is too large; the largest is 9223372036854775807"),
    ],
)  # fmt: skip
def test_bad_expression(load, expression, message):
    text = f'[values]\nSIZE = 4\n"f(n)" = "n"\nv = "{expression}"\n'
    assert refusal(load, text) == f"6: in {expression!r}: {message}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[value]", "3: unknown key 'value' in the file; did you mean values?"),
        ("[outputs.y]\n\ncontainr = true", "5: unknown key 'containr' in outputs.y; did you mean container?"),
        ("[outputs.w]", "3: unknown key 'w' in outputs; known: y, z"),
        ("[outputs.y]\ncontainer = 1", "4: outputs.y.container is an integer; it must be true or false"),
        ("[outputs.y]\nlike = 'x'\nbytes = 4", "4: y has both bytes and like; it can have one default size"),
        ("[outputs.y]\nlike = 'bis'", "4: unknown tensor 'bis'; did you mean bias?"),
        (f"[outputs.y]\nshape = {[1] * 9}", "4: outputs.y.shape has 9 dimensions; the limit is 8"),
        ("[require]", "3: require is a table; it must be an array"),
        (f"{REQUIRE}message = 'a'\n{REQUIRE}", "6: require lacks the key 'message'"),
        (f"{REQUIRE}message = 'a {{'", "5: the message has a lone '{'; write '{{' for the character itself"),
        (f'{REQUIRE}message = "\\u0000"', "5: require.message must be text, not empty and with no control characters"),
        (f"{REQUIRE}message = 'a'\nsocs = []", "6: require.socs is empty; it needs at least one SoC"),
        (f"{REQUIRE}message = 'a'\nsocs = ['a.ini']", "6: 'a.ini' is not the name of a SoC"),
        ("[values]\na = 1.5", "4: values.a must be an expression in a string, or an integer of at most 64 bits"),
        ("[values]\nint = 1", "4: int cannot be a name, because Python, C++ or the generated class uses it"),
        ("[values]\n'a;b' = 1", "4: 'a;b' cannot be a name; use up to 64 ASCII letters, digits and single inner "
                                "underscores"),
        ("[values]\nx = 1", "4: x is already a parameter of the operator"),
        ("[values]\nf = 1\n'f(a)' = 2", "5: f is already defined on line 4"),
        ("[values]\n'f(a, a)' = 2", "4: 'f(a, a)' names a parameter twice"),
        ("[values]\na = 'b'\nb = 'a if wide else 0'", "4: a definition depends on itself: a -> b -> a"),
        ("[values]\n'f(n)' = 'f(n - 1)'", "4: a definition depends on itself: f -> f"),
        ("[values]\na = 'y.bytes'\n[outputs.y]\nbytes = 'a'",
         "4: a definition depends on itself: a -> the default size of y -> a"),
        ("[values]\na = 1\nb = 'a'\n[[override]]\nsocs = ['ascend950']\nvalues.a = 'b'",
         "8: a definition depends on itself: a -> b -> a"),
        ("[values]\nsize = 1\n[[override]]\nsocs = ['ascend950']\n[override.values]\nsise = 2",
         "8: sise is not in [values], so it cannot be overridden; did you mean size?"),
        ("[values]\na = 1\n" + "".join(f"[[override]]\nsocs = ['ascend910{s}']\nvalues.a = 2\n" for s in ("b", "_93")),
         "10: line 7 already overrides a for architecture 2201"),
        ("[[example]]\nshapes = { x = [-1] }", "4: example.shapes.x must lie between 0 and 9223372036854775807"),
        ("[[example]]\nshapes = {}\nattrs.wide = 1", "5: example.attrs.wide is an integer; it must be true or false"),
        ("[values]\na = \n", "4: 'a = ' is not valid TOML: Invalid value"),
        ('[values]\na = """1 + # [\n2"""', "4: in '1 + # [ 2': the character '#' cannot be part of an expression"),
        ("[values] # ['\"\na = '''1 +\n\n2''' # ]\nb = 'x.rnk'", "7: in 'x.rnk': x has no 'rnk'; did you mean rank?"),
    ],
)  # fmt: skip
def test_bad_entry(load, text, message):
    assert refusal(load, text) == message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "1: the file must start with: format = 1"),
        (b"format = 1", "1: the file lacks the key 'operator'"),
        (b"format = 2\n[new]", "1: the file has format 2; this opkiln reads format 1, so upgrade opkiln"),
        ("format = 1\n# 注释".encode("gbk"), "2: this is not UTF-8 text; save the file as UTF-8"),
        (b"format = 1\n[operator]\ninputs = ['x', 'x']\noutputs = []", "3: x is declared twice"),
        (b"format = 1\noperator = {inputs = ['x'], outputs = ['x']}\noutputs.x.bytes = 4",
         "3: x is also an input, so it cannot have a default size"),
    ],
)  # fmt: skip
def test_bad_file(load, content, message):
    assert refusal(load, content) == message


def test_unknown_soc_gets_near_matches(load):
    message = refusal(load, f"{REQUIRE}message = 'a'\nsocs = ['ascend9500']")
    assert message.startswith("6: unknown SoC 'ascend9500'; did you mean ascend950")


def chain(link, count):
    return "[values]\n" + "".join(link.format(n=n, m=n + 1) + "\n" for n in range(count))


OVER_A_LIMIT = {
    "file": ("#" * 70000, "bytes; the limit is 65536"),
    "characters": (f"values.a = '{' ' * 1000}1'", "values.a has 1001 characters; the limit is 1000"),
    "arrays": ("a = " + "[" * 30000, "tables and arrays nest more than 16 deep, which is the limit"),
    "dotted_key": ("a." * 30000 + "a = 1", "tables and arrays nest more than 16 deep, which is the limit"),
    "parentheses": (f"values.a = '{'(' * 400}1{')' * 400}'", "nests more than 100 deep, which is the limit"),
    "signs": (f"values.a = '{'-' * 999}1'", "nests more than 100 deep, which is the limit"),
    "sum": (f"values.a = '{'1+' * 100}1'", "nests more than 100 deep, which is the limit"),
    "names": (chain("a{n} = 'a{m}'", 3000) + "a3000 = 1", "nest more than 100 deep, which is the limit"),
    "names_backwards": (chain("a{m} = 'a{n}'", 3000) + "a0 = 1", "nest more than 100 deep, which is the limit"),
    "calls": (chain("'f{n}(a)' = 'f{m}(a) + f{m}(a)'", 40) + "'f40(a)' = 1", "20000 steps, which is the limit"),
    "ors": (f"values.a = '{'(' * 60}1{' or 1)' * 60}'", "20000 steps, which is the limit"),
}


@pytest.mark.parametrize("case", OVER_A_LIMIT)
def test_limit(load, case):
    text, ending = OVER_A_LIMIT[case]
    assert refusal(load, text).endswith(ending)


def test_a_value_is_computed_once_however_often_it_is_used(load):
    rules = load(chain("a{n} = 'a{m} + a{m}'", 49) + "a49 = 1")
    assert Evaluation(rules, Call(resolve("ascend950"), {})).value("a0") == 2**49


def meaning(rules, soc):
    tensors = {"x": Tensor((3, 1000), 16), "state": Tensor((4,), 32)}
    outputs = dict.fromkeys(rules.defaults, Tensor(None, 16))
    evaluation = Evaluation(rules, Call(resolve(soc), tensors | outputs, {"parts": 7}))
    return evaluation.check(), list(map(evaluation.value, rules.constants)), [evaluation.shape(n, 0) for n in outputs]


@pytest.mark.parametrize(
    "content",
    [FORMAT_1, b"\xef\xbb\xbf" + FORMAT_1.replace(b"\n", b"\r\n"), FORMAT_1.replace(b"]\n", "]  # 容量\n".encode())],
    ids=["clean", "windows", "chinese_comments"],
)
def test_format_1_keeps_its_meaning(load, content):
    rules = load(content)
    shapes = [(3, 1000), (7, 3)]
    assert meaning(rules, "ascend910_93") == (None, [32, 6016, -4, 2, 7, 0], [(3008,), *shapes])
    assert meaning(rules, "ascend950") == ("{parts} is 7; at most 6", [256, 6144, -4, 2, 7, 0], [(3072,), *shapes])


def test_the_documented_example_loads(load, repository):
    text = re.search(r"```toml\n(.*?)```", (repository / "docs/capacity-rules.md").read_text(), re.DOTALL)[1]
    call = Call(resolve("ascend950"), {"x": Tensor((3, 1000), 16), "packed": Tensor((5,), 16)})
    assert Evaluation(load(text, head=""), call).check() == "packed has 10 bytes; it needs at least 6144"


def mutate(rng, tokens):
    extras = ['"""', "'", "[[", "]", "{", "}", "\\", "\0", "\r", "=", ".", "9" * 30, "1979-05-27", "lambda", "é", "()"]
    tokens = list(tokens)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randint(0, 2)] = rng.choices(rng.choice([tokens, tokens, extras]), k=rng.randint(0, 2))
    return "".join(tokens).encode()


def test_damaged_files_give_rules_or_an_error_with_a_line(load, tmp_path):
    rng, loaded = random.Random(1), 0
    tokens = re.findall(r'"\w*"|\w+|\W', FORMAT_1.decode())
    for _ in range(1500):
        content = mutate(rng, tokens)
        try:
            rules = load(content)
        except RulesError as error:
            message = str(error)
        else:
            message, loaded = None, loaded + 1
            generate(rules, "op", tmp_path)
            with contextlib.suppress(RulesError):
                meaning(rules, "ascend950")
        assert message is None or re.search(r"capacity\.toml:\d+: ", message), content
    assert loaded > 50
