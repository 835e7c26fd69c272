"""A test harms nothing but itself, and nothing around it changes its verdict."""

import fcntl
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from opkiln.soc import resolve
from opkiln.testing.results import counts_text

DEATHS = {
    "ctypes.string_at(0)": "the process was killed by signal 11 (Segmentation fault)",
    "os.abort()": "the process was killed by signal 6 (Aborted)",
    "os._exit(0)": "the process exited with status 0",
    "while True: pass": "still running after the time limit of 0.3 s",
}


def suite(*statements):
    head = "import ctypes, os, signal, sys, pytest; COLLECTOR = os.getpid()\n"
    harmless = "def test_ok{}(): open(os.environ['WORKERS'], 'a').write('%d ' % (os.getpid() - COLLECTOR))\n"
    fatal = "@pytest.mark.time_limit({})\ndef test_bad{}():\n    print('last words')\n    {}\n"
    parts = (
        fatal.format(0.3 if "while" in statement else 60, index, statement) + harmless.format(index + 1)
        for index, statement in enumerate(statements)
    )
    return head + harmless.format(0) + "".join(parts)


@pytest.fixture
def workers(tmp_path, monkeypatch):
    """The worker of each harmless test that ran, or `0` for the session itself."""
    monkeypatch.setenv("WORKERS", str(tmp_path / "workers"))
    return lambda: (tmp_path / "workers").read_text().split()


def record_slow_tests(bench):
    file = bench.build_dir / "tests" / "durations.json"
    file.write_text(json.dumps({"ascend950/add": [[f"test_a.{index}", "host", 10, 0] for index in range(4)]}))
    return file


def test_each_death_fails_one_test(bench, workers):
    file = bench.write("add/tests/test_a.py", suite(*DEATHS))
    results = bench.results()
    for index, (statement, cause) in enumerate(DEATHS.items()):
        result = results.pop(f"test_a.bad{index}")
        place = "" if "_exit" in statement else f"\nat {file}:{6 + 5 * index}: {statement}"
        assert (result.status, result.message, result.output) == ("failed", cause + place, "last words\n")
    assert [result.status for result in results.values()] == ["passed"] * 5
    assert workers() == ["0"] * 5


@pytest.mark.parametrize("statement", DEATHS)
def test_a_death_in_a_worker_fails_one_test(bench, workers, statement):
    bench.write("add/tests/test_a.py", suite(statement, "pass", "pass"))
    record_slow_tests(bench)
    results = bench.results(jobs=2)
    result = results.pop("test_a.bad0")
    assert (result.status, result.message.splitlines()[0], result.output) == (
        "failed",
        DEATHS[statement],
        "last words\n",
    )
    assert [result.status for result in results.values()] == ["passed"] * 6
    assert len(workers()) == 4
    assert set(workers()) != {"0"}


def test_workers_follow_the_recorded_durations(bench, workers):
    bench.write("add/tests/test_a.py", suite() + suite().replace("ok0", "ok1"))
    file = record_slow_tests(bench)
    assert counts_text(bench.run(jobs=2).results) == "2 passed"
    assert len(set(workers()) - {"0"}) == 2
    assert sorted(test[0] for test in json.loads(file.read_text())["ascend950/add"]) == ["test_a.ok0", "test_a.ok1"]
    file.unlink()
    assert counts_text(bench.run(jobs=2).results) == "2 passed"
    assert workers()[2:] == ["0"] * 2


def test_workers_run_each_test_once_and_keep_their_temporary_files(bench, tmp_path):
    test = f"""
        import pytest
        @pytest.fixture(scope="session")
        def kept(tmp_path_factory):
            yield (folder := tmp_path_factory.mktemp("kept"))
            open({str(tmp_path / "ends")!r}, "a").write(f"{{folder.is_dir()}} ")
        @pytest.mark.parametrize("index", range(50))
        def test_notes(kept, index): open({str(tmp_path / "notes")!r}, "a").write(f"{{index}} ")
        """
    bench.write("add/tests/test_a.py", test)
    record_slow_tests(bench)
    assert counts_text(bench.run(jobs=2).results) == "50 passed"
    assert sorted(map(int, (tmp_path / "notes").read_text().split())) == list(range(50))
    assert (tmp_path / "ends").read_text() == "True True "


def test_a_session_with_threads_is_not_forked(bench, workers):
    thread = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    bench.write("add/tests/test_a.py", thread + suite("pass"))
    record_slow_tests(bench)
    assert counts_text(bench.run(jobs=2).results) == "3 passed"
    assert workers() == ["0"] * 2


def test_a_file_opened_on_import_keeps_its_position(bench):
    """Forks would share it, as they would that of the archive which `np.load` keeps open."""
    test = """
        import os, pytest, time
        data = open(__file__, "rb", buffering=0)
        @pytest.mark.parametrize("start", range(4))
        def test_reads(start):
            data.seek(start)
            time.sleep(0.1)
            assert data.read(2) == b"import"[start : start + 2]
        """
    bench.write("add/tests/test_a.py", test)
    record_slow_tests(bench)
    assert counts_text(bench.run(jobs=2).results) == "4 passed"


