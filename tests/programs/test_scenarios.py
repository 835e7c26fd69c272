"""Launches and ACL calls in a program."""

import pytest

SOURCES = ("launches.asc", "runtime_calls.cpp")


@pytest.fixture(scope="module")
def run(build_program):
    return build_program(*SOURCES)


def errors(result):
    return [line for line in result.stderr.splitlines() if "error: " in line]


@pytest.mark.parametrize(
    ("scenario", "printed"),
    [
        ("every_form", "112111 112174\n5 68\n"),
        ("arguments_are_copied", "1 64\n"),
        ("prints_when_synchronised", "launched\n0 of 2: 1.5\n1 of 2: 1.5\n"),
        ("platform", f"Ascend950PR_9599 72 72 {248 * 1024}\n"),
        ("poison_as_data", "-67372037 -67372037\n"),
        ("relies_on_auto_sync", "3\n"),
        ("pointer_table", "0 63\n59 122\n"),
        ("pointer_table_with_signals_blocked", "0 63\n59 122\n"),
        ("pointer_table_with_own_handler", "0 63\n59 122\nhandled\n"),
        ("debug_launch", "2 65\n"),
        ("waste", ""),
        ("with_event", f"0 {0x01010101}\n"),
        ("without_event", "0 1\n"),
        ("pageable_copy_waits", "63\n"),
        ("small_types", f"{0x3E00} -2.5 2\n"),
    ],
)
def test_clean_run(run, scenario, printed):
    result = run(scenario)
    assert (result.returncode, result.stdout, result.stderr) == (0, printed, "")


OVERRUN = "out-of-bounds: DataCopy writes bytes 32 to 288 of argument 1, which has 256"


@pytest.mark.parametrize(
    ("scenario", "comment", "message"),
    [
        ("overrun", "the store", OVERRUN),
        ("never_synchronised", "the store", OVERRUN),
        (
            "half_written",
            "writes half",
            "uninitialized: nothing writes bytes 128 to 256 of argument 1, and the host copies them back",
        ),
        (
            "undefined_across_launches",
            "the store",
            "uninitialized: this stores undefined data to bytes 128 to 256 of argument 1, "
            "and the host copies them back",
        ),
        (
            "debug_launch_half_filled",
            "the store",
            "uninitialized: this stores undefined data to bytes 128 to 256 of argument 1, which has 256",
        ),
        (
            "copied_too_early",
            "the launch in the header",
            "race: this launch writes argument 1, and bytes 0 to 256 were copied from there before it was synchronised",
        ),
        (
            "freed_too_early",
            "the launch in the header",
            "race: this launch uses argument 0, which is freed before it is synchronised",
        ),
        (
            "host_pointer",
            "the launch in the header",
            "runtime-misuse: the launch is refused: argument 1 does not point to memory of device 0",
        ),
        (
            "freed_twice",
            "the second free",
            "runtime-misuse: the pointer given to GmFree is not one that GmAlloc returned, or it has been freed",
        ),
        ("raw_pointer", "one too far", "out-of-bounds: a raw pointer writes byte 256 of argument 0, which has 256"),
        (
            "pointer_table_past_the_end",
            "through one job",
            "out-of-bounds: a raw pointer writes byte 256 of allocation 2, which has 256",
        ),
        ("mixed", "on the cube core", "trap: cube core of block 0"),
    ],
)
def test_finding_fails_a_program_that_returns_0(run, place, scenario, comment, message):
    result = run(scenario)
    assert (result.returncode, errors(result)) == (1, [f"{place(comment)}: error: {message}"])


def test_finding_fails_the_synchronisation_and_has_the_whole_format(run, place):
    result = run("overrun")
    assert result.stdout == "507035\n"
    assert result.stderr.splitlines()[1:] == [
        f"{place('the store').rpartition(':')[2]:>5} | AscendC::DataCopy(to, tile, stored);  // the store",
        "  core 0, pipe MTE3, bytes [32, 288) of argument 1",
        "  cure: check the offset and length; copy an odd tail with DataCopyPad",
    ]


@pytest.mark.parametrize("scenario", ["pointer_table_to_undefined", "pointer_table_spoils_defined"])
def test_memory_that_is_no_argument_is_checked_too(run, place, scenario):
    (error,) = errors(run(scenario))
    assert error == (
        f"{place('the store')}: error: uninitialized: this stores undefined data to bytes 0 to 256 of allocation 2, "
        "and the host copies them back"
    )


def test_freed_memory_stays_closed_to_kernels(run, place):
    (error,) = errors(run("pointer_table_to_freed"))
    assert error.startswith(f"{place('through one job')}: error: crash: the kernel touched address ")


def test_freed_contents_do_not_come_back(run):
    assert errors(run("used_again")) == [
        "error: uninitialized: nothing writes bytes 128 to 256 of allocation 2, and the host copies them back"
    ]


def test_program_keeps_its_own_failing_status(run):
    assert run("own_status").returncode == 7


def test_listener_takes_the_findings(run, place):
    result = run("listener")
    store = place("the store")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"uninitialized at {store.rpartition(':')[2]}\n{store}: error: uninitialized: ")


def test_strict_reports_waste(run, place):
    assert errors(run("waste", OPKILN_STRICT="1")) == [
        "error: unused: allocation 1, 256 bytes from aclrtMalloc, is freed without having been used",
        f"{place('the leak')}: error: unused: allocation 2, 8 bytes from GmAlloc, is never freed",
    ]


def test_events_are_reached_by_polling(run):
    assert run("polling_and_timing").stdout == "107006\n0\n3 1\n"


def test_refused_calls(run):
    result = run("refusals")
    no_context = "this thread has no context; call aclrtSetDevice first"
    assert result.stderr.replace("warning: ", "").splitlines() == [
        "aclInit returns 100002: ACL is initialised already",
        "aclrtSetDevice returns 107001: the device is 8; it must be 0 to 7",
        "aclrtMalloc returns 100000: size is 0; it must be at least 1",
        f"aclrtMalloc returns 207001: size is {2**40}, but the device has {2**37 - 256} bytes free",
        "aclrtMemcpy returns 107000: count is 8, but destMax is 4",
        "aclrtMemcpy returns 107000: count is 256, but dst has 252 bytes from there to the end of its aclrtMalloc",
        "aclrtMemcpyAsync returns 107000: kind is 1, but the pointers need ACL_MEMCPY_DEVICE_TO_HOST",
        "aclrtMemset returns 107000: devPtr is not from aclrtMalloc or aclrtMallocHost",
        "aclrtSynchronizeStream returns 107017: the stream was never created, or has been destroyed",
        "aclrtSynchronizeStream returns 107003: the stream belongs to another context",
        f"aclrtMalloc returns 107002: {no_context}",
    ]
    assert result.stdout == f"aclrtMalloc: {no_context}\n1\n107002\n0\n"


def test_captured_work_runs_again_on_new_data(run):
    result = run("captured")
    assert result.stdout == '5\n6\n[{"name": "aclrtMemcpyAsync"}, {"name": "aclrtMemcpyAsync"}]\n'
    assert [line.split(": ")[-1] for line in result.stderr.splitlines()] == [
        "the stream is being captured, so it cannot be synchronised",
        "this stream does not wait for 1 of the 2 captured tasks",
        "dst of a captured task has been freed",
        "no capture was begun on this stream",
    ]
