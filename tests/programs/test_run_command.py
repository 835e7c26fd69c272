"""`opkiln run` as users call it."""

import json

import pytest
from toolbox import line_of


@pytest.fixture
def run_scenario(opkiln_command, sources):
    files = (sources / "launches.asc", sources / "runtime_calls.cpp")
    return lambda scenario, *flags: opkiln_command("run", *files, *flags, "--", scenario)


def test_no_check_leaves_out_undefined_data_and_keeps_bounds(run_scenario):
    result = run_scenario("half_written", "--no-check")
    assert (result.returncode, result.stdout) == (0, "1 32\n1 0\n")
    assert run_scenario("used_again", "--no-check").stdout == f"{0x01010101} 0\n"
    assert "error: out-of-bounds: " in run_scenario("overrun", "--no-check").stderr


@pytest.mark.parametrize("scenario", ["freed_too_early", "copied_too_early"])
def test_no_check_leaves_out_the_hosts_races(run_scenario, scenario):
    result = run_scenario(scenario, "--no-check")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_compilers_options_free_the_reserved_part_of_ub(run_scenario):
    stack, calls = "--cce-disable-vf-stack-reserved-ubuf", "--cce-disable-asc-reserved-ubuf"
    for options, kibibytes in (("-g", 248), (calls, 250), (stack, 254)):
        refusal = f"error: capacity: 1 x 262144 bytes do not fit in UB: it has {kibibytes << 10} bytes"
        result = run_scenario("all_of_ub", f"--bisheng_flags={options}")
        assert refusal in result.stderr
        assert result.stdout == f"{kibibytes << 10}\n"
    result = run_scenario("all_of_ub", f"--bisheng_flags={stack},{calls}")
    assert (result.returncode, result.stdout) == (0, "262144\n7\n")


def test_auto_sync_off_and_time_limit(run_scenario, place):
    flags = ("--no-auto-sync", "--time-limit=0.3")
    assert run_scenario("relies_on_auto_sync", *flags).stderr.startswith(
        f"{place('relies on the compiler')}: error: race: "
    )
    result = run_scenario("endless", *flags)
    assert result.returncode == 1
    assert ": error: timeout: the launch passed its time limit here" in result.stderr


@pytest.mark.parametrize(
    ("scenario", "comment", "message"),
    [
        (
            "host_reads_device",
            "the host's read",
            "runtime-misuse: host code touches byte 12 of device memory; copy it with aclrtMemcpy",
        ),
        (
            "host_reads_after_kernel",
            "the host's read of a result",
            "runtime-misuse: host code touches byte 8 of device memory; copy it with aclrtMemcpy",
        ),
        ("host_crash", "the host's crash", "crash: host code touched invalid memory at 0x0"),
    ],
)
def test_host_fault_has_its_line(run_scenario, place, scenario, comment, message):
    result = run_scenario(scenario)
    assert (result.returncode, result.stderr.splitlines()[0]) == (1, f"{place(comment)}: error: {message}")


def test_flags_arguments_and_rebuilds(opkiln_command, tmp_path):
    folder = tmp_path / "a folder $HOME"
    (folder / "include").mkdir(parents=True)
    header = folder / "include" / "greet.h"
    header.write_text('__global__ void Greet() { printf(WORD " 1\\n"); }\n#define GREET() Greet<<<1>>>()\n')
    (folder / "main.asc").write_bytes(
        b'\xef\xbb\xbf#include <greet.h>\r\n#include "acl/acl.h"\r\n'
        b"int main(int count, char** given) { aclrtSetDevice(0); GREET(); puts(given[count - 1]); return count; }\r\n"
    )
    arguments = ("main.asc", "-Iinclude", '-DWORD="it\'s; $x"', "-v", "--", "-D", "last one")

    first = opkiln_command("run", *arguments, cwd=folder)
    assert (first.returncode, first.stdout) == (3, "last one\nit's; $x 1\n"), first.stderr
    assert opkiln_command("run", *arguments, cwd=folder).stderr == ""

    header.write_text(header.read_text().replace(" 1\\n", " 2\\n"))
    assert opkiln_command("run", *arguments, cwd=folder).stdout == "last one\nit's; $x 2\n"


def test_compile_error_keeps_the_users_line(opkiln_command, tmp_path):
    source = tmp_path / "wrong.asc"
    source.write_text("__global__ void Kernel() {}\nint main() {\n  Kernel\n    <<<1, 0,\n  missing>>>();\n}\n")
    result = opkiln_command("run", source)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: wrong.asc did not build:\n{source}:5:3: error: ")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("-D1=2", "Invalid value for '-D': '1=2' is not NAME or NAME=VALUE"),
        ("--time-limit=nan", "it is nan, but it must be above 0"),
        ("--soc=ascend310p", "kernels cannot be built or run for ascend310p"),
    ],
)
def test_wrong_call(opkiln_command, sources, flag, message):
    result = opkiln_command("run", sources / "launches.asc", flag)
    assert result.returncode == 2
    assert message in result.stderr


def test_profile_covers_each_launch_and_leaves_the_programs_output_alone(run_scenario, sources, tmp_path):
    plain, profiled = run_scenario("every_form"), run_scenario("every_form", "--profile", "--report", tmp_path)
    assert (profiled.returncode, profiled.stdout) == (0, plain.stdout)
    launches = json.loads((tmp_path / "profile.json").read_text())["launches"]
    source = sources / "launches.asc"
    line = line_of(source, "AddDeduced<<<")
    assert (len(launches), launches[1]["kernel"]) == (8, f"the launch at {source}:{line}")
    assert profiled.stderr.count("Estimated time: ") == len({launch["kernel"] for launch in launches})
    assert (tmp_path / "timeline.json").is_file()
    assert run_scenario("every_form", "--report", tmp_path).stderr.endswith("Error: --report goes with --profile.\n")


def test_a_profile_without_checks_sees_the_traffic_of_simt_threads(opkiln_command, tmp_path):
    (tmp_path / "copy.asc").write_text(
        """
        #include "acl/acl.h"
        __global__ void Copy(double* to, double* from) {
            const int at = blockIdx.x * blockDim.x + threadIdx.x;
            to[at] = from[at];
        }
        int main() {
            double* data;
            aclInit(nullptr);
            aclrtSetDevice(0);
            aclrtMalloc((void**)&data, 8 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
            Copy<<<512, 1024, 0, nullptr>>>(data, data + (1 << 19));
            aclrtSynchronizeStream(nullptr);
            return aclrtFree(data);
        }
        """
    )
    done = opkiln_command("run", tmp_path / "copy.asc", "--no-check", "--profile", "--report", tmp_path)
    assert done.returncode == 0, done.stderr
    (launch,) = json.loads((tmp_path / "profile.json").read_text())["launches"]
    assert (launch["shared"][0]["bytes"], launch["bottleneck"]) == (8 << 20, "the bandwidth of global memory")
