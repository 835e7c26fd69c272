"""A kernel that crashes or hangs fails its own launch and nothing else."""

import pickle
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from toolbox import line_of

from opkiln import Finding, KernelError
from opkiln.runtime import KernelLibrary

SOURCE = Path(__file__).with_name("faults.cpp")


@pytest.fixture(scope="module")
def kernels(build_source):
    return KernelLibrary(
        build_source(SOURCE, ["greet", "trap", "wild_store", "aborts", "recurses", "spins"]), "ascend950"
    )


@pytest.fixture
def run_script(kernels):
    """Runs code in a process of its own, with `launch(entry, culprit)` defined."""

    def run(code):
        prelude = f"""
            import os, resource, signal, threading, time, numpy as np, opkiln, opkiln.runtime
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            def launch(entry, culprit, **options):
                kernels = opkiln.runtime.KernelLibrary({str(kernels.path)!r}, "ascend950")
                return kernels.launch(entry, np.array([culprit], np.uint8), blocks=8, threads=3, **options)
        """
        command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(prelude) + textwrap.dedent(code)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run


def failure(kernels, entry, culprit, **options):
    with pytest.raises(KernelError) as caught:
        kernels.launch(entry, np.array([culprit], np.uint8), blocks=8, **options)
    assert (
        kernels.launch("greet", np.array([5], np.uint8), blocks=8, threads=options.get("threads")) == "hello from 5\n"
    )
    return caught.value


def test_a_trap_shows_its_line_and_the_output(kernels):
    error = failure(kernels, "trap", 3)
    line = line_of(SOURCE, "// the trap")
    assert [(found.kind, found.line, found.core) for found in error.findings] == [("trap", line, 3)]
    assert str(error).startswith(f"{SOURCE}:{line}: error: trap: ")
    assert f"\n{line:5} | AscendC::Trap();  // the trap\n  core 3" in str(error)
    assert str(error).endswith("kernel output:\n  needs 12 bytes")
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.findings, copy.output) == (str(error), error.findings, "needs 12 bytes\n")


def test_the_text_of_a_finding(tmp_path):
    source = tmp_path / "k.cpp"
    source.write_bytes("\ufeff  Copy(a);  // 搬运\r\nAdd(a);\r\n".encode())
    finding = Finding(
        str(source), 2, "race", "reads early", "wait", "V", "a", 32, 64, 7, 3, "the write", str(source), 1
    )
    assert str(finding).splitlines() == [
        f"{source}:2: error: race: reads early",
        "    2 | Add(a);",
        "  core 7, pipe V, bytes [32, 64) of a, found 3 times",
        f"{source}:1: note: the write",
        "    1 | Copy(a);  // 搬运",
        "  cure: wait",
    ]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("entry", ["wild_store", "aborts", "recurses"])
def test_a_crash_on_any_core(kernels, entry, threads):
    for culprit in range(8):
        findings = failure(kernels, entry, culprit, threads=threads).findings
        assert [(found.kind, found.core) for found in findings] == [("crash", culprit)]


@pytest.mark.parametrize("threads", [1, 3])
def test_an_endless_loop(kernels, threads):
    assert failure(kernels, "spins", 0, threads=threads, time_limit=0.05).findings[0].kind == "timeout"


def test_ctrl_c(run_script):
    done = run_script("""
        launch("greet", 0)
        time.sleep(0.1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            launch("spins", 0)
        except KeyboardInterrupt:
            print(launch("greet", 1), end="")
    """)
    assert (done.stdout, done.stderr) == ("hello from 1\n", "")


def test_other_faults_reach_the_previous_handler(run_script):
    done = run_script("""
        import ctypes, faulthandler
        faulthandler.enable()
        launch("greet", 0)
        ctypes.string_at(8)
    """)
    assert done.returncode == -signal.SIGSEGV
    assert "Fatal Python error: Segmentation fault" in done.stderr
    assert run_script("launch('greet', 0); os.abort()").returncode == -signal.SIGABRT


def test_threads_and_the_watchdog_survive_fork(run_script):
    done = run_script("""
        launch("greet", 0)
        if os.fork() == 0:
            try:
                launch("spins", 0, time_limit=0.05)
            except opkiln.KernelError as error:
                print(error.findings[0].kind, launch("greet", 2), end="", flush=True)
            os._exit(0)
        os.wait()
    """)
    assert (done.stdout, done.stderr) == ("timeout hello from 2\n", "")


def test_idle_threads_sleep(run_script):
    done = run_script("""
        from pathlib import Path
        def switches():
            statuses = [(task / "status").read_text() for task in Path("/proc/self/task").iterdir()]
            return sorted(status[status.index("voluntary") :] for status in statuses if "Name:\\topkiln-" in status)
        launch("greet", 0)
        for _ in range(50):
            before = switches()
            time.sleep(0.2)
            if before and before == switches():
                print("asleep")
                break
    """)
    assert (done.stdout, done.stderr) == ("asleep\n", "")
