"""Compare and Select, and the compare register between them."""

import operator

import numpy as np
import pytest
from lane_forms import BYTES, LONGS, MASK_FORMS, PRELUDE, WORDS, Typed, assert_bytes, masked, strided, supported
from numerics import DTYPES, edge_values, exact, random_bits, unpack
from snippets import Snippets, on_910b, on_950

MODES = (operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne)
LT, GT, EQ, LE, GE, NE = range(6)
SAME_BITS, SCALAR, TENSORS = range(3)
FLOATS = ("half", "float")

snippets = Snippets("compare_select", PRELUDE)
COMPARED = {"dst": "uint8_t", "a": "T", "b": "T"}
COMPARE = Typed(
    snippets,
    DTYPES,
    "p[0] ? Compares(dst, a, b.GetValue(0), CMPMODE(p[1]), p[2]) : Compare(dst, a, b, CMPMODE(p[1]), p[2]);",
    **COMPARED,
)
COMPARE_REPEATS = Typed(
    snippets,
    (*FLOATS, "int8_t"),
    """WITH_MASK(p[3] ? CompareScalar(dst, a, b.GetValue(0), CMPMODE::LT, mask, p[4], {1, 2, 8, 17})
                      : Compare(dst, a, b, CMPMODE::LT, mask, p[4], {1, 2, 1, 8, 17, 9}))""",
    **COMPARED,
)
COMPARE_FORMS = Typed(
    snippets,
    ["float"],
    """
    if (p[0] == 0) { dst = a < b; dst[32] = a > b; dst[64] = a == b; }
    if (p[0] == 0) { dst[96] = a <= b; dst[128] = a >= b; dst[160] = a != b; }
    SetVectorMask<T>(20);
    if (p[0] == 1) Compares<T, uint8_t, false>(dst, a, 1.0f, CMPMODE::LT, MASK_PLACEHOLDER, 2, {});
    ResetMask();
    if (p[0] == 2) Compare(b, a, a, CMPMODE::LT, 64);
    if (p[0] == 3) Compare(a.ReinterpretCast<uint8_t>(), a, b, CMPMODE::LT, 256);
    if (p[0] == 4) GetCmpMask(dst[16]);
    if (p[0] == 5) Select(a, b, a, a, SELMODE::VSEL_CMPMASK_SPR, 8);
    """,
    **COMPARED,
)
TO_REGISTER = Typed(
    snippets,
    (*FLOATS, "int32_t"),
    "WITH_MASK(Compare(a, b, CMPMODE::GE, mask, {1, 2, 1, 8, 8, 8})) GetCmpMask(dst[16]);",
    **COMPARED,
)
SELECTED = {"dst": "T", "bits": "uint8_t", "a": "T", "b": "T"}
SELECT = Typed(
    snippets,
    (*WORDS, *BYTES, *LONGS, "complex32", "complex64"),
    "p[0] ? Select(dst, bits, a, b.GetValue(0), SELMODE(p[1]), p[2]) : Select(dst, bits, a, b, SELMODE(p[1]), p[2]);",
    **SELECTED,
)
SELECT_REPEATS = Typed(
    snippets,
    (*FLOATS, "int64_t"),
    """const BinaryRepeatParams params(2, 1, 3, 18, 9, 25);
    WITH_MASK(p[3] == 1 ? Select(dst, bits, a, b.GetValue(0), SELMODE(1), mask, 3, params)
                        : Select(dst, bits, a, b, SELMODE(p[3]), mask, 3, params))""",
    **SELECTED,
)
# p: the mode, the mask, and 1 to leave the register unset or 2 to give it a wrong address.
SELECT_BY_REGISTER = Typed(
    snippets,
    FLOATS,
    """const BinaryRepeatParams params(2, 1, 3, 18, 9, 25);
    const auto address = memory.Alloc<uint32_t>(8);
    if (p[0] == 2) Duplicate(address, uint32_t(uint64_t(bits.GetPhyAddr()) - (p[2] == 2 ? 32768 : 0)), 8);
    if (p[2] != 1) p[0] == 0 ? SetCmpMask(bits) : p[0] == 1 ? SetCmpMask(b) : SetCmpMask(address);
    SetVectorMask<T>(p[1]);
    if (p[0] == 0) Select<T, SELMODE::VSEL_CMPMASK_SPR>(dst, a, b, 3, params);
    if (p[0] == 1) Select(dst, bits, a, 3, params);
    if (p[0] == 2) Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(dst, a, b, 3, params);
    ResetMask();""",
    **SELECTED,
)
EITHER_SIDE = snippets.on_chip(
    """
    #if __NPU_ARCH__ == 3510
    static constexpr BinaryConfig kLeft = {0};
    using Any = BinaryDefaultType;
    Compares(found, 2, a, CMPMODE::LT, 64);
    Compares(found[32], a, b[3], CMPMODE::LT, 64);
    Compares<Any, Any, true, kLeft>(found[64], b[3], a, CMPMODE::LT, 64, 1, {});
    Select(dst, bits, 2, a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    Select<Any, uint8_t, DEFAULT_BINARY_CONFIG>(dst[64], bits, a, b[3], SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    Select<Any, uint8_t, true, kLeft>(dst[128], bits, b[3], a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 1, {});
    #endif
    """,
    found="uint8_t",
    dst="float",
    bits="uint8_t",
    a="float",
    b="float",
)


