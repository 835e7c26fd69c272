"""The C API's calls on registers, which only ascend950 has."""

import itertools

import numpy as np
import pytest
from c_api import COMPARE, DTYPES, PLAIN, ROUNDED, PointerCalls, conversion_case, ctype_of, values
from formulas import relu
from numerics import round_to_whole
from snippets import Snippets, on_950

pytestmark = on_950
S = Snippets(
    "c_api_registers",
    """
    #include "c_api/asc_simd.h"

    // `call` sees registers that hold z, x and y, a mask of the first 50 lanes, and one of all.
    template <typename T, typename Call>
    void OnRegisters(T* z, T* x, T* y, Call call) {
        Reg::RegTensor<T> c, a, b;
        uint32_t count = 50;
        vector_bool m = asc_update_mask_b32(count), all = asc_create_mask_b32(PAT_ALL);
        asc_loadalign(c, z), asc_loadalign(a, x), asc_load(b, y);
        call(c, a, b, m, all);
        asc_store(z, c);
    }

    template <typename To, typename From>
    __attribute__((noinline)) void Converted(To* z, From* x, int64_t index,
        std::initializer_list<void (*)(Reg::RegTensor<To>&, const Reg::RegTensor<From>&, vector_bool,
                opkiln::sim::Site)> calls) {
        Reg::RegTensor<To> c;
        Reg::RegTensor<From> a;
        asc_loadalign(a, x);
        calls.begin()[index](c, a, asc_create_mask_b8(PAT_ALL), opkiln::sim::Site::Here());
        asc_storealign(z, c, asc_create_mask_b8(PAT_ALL));
    }
    """,
)
LANE = np.arange(64)
FIRST = LANE < 50


def masked(reference):
    return lambda z, x, y: np.where(FIRST, reference(z, x, y), 0)


def leading(found):
    return np.pad(np.ravel(found), (0, 64 - np.size(found)))


def truth(text):
    """Turns the mask `k` into ones and zeros."""
    return f"vector_bool k; {text}; asc_duplicate_scalar(c, 1, k)"


def shifts(direction):
    return f"asc_abs(b, b, all); asc_shift{direction}(c, a, b, m)"


