"""Which tests run, what they are called, and what they can use."""

import pytest

SUITES = """
    import numpy as np
    import opkiln
    import pytest

    class AddTilingTest:
        @pytest.mark.parametrize(("dtype", "cores"), [("float16", 1), ("float32", 2)])
        def test_blocks(self, tiling, dtype, cores):
            x = opkiln.TensorSpec((1 << 20,), dtype)
            assert tiling(x, x, aiv_cores=cores).blocks == cores

    @pytest.fixture
    def add(ops):
        return ops.add

    class TestKernel:
        def test_direct(self, op):
            assert op(np.ones(3, "f4"), np.ones(3, "f4")).tolist() == [2, 2, 2]

        def test_through_a_fixture(self, add):
            assert add.definition.type == "Add"

    def test_function(soc, built):
        assert (soc.name, built.definition.name) == ("ascend950", "add")
"""
HOST = ["AddTilingTest.blocks/float16_1", "AddTilingTest.blocks/float32_2", "test_a.function"]
KERNEL = ["TestKernel.direct", "TestKernel.through_a_fixture"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"kernel": False}, HOST),
        ({"host": False}, KERNEL),
        ({"gtest_filter": "*Tiling*:TestKernel.*-*16_?:*fixture"}, [HOST[1], KERNEL[0]]),
    ],
)
def test_stages_and_filter(bench, options, names):
    bench.write("add/tests/test_a.py", SUITES)
    progress = []
    summary = bench.run(**options, on_progress=lambda *step: progress.append(step))
    assert summary.problems_text() == ""
    assert progress == [(index + 1, len(names), name) for index, name in enumerate(names)]
    assert (summary.ok, summary.count("passed"), summary.deselected) == (True, len(names), 5 - len(names))


def test_selecting_nothing_fails(bench):
    assert bench.run().problems_text() == (
        "no test was selected: the operators have no tests in tests/test_*.py or, for this SoC, in tests/ut/"
    )
    bench.write("add/tests/test_a.py", SUITES)
    summary = bench.run(gtest_filter="Nothing.*")
    assert not summary.ok
    assert summary.problems_text() == (
        "no test was selected: none of 5 is for this SoC and these stages and matches --gtest_filter='Nothing.*'"
    )


def test_markers(bench):
    bench.write(
        "add/tests/test_a.py",
        """
        from pytest import mark
        @mark.soc("ascend910b", "Ascend950")
        def test_this_soc(): pass
        @mark.soc("ascend910b")
        def test_other_soc(): pass
        @mark.soc("ascend95")
        def test_misspelt_soc(): pass
        @mark.needs("add")
        def test_built(): pass
        @mark.needs("add", "sub")
        def test_not_built(): pass
        @mark.time_limit("long")
        def test_bad_limit(): pass
        @mark.time_limit(float("inf"))
        def test_no_limit(): pass
        """,
    )
    assert bench.statuses() == {
        "test_a.this_soc": "passed",
        "test_a.misspelt_soc": "failed",
        "test_a.built": "passed",
        "test_a.bad_limit": "failed",
        "test_a.no_limit": "passed",
    }


def test_capacity_rules_bring_boundary_tests(bench):
    results = bench.run([bench.operator(rules_file=bench.add.rules_file)], kernel=False).results
    assert results
    assert {(result.name[:3], result.stage, result.status) for result in results} == {("Add", "host", "passed")}


def test_rng_depends_on_the_name_alone(bench):
    bench.write(
        "add/tests/test_a.py",
        """
        def test_one(rng): raise ValueError(rng.random())
        def test_two(rng): raise ValueError(rng.random())
        """,
    )
    both, alone = bench.results(), bench.results(gtest_filter="*.two")
    assert both["test_a.two"].message == alone["test_a.two"].message
    assert both["test_a.one"].message.splitlines()[0] != both["test_a.two"].message.splitlines()[0]


def test_folders_keep_their_own_modules_and_share_their_siblings(bench):
    bench.write("common/tests/shared.py", "ANSWER = 42")
    for name in ("one", "two"):
        bench.write(f"{name}/op_host/def.cpp", f"OP_ADD({name});")
        bench.write(f"{name}/tests/reference.py", f"OWNER = {name!r}")
        bench.write(f"{name}/tests/only_{name}.py", "")
        bench.write(f"{name}/tests/conftest.py", f"import pytest\n@pytest.fixture\ndef owner(): return {name!r}")
        bench.write(
            f"{name}/tests/test_same.py",
            f"""
            from importlib.util import find_spec
            import reference, shared
            def test_own(owner):
                assert (owner, reference.OWNER, shared.ANSWER) == ({name!r}, {name!r}, 42)
                assert not (find_spec("only_one") and find_spec("only_two"))
            """,
        )
    summary = bench.run([bench.operator("one"), bench.operator("two")])
    assert [(result.operator, result.status) for result in summary.results] == [("one", "passed"), ("two", "passed")]
