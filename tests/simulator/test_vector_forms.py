"""Which lanes the elementwise calls touch: masks, repeats, strides and counter mode, and their other spellings."""

import numpy as np
import pytest
from numerics import DTYPES, assert_same, lane_indices, mask_words, random_bits
from snippets import Snippets, if_950, on_910b, on_950, switch

# Each call's element type, its sources, and its result on values for which that is exact.
CALLS = {
    "Add": ("float", "a, b", lambda d, a, b: a + b),
    "Sub": ("half", "a, b", lambda d, a, b: a - b),
    "Mul": ("int32_t", "a, b", lambda d, a, b: a * b),
    "Div": ("float", "a, b", lambda d, a, b: a / b),
    "Or": ("int16_t", "a, b", lambda d, a, b: a | b),
    "MulAddDst": ("half", "a, b", lambda d, a, b: a * b + d),
    "Sqrt": ("float", "a", lambda d, a, b: np.sqrt(a)),
    "Not": ("int16_t", "a", lambda d, a, b: ~a),
    "Muls": ("half", "a, half(3)", lambda d, a, b: a * 3),
    "ShiftLeft": ("int32_t", "a, 2", lambda d, a, b: a << 2),
    "Axpy": ("float", "a, 3.0f", lambda d, a, b: a * 3 + d),
    "Duplicate": ("int16_t", "int16_t{-5}", lambda d, a, b: np.full_like(d, -5)),
    "Copy": ("float", "a", lambda d, a, b: a),
}
LEADING, BITWISE, REGISTER, COUNTER = range(4)

kernels = Snippets("vector_forms")


def forms_of(call, name, sources):
    """p: the form, the mask's two words, the repeats, then the block and repeat stride of dst, a and b."""
    strides = {
        "Duplicate": "p[4], p[5]",
        "Copy": "CopyRepeatParams(p[4], p[6], p[5], p[7])",
    }.get(call, "UnaryRepeatParams(p[4], p[6], p[5], p[7])")
    if sources == "a, b":
        strides = "BinaryRepeatParams(p[4], p[6], p[8], p[5], p[7], p[9])"
    types = f"{name}, {name}" if call in ("Axpy", "MulAddDst") else name
    unmasked = f"{call}<{types}, false>(dst, {sources}, MASK_PLACEHOLDER, p[3], {strides});"
    forms = [
        f"{call}(dst, {sources}, p[1], p[3], {strides});",
        f"uint64_t mask[2] = {{uint64_t(p[1]), uint64_t(p[2])}}; {call}(dst, {sources}, mask, p[3], {strides});",
        f"SetVectorMask<{name}>(p[2], p[1]); {unmasked}",
        f"SetMaskCount(); SetVectorMask<{name}, MaskMode::COUNTER>(p[1]); {unmasked} SetMaskNorm();",
    ]
    return kernels.on_chip(switch("p[0]", forms) + "\nResetMask();", dst=name, a=name, b=name)


FORMS = {call: forms_of(call, name, sources) for call, (name, sources, _) in CALLS.items()}
SHORTS = dict.fromkeys(["dst", "a", "b"], "int16_t")
running_total = kernels.on_chip("Add(dst, a, dst, 64, 5, {1, 1, 1, 0, 8, 0});", dst="float", a="float")
rounded_shift = kernels.on_chip("ShiftRight(dst, a, int16_t(p[0]), 128, 1, {}, true);", dst="int16_t", a="int16_t")
bytes_by_repeat = kernels.on_chip("Add(x, x, x, 64, 1, {});", x="int8_t")
narrow_sources = kernels.on_chip("MulAddDst(dst, a, a, 50, 3, {1, 1, 1, 8, 4, 4});", dst="float", a="half")
count_from_register = kernels.on_chip(
    """
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(70);
    Adds<float, false>(x, x, 1.0f, 1);
    SetMaskNorm();
    ResetMask();
    """,
    x="float",
)
operators = kernels.on_chip(switch("p[0]", [f"dst = a {symbol} b;" for symbol in "+-*&|"]), **SHORTS)
SPELLINGS_950 = {
    "Adds(dst, 3, a, 256);": lambda a, b: a + 3,
    "Muls(dst, a, b[5], 256);": lambda a, b: a * b[5],
    "static constexpr BinaryConfig kLeft{0}; Maxs<BinaryDefaultType, true, kLeft>(dst, a[3], b, 256);": (
        lambda a, b: np.maximum(a[3], b)
    ),
    "Mins(dst, int16_t{4}, a, 128, 2, {1, 1, 8, 8});": lambda a, b: np.minimum(a, 4),
    "ShiftLeft(dst, a, b, 256);": lambda a, b: a << b,
    "ShiftRight(dst, a, b, 256);": lambda a, b: a >> b,
    "Duplicate(dst, a, 256);": lambda a, b: np.full_like(a, a[0]),
    "Copy(dst, a, 256);": lambda a, b: a,
}
spellings_950 = kernels.on_chip(if_950(switch("p[0]", SPELLINGS_950)), **SHORTS)