def holds(mode, a, b):
    with np.errstate(invalid="ignore"):
        return MODES[mode](exact(a), exact(b))


@supported((*FLOATS, "int32_t"), [name for name in DTYPES if name not in (*FLOATS, "int32_t")])
def test_compare_every_pair_of_edge_values(run_every_level, soc, name):
    dtype = DTYPES[name]
    edges = edge_values(dtype)
    a, b = random_bits(dtype, 768, 1), random_bits(dtype, 768, 2)
    a[: edges.size**2], b[: edges.size**2] = np.repeat(edges, edges.size), np.tile(edges, edges.size)
    for mode in [EQ] if (soc, name) == ("ascend910b", "int32_t") else range(6):
        dst = np.full(128, 0x5A, np.uint8)
        COMPARE(run_every_level, name, [0, mode, 768], dst=dst, a=a, b=b)
        assert_bytes(unpack(dst[:96]), holds(mode, a, b))
        assert set(dst[96:]) == {0x5A}
        for scalar in edges[[0, 3, -1], None] if name != "double" or mode == EQ else []:
            COMPARE(run_every_level, name, [1, mode, 768], dst=dst, a=a, b=scalar)
            assert_bytes(unpack(dst[:96]), holds(mode, a, scalar))


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("form", MASK_FORMS)
@pytest.mark.parametrize("with_scalar", [0, 1])
def test_compare_in_repeats_heeds_the_mask_only_on_950(run, soc, name, form, with_scalar):
    size = DTYPES[name].itemsize
    mask, taking_part = masked(form, size)
    a, b, dst = random_bits(DTYPES[name], 1024, 1), random_bits(DTYPES[name], 1024, 2), np.full(64, 0xFF, np.uint8)
    COMPARE_REPEATS(run, name, [*mask, with_scalar, 3], dst=dst, a=a, b=b)
    expected = holds(LT, a[strided(size, 2, 17)], b[:1] if with_scalar else b[strided(size, 1, 9)])
    assert_bytes(unpack(dst)[: expected.size], expected & (taking_part | (soc == "ascend910b")))
    assert unpack(dst)[expected.size :].all()


def test_compare_by_operators_and_in_place(run):
    a, b = np.random.default_rng(0).integers(0, 3, (2, 256)).astype(np.float32)
    dst = np.zeros(192, np.uint8)
    COMPARE_FORMS(run, "float", [0], dst=dst, a=a, b=b)
    assert_bytes(unpack(dst), np.concatenate([mode(a, b) for mode in MODES]))
    expected = a < b
    COMPARE_FORMS(run, "float", [3], a=a, b=b)
    assert_bytes(unpack(a)[:256], expected)


@on_950
def test_compare_takes_the_mask_register(run):
    dst = np.zeros(16, np.uint8)
    COMPARE_FORMS(run, "float", [1], dst=dst)
    assert_bytes(unpack(dst), np.arange(128) % 64 < 20)


