"""Times kernels that go to random places of global memory.

.venv/bin/python benchmarks/irregular_access.py [--elements N] [--cores N] [--threads N] [--writable] [KERNEL...]
"""

import argparse
from functools import partial

import numpy as np
from timing import BUILD, REPOSITORY, aligned, best_seconds, machine, peak_megabytes

from opkiln.building import build_kernels
from opkiln.runtime import KernelLibrary
from opkiln.soc import resolve

ROW = 8


def copied(x, _):
    return x


def gathered(x, places):
    return x[places]


def scattered(x, places):
    return x[places.argsort()]


# Each kernel's row, the elements that one access moves, and its result.
KERNELS = {
    "scalar_copy": ("GetValue and SetValue, in order", 1, copied),
    "scalar_gather": ("GetValue", 1, gathered),
    "scalar_scatter": ("SetValue", 1, scattered),
    "scalar_atomic": ("AtomicAdd", 1, scattered),
    "copy_gather": ("DataCopy in, 32 bytes", ROW, gathered),
    "copy_scatter": ("DataCopy out, 32 bytes", ROW, scattered),
    "copy_atomic": ("The same, atomic", ROW, scattered),
    "tile_gather": ("MGATHER", 1, gathered),
    "tile_scatter": ("MSCATTER", 1, scattered),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help=f"only these, of {', '.join(KERNELS)}")
    parser.add_argument("--elements", type=int, default=1 << 20, help="a multiple of 1,024 for each core")
    parser.add_argument("--cores", type=int, default=8, help="each keeps to its own part of the arrays")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--writable", action="store_true", help="the inputs too, as all of a program's buffers are")
    options = parser.parse_args()
    print(machine())
    soc, random = resolve("ascend950"), np.random.default_rng(0)
    source = REPOSITORY / "benchmarks" / "simulator" / "irregular.cpp"
    kernels = KernelLibrary(build_kernels(source, list(KERNELS), soc, BUILD), soc)
    x, z = map(aligned, random.standard_normal((2, options.elements), np.float32))
    x.flags.writeable = options.writable
    count, share = np.array([options.elements], np.uint32), options.elements // options.cores
    spread = {"blocks": options.cores, "threads": options.threads}

    print("\n| ns an access | Checks off | Checks on | MB more at the peak |\n|---|--:|--:|--:|")
    for name in options.kernels or KERNELS:
        row, width, reference = KERNELS[name]
        order = random.permutation(share // width)
        own = (order[:, None] * width + np.arange(width)).ravel()
        places = aligned(np.tile(own, options.cores).astype(np.uint32))
        places.flags.writeable = options.writable
        expected = np.concatenate([reference(part, own) for part in x.reshape(options.cores, share)])
        launch = partial(kernels.launch, name, x, places, z, count, results=[2], **spread)
        launches = {check: partial(launch, check=check) for check in (False, True)}
        peaks = []
        for each in launches.values():
            z[:] = 0
            peak_megabytes()
            each()
            peaks.append(peak_megabytes())
            np.testing.assert_array_equal(z, expected)
        off, on = (taken / options.elements * width * 1e9 for taken in best_seconds(launches, options.rounds).values())
        print(f"| {row} | {off:.1f} | {on:.1f} | {peaks[1] - peaks[0]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
