"""Runs many `python -m MODULE ARGUMENTS` for the price of one start: each is a fork that calls the module's `main`."""

import ctypes
import gc
import os
import pickle
import select
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

Ending = Callable[[int, int, str], None]
"""Receives a call's index, its exit status, which is negative for a signal, and all that it printed."""


def call_each(module: str, calls: Sequence[Sequence[str]], jobs: int, folder: Path, lock: int, ended: Ending) -> int:
    """The processes work in `folder` and hold the descriptor `lock`. Returns 0 if every call was made."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__, module, str(jobs)],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[lock],
        start_new_session=True,
    ) as parent:
        assert parent.stdin is not None
        assert parent.stdout is not None
        try:
            # The input stays open, since its end tells the other side that this process is gone.
            pickle.dump(calls, parent.stdin)
            parent.stdin.flush()
            with suppress(EOFError):
                while True:
                    ended(*pickle.load(parent.stdout))
        except BaseException:
            os.killpg(parent.pid, signal.SIGKILL)
            raise
        return parent.wait()


def _serve(module: str, jobs: int) -> None:
    waiting = list(enumerate(pickle.load(sys.stdin.buffer)))[::-1]
    main = import_module(module).main
    gc.freeze()  # or a collection in a fork would copy every page
    running: dict[int, tuple[int, int, bytearray]] = {}  # by the pipe that the fork prints to
    while waiting or running:
        while waiting and len(running) < jobs:
            index, arguments = waiting.pop()
            pipe, output = os.pipe()
            running[pipe] = index, os.fork() or _call(main, arguments, output), bytearray()
            os.close(output)
        for pipe in select.select([0, *running], [], [])[0]:
            if pipe == 0:
                os.killpg(0, signal.SIGKILL)
            index, pid, printed = running[pipe]
            if data := os.read(pipe, 1 << 16):
                printed += data
                continue
            os.close(pipe)
            del running[pipe]
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            pickle.dump((index, status, printed.decode(errors="replace")), sys.stdout.buffer)
            sys.stdout.flush()


def _call(main: Callable[..., int], arguments: Sequence[str], output: int) -> NoReturn:
    status = 1
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        status = main(*arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)  # what C++ code printed
        os._exit(status)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