def test_compare_of_part_of_a_repeat(run, refusal, soc):
    assert COMPARE(refusal, "float", [0, EQ, 75]) == (
        "misaligned: Compare's count is 75; it must be a multiple of 64, which makes 256 bytes"
    )
    dst = np.zeros(32, np.uint8)
    COMPARE(run, "float", [0, EQ, 75], dst=dst, check=False)
    assert_bytes(unpack(dst), np.arange(256) < (75 if soc == "ascend950" else 64))


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("form", ["leading", "bitwise"])
def test_compare_into_the_register(run, name, form):
    size = DTYPES[name].itemsize
    width = 256 // size
    mask, taking_part = masked(form, size)
    a, b, dst = random_bits(DTYPES[name], 256, 1), random_bits(DTYPES[name], 256, 2), np.zeros(64, np.uint8)
    TO_REGISTER(run, name, mask, dst=dst, a=a, b=b)
    expected = np.zeros(512, bool)
    expected[128 : 128 + width] = holds(GE, a[strided(size, 2, 0)[:width]], b[:width]) & taking_part[:width]
    assert_bytes(unpack(dst), expected)


def assert_selected(dst, before, mode, bits, a, b, places, taking_part):
    lane = np.arange(taking_part.size)
    chosen = unpack(bits)[lane % (256 // a.itemsize) if mode == SAME_BITS else lane]
    to, from_a, from_b = places
    before[to[taking_part]] = np.where(chosen, a[from_a], b[0] if mode == SCALAR else b[from_b])[taking_part]
    assert_bytes(dst, before)


def random_operands(size):
    return *(random_bits(f"u{size}", 4096 // size, seed) for seed in range(3)), random_bits(np.uint8, 128, 3)


@supported(FLOATS, [name for name in SELECT.types if name not in FLOATS])
def test_select_by_count(run_every_level, name):
    size = DTYPES[name].itemsize if name in DTYPES else int(name[-2:]) // 8
    for mode in range(3):
        for count in (0, 1, 63, 511):
            dst, a, b, bits = random_operands(size)
            before = dst.copy()
            SELECT(run_every_level, name, [mode == SCALAR, mode, count], dst=dst, bits=bits, a=a, b=b)
            assert_selected(dst, before, mode, bits, a, b, [np.arange(count)] * 3, np.ones(count, bool))


@pytest.mark.parametrize("name", FLOATS)
@pytest.mark.parametrize("mode", range(3))
@pytest.mark.parametrize("form", [*MASK_FORMS, "registers"])
def test_select_in_repeats(run, name, mode, form):
    size = DTYPES[name].itemsize
    mask, taking_part = masked("leading" if form == "registers" else form, size)
    dst, a, b, bits = random_operands(size)
    before = dst.copy()
    kernel, p = (SELECT_BY_REGISTER, [mode, mask[1], 0]) if form == "registers" else (SELECT_REPEATS, [*mask, mode])
    kernel(run, name, p, dst=dst, bits=bits, a=a, b=b)
    places = [strided(size, *strides) for strides in ((2, 18), (1, 9), (3, 25))]
    assert_selected(dst, before, mode, bits, a, b, places, taking_part)


@on_950
def test_scalar_on_either_side(run):
    a, b = np.arange(64, dtype=np.float32), np.arange(10, 18, dtype=np.float32)
    found, dst, bits = np.zeros((3, 32), np.uint8), np.zeros((3, 64), np.float32), random_bits(np.uint8, 8)
    run(EITHER_SIDE, found=found, dst=dst, bits=bits, a=a, b=b)
    assert_bytes(unpack(found[:, :8].copy()), np.concatenate([a > 2, a < 13, a > 13]))
    chosen = unpack(bits)
    assert_bytes(dst, np.array([np.where(chosen, 2, a), np.where(chosen, a, 13), np.where(chosen, 13, a)], np.float32))


@pytest.mark.parametrize("source", ["a", "b"])
def test_an_undefined_lane_spoils_its_own_bit(findings, source):
    assert COMPARE.undefined(findings, "half", [0, LT, 256], (source, 16 * 170 + 3)) == (170 // 8, 1)
    assert TO_REGISTER.undefined(findings, "half", [0, 128, 0], (source, 16 * 9)) == (16 + 1, 1)


def test_the_register_starts_undefined(findings):
    assert COMPARE_FORMS.undefined(findings, "float", [4], ("a", 0)) == (16, 16)
    assert SELECT_BY_REGISTER.undefined(findings, "float", [0, 2, 1], ("a", 4000)) == (0, 3 * 2 * 4)
    assert SELECT_BY_REGISTER.undefined(findings, "float", [1, 2, 1], ("a", 4000)) == (0, 3 * 2 * 4)


def test_select_passes_on_only_what_it_takes(run, findings):
    p, odd = [0, TENSORS, 100], np.full(32, 0xAA, np.uint8)
    assert SELECT.undefined(findings, "float", p, ("a", 32 * 71 + 9), bits=odd) == (4 * 71 + 1, 1)
    assert SELECT.undefined(findings, "float", p, ("b", 32 * 70), bits=odd) == (4 * 70, 1)
    assert SELECT.undefined(findings, "float", p, ("bits", 70), bits=odd.copy()) == (4 * 70, 4)
    for hole in (("a", 32 * 70), ("b", 32 * 71), ("bits", 100)):
        SELECT(run, "float", p, hole, bits=odd.copy())


@pytest.mark.parametrize(
    ("soc", "kernel", "name", "p", "expected"),
    [
        (
            "ascend910b",
            COMPARE,
            "int16_t",
            [0, EQ, 128],
            "unsupported: on Ascend910B this form of Compare does not take int16_t; it takes int32_t, half, float",
        ),
        (
            "ascend910b",
            COMPARE,
            "int32_t",
            [1, LT, 64],
            "unsupported: on Ascend910B Compares of int32_t does not take LT; it takes EQ",
        ),
        (
            "ascend950",
            COMPARE,
            "double",
            [1, NE, 32],
            "unsupported: on Ascend950 Compares of double does not take NE; it takes EQ",
        ),
        ("ascend950", COMPARE, "float", [0, 6, 64], "out-of-range: Compare's mode is 6; it must be 0 to 5"),
        (
            "ascend950",
            COMPARE,
            "float",
            [0, EQ, 1088],
            "out-of-bounds: Compare reads 4352 bytes of src0, which has 4096 from there on",
        ),
        (
            "ascend950",
            COMPARE_REPEATS,
            "int8_t",
            [0, 1, 0, 0, 1],
            "unsupported: on Ascend950 this form of Compare does not take int8_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float",
        ),
        (
            "ascend910b",
            COMPARE_REPEATS,
            "half",
            [0, 1, 0, 0, 256],
            "out-of-range: Compare's repeat count is 256; it must be 0 to 255",
        ),
        ("ascend950", COMPARE_FORMS, "float", [2], "unsupported: Compare's dst holds float; it must hold uint8_t"),
        (
            "ascend950",
            COMPARE_FORMS,
            "float",
            [5],
            "unsupported: Select's selMask holds float; it must hold an unsigned integer type",
        ),
        (
            "ascend950",
            TO_REGISTER,
            "int32_t",
            [0, 1, 0],
            "unsupported: on Ascend950 this form of Compare does not take int32_t; it takes half, float",
        ),
        (
            "ascend910b",
            SELECT,
            "int32_t",
            [0, TENSORS, 8],
            "unsupported: on Ascend910B this form of Select does not take int32_t; it takes half, float",
        ),
        (
            "ascend950",
            SELECT_REPEATS,
            "int64_t",
            [0, 1, 0, 0],
            "unsupported: on Ascend950 this form of Select does not take int64_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float",
        ),
        (
            "ascend950",
            SELECT,
            "half",
            [1, TENSORS, 8],
            "unsupported: Select with a scalar takes only VSEL_TENSOR_SCALAR_MODE",
        ),
        (
            "ascend950",
            SELECT,
            "half",
            [0, SCALAR, 8],
            "unsupported: Select between two tensors does not take VSEL_TENSOR_SCALAR_MODE",
        ),
        (
            "ascend950",
            SELECT_BY_REGISTER,
            "half",
            [2, 8, 1],
            "uninitialized: Select takes the address of selMask from the compare register, and it is undefined",
        ),
        (
            "ascend950",
            SELECT_BY_REGISTER,
            "half",
            [2, 8, 2],
            "out-of-bounds: Select's selMask has an address that is in no tensor of the unified buffer",
        ),
    ],
)
def test_refusals(refusal, kernel, name, p, expected):
    assert kernel(refusal, name, p) == expected


@on_910b
def test_select_needs_a_bit_for_each_lane(refusal):
    assert SELECT(refusal, "half", [0, TENSORS, 257], bits=np.zeros(32, np.uint8)) == (
        "out-of-bounds: Select reads 33 bytes of selMask, which has 32 from there on"
    )
