"""What the benchmarks share."""

import ctypes
import os
import platform
import re
import subprocess
import time
from pathlib import Path

import numpy as np

from opkiln.building import build_operators
from opkiln.runtime import open_operators
from opkiln.soc import resolve

REPOSITORY = Path(__file__).resolve().parents[1]
BUILD = REPOSITORY / "build" / "benchmarks"


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else platform.machine()}, {cores} cores, load {os.getloadavg()[0]:.1f} at the start"


def best_seconds(calls, rounds, before=None):
    """The shortest time of each call. They take turns, so that the machine's moods touch all alike.

    An untimed step first brings a call's memory back into the caches: its entry in `before`, or else the call itself.
    """
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            (before or {}).get(name, call)()
            started = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def native_library(source, *flags):
    """A limit to compare with, compiled as well as this processor allows."""
    library = BUILD / f"{source.stem}.so"
    BUILD.mkdir(parents=True, exist_ok=True)
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library, *flags], check=True)
    return ctypes.CDLL(str(library))


def peak_megabytes():
    """The most memory that was resident since this was last called."""
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return int(peak[1]) * 1024 / 1e6


def open_add():
    soc = resolve("ascend950")
    built = build_operators(soc, ["add"], ops_root=REPOSITORY / "ops", build_dir=BUILD).require_success()
    return open_operators(built, soc).add


def aligned(array):
    """A copy that starts on a cache line, as device memory does."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