BOTH = "vector_bool i, j; asc_gt_scalar(i, a, 0, all); asc_gt_scalar(j, b, 0, all); "
INDICES = "vector_uint32_t i; asc_arange_descend((vector_int32_t&)i, 0); "
LOGIC = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
WHOLE = ("rint", "round", "floor", "ceil", "trunc")
PATTERNS = {"H": LANE < 32, "Q": LANE < 16, "M3": LANE % 3 == 0, "M4": LANE % 4 == 0, "ALLF": LANE < 0}
PATTERNS |= {f"VL{count}": count > LANE for count in (1, 2, 3, 4, 8, 16, 32, 64)}
ON_FLOATS = {
    "asc_abs(c, a, m)": masked(lambda z, x, y: abs(x)),
    "asc_exp(c, a, m)": masked(lambda z, x, y: np.exp(x)),
    "asc_ln(c, a, m)": masked(lambda z, x, y: np.log(x)),
    "asc_neg(c, a, m)": masked(lambda z, x, y: -x),
    "asc_relu(c, a, m)": masked(lambda z, x, y: relu(x)),
    "asc_sqrt(c, a, m)": masked(lambda z, x, y: np.sqrt(x)),
    "asc_duplicate(c, a, m)": masked(lambda z, x, y: x[0]),
    "asc_add(c, a, b, m)": masked(lambda z, x, y: x + y),
    "asc_sub(c, a, b, m)": masked(lambda z, x, y: x - y),
    "asc_mul(c, a, b, m)": masked(lambda z, x, y: x * y),
    "asc_div(c, a, b, m)": masked(lambda z, x, y: x / y),
    "asc_max(c, a, b, m)": masked(lambda z, x, y: np.maximum(x, y)),
    "asc_min(c, a, b, m)": masked(lambda z, x, y: np.minimum(x, y)),
    "asc_prelu(c, a, b, m)": masked(lambda z, x, y: np.where(x > 0, x, x * y)),
    "asc_abs_sub(c, a, b, m)": masked(lambda z, x, y: abs(x - y)),
    "asc_madd(c, a, b, m)": masked(lambda z, x, y: z * x + y),
    "asc_add_scalar(c, a, 3, m)": masked(lambda z, x, y: x + 3),
    "asc_mul_scalar(c, a, 3, m)": masked(lambda z, x, y: x * 3),
    "asc_max_scalar(c, a, 1, m)": masked(lambda z, x, y: np.maximum(x, 1)),
    "asc_min_scalar(c, a, 1, m)": masked(lambda z, x, y: np.minimum(x, 1)),
    "asc_leakyrelu(c, a, 0.5f, m)": masked(lambda z, x, y: np.maximum(x, x / 2)),
    "asc_axpy(c, a, 3, m)": masked(lambda z, x, y: z + 3 * x),
    "asc_select(c, a, b, m)": lambda z, x, y: np.where(FIRST, x, y),
    "asc_duplicate_scalar(c, 7)": lambda z, x, y: 7,
    "asc_arange(c, 5)": lambda z, x, y: LANE + 5,
    "asc_intlv(c, a, a, b)": lambda z, x, y: np.stack([x, y], 1).ravel()[:64],
    "asc_deintlv(a, c, a, b)": lambda z, x, y: np.append(x, y)[1::2],
    "asc_gt_scalar(m, a, 0, all); asc_squeeze(c, a, m)": lambda z, x, y: leading(x[x > 0]),
    "asc_reduce_sum(c, a, m)": lambda z, x, y: leading(x[:50].sum()),
    "asc_reduce_max(c, a, m); asc_duplicate(c, c, all)": lambda z, x, y: x[:50].max(),
    "asc_reduce_min(c, a, m); asc_duplicate(c, c, all)": lambda z, x, y: x[:50].min(),
    "asc_pair_reduce_sum(c, a, all)": lambda z, x, y: leading(x.reshape(-1, 2).sum(1)),
    **{
        f"asc_reduce_{name}_datablock(c, a, all)": lambda z, x, y, name=name: leading(getattr(x.reshape(8, 8), name)(1))
        for name in ("sum", "max", "min")
    },
    **{f"asc_{name}(c, a, m)": masked(lambda z, x, y, name=name: round_to_whole(x, name.upper())) for name in WHOLE},
    **{truth(f"asc_{name}(k, a, b, m)"): masked(lambda z, x, y, f=f: f(x, y)) for name, f in COMPARE.items()},
    **{truth(f"asc_{name}_scalar(k, a, 1, m)"): masked(lambda z, x, y, f=f: f(x, 1)) for name, f in COMPARE.items()},
    **{
        truth(f"{BOTH}asc_{name}(k, i, j, m)"): masked(lambda z, x, y, f=f: f(x > 0, y > 0))
        for name, f in LOGIC.items()
    },
    truth(BOTH + "asc_not(k, i, m)"): masked(lambda z, x, y: x < 0),
    truth(BOTH + "asc_select(k, i, j, m)"): lambda z, x, y: np.where(FIRST, x > 0, y > 0),
    **{truth(f"k = asc_create_mask_b32(PAT_{name})"): lambda z, x, y, on=on: on for name, on in PATTERNS.items()},
    truth("asc_storealign((uint32_t*)y, m); asc_mem_bar(VST_VLD); asc_loadalign(k, (uint32_t*)y)"): lambda z, x, y: (
        FIRST
    ),
    INDICES + "asc_gather(c, x, i, m)": masked(lambda z, x, y: x[::-1]),
    INDICES + "asc_gather(c, a, i)": lambda z, x, y: x[::-1],
    INDICES + "asc_scatter(y, a, i, m); asc_mem_bar(VV_ALL); asc_loadalign(c, y)": lambda z, x, y: np.where(
        FIRST[::-1], x[::-1], y
    ),
    "asc_store(y + 1, a, 3); asc_mem_bar(VST_VLD); asc_load(c, y)": lambda z, x, y: np.r_[y[:1], x[:3], y[4:]],
}
ON_INTEGERS = {
    **{f"asc_{name}(c, a, b, m)": masked(lambda z, x, y, f=f: f(x, y)) for name, f in LOGIC.items()},
    "asc_not(c, a, m)": masked(lambda z, x, y: ~x),
    shifts("left"): masked(lambda z, x, y: x << abs(y)),
    shifts("right"): masked(lambda z, x, y: x >> abs(y)),
    "asc_shiftleft_scalar(c, a, 2, m)": masked(lambda z, x, y: x << 2),
    "asc_shiftright_scalar(c, a, 2, m)": masked(lambda z, x, y: x >> 2),
}


