"""Times each family of RegBase instructions on float32, in a vector function of one register and of many.

.venv/bin/python benchmarks/register_families.py [--no-check] [WORD...]
"""

from instruction_families import parse_options, print_table
from timing import machine

# The mask `some` selects lanes at random, and `placesTile` holds the tile's indices in a scattered order.
STATEMENTS = {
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

if __name__ == "__main__":
    print(machine())
    print_table({name: (each, None) for name, each in STATEMENTS.items()}, "registers.cpp", parse_options(__doc__))
