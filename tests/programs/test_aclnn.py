"""aclnn from programs and examples."""

import shutil

import pytest


@pytest.fixture(scope="module")
def run(build_program, echo):
    return build_program("aclnn_calls.cpp", operators=echo)


def test_every_kind_of_argument(run):
    result = run("every_argument")
    assert (result.returncode, result.stderr) == (0, "")
    # Twice, the second elements of a strided view and of a plain tensor are added to the total.
    assert result.stdout == f"count 3\ncount 3\n100\n{2 * (13 + 1)} 1 \n3 0.25 1 4 0 6 0.5 -1.5 6 0 2.5 6 \n"


def test_tensor_variant_reads_the_device(run):
    assert run("values_from_a_tensor").stdout == "count 0\n77 \n"


def test_status_codes(run):
    first, second = "aclnnEchoV1GetWorkspaceSize returns", "aclnnEchoV1 returns"
    lines = run("wrong_calls").stderr.replace("warning: ", "").splitlines()
    assert lines[:11] == [
        f"{first} 161001: 'total' is null",
        f"{first} 161002: 'seen' was never created, or has been destroyed",
        f"{first} 161002: 'total' is an aclIntArray, but it must be an aclTensor",
        f"{first} 561002: count is negative",
        f"{second} 161002: 'total' is not in memory of device 0",
        f"{second} 161002: 'seen' takes bytes 0 to 268 of its aclrtMalloc, which has 256",
        f"{second} 161001: the workspace has no memory",
        "aclCreateTensor returns 161002: no tensor has the shape (-1,)",
        f"aclCreateTensor returns 161002: a stride or offset of {2**63 - 1} leads outside any memory",
        f"{second} 161002: workspaceSize is 99, but the call needs 100",
        f"{second} 161002: the executor, which one run uses up, was never created, or has been destroyed",
    ]
    assert lines[11].startswith(f"{first} 161002: the dtypes are (total: float32, ")


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("unwritten_output", "error: uninitialized: nothing writes bytes 48 to 52 of seen, which has 52\n"),
        (
            "workspace_freed_too_early",
            "error: race: aclnnEchoV1 uses the workspace, which is freed before it is synchronised\n",
        ),
    ],
)
def test_findings(run, scenario, message):
    result = run(scenario)
    assert result.returncode == 1
    assert message in result.stderr


def test_run_command_builds_the_operators(opkiln_command, sources):
    options = ("--ops=echo", "--ops-root", sources.parent / "ops")
    result = opkiln_command("run", sources / "aclnn_calls.cpp", *options, "--", "values_from_a_tensor")
    assert (result.returncode, result.stdout) == (0, "count 0\n77 \n")


def test_example_of_add(opkiln_command, repository):
    result = opkiln_command("--run_example add eager cust", "--ops-root", repository / "ops")
    assert (result.returncode, result.stdout) == (
        0,
        "Running test_aclnn_add.cpp on the simulator\nThe sums are right.\nPassed test_aclnn_add.cpp\n",
    )


def test_examples_that_cannot_pass(opkiln_command, sources, tmp_path):
    folder = shutil.copytree(sources.parent / "ops" / "last", tmp_path / "last")

    def run_examples():
        result = opkiln_command("--run_example last eager", "--ops-root", tmp_path)
        return result.returncode, result.stdout + result.stderr

    assert run_examples() == (2, f"error: last has no example: no file matches {folder}/examples/test_aclnn_*.cpp\n")

    (folder / "examples").mkdir()
    (folder / "examples" / "test_aclnn_last.cpp").write_text('#include "aclnn_last.h"\nint main() { return 3; }\n')
    assert run_examples() == (
        1,
        "Running test_aclnn_last.cpp on the simulator\nFAILED test_aclnn_last.cpp: exit status 3\n",
    )

    (folder / "op_api").mkdir()
    (written := folder / "op_api" / "aclnn_last.cpp").touch()
    assert run_examples() == (
        1,
        f"FAILED test_aclnn_last.cpp: {written} is hand-written op_api code, which opkiln does not support yet\n",
    )
