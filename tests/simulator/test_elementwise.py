"""The values of the elementwise calls, for every element type that each SoC has."""

from pathlib import Path

import numpy as np
import pytest
from formulas import flushed, maximum, minimum, relu, whole_quotient
from numerics import DTYPES, assert_same, edge_values, every_value, exact, is_integer, random_bits, round_to
from snippets import BYTES_AS, SOCS, Snippets, if_950, on_910b, on_950, switch

REAL = "half float"
BASIC = f"int16_t int32_t {REAL}"
BYTES, SHORTS, INTS, LONGS = (f"int{bits}_t uint{bits}_t" for bits in (8, 16, 32, 64))
MORE = f"uint16_t uint32_t bfloat16_t {LONGS}"
WORDS = f"{SHORTS} {INTS} {REAL} bfloat16_t"

# The types of the count form on ascend910b, and those that ascend950 adds.
SUPPORT = {
    **dict.fromkeys(["Add", "Sub", "Max", "Min"], (BASIC, f"{MORE} {BYTES}")),
    **dict.fromkeys(["Adds", "Maxs", "Mins"], (BASIC, f"bfloat16_t {BYTES} {LONGS}")),
    **dict.fromkeys(["And", "Or"], (SHORTS, f"{BYTES} {INTS} {LONGS}")),
    **dict.fromkeys(["ShiftLeft", "ShiftRight"], (f"{SHORTS} {INTS}", f"{BYTES} {LONGS}")),
    **dict.fromkeys(["LeakyRelu", "Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln"], (REAL, "")),
    "Mul": (BASIC, MORE),
    "Muls": (BASIC, f"bfloat16_t {LONGS}"),
    "Div": (REAL, f"{SHORTS} {INTS} {LONGS}"),
    "Abs": (REAL, "int8_t int16_t int32_t int64_t"),
    "Not": (SHORTS, f"{BYTES} {INTS} {LONGS} {REAL}"),
    "Relu": (f"int32_t {REAL}", "int64_t"),
    "Axpy": (REAL, f"bfloat16_t {LONGS}"),
    "MulAddDst": (REAL, LONGS),
    "Duplicate": (WORDS, f"{BYTES} {LONGS}"),
}
UNARY = ("Abs", "Not", "Relu", "Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln")
WITH_SCALAR = ("Adds", "Muls", "Maxs", "Mins", "LeakyRelu", "ShiftLeft", "ShiftRight", "Axpy", "Duplicate")
FLUSHING = ("Div", "Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln")
# Rsqrt rounds twice, and the other two are approximations.
ULPS = {"Rsqrt": 1, "Exp": 1, "Ln": 1}
CASES = [(call, name) for call, both in SUPPORT.items() for name in " ".join(both).split()]
NOWHERE = [("Mul", "int8_t"), ("Sqrt", "bfloat16_t")]
OTHERS = [*NOWHERE, ("Add", "complex64"), ("Sub", "complex32"), ("Adds", "complex64")]


def statement(call, name):
    a, b, scalar = f"As<{name}>(a)", f"As<{name}>(b)", f"First<{name}>(p + 2)"
    sources = [scalar] if call == "Duplicate" else [a] if call in UNARY else [a, scalar if call in WITH_SCALAR else b]
    return f"{call}(As<{name}>(dst), {', '.join(sources)}, p[1]);"


def keeping_subnormals(call, name):
    sources = f"As<{name}>(a), As<{name}>(b)" if call == "Div" else f"As<{name}>(a)"
    return (
        f"static constexpr {call}Config kConfig = {{{call}Algo::PRECISION_1ULP_FTZ_FALSE}};"
        f"{call}<{name}, kConfig>(As<{name}>(dst), {sources}, p[1]);"
    )


kernels = Snippets(
    "elementwise",
    BYTES_AS
    + """
    #include "opkiln/simd/level.h"
    template <typename T>
    const T& First(const int64_t* words) { return *reinterpret_cast<const T*>(words); }
    """,
)
BYTE_TENSORS = dict.fromkeys(["dst", "a", "b"], "uint8_t")
CONFIGURED = [(call, name) for call in FLUSHING for name in REAL.split()]
counted = kernels.on_chip(switch("p[0]", [statement(*case) for case in CASES + OTHERS]), **BYTE_TENSORS)
configured = kernels.on_chip(if_950(switch("p[0]", [keeping_subnormals(*case) for case in CONFIGURED])), **BYTE_TENSORS)
widening = kernels.on_chip(
    switch("p[0]", ["MulAddDst(dst, a, b, p[1]);", "Axpy(dst, a, First<half>(p + 2), p[1]);"]),
    dst="float",
    a="half",
    b="half",
)
level = kernels.kernel('printf("%d", opkiln::simd::kActiveLevel);')