def tensors_for(call, seed=0):
    values = np.random.default_rng(seed).integers(1, 30, (3, 4096)).astype(DTYPES[CALLS[call][0]])
    return dict(zip(("dst", "a", "b"), values, strict=True))


def check_lanes(run, call, p, lanes, repeats, strides, count=None):
    tensors = tensors_for(call)
    itemsize = tensors["a"].itemsize
    at = [lane_indices(lanes, repeats, itemsize, *each)[:count] for each in strides]
    expected = tensors["dst"].copy()
    expected[at[0]] = CALLS[call][2](*(array[where] for array, where in zip(tensors.values(), at, strict=True)))
    run(FORMS[call], [*p, *np.ravel(strides)], **tensors)
    assert_same(tensors["dst"], expected)


def stride_sets(rng):
    """Sources may repeat or interleave their blocks; dst's stay apart."""
    yield [(1, 8)] * 3
    for _ in range(6):
        dst = [(1, 8), (1, 11), (2, 16), (3, 25), (5, 1)][rng.integers(5)]
        yield [dst, *((rng.integers(4), rng.integers(20)) for _ in range(2))]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("form", [LEADING, BITWISE, REGISTER], ids=["leading", "bitwise", "register"])
def test_a_mask_picks_the_lanes_of_each_repeat(run_every_level, call, form):
    rng = np.random.default_rng(form)
    width = 256 // DTYPES[CALLS[call][0]].itemsize
    for strides in stride_sets(rng):
        for selected in (1, rng.integers(2, width), width):
            lanes = np.arange(selected) if form == LEADING else np.sort(rng.permutation(width)[:selected])
            repeats = rng.integers(1, 6)
            mask = (selected, 0) if form == LEADING else mask_words(lanes)
            check_lanes(run_every_level, call, [form, *mask, repeats], lanes, repeats, strides)


@pytest.mark.parametrize("call", [call for call in CALLS if call != "Copy"])
def test_counter_mode_counts_all_lanes_and_ignores_the_repeats(run_every_level, call):
    rng = np.random.default_rng(0)
    width = 256 // DTYPES[CALLS[call][0]].itemsize
    for strides in stride_sets(rng):
        for count in (1, width, rng.integers(width + 1, 5 * width)):
            check_lanes(run_every_level, call, [COUNTER, count, 0, 1], range(width), 5, strides, count)


@pytest.mark.parametrize("count", [5, 64, 100])
def test_in_counter_mode_copy_counts_the_lanes_of_each_repeat(run, count):
    check_lanes(run, "Copy", [COUNTER, count, 0, 3], range(count), 3, [(1, 16), (2, 3), (0, 0)])


@pytest.mark.parametrize(
    ("count", "repeats", "dst", "src"),
    [(1024, 2, (1, 128), (2, 1)), (1025, 2, (2, 1), (1, 7)), (1999, 2, (1, 250), (2, 3)), (4096, 1, (1, 0), (0, 0))],
)
def test_a_strided_copy_takes_repeats_of_any_length(run, count, repeats, dst, src):
    check_lanes(run, "Copy", [COUNTER, count, 0, repeats], range(count), repeats, [dst, src, (0, 0)])


