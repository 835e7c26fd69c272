"""Times one call of each family of RegBase instructions, in a vector function that loops over a tile of float32.

.venv/bin/python benchmarks/register_families.py [WORD...]
"""

import argparse
from functools import partial

import numpy as np
from timing import BUILD, REPOSITORY, best_seconds, machine

from opkiln.building import build_kernels
from opkiln.codegen import render, write_if_changed
from opkiln.runtime import KernelLibrary
from opkiln.soc import resolve

ELEMENTS, LANES, CALLS = 4096, 64, 50

# The mask `some` selects lanes at random, and `placesTile` holds the tile's indices in a random order.
FAMILIES = {
    "LoadAlign": "LoadAlign(c, x)",
    "LoadAlign, broadcast": "LoadAlign<float, LoadDist::DIST_BRC_B32>(c, x)",
    "LoadAlign, unpacked": "LoadAlign<half, LoadDist::DIST_UNPACK_B16>(h, (half*)xTile + at)",
    "LoadAlign, by blocks": "LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(c, x, 2, all)",
    "LoadUnAlign": "LoadUnAlignPre(held, x + 1); LoadUnAlign(c, held, x + 1)",
    "StoreAlign": "StoreAlign(z, a, all)",
    "StoreAlign, 40 lanes": "uint32_t count = 40; chosen = UpdateMask<float>(count); StoreAlign(z, a, chosen)",
    "StoreAlign, masked": "StoreAlign(z, a, some)",
    "StoreAlign, packed": "StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)zTile + at, h, all)",
    "StoreAlign, by blocks": "StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY>(z + at, a, 2, all)",
    "Gather": "LoadAlign(places, placesTile + at); Gather(c, xTile, places, all)",
    "Scatter": "LoadAlign(places, placesTile + at); Scatter(zTile, a, places, all)",
    "Add": "Add(c, a, b, all)",
    "Add, masked": "Add(c, a, b, some)",
    "Muls": "Muls(c, a, 3.0f, all)",
    "MulAddDst": "MulAddDst(b, a, a, all)",
    "Div": "Div(c, a, b, all)",
    "Exp": "Exp(c, a, all)",
    "Log2": "Log2(c, a, all)",
    "Duplicate": "Duplicate(c, 1.0f)",
    "Arange": "Arange(n, int32_t(at))",
    "Compare": "Compare<float, CMPMODE::LT>(chosen, a, b, all)",
    "Select": "Select(c, a, b, some)",
    "Cast to float16": "Cast<half, float, kRounded>(h, a, all)",
    "Cast from float16": "Cast<float, half, kWidened>(c, h, all)",
    "Cast to int32": "Cast<int32_t, float, kRounded>(n, a, all)",
    "Reduce, sum": "Reduce<ReduceType::SUM>(c, a, all)",
    "Reduce, maximum": "Reduce<ReduceType::MAX>(c, a, all)",
    "Interleave": "Interleave(c, d, a, b)",
    "Interleave of masks": "MaskReg other; Interleave<float>(chosen, other, some, all)",
    "Squeeze": "Squeeze(c, a, some)",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows that hold one of these")
    options = parser.parse_args()
    print(machine())
    soc, source, random = resolve("ascend950"), BUILD / "registers.cpp", np.random.default_rng(0)
    template = REPOSITORY / "benchmarks/simulator/registers.cpp.j2"
    write_if_changed(source, render(template, elements=ELEMENTS, statements=list(FAMILIES.values())))
    kernels = KernelLibrary(build_kernels(source, ["registers"], soc, BUILD), soc)
    values = random.uniform(0.1, 2, 2 * ELEMENTS).astype(np.float32)
    places = random.permutation(ELEMENTS).astype(np.uint32)

    def nanoseconds(row, check):
        launch = partial(kernels.launch, "registers", values, places, threads=1, check=check)
        seconds = best_seconds({calls: partial(launch, np.array([row, calls])) for calls in (0, CALLS)}, 5)
        return (seconds[CALLS] - seconds[0]) / (CALLS * ELEMENTS / LANES) * 1e9

    print("\n| ns a call | Checks off | Checks on |\n|---|--:|--:|")
    for row, name in enumerate(FAMILIES):
        if not options.words or any(word in name for word in options.words):
            print(f"| {name} | {nanoseconds(row, False):.0f} | {nanoseconds(row, True):.0f} |")


if __name__ == "__main__":
    main()
