"""The tests that an operator gets from its rules, and the comparison of rules with the OpDef."""

import pytest
from pytest_runs import run_tests

from opkiln.capacity import load_rules
from opkiln.capacity.boundaries import boundaries, trials
from opkiln.capacity.signature import check_signature
from opkiln.errors import BuildError, RulesError
from opkiln.soc import resolve

SOC = resolve("ascend950")
RULES = """
[[require]]
that = "x.elements >= 96 and x.elements % 32 == 0"
message = "x has {x.elements} elements; it needs a multiple of 32 from 96"

[[require]]
that = "y.bytes >= x.elements + a"
message = "y has {y.bytes} bytes; it needs {x.elements + a}"

[outputs]
y.bytes = "2 * x.elements"
z.like = "x"

[[example]]
shapes = { x = [4, 128] }
attrs = { a = 9 }

[[example]]
shapes = { x = [128] }
attrs = { mode = "careless" }

[[example]]
shapes = { x = [33] }
"""


@pytest.fixture(scope="module")
def built(build_probe):
    return build_probe("boundaries", RULES)


def test_boundaries_are_the_smallest_sizes(built):
    first = next(trials(load_rules(built.rules_file), built.definition, SOC))
    found = {each.name: (dict(each.smallest.shapes), dict(each.one_less.shapes)) for each in boundaries(first)}
    assert found == {
        "example1_float32_x": ({"x": (4, 24)}, {"x": (4, 23)}),
        "example1_float32_y": ({"x": (4, 128), "y": (131,)}, {"x": (4, 128), "y": (130,)}),
    }


def test_a_tiling_that_ignores_the_rules_and_a_refused_example_both_fail(built, tmp_path):
    summary = run_tests([built], SOC, build_dir=tmp_path, host=True, kernel=False, gtest_filter="*float32*")
    results = {result.name.split("/")[1]: result for result in summary.results}
    assert {name: result.status for name, result in results.items()} == {
        "example1_float32": "passed",
        "example1_float32_x": "passed",
        "example1_float32_y": "passed",
        "example2_float32": "passed",
        "example2_float32_x": "failed",
        "example2_float32_y": "failed",
        "example3_float32": "failed",
    }
    assert "Does the tiling function call Rules::Check()?" in results["example2_float32_y"].message
    assert "x has 33 elements; it needs a multiple of 32 from 96" in results["example3_float32"].message


ATTRS = '["mode", "wide: bool = False", "pick: int = 0", "a: int = 0", "b: int = 0", "c: int = 0"]'


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        ('"x", "bias"', '"bias", "x"', 'inputs is ["bias", "x"]; the OpDef needs inputs = ["x", "bias"]'),
        (', "inferred"', "", 'outputs is ["y", "z"]; the OpDef needs outputs = ["y", "z", "inferred"]'),
        ("wide: bool = False", "wide: int", f"the OpDef needs attrs = {ATTRS}"),
        ("wide: bool = False", "wide: bool = True", f"the OpDef needs attrs = {ATTRS}"),
        ('["mode", ', "[", f"the OpDef needs attrs = {ATTRS}"),
    ],
)
def test_rules_that_differ_from_the_definition(built, load, old, new, ending):
    rules = load(built.rules_file.read_text().replace(old, new).partition("[[")[0], head="")
    with pytest.raises(RulesError) as caught:
        check_signature(rules, built.definition)
    assert str(caught.value).startswith(f"{rules.path}:2: ")
    assert str(caught.value).endswith(ending)


def test_the_build_compares_rules_with_the_definition(build_probe):
    head = 'format = 1\noperator = { inputs = ["x"], outputs = ["y", "z", "inferred"] }\n'
    with pytest.raises(BuildError, match=r'capacity\.toml:2: inputs is \["x"\]; the OpDef needs'):
        build_probe("mismatch", "", head)