def test_a_workers_failed_teardown_and_other_ways_out_are_reported(bench):
    test = """
        import pytest
        @pytest.fixture(scope="session")
        def dirty():
            yield
            raise ValueError("left dirty")
        def test_exits(): pytest.exit("", 0)
        def test_uses(dirty): pass
        """
    bench.write("add/tests/test_a.py", test)
    record_slow_tests(bench)
    results = bench.results(jobs=2)
    assert {name: (result.status, result.message.splitlines()[0]) for name, result in results.items()} == {
        "test_a.exits": ("failed", "the process exited with status 2"),
        "test_a.uses": ("failed", "ValueError: left dirty"),
    }


def test_other_ways_out_fail_one_test_each(bench, workers):
    deaf = "signal.signal(signal.SIGXCPU, signal.SIG_IGN)\n    while True: pass"
    bench.write("add/tests/test_a.py", suite("sys.exit(0)", "pytest.exit('', 0)", "raise KeyboardInterrupt", deaf))
    statuses = bench.statuses()
    assert len(statuses) == 9
    assert statuses == {name: "failed" if "bad" in name else "passed" for name in statuses}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_that_cannot_be_imported_fails_alone(bench, jobs):
    bench.write("add/tests/test_a.py", "import os\nos.abort()")
    missing = bench.write("add/tests/test_b.py", "import no_such_module")
    bench.write("add/tests/test_c.py", "def test(:")
    bench.write("add/tests/test_d.py", "class ATest:\n  def __init__(self): pass\n  def test_lost(self): pass")
    bench.write("add/tests/test_e.py", "def test_fine(): pass")
    record_slow_tests(bench)
    results = bench.results(jobs=jobs)
    assert results.pop("test_e.fine").status == "passed"
    assert {name: result.status for name, result in results.items()} == {f"test_{c}.import": "failed" for c in "abcd"}
    assert results["test_b.import"].message == (
        f"ModuleNotFoundError: No module named 'no_such_module'\nat {missing}:1: import no_such_module"
    )


def test_a_broken_conftest_fails_its_folder_only(bench):
    for name in ("one", "two"):
        bench.write(f"{name}/tests/test_a.py", "def test_fine(): pass")
    bench.write("one/tests/conftest.py", "raise ValueError('no fixtures today')")
    broken, fine = bench.run([bench.operator("one"), bench.operator("two")]).results
    assert (broken.name, broken.status, fine.status) == ("pytest.session", "failed", "passed")
    assert "ValueError: no fixtures today" in broken.output


@pytest.mark.parametrize("jobs", [1, 2])
def test_sources_are_not_written_and_stray_settings_are_not_read(bench, monkeypatch, jobs):
    bench.write("add/tests/helper.py", "def check(value): assert value == 2")
    bench.write("add/tests/conftest.py", "")
    bench.write(
        "add/tests/test_a.py",
        """
        import helper
        def test_writes(): open("left-over", "w")
        def test_fails(): helper.check(1)
        """,
    )
    for folder in (".", "add", "add/tests"):
        bench.write(f"{folder}/pytest.ini", "[pytest]\naddopts = -k writes")
    for folder in (".", "add"):
        bench.write(f"{folder}/conftest.py", "raise SystemExit")
    bench.write("site/stray.py", "raise SystemExit")
    bench.write("site/stray-1.dist-info/METADATA", "Name: stray\nVersion: 1")
    bench.write("site/stray-1.dist-info/entry_points.txt", "[pytest11]\nstray = stray")
    monkeypatch.syspath_prepend(bench.root / "site")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k writes")
    monkeypatch.setenv("PYTEST_PLUGINS", "stray")
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    record_slow_tests(bench)
    before = set(bench.root.rglob("*"))
    results = bench.results(jobs=jobs)
    assert results["test_a.writes"].status == "passed"
    assert results["test_a.fails"].message.startswith("AssertionError: assert 1 == 2\n")
    assert set(bench.root.rglob("*")) == before
    assert list(Path(f"{bench.build_dir}/tests/bytecode{bench.root}").rglob("test_a.*.pyc"))
    assert not list(bench.build_dir.rglob("left-over"))


def test_killing_the_command_ends_its_tests(bench, tmp_path, repository):
    lock = tmp_path / "lock"
    bench.write(
        "add/tests/test_a.py",
        f"""
        import fcntl, time
        held = open({str(lock)!r}, "w")
        def test_locks():
            fcntl.flock(held, fcntl.LOCK_EX)
        def test_sleeps():
            time.sleep(20)
            open({str(tmp_path / "survived")!r}, "w")
        """,
    )
    program = (
        "import os, pickle, sys; from pytest_runs import run_tests; built, soc, to = pickle.load(sys.stdin.buffer);"
        "run_tests(built, soc, build_dir=to, on_progress=lambda *_: os.kill(os.getpid(), 9))"
    )
    arguments = pickle.dumps(([bench.operator()], resolve("ascend950"), bench.build_dir))
    assert (
        subprocess.run([sys.executable, "-c", program], input=arguments, cwd=repository / "tests/support").returncode
        == -9
    )
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
    assert not (tmp_path / "survived").exists()