def on_floats(call, dst, a, b, flushes):
    dtype = dst.dtype

    def kept(x):
        return flushed(x, dtype) if flushes else x

    dst, a, b = exact(dst), kept(exact(a)), kept(exact(b))
    formulas = {
        "Add": lambda: a + b,
        "Sub": lambda: a - b,
        "Mul": lambda: a * b,
        "Div": lambda: a / b,
        "Max": lambda: maximum(a, b),
        "Min": lambda: minimum(a, b),
        "Abs": lambda: abs(a),
        "Relu": lambda: relu(a),
        "LeakyRelu": lambda: np.where(np.signbit(a), a * b, a),
        "Sqrt": lambda: np.sqrt(a),
        "Rsqrt": lambda: 1 / np.sqrt(a),
        "Reciprocal": lambda: 1 / a,
        "Exp": lambda: np.exp(a),
        "Ln": lambda: np.log(a),
        "MulAddDst": lambda: exact(round_to(a * b, dtype)) + dst,
    }
    with np.errstate(all="ignore"):
        return round_to(kept(formulas[call]()), dtype)


def on_integers(call, dst, a, b):
    formula = {
        "Add": lambda x, y, z: x + y,
        "Sub": lambda x, y, z: x - y,
        "Mul": lambda x, y, z: x * y,
        "Div": lambda x, y, z: whole_quotient(x, y),
        "Max": lambda x, y, z: max(x, y),
        "Min": lambda x, y, z: min(x, y),
        "And": lambda x, y, z: x & y,
        "Or": lambda x, y, z: x | y,
        "Abs": lambda x, y, z: abs(x),
        "Relu": lambda x, y, z: max(x, 0),
        "ShiftLeft": lambda x, y, z: x << y,
        "ShiftRight": lambda x, y, z: x >> y,
        "MulAddDst": lambda x, y, z: x * y + z,
    }[call]
    wrapped = [value % 2**64 for value in map(formula, a.tolist(), b.tolist(), dst.tolist())]
    return np.array(wrapped, np.uint64).astype(a.dtype)


def reference(call, dst, a, b, flushes=False):
    if call in ("Duplicate", "Not"):
        return b if call == "Duplicate" else (~a.view(np.uint8)).view(a.dtype)
    call = {"Adds": "Add", "Muls": "Mul", "Maxs": "Max", "Mins": "Min", "Axpy": "MulAddDst"}.get(call, call)
    return on_integers(call, dst, a, b) if is_integer(a.dtype) else on_floats(call, dst, a, b, flushes)


def operands(call, dtype, soc):
    """Batches of (a, b): every pair of edge values, and arbitrary bits. The odd lengths leave every loop a tail."""
    edges = edge_values(dtype)
    some = np.concatenate([edges, random_bits(dtype, 201)])
    if call in WITH_SCALAR:
        bits = 8 * dtype.itemsize
        shifts = [0, 1, bits - 1, bits, *([bits + 1, 100] if soc == "ascend950" else [])]
        return [(some, np.full_like(some, each)) for each in (shifts if "Shift" in call else edges)]
    batches = [(np.repeat(edges, len(edges)), np.tile(edges, len(edges))), (some, random_bits(dtype, len(some), 1))]
    if call in FLUSHING and dtype == np.float32:
        spread = np.linspace(-105, 90, 4001, dtype=dtype)
        batches += [(spread, spread[::-1].copy()), (np.linspace(0.5, 2, 4001, dtype=dtype), spread)]
    if call in UNARY and dtype == np.float16:
        batches += [(part, part.copy()) for part in np.split(every_value(dtype), 4)]
    return batches


def first_word(array):
    return int.from_bytes(array[:1].tobytes(), "little")