@pytest.mark.parametrize("p", [(LEADING, 0, 0, 3), (LEADING, 64, 0, 0), (BITWISE, 0, 0, 3), (COUNTER, 0, 0, 1)])
def test_no_lanes_is_no_work(run, p):
    check_lanes(run, "Add", p, [], 0, [(1, 8)] * 3)


@pytest.mark.parametrize(
    ("call", "mask", "repeats", "stride", "message"),
    [
        ("Add", 65, 1, 8, "Add's mask is 65; it must be 0 to 64"),
        ("Sub", 129, 1, 8, "Sub's mask is 129; it must be 0 to 128"),
        ("Add", 64, 256, 0, "Add's repeat count is 256; it must be 0 to 255"),
        ("Copy", 64, 1, 4096, "Copy's dstRepeatSize is 4096; it must be 0 to 4095"),
    ],
)
def test_limits(refusal, call, mask, repeats, stride, message):
    p = [LEADING, mask, 0, repeats, *[1, stride] * 3]
    assert refusal(FORMS[call], p=p, **tensors_for(call)) == f"out-of-range: {message}"


@on_950
def test_bytes_have_only_the_count_form(refusal):
    assert refusal(bytes_by_repeat, x=np.zeros(256, np.int8)) == (
        "unsupported: on Ascend950 this form of Add does not take int8_t; "
        "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float"
    )


def test_a_repeat_stride_of_zero_keeps_a_running_total(run):
    a, dst = np.arange(320, dtype=np.float32), np.ones(64, np.float32)
    run(running_total, dst=dst, a=a)
    assert_same(dst, 1 + a.reshape(5, 64).sum(0))


def test_half_sources_of_a_float_result_have_64_lanes_a_repeat(run):
    a, dst = np.arange(192, dtype=np.float16) + 300, np.ones(192, np.float32)
    run(narrow_sources, dst=dst, a=a)
    assert_same(dst, 1 + np.where(np.arange(192) % 64 < 50, a.astype(np.float32) ** 2, 0))


@pytest.mark.parametrize(("soc", "count"), [("ascend910b", 70), ("ascend950", 1)])
def test_only_910b_takes_a_count_from_the_mask_register(run, count):
    x = np.zeros(128, np.float32)
    run(count_from_register, x=x)
    assert x.tolist() == [1] * count + [0] * (128 - count)


@on_910b
@pytest.mark.parametrize("shift", [0, 1, 5, 15, 16])
def test_a_rounded_shift_adds_the_last_bit_out(run_every_level, shift):
    a, dst = random_bits(np.int16, 128), np.ones(128, np.int16)
    run_every_level(rounded_shift, [shift], dst=dst, a=a)
    assert_same(dst, np.floor(a / 2**shift + 0.5).astype(np.int16), a)


@on_950
def test_950_has_no_rounded_shift(refusal):
    a = np.zeros(128, np.int16)
    assert refusal(rounded_shift, p=[1], dst=a.copy(), a=a) == "unsupported: Ascend950 has no ShiftRightRounded"


def test_operators_fill_the_whole_of_dst(run):
    a, b = random_bits(np.int16, 200), random_bits(np.int16, 200, 1)
    for index, expected in enumerate([a + b, a - b, a * b, a & b, a | b]):
        dst = np.zeros(150, np.int16)
        run(operators, [index], dst=dst, a=a, b=b)
        assert_same(dst, expected[:150])


@on_950
@pytest.mark.parametrize("spelling", SPELLINGS_950)
def test_the_operands_that_950_adds(run_every_level, spelling):
    a, b, dst = random_bits(np.int16, 256), np.arange(256, dtype=np.int16) % 16, np.zeros(256, np.int16)
    run_every_level(spellings_950, [list(SPELLINGS_950).index(spelling)], dst=dst, a=a, b=b)
    assert_same(dst, SPELLINGS_950[spelling](a, b))
