"""What the optional checks cost in time and memory on one thread, as the data grows and as only the run time does.

.venv/bin/python benchmarks/checker_cost.py
"""

import multiprocessing
import time

import ml_dtypes
import numpy as np
from timing import BUILD, REPOSITORY, machine, peak_megabytes

from opkiln.building import build_kernels, build_operators
from opkiln.runtime import KernelLibrary, open_operators
from opkiln.soc import resolve

SOC = resolve("ascend950")
ELEMENTS = 1 << 22
ROUNDS = 3


def hans(check, elements):
    built = build_operators(SOC, ["hans_encode", "hans_decode"], ops_root=REPOSITORY / "ops", build_dir=BUILD)
    ops = open_operators(built.require_success(), SOC, check=check, threads=1)
    x = np.resize(np.random.default_rng(0).standard_normal(1 << 20).astype(ml_dtypes.bfloat16), elements)
    y, pdf = x.copy(), np.zeros(256, np.int32)
    _, *stream = ops.using(platform="cpu").hans_encode(x, pdf, statistic=True)
    stream = [part.copy() for part in stream]  # every page is there before memory is measured

    def round_trip():
        ops.hans_encode(x, pdf, statistic=True, out=tuple(stream))
        ops.hans_decode(*stream, pdf, out=y)

    return round_trip


def add(check, elements, passes):
    source = REPOSITORY / "benchmarks" / "simulator" / "tiled_add.cpp"
    kernels = KernelLibrary(build_kernels(source, ["add_float32"], SOC, BUILD), SOC)
    x, y, z = np.ones((3, elements), np.float32)
    x.flags.writeable = y.flags.writeable = False
    return lambda: kernels.launch("add_float32", x, y, z, np.array([elements, passes]), threads=1, check=check)


def measure(prepare, *arguments):
    """The best time, and the peak memory that the calls add. It needs a process of its own."""
    call = prepare(*arguments)
    peak_megabytes()  # forgets the peak so far
    before, seconds = peak_megabytes(), []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return min(seconds), peak_megabytes() - before


def main():
    workloads = {
        "HANS round trip, 4 Mi bfloat16": (hans, ELEMENTS),
        "HANS round trip, 40 Mi bfloat16": (hans, 10 * ELEMENTS),
        "Add, 4 Mi float32": (add, ELEMENTS, 1),
        "Add, 40 Mi float32": (add, 10 * ELEMENTS, 1),
        "Add, 4 Mi float32, 100 times in one launch": (add, ELEMENTS, 100),
    }
    print(f"{machine()}\n\n| | Checks off, ms | On, ms | Ratio | Off, MB added | On, MB added |\n|---|{'--:|' * 5}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, (prepare, *sizes) in workloads.items():
            (off, plain), (on, held) = (pool.apply(measure, (prepare, check, *sizes)) for check in (False, True))
            print(f"| {name} | {off * 1e3:.1f} | {on * 1e3:.1f} | {on / off:.2f} | {plain:.1f} | {held:.1f} |")


if __name__ == "__main__":
    main()
