"""RegBase's loads and stores, under their present names and their older ones."""

import re

import numpy as np
import pytest
from numerics import random_bits, unpack
from snippets import Snippets, on_950, switch

pytestmark = on_950

BYTES = 2048
OLDER = {
    "LoadAlign": "DataCopy",
    "StoreAlign": "DataCopy",
    "LoadUnAlign": "DataCopyUnAlign",
    "StoreUnAlign": "DataCopyUnAlign",
    "Gather": "DataCopyGather",
    "Scatter": "DataCopyScatter",
}
snippets = Snippets(
    "regbase_transfers",
    """
    using namespace AscendC::Reg;
    constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
    constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;

    __simd_vf__ void Show(__ubuf__ float* x, int label) {
        RegTensor<float> a;
        MaskReg all = CreateMask<float>();
        LoadAlign(a, x);
        Adds(a, a, 1, all);
        printf("%d: %.1f\\n", label, x[1]);
        asc_dump_reg<float>(a, label, 2);
    }
    """,
)
CASES = {}


def case(element, code, reference, *, register=None, index="uint32_t"):
    """`code` moves data from x to y through a and b, under the mask m or `all`, with `indices` below 128.

    `reference(x, y, m, indices)` does the same to arrays of that element type.
    """
    older = code
    for name, old in OLDER.items():
        older = re.sub(rf"\b{name}(?!Mask)", old, older)
    for text in {code, older}:
        assert f"{element}: {text}" not in CASES, text
        CASES[f"{element}: {text}"] = (element, text, reference, register or f"RegTensor<{element}>", index)


def size_of(element):
    return int(element[4:-2]) // 8


def put(y, values, selected=True, at=0):
    place = y[at : at + len(values)]
    place[:] = np.where(selected, values.astype(y.dtype), place)


def spaced(values, step):
    return np.pad(values[:, None], ((0, 0), (0, step - 1))).ravel()