def statement(text):
    ctype = "float" if text in ON_FLOATS else "int32_t"
    return f"OnRegisters(z, x, y, [&](auto& c, auto& a, auto& b, auto& m, auto& all) {{ {text}; }})", ctype, ctype


CALLS = PointerCalls(S, map(statement, ON_FLOATS | ON_INTEGERS))


@pytest.mark.parametrize("text", ON_FLOATS | ON_INTEGERS, ids=lambda text: text[-64:])
def test_calls(run, text):
    z, x, y = (values(statement(text)[1], seed)[:64] for seed in range(3))
    found = CALLS.run(run, statement(text), z, x, y).view(z.dtype)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(found, (ON_FLOATS | ON_INTEGERS)[text](z, x, y), rtol=3e-7)


SATURATING = ["", "_sat"]
PAIRS = {
    tuple(pair.split(">")): (roundings, saturations)
    for roundings, saturations, pairs in [
        (PLAIN, PLAIN, "bfloat16>float half>float int8>half int8>int16 uint8>half uint8>uint16 int16>float"),
        (PLAIN, PLAIN, "int16>int32 int16>uint32 uint16>uint32 int32>int64"),
        (PLAIN, SATURATING, "int16>uint8 uint16>uint8 int32>int16 int32>uint16 uint32>int16 uint32>uint16 int64>int32"),
        (ROUNDED, PLAIN, "half>bfloat16 half>int32 int16>half int32>float int64>float"),
        (ROUNDED, SATURATING, "bfloat16>half bfloat16>int32 float>bfloat16 float>int16 float>int32 float>int64"),
        (ROUNDED, SATURATING, "half>int8 half>uint8 half>int16"),
        ([*ROUNDED, "_ro"], SATURATING, "float>half"),
    ]
    for pair in pairs.split()
}


def width(name):
    return DTYPES[ctype_of(name)].itemsize


def suffixes(source, result):
    return list(itertools.product(*PAIRS[source, result], ["", "_v2"][: 1 + (width(source) != width(result))]))


def conversion_statement(source, result):
    names = ", ".join(f"asc_{source}2{result}{''.join(parts)}<>" for parts in suffixes(source, result))
    return f"Converted(z, x, p[1], {{{names}}})", ctype_of(result), ctype_of(source)


CONVERSIONS = PointerCalls(S, (conversion_statement(*pair) for pair in PAIRS))


def convert(run, source, result, parts, x):
    place = [suffixes(source, result).index(parts)]
    found = CONVERSIONS.run(run, conversion_statement(source, result), np.zeros(256, np.uint8), x, p=place)
    return found.view(DTYPES[ctype_of(result)])


@pytest.mark.parametrize(("source", "result"), PAIRS)
def test_conversions(run, source, result):
    for parts in suffixes(source, result):
        x, converted = (
            each[: 256 // width(source)] for each in conversion_case(source, result, parts[0], not parts[0])
        )
        expected = np.zeros(256 // width(result), converted.dtype)
        narrow = slice(int(parts[2] == "_v2"), None, 2)
        if width(source) > width(result):
            expected[narrow] = converted
        else:
            expected = converted[narrow] if width(source) < width(result) else converted
        np.testing.assert_array_equal(convert(run, source, result, parts, x), expected, err_msg="".join(parts))


SATURATED = S.on_chip(
    """
    const int64_t before = asc_get_ctrl();
    asc_set_ctrl(before & ~(uint64_t{1} << 60));
    Converted(z.GetPhyAddr(), x.GetPhyAddr(), p[0], {asc_int322int16<>, asc_int322int16_sat<>});
    asc_set_ctrl(before);
    """,
    z="int16_t",
    x="int32_t",
)


def test_the_name_decides_saturation_once_the_control_register_lets_it(run):
    x, z = np.arange(-32, 32, dtype=np.int32) * 5000, np.zeros(128, np.int16)
    for saturates, expected in enumerate([x, x.clip(-(2**15), 2**15 - 1)]):
        run(SATURATED, [saturates], z=z, x=x)
        np.testing.assert_array_equal(z[::2], expected.astype(np.int16))