def check_values(launch, snippet, index, call, name, soc, flushes):
    for a, b in operands(call, DTYPES[name], soc):
        before = np.concatenate([a[::-1], a[:3]])
        dst = before.copy()
        launch(snippet, [index, len(a), first_word(b)], dst=dst, a=a, b=b)
        assert_same(dst[:-3], reference(call, before[:-3], a, b, flushes), a, b, ulps=ULPS.get(call, 0))
        assert dst[-3:].tobytes() == before[-3:].tobytes()


def types_of(call, soc):
    return (SUPPORT[call][0] if soc == "ascend910b" else " ".join(SUPPORT[call])).split()


def zero_tensors():
    return {name: np.zeros(256, np.uint8) for name in BYTE_TENSORS}


@pytest.mark.parametrize(("soc", "call"), [(soc, call) for soc in SOCS for call in SUPPORT])
def test_values(run_every_level, soc, call):
    flushes = soc == "ascend950" and call in FLUSHING
    for name in types_of(call, soc):
        check_values(run_every_level, counted, CASES.index((call, name)), call, name, soc, flushes)


@on_950
@pytest.mark.parametrize(("call", "name"), CONFIGURED)
def test_a_configuration_keeps_subnormals(run_every_level, soc, call, name):
    check_values(run_every_level, configured, CONFIGURED.index((call, name)), call, name, soc, flushes=False)


@pytest.mark.parametrize("call", ["MulAddDst", "Axpy"])
def test_halves_accumulate_into_floats(run_every_level, soc, call):
    for a, b in operands(call, DTYPES["half"], soc):
        dst = np.linspace(-9, 9, len(a), dtype=np.float32)
        expected = reference(call, dst, a, b)
        run_every_level(widening, [call == "Axpy", len(a), first_word(b)], dst=dst, a=a, b=b)
        assert_same(dst, expected, a, b)


@on_950
@pytest.mark.parametrize(("call", "name", "part"), [(*OTHERS[-3], "f4"), (*OTHERS[-2], "f2"), (*OTHERS[-1], "f4")])
def test_complex_sums_go_part_by_part(run_every_level, call, name, part):
    a = np.arange(22).astype(part)
    b, dst = np.tile(np.array([0.5, -3], part), 11), np.zeros_like(a)
    scalar = int.from_bytes(b[:2].tobytes(), "little")
    run_every_level(counted, [(CASES + OTHERS).index((call, name)), 11, scalar], dst=dst, a=a, b=b)
    assert_same(dst, a - b if call == "Sub" else a + b)


@on_910b
@pytest.mark.parametrize("call", [call for call, (_, added) in SUPPORT.items() if added])
def test_910b_refuses_the_types_that_950_adds(refusal, soc, call):
    for name in SUPPORT[call][1].split():
        problem, taken = refusal(counted, p=[CASES.index((call, name)), 8, 1], **zero_tensors()).split("; it takes ")
        assert problem == f"unsupported: on Ascend910B this form of {call} does not take {name}"
        assert sorted(taken.split(", ")) == sorted(types_of(call, soc))


@on_950
def test_950_refuses_what_it_lacks(refusal):
    assert [
        refusal(counted, p=[len(CASES) + i, 8, 0], **zero_tensors()).split(";")[0] for i in range(len(NOWHERE))
    ] == [
        "unsupported: on Ascend950 this form of Mul does not take int8_t",
        "unsupported: on Ascend950 this form of Sqrt does not take bfloat16_t",
    ]


@pytest.mark.parametrize(("soc", "shift", "most"), [("ascend910b", 17, 16), ("ascend950", -1, 2**63 - 1)])
def test_shifts_out_of_range_are_refused(refusal, shift, most):
    found = refusal(counted, p=[CASES.index(("ShiftLeft", "int16_t")), 8, shift], **zero_tensors())
    assert found == f"out-of-range: ShiftLeft's shift is {shift}; it must be 0 to {most}"


@on_950
def test_the_environment_lowers_the_simd_level(library_at, soc, pytestconfig):
    def level_under(name):
        return int(library_at(kernels, soc, name).launch(level.name, *level.arguments({}, [0])))

    flags = [] if pytestconfig.getoption("aarch64") else Path("/proc/cpuinfo").read_text().split()
    assert [level_under("baseline"), level_under("avx2")] == [0, "avx2" in flags and "bmi2" in flags]
