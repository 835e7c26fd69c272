"""--asan and --gdb, for programs and for operators' tests."""

import pytest


@pytest.fixture(scope="module")
def run(build_program):
    return build_program("raw_pointers.asc", asan=True)


@pytest.mark.parametrize(
    ("scenario", "comment", "message"),
    [
        ("global", "past the global buffer", "a raw pointer reads bytes 256 to 260 of argument 0, which has 256"),
        (
            "on_chip",
            "into the next buffer",
            "a raw pointer writes bytes 256 to 260 of UB, outside the buffers that GetPhyAddr gave",
        ),
        ("stack", "past the array", "this writes 4 bytes outside a variable or array"),
    ],
)
def test_asan_finds_one_element_too_far(run, place, scenario, comment, message):
    inside, outside = (run(scenario, EXCESS=excess) for excess in "01")
    assert (inside.returncode, inside.stderr) == (0, "")
    assert outside.returncode == 1
    assert outside.stderr.splitlines()[0] == f"{place(comment)}: error: out-of-bounds: {message}"


def test_gdb_stops_in_the_kernel(opkiln_command, tmp_path):
    source = tmp_path / "trap.asc"
    source.write_text(
        "__global__ void Kernel(int given) {\n  int twice = 2 * given;\n  if (twice > 2) AscendC::Trap();\n}\n"
        "int main(int count, char**) { ICPU_RUN_KF(Kernel, 1, count); }\n"
    )
    stopped = opkiln_command("run --gdb", source, "--", "a b", typed="print twice\n")
    assert stopped.returncode == 1
    assert f"Kernel (given=2) at {source}:3\n" in stopped.stdout
    assert "$1 = 4\n" in stopped.stdout

    clean = opkiln_command("run --gdb", source)
    assert clean.returncode == 0
    assert "Stopped" not in clean.stdout


def test_operator_tests_under_asan_and_gdb(opkiln_command, sources, place):
    result = opkiln_command("--asan --gdb --ops=last", "--ops-root", sources.parent / "ops", typed="print index\n")
    read = place("the operator's read")
    assert result.returncode == 1
    assert f"{read}: error: out-of-bounds: a raw pointer reads bytes 12 to 16 of x, which has 12" in result.stdout
    assert "$1 = 3\n" in result.stdout
    assert "1 passed" in result.stdout


def test_no_wheel_is_instrumented(opkiln_command):
    result = opkiln_command("--asan --pkg")
    assert result.returncode == 2
    assert "are for tests, so they do not go with --pkg" in result.stderr
