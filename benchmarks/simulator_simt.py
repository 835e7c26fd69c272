"""Times SIMT functions on one thread of the simulator, beside plain C++ loops that add the same arrays.

.venv/bin/python benchmarks/simulator_simt.py [--elements N] [--rounds N] [--writable] [KERNEL...]
"""

import argparse
import ctypes
from functools import partial

import numpy as np
from timing import BUILD, REPOSITORY, aligned, best_seconds, machine, native_library

from opkiln.building import build_kernels
from opkiln.runtime import KernelLibrary
from opkiln.soc import resolve

SOURCES = REPOSITORY / "benchmarks" / "simulator"


def stencil(x, *_):
    rows = x.reshape(-1, 1024).copy()
    rows[:, 1:-1] = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
    return rows.ravel()


# Each kernel's row, and its result from `x`, `y` and the random `places`.
KERNELS = {
    "one_each": ("Add, an element a thread", lambda x, y, _: x + y),
    "strided": ("Add, a strided loop", lambda x, y, _: x + y),
    "barrier": ("Add, through UB with a barrier", lambda x, y, _: x + y),
    "stencil": ("A sum of three neighbours", stencil),
    "gather": ("A random gather, an element a thread", lambda x, _, places: x[places]),
    "strided_gather": ("A random gather, a strided loop", lambda x, _, places: x[places]),
    "scatter": ("A random scatter, an element a thread", lambda x, _, places: x[places.argsort()]),
    "strided_scatter": ("A random scatter, a strided loop", lambda x, _, places: x[places.argsort()]),
    "transpose": ("A transpose by its stores", lambda x, *_: x.reshape(-1, 1024).T.ravel()),
    "scatter_add": ("Atomic adds to random places", lambda x, _, places: np.bincount(places // 4, minlength=x.size)),
    "histogram": ("Atomic adds to 256 bins", lambda x, _, places: np.bincount(places % 256, minlength=x.size)),
    "shuffle": ("A shuffle", lambda x, *_: x.reshape(-1, 2)[:, ::-1].ravel()),
    "warp_maximum": ("A warp's maximum", lambda x, *_: x.reshape(-1, 32).max(1).repeat(32)),
    "exponential": ("expf", lambda x, *_: np.exp(x)),
    "half_product": ("Two casts to half, and a product", lambda x, y, _: x.astype(np.float16) * y.astype(np.float16)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help=f"only these, of {', '.join(KERNELS)}")
    parser.add_argument("--elements", type=int, default=1 << 20, help="a multiple of 1,024")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--writable", action="store_true", help="the inputs too, as all of a program's buffers are")
    options = parser.parse_args()
    print(machine())
    soc, random = resolve("ascend950"), np.random.default_rng(0)
    kernels = KernelLibrary(build_kernels(SOURCES / "simt_patterns.cpp", list(KERNELS), soc, BUILD), soc)
    x, y, z = map(aligned, random.standard_normal((3, options.elements), np.float32))
    places = aligned(random.permutation(options.elements).astype(np.uint32))
    x.flags.writeable = y.flags.writeable = places.flags.writeable = options.writable
    count = np.array([options.elements], np.uint32)
    plain = native_library(SOURCES / "plain_loops.cpp")
    arguments = [*(ctypes.c_void_p(array.ctypes.data) for array in (x, y, z)), ctypes.c_size_t(options.elements)]

    def report(row, *calls):
        seconds = best_seconds(dict(enumerate(calls)), options.rounds).values()
        print(f"| {row} |" + "".join(f" {taken / options.elements * 1e9:.2f} |" for taken in seconds))

    print("\n| ns an element | Checks off | Checks on |\n|---|--:|--:|")
    report("Plain C++ add, scalar", partial(plain.add_one_by_one, *arguments))
    report("Plain C++ add, vectorised", partial(plain.add, *arguments))
    for name in options.kernels or KERNELS:
        row, reference = KERNELS[name]
        launch = partial(kernels.launch, name, x, y, places, z, count, threads=1, results=[3])
        launches = [partial(launch, check=check) for check in (False, True)]
        for each in launches:
            z[:] = 0
            each()
            np.testing.assert_allclose(z, reference(x, y, places), rtol=1e-6)
        report(row, *launches)


if __name__ == "__main__":
    main()