LOADS = {
    "BRC": ((8, 16, 32), lambda x, lanes: x[1:2].repeat(lanes)),
    "US": ((8, 16), lambda x, lanes: x[: lanes // 2].repeat(2)),
    "DS": ((8, 16), lambda x, lanes: x[: 2 * lanes : 2]),
    "UNPACK": ((8, 16, 32), lambda x, lanes: spaced(x[: lanes // 2], 2)),
    "UNPACK4": ((8,), lambda x, lanes: spaced(x[: lanes // 4], 4)),
    "E2B": ((16, 32), lambda x, lanes: x[:8].repeat(lanes // 8)),
}
for mode, (widths, lanes_of) in LOADS.items():
    for bits in widths:
        case(
            f"uint{bits}_t",
            f"LoadAlign<T, LoadDist::DIST_{mode}_B{bits}>(a, x + {int(mode == 'BRC')}); StoreAlign(y, a, all)",
            lambda x, y, *_, lanes_of=lanes_of: put(y, lanes_of(x, 256 // x.itemsize)),
        )
case(
    "uint16_t",
    "LoadAlign<T, LoadDist::DIST_BLK>(a, x + 16); StoreAlign(y, a, all)",
    lambda x, y, *_: put(y, np.tile(x[16:32], 8)),
)

for bits in (8, 16, 32):
    T, lanes = f"uint{bits}_t", 2048 // bits
    case(
        T,
        f"LoadAlign<T, LoadDist::DIST_DINTLV_B{bits}>(a, b, x); StoreAlign(y, a, all); StoreAlign(y + {lanes}, b, all)",
        lambda x, y, *_, n=lanes: put(y, np.r_[x[: 2 * n : 2], x[1 : 2 * n : 2]]),
    )
    case(
        T,
        f"LoadAlign(a, x); LoadAlign(b, x + {lanes}); StoreAlign<T, StoreDist::DIST_INTLV_B{bits}>(y, a, b, m)",
        lambda x, y, *_, n=lanes: put(y, x[: 2 * n].reshape(2, n).T.ravel()),
    )
    case(
        T,
        f"LoadAlign(a, x); StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B{bits}>(y + 3, a, m)",
        lambda x, y, *_: put(y, x[:1], at=3),
    )
    case(
        "uint8_t",
        f"LoadAlign(a, x); StoreAlign<T, StoreDist::DIST_NORM_B{bits}>(y, a, m)",
        lambda x, y, m, _, size=bits // 8: put(y, x[:256], m[::size].repeat(size)),
    )
    case(
        T,
        f"LoadAlign(a, x); StoreAlign<T, StoreDist::DIST_PACK_B{2 * bits}>(y, a, m)",
        lambda x, y, m, _, n=lanes: put(y, x[:n:2], m[:: 2 * x.itemsize]),
    )
case(
    "uint8_t",
    "LoadAlign(a, x); StoreAlign<T, StoreDist::DIST_PACK4_B32>(y, a, m)",
    lambda x, y, m, _: put(y, x[:256:4], m[::4]),
)
for T in ("uint8_t", "uint16_t", "uint32_t", "uint64_t"):
    case(T, "LoadAlign(a, x); StoreAlign(y, a, m)", lambda x, y, m, _: put(y, x[: 256 // x.itemsize], m[:: x.itemsize]))

TWO = "RegTensor<uint64_t, RegTraitNumTwo>"
case(
    "uint64_t",
    "LoadAlign(a, x); StoreAlign(y, a, m)  /* two */",
    lambda x, y, m, _: put(y, x[:64], m[::4]),
    register=TWO,
)
case(
    "uint64_t",
    "LoadAlign(a, x); StoreAlign((uint32_t*)y, (RegTensor<uint32_t>&)a.reg[1], all)",
    lambda x, y, *_: put(y.view(np.uint32), x[:64] >> 32),
    register=TWO,
)

# Each way of stepping, twice over.
STEPS = [
    (
        "LoadAlign<T, UPDATE>(a, x, 128); StoreAlign<T, UPDATE>(y, a, 64, all)",
        lambda x: np.r_[x[:64], x[128:192]],
    ),
    (
        "LoadAlign(a, x, CreateAddrReg<T>(i, 64, i, 32, i, 24, i, 8)); StoreAlign(y, a, CreateAddrReg<T>(i, 64), all)",
        lambda x: np.r_[x[:64], x[128:192]],
    ),
    (
        "LoadAlign<T, UPDATE, LoadDist::DIST_DINTLV_B32>(a, b, x, 128); "
        "StoreAlign<T, StoreDist::DIST_INTLV_B32>(y, a, b, CreateAddrReg<T>(i, 128), all)",
        lambda x: x[:256],
    ),
    (
        "LoadAlign<T, LoadDist::DIST_DINTLV_B32>(a, b, x, CreateAddrReg<T>(i, 128)); StoreAlign(y + 64 * i, b, all)",
        lambda x: x[1:256:2],
    ),
    (
        "LoadAlign<T, BLOCKS, UPDATE>(a, x, 2, 16, all); StoreAlign<T, BLOCKS, UPDATE>(y, a, 1, 8, all)",
        lambda x: x[:256].reshape(-1, 8)[::2].ravel(),
    ),
    (
        "LoadAlign<T, BLOCKS, PostLiteral::POST_MODE_NORMAL>(a, x, 0, 3, all); StoreAlign(y + 64 * i, a, all)",
        lambda x: np.tile(x[24:32], 16),
    ),
    (
        "LoadAlign<T, UPDATE>(k, x, 64); StoreAlign<T, UPDATE>(y, k, 32)",
        lambda x: np.r_[x[:8], x[16:24]],
    ),
    (
        "LoadAlign(k, x, CreateAddrReg<T>(i, 16)); StoreAlign(y, k, CreateAddrReg<T>(i, 8))",
        lambda x: np.r_[x[:8], x[16:24]],
    ),
]
for step, moved in STEPS:
    case("uint32_t", f"for (uint16_t i = 0; i < 2; ++i) {{ {step}; }}", lambda x, y, *_, moved=moved: put(y, moved(x)))

case(
    "uint16_t",
    "k = CreateMask<T, MaskPattern::VL3>(); LoadAlign<T, BLOCKS>(a, x, 60000, k); StoreAlign(y, a, all)",
    lambda x, y, *_: put(y, np.pad(x[:16], (0, 112))),
)
case(
    "uint16_t",
    "LoadAlign(a, x); StoreAlign<T, BLOCKS>(y, a, 3, m)",
    lambda x, y, m, _: [put(y, x[16 * i : 16 * i + 16], m[32 * i : 32 * i + 32 : 2], 48 * i) for i in range(8)],
)


def put_bits(y, bits, at=0):
    put(y.view(np.uint8), np.packbits(bits, bitorder="little"), at=at)


case(
    "uint8_t",
    "LoadAlign<T, MaskDist::DIST_US>(k, x + 16); StoreAlign(y, k)",
    lambda x, y, *_: put_bits(y, unpack(x[16:32]).repeat(2)),
)
case(
    "uint8_t",
    "LoadAlign<T, MaskDist::DIST_DS>(k, x); StoreAlign(y, k)",
    lambda x, y, *_: put_bits(y, unpack(x[:64])[::2]),
)
case("uint8_t", "StoreAlign<T, MaskDist::DIST_PACK>(y + 16, m)", lambda x, y, m, _: put_bits(y, m[::2], 16))
for T in ("uint16_t", "uint32_t"):
    case(
        T,
        "for (int i = 0; i < 3; ++i) StoreUnAlign(y, m, out); StoreUnAlignPost(y, out, 0)",
        lambda x, y, m, _: put_bits(y, np.tile(m[:: x.itemsize], 3)),
    )

case(
    "uint16_t",
    "x += 3, y += 5; LoadUnAlignPre(in, x); for (int i = 0; i < 3; ++i) { LoadUnAlign(a, in, x, 101); "
    "StoreUnAlign(y, a, out, 77); } StoreUnAlignPost(y, out, 0)",
    lambda x, y, *_: put(y, x[3:306].reshape(3, 101)[:, :77].ravel(), at=5),
)
case(
    "uint64_t",
    "++x, ++y; LoadUnAlignPre(in, x); LoadUnAlign(a, in, x, 64); StoreUnAlign(y, a, out, 50); "
    "StoreUnAlignPost(y, out, 0)",
    lambda x, y, *_: put(y, x[1:51], at=1),
    register=TWO,
)
case(
    "uint32_t",
    "++x, ++y; AddrReg at; for (uint16_t i = 0; i < 2; ++i) { at = CreateAddrReg<T>(i, 64); LoadUnAlignPre(in, x, at); "
    "LoadUnAlign(a, in, x, at, 0); StoreUnAlign(y, a, out, at); } StoreUnAlignPost(y, out, at)",
    lambda x, y, *_: put(y, x[1:129], at=1),
)
case(
    "uint8_t",
    "LoadUnAlignPre(in, x + 1); LoadUnAlign(a, in, x + 1); LoadUnAlign(a, in, x + 257); Store(y + 9, a); "
    "Load(b, x + 7); Store(y + 301, b, 10)",
    lambda x, y, *_: (put(y, x[257:513], at=9), put(y, x[7:17], at=301)),
)
case(
    "uint16_t",
    "ClearSpr<SpecialPurposeReg::AR>(); for (int i = 0; i < 3; ++i) { LoadAlign(a, x + 128 * i); "
    "Squeeze<T, Reg::GatherMaskMode::STORE_REG>(b, a, m); StoreUnAlign(y, b, out); } StoreUnAlignPost(y, out); "
    "y[1000] = GetSpr<SpecialPurposeReg::AR>()",
    lambda x, y, m, _: (put(y, x[:384][np.tile(m[::2], 3)]), put(y, m[::2].sum(keepdims=True) * 6, at=1000)),
)


def gather(lanes, widened=1):
    return lambda x, y, m, indices: put(y, spaced(x[indices[:lanes]] * m[:: 256 // lanes], widened))


def scatter(lanes, step=1):
    def reference(x, y, m, indices):
        selected = m[:: 256 // lanes]
        y[indices[:lanes][selected]] = x[: lanes * step : step][selected]

    return reference


for T, index, lanes, register in (
    ("uint16_t", "uint16_t", 128, None),
    ("uint32_t", "uint32_t", 64, None),
    ("uint64_t", "uint32_t", 32, None),
    ("uint64_t", "uint64_t", 32, None),
    ("uint64_t", "uint32_t", 64, TWO),
):
    options, note = {"index": index, "register": register}, f"/* {index}, {lanes} */"
    case(T, f"Gather(a, x, indices, m); StoreAlign(y, a, all) {note}", gather(lanes), **options)
    case(T, f"LoadAlign(a, x); Scatter(y, a, indices, m) {note}", scatter(lanes), **options)
case(
    "uint8_t", "Gather((RegTensor<uint16_t>&)a, x, indices, m); StoreAlign(y, a, all)", gather(128, 2), index="uint16_t"
)
case("uint8_t", "LoadAlign(a, x); Scatter(y, a, indices, m)", scatter(128, 2), index="uint16_t")
case(
    "uint16_t",
    "ShiftRights(indices, indices, int16_t(1), all); Muls(indices, indices, 32, all); GatherB(a, x, indices, m); "
    "StoreAlign(y, a, all)",
    lambda x, y, m, indices: put(y, x.reshape(-1, 16)[indices[:8] // 2].ravel() * m[::2]),
)

NAMES = sorted(CASES)
for at, name in enumerate(NAMES):
    T, code, _, register, index = CASES[name]
    snippets.prelude += f"""
        __simd_vf__ void Case{at}(uint8_t* from, uint8_t* to, uint8_t* bits, uint8_t* places) {{
            using T = {T};
            T *x = (T*)from, *y = (T*)to;
            {register} a, b;
            RegTensor<{index}> indices;
            MaskReg k, m, all = CreateMask<uint8_t>();
            UnalignReg in, out;
            LoadAlign(m, bits);
            LoadAlign(indices, ({index}*)places);
            {code};
        }}
    """
ARGUMENTS = "x.GetPhyAddr(), y.GetPhyAddr(), bits.GetPhyAddr(), places.GetPhyAddr()"
FUNCTIONS = ", ".join(f"Case{at}" for at in range(len(NAMES)))
TRANSFER = snippets.on_chip(
    f"decltype(&Case0) cases[] = {{{FUNCTIONS}}};\n__VEC_SCOPE__ {{ cases[p[0]]({ARGUMENTS}); }}",
    **dict.fromkeys(("x", "y", "bits", "places"), "uint8_t"),
)
WAYS = ("asc_vf_call<Show>", "VF_CALL<Show>", "Show")
CALLED = snippets.on_chip(switch("p[0]", [f"{way}(x.GetPhyAddr(), 7);" for way in WAYS]), x="float")


@pytest.mark.parametrize("name", NAMES, ids=lambda name: re.sub(r"\W+", "-", name))
def test_transfers(run_every_level, name):
    element, _, reference, _, index = CASES[name]
    x, y = (random_bits(f"u{size_of(element)}", BYTES // size_of(element), seed) for seed in (0, 1))
    bits, indices = random_bits(np.uint8, 32, 2), np.random.default_rng(3).permutation(128)
    expected = y.copy()
    reference(x, expected, unpack(bits), indices)
    run_every_level(TRANSFER, [NAMES.index(name)], x=x, y=y, bits=bits, places=indices.astype(f"u{size_of(index)}"))
    np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize("way", WAYS)
def test_a_function_prints_however_it_is_called(run, way):
    dump = "DumpTensor: desc=7, addr=0x0, data_type=float32, position=REG, dump_size=2\n[3.000000, 4.000000]\n"
    assert run(CALLED, [WAYS.index(way)], x=np.float32([2, 3])) == f"7: 3.0\n{dump}"
