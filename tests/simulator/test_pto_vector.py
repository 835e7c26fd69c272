"""PTO's elementwise instructions, reductions, comparisons and conversions."""

import operator

import ml_dtypes
import numpy as np
import pytest
from formulas import relu
from numerics import DTYPES, exact, is_integer, packed, round_to, round_to_whole
from snippets import on_910b, on_950, switch
from tile_snippets import TileSnippets, numbers, shaped

import opkiln

SHAPE = (11, 77)
FLOATS, INTEGERS = ("float", "half"), ("int32_t", "int16_t")
COMMON = FLOATS + INTEGERS
WIDER = ("bfloat16_t", "uint8_t", "int64_t")


def divide(a, b):
    return a / b if a.dtype.kind == "f" else np.trunc(a / b)


def leaky(a, b):
    return np.where(a > 0, a, a * b)


# The text of each call, its element types on every SoC, and NumPy's result. `s` is a scalar, `rs` a column, `c` a row.
PAIRS = {"ADD": operator.add, "SUB": operator.sub, "MUL": operator.mul, "MAX": np.maximum, "MIN": np.minimum}
BITS = {"AND": operator.and_, "OR": operator.or_, "SHL": operator.lshift, "SHR": operator.rshift}
EXPANDING = {name: (COMMON, compute) for name, compute in PAIRS.items()}
EXPANDING |= {"DIV": (FLOATS, divide), "EXPDIF": (FLOATS, lambda a, b: np.exp(a - b))}
BINARY = {name: (COMMON, compute, "") for name, compute in PAIRS.items()}
BINARY |= {name: (INTEGERS, compute, "") for name, compute in BITS.items()}
BINARY |= {"FMOD": (("float",), np.fmod, ""), "XOR": (INTEGERS, operator.xor, ", TMP")}
BINARY |= {"REM": (("float", "int32_t"), np.remainder, ", TMP"), "POW": (("float", *INTEGERS), np.power, ", TMP")}
CALLS = {
    "TABS(Z, A)": (FLOATS, lambda a, **_: abs(a)),
    "TNOT(Z, A)": (INTEGERS, lambda a, **_: ~a),
    "TRELU(Z, A)": ((*FLOATS, "int32_t"), lambda a, **_: relu(a)),
    "TNEG(Z, A)": (COMMON, lambda a, **_: -a),
    "TEXP(Z, A)": (FLOATS, lambda a, **_: np.exp(a)),
    "TLOG<LogAlgorithm::HIGH_PRECISION>(Z, B)": (FLOATS, lambda b, **_: np.log(b)),
    "TSQRT(Z, B)": (FLOATS, lambda b, **_: np.sqrt(b)),
    "TRSQRT(Z, B)": (FLOATS, lambda b, **_: 1 / np.sqrt(b.astype(np.float32))),
    "TRECIP(Z, B)": (COMMON, lambda b, **_: divide(np.ones_like(b), b)),
    "TDIV(Z, A, B)": (FLOATS, lambda a, b, **_: a / b),
    "TDIVS(Z, A, s)": (COMMON, lambda a, s, **_: divide(a, s)),
    "TDIVS(Z, s, B)": (COMMON, lambda b, s, **_: divide(s, b)),
    "TSUBRELU(Z, A, B)": (FLOATS, lambda a, b, **_: relu(a - b)),
    "TPRELU(Z, A, B, TMP)": (FLOATS, lambda a, b, **_: leaky(a, b)),
    "TLRELU(Z, A, s)": (FLOATS, lambda a, s, **_: leaky(a, s)),
    "TADDC(Z, A, B, Z)": (COMMON, lambda a, b, z, **_: a + b + z),
    "TSUBC(Z, A, B, Z)": (COMMON, lambda a, b, z, **_: a - b + z),
    "TADDSC(Z, A, s, B)": (COMMON, lambda a, b, s, **_: a + s + b),
    "TSUBSC(Z, A, s, B)": (COMMON, lambda a, b, s, **_: a - s + b),
    "TMULADDDST(Z, A, B)": (FLOATS, lambda a, b, z, **_: a * b + z),
    "TFUSEDMULADD(Z, A, B)": (FLOATS, lambda a, b, z, **_: a * z + b),
    "TFUSEDMULADDRELU(Z, A, B)": (FLOATS, lambda a, b, z, **_: relu(a * z + b)),
    "TAXPY(Z, A, s)": (FLOATS, lambda a, s, z, **_: a * s + z),
    "TEXPANDS(Z, s)": (COMMON, lambda s, **_: s),
    "TROWEXPAND(Z, A)": (COMMON, lambda a, **_: a[:, :1]),
    "TCOLEXPAND(Z, A)": (COMMON, lambda a, **_: a[:1]),
    "TROWEXPANDSUB(Z, RS, A, TMP)": (COMMON, lambda a, rs, **_: rs - a),
    "TCOLEXPANDSUB(Z, At<decltype(B)>(2 << 14, 1, 77), A)": (COMMON, lambda a, b, **_: b[:1] - a),
    "TMOV(Z, A)": (COMMON, lambda a, **_: a),
}
for name, (kinds, compute, tmp) in BINARY.items():
    CALLS[f"T{name}(Z, A, B{tmp})"] = (kinds, lambda a, b, compute=compute, **_: compute(a, b))
    CALLS[f"T{name}S(Z, A, s{tmp})"] = (kinds, lambda a, s, compute=compute, **_: compute(a, s))
for name, (kinds, compute) in EXPANDING.items():
    CALLS[f"TROWEXPAND{name}(Z, A, RS)"] = (kinds, lambda a, rs, compute=compute, **_: compute(a, rs))
    CALLS[f"TCOLEXPAND{name}(Z, A, B)"] = (kinds, lambda a, b, compute=compute, **_: compute(a, b[:1]))
# What Ascend950 adds.
LATER = [f"T{name}{tail}" for name in ("ADD", "SUB", "MAX", "MIN") for tail in ("(Z, A, B)", "S(Z, A, s)")]

snippets = TileSnippets("pto_vector")


def one_of(calls):
    return switch("q[0]", [f"{call};" for call in calls])


def lanewise(element):
    calls = [call for call, (kinds, _) in CALLS.items() if element in kinds] or LATER
    body = f"const {element} s = q[1];\n{one_of(calls)}"
    return calls, snippets.vector(body, z=element, a=element, b=element, rs=element)


LANEWISE = {element: lanewise(element) for element in COMMON + WIDER}


def check_lanewise(run, element):
    calls, snippet = LANEWISE[element]
    dtype, rng = DTYPES[element], np.random.default_rng(0)
    for index, call in enumerate(calls):
        arrays = {"z": numbers(rng, SHAPE, dtype), "a": numbers(rng, SHAPE, dtype)}
        arrays |= {"b": numbers(rng, SHAPE, dtype, 1, 5), "rs": numbers(rng, (SHAPE[0], 1), dtype, 1, 5)}
        expected = np.broadcast_to(CALLS[call][1](**arrays, s=dtype.type(3)), SHAPE).astype(dtype)
        run(snippet, **shaped(snippet, [index, 3], **arrays))
        tolerance = np.finfo(dtype).eps * 2 if element in FLOATS else 0
        np.testing.assert_allclose(arrays["z"].astype(float), expected.astype(float), tolerance, err_msg=call)


@pytest.mark.parametrize("element", COMMON)
def test_elementwise(run, element):
    check_lanewise(run, element)


@on_950
@pytest.mark.parametrize("element", WIDER)
def test_elementwise_on_more_types(run, element):
    check_lanewise(run, element)


BY_BLOCKS = snippets.vector("TROWEXPANDMUL(Z, A, B);", z="float", a="float", b="float")


def test_a_block_repeats_along_each_row(run):
    rng = np.random.default_rng(0)
    z, a, b = (numbers(rng, shape, np.float32) for shape in (SHAPE, SHAPE, (SHAPE[0], 8)))
    run(BY_BLOCKS, **shaped(BY_BLOCKS, z=z, a=a, b=b))
    np.testing.assert_array_equal(z, a * np.tile(b, 10)[:, : SHAPE[1]])


FROM_ROWS = snippets.vector(
    "q[0] ? TROWEXPANDSUB(Z, B, A) : TROWEXPANDSUB(Z, RS, A);", z="float", a="float", b="float", rs="float"
)


@pytest.mark.parametrize(("blocks", "columns"), [(0, 1), (1, 5)])
def test_the_first_source_is_spread_over_a_narrow_tail_too(run, blocks, columns):
    rng = np.random.default_rng(0)
    z, a, b, rs = (numbers(rng, (3, width), np.float32) for width in (columns, columns, 8, 1))
    run(FROM_ROWS, **shaped(FROM_ROWS, [blocks], z=z, a=a, b=b, rs=rs))
    np.testing.assert_array_equal(z, (b[:, :columns] if blocks else rs) - a)


@on_910b
def test_the_checker_changes_no_figure_of_a_profile(run):
    def profile(check):
        z, a, b, rs = (np.ones((16, width), np.float32) for width in (64, 64, 8, 1))
        with opkiln.Profile() as recorded:
            run(FROM_ROWS, check=check, **shaped(FROM_ROWS, [0], z=z, a=a, b=b, rs=rs))
        assert len(recorded.launches) == 1
        return recorded.to_json()

    assert profile(check=True) == profile(check=False)


PARTS = {"TPARTADD": np.add, "TPARTMUL": np.multiply, "TPARTMAX": np.maximum, "TPARTMIN": np.minimum}
PARTIAL = snippets.vector(one_of(f"{name}(Z, A, B)" for name in PARTS), z="half", a="half", b="half")
PARTIAL_INDEX = snippets.vector(
    one_of(f"TPARTARG{name}(Z, A, B, ZI, I, J)" for name in ("MAX", "MIN")),
    **dict.fromkeys(("z", "a", "b"), "float"),
    **dict.fromkeys(("zi", "i", "j"), "uint32_t"),
)


@pytest.mark.parametrize("whole", ["a", "b"])
@pytest.mark.parametrize("which", range(len(PARTS)))
def test_partial_sources(run, which, whole):
    rng = np.random.default_rng(0)
    z, full, part = (numbers(rng, shape, np.float16) for shape in (SHAPE, SHAPE, (4, 50)))
    run(PARTIAL, **shaped(PARTIAL, [which], z=z, **dict.fromkeys("ab", part) | {whole: full}))
    full[:4, :50] = list(PARTS.values())[which](full[:4, :50], part)
    np.testing.assert_array_equal(z, full)


@pytest.mark.parametrize("which", range(2))
def test_partial_extremes_keep_their_indices(run, which):
    rng = np.random.default_rng(0)
    z, a, b = (numbers(rng, shape, np.float32) for shape in (SHAPE, SHAPE, (4, 50)))
    zi, i, j = (numbers(rng, each.shape, np.uint32, 0, 1000) for each in (z, a, b))
    run(PARTIAL_INDEX, **shaped(PARTIAL_INDEX, [which], z=z, a=a, b=b, zi=zi, i=i, j=j))
    stays = a[:4, :50] <= b if which else a[:4, :50] >= b
    a[:4, :50], i[:4, :50] = np.where(stays, a[:4, :50], b), np.where(stays, i[:4, :50], j)
    np.testing.assert_array_equal(z, a)
    np.testing.assert_array_equal(zi, i)


@pytest.mark.parametrize(("soc", "chosen"), [("ascend910b", 2), ("ascend950", 1)])
def test_the_socs_choose_different_sources_at_a_nan(run, chosen):
    a, b = np.float32([[[np.nan, 0]], [[0, np.nan]]])
    zi, i, j = (np.full((1, 2), index, np.uint32) for index in range(3))
    for which in range(2):
        run(PARTIAL_INDEX, **shaped(PARTIAL_INDEX, [which], z=np.zeros_like(a), a=a, b=b, zi=zi, i=i, j=j))
        assert zi.tolist() == [[chosen, chosen]]


REMAINDERS = {
    element: snippets.vector(
        one_of(
            [
                "TFMOD(Z, A, B)",
                "TREM(Z, A, B, TMP)",
                "TFMOD<FmodAlgorithm::HIGH_PRECISION>(Z, A, B)",
                "TREMS<RemSAlgorithm::HIGH_PRECISION>(Z, A, 0.1f, TMP)",
            ]
        ),
        **dict.fromkeys("zab", element),
    )
    for element in FLOATS
}


@pytest.mark.parametrize("which", range(4))
def test_remainders_come_from_a_rounded_quotient(run, soc, which):
    # A tenth as a float is a little more than a tenth, and 1 over it rounds to 10.
    a, b = np.float32([[1, -1, 2]]), np.full((1, 3), 0.1, np.float32)
    z = np.ones_like(a)
    run(REMAINDERS["float"], **shaped(REMAINDERS["float"], [which], z=z, a=a, b=b))
    exactly = (np.remainder if which % 2 else np.fmod)(a, b)
    np.testing.assert_array_equal(z, exactly if which > 1 and soc == "ascend950" else 0)


@on_950
def test_a_remainder_of_halves_is_truncated(run):
    z, a, b = np.float16([[[0, 0]], [[-0.001, 7]], [[1000, -2]]])
    run(REMAINDERS["half"], **shaped(REMAINDERS["half"], [1], z=z, a=a, b=b))
    assert z.tolist() == [[999.5, -1]]


WIDE_REMAINDER = snippets.vector("TREM(Z, A, B, TMP);", **dict.fromkeys("zab", "int64_t"))


@on_950
def test_a_remainder_of_64_bits_has_the_sign_of_the_dividend(run):
    z, a, b = np.int64([[[9, 9, 9]], [[-8, 8, 8]], [[5, -5, 0]]])
    run(WIDE_REMAINDER, **shaped(WIDE_REMAINDER, z=z, a=a, b=b))
    assert z.tolist() == [[-3, 3, 0]]


TOTALS = {"SUM": np.sum, "PROD": np.prod, "MAX": np.max, "MIN": np.min}
REDUCTIONS = {
    element: snippets.vector(
        one_of([*(f"TROW{name}(ZS, A, TMP); TCOL{name}(Z, A)" for name in TOTALS), "TCOLSUM(Z, A, TMP, true)"]),
        zs=element,
        z=element,
        a=element,
    )
    for element in COMMON
}
INDICES = snippets.vector(
    one_of(
        f"TROWARG{name}({'ZVS, ' * values}ZS, A, TMP); TCOLARG{name}({'ZV, ' * values}Z, A, TMP)"
        for values in (False, True)
        for name in ("MAX", "MIN")
    ),
    zs="uint32_t",
    z="uint32_t",
    zvs="float",
    zv="float",
    a="float",
)
PAIR_SUMS = snippets.vector("TPAIRREDUCESUM(Z, A);", z="float", a="float")


def test_the_index_of_an_extreme_is_that_of_the_first_nan(run):
    a = numbers(np.random.default_rng(0), SHAPE, np.float32)
    a[[2, 2, 7], [70, 9, 9]] = np.nan
    zs, z = np.zeros((SHAPE[0], 1), np.uint32), np.zeros((1, SHAPE[1]), np.uint32)
    run(INDICES, **shaped(INDICES, [0], zs=zs, z=z, zvs=zs.astype(np.float32), zv=z.astype(np.float32), a=a))
    assert (zs[:, 0].tolist(), z[0].tolist()) == (a.argmax(1).tolist(), a.argmax(0).tolist())


@pytest.mark.parametrize("element", COMMON)
@pytest.mark.parametrize("shape", [SHAPE, (1, 1), (16, 256)], ids=str)
def test_reductions(run, element, shape):
    dtype, rng = DTYPES[element], np.random.default_rng(0)
    for index, total in enumerate([*TOTALS.values(), np.sum]):
        a = numbers(rng, shape, dtype, *(-999, 999) if total in (np.max, np.min) else ())
        if total is np.prod:
            a = rng.choice([1, -1, 2], shape, p=[0.6, 0.39, 0.01]).astype(dtype)
        zs, z = np.zeros((shape[0], 1), dtype), np.zeros((1, shape[1]), dtype)
        run(REDUCTIONS[element], **shaped(REDUCTIONS[element], [index], zs=zs, z=z, a=a))
        np.testing.assert_array_equal(z[0], total(a.astype(float), 0))
        np.testing.assert_array_equal(zs[:, 0], total(a.astype(float), 1) if index < len(TOTALS) else 0)


@pytest.mark.parametrize("which", range(4))
def test_indices_are_those_of_the_first_extremes(run, which):
    a = numbers(np.random.default_rng(0), SHAPE, np.float32, -40, 40)  # rows have ties, and unlike extremes
    column, row = np.zeros((SHAPE[0], 1), np.float32), np.zeros((1, SHAPE[1]), np.float32)
    zs, z = column.astype(np.uint32), row.astype(np.uint32)
    run(INDICES, **shaped(INDICES, [which], zs=zs, z=z, zvs=column, zv=row, a=a))
    find, extreme = (np.argmin, np.min) if which % 2 else (np.argmax, np.max)
    for axis, (indices, values) in enumerate([(z, row), (zs, column)]):
        np.testing.assert_array_equal(indices.ravel(), find(a, axis))
        np.testing.assert_array_equal(values.ravel(), extreme(a, axis) if which > 1 else 0)


def test_pair_sums(run):
    z, a = numbers(np.random.default_rng(0), (2, *SHAPE), np.float32)
    run(PAIR_SUMS, **shaped(PAIR_SUMS, z=z, a=a))
    np.testing.assert_array_equal(z, np.pad(a, ((0, 0), (0, SHAPE[1]))).reshape(*SHAPE, 2).sum(-1))


COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
STEERING = snippets.vector(
    one_of(
        [
            "TCMP(ZM, A, B, CmpMode(q[1])); TSEL(Z, ZM, A, B, TMP)",
            "TCMPS(ZM, A, 2, CmpMode(q[1])); TSELS(Z, ZM, A, TMP, 2)",
            "TCMPS(ZM, A, B, CmpMode(q[1]))",
        ]
    ),
    z="half",
    zm="uint8_t",
    a="half",
    b="half",
)


@pytest.mark.parametrize("form", range(3))
@pytest.mark.parametrize("shape", [SHAPE, (11, 80)], ids=str)
def test_comparisons_give_bits_that_steer_selections(run, form, shape):
    for mode, compare in enumerate(COMPARISONS):
        z, a, b = numbers(np.random.default_rng(mode), (3, *shape), np.float16, -2, 4)
        a[3, 5] = np.nan
        bits, other = np.zeros((shape[0], 10), np.uint8), [b, np.float16(2), b[0, 0]][form]
        expected = np.where(compare(a, other), a, other) if form < 2 else z.copy()
        run(STEERING, **shaped(STEERING, [form, mode], z=z, zm=bits, a=a, b=b))
        np.testing.assert_array_equal(bits, np.packbits(compare(a, other), axis=1, bitorder="little"))
        np.testing.assert_array_equal(z, expected)


ROUNDINGS = ("NONE", "RINT", "ROUND", "FLOOR", "CEIL", "TRUNC", "ODD")
SATURATIONS = ("mode, pto::SaturationMode::ON", "mode, pto::SaturationMode::OFF", "mode", "TMP, mode")


def converting(pair):
    calls = switch("q[1]", [f"TCVT(Z, A, {rest});" for rest in SATURATIONS])
    return snippets.vector(f"const auto mode = pto::RoundMode(q[0]); {calls}", z=pair[1], a=pair[0])


CONVERSIONS = {
    pair: converting(pair)
    for pair in [
        ("float", "int16_t"),
        ("float", "int64_t"),
        ("half", "int8_t"),
        ("float", "float"),
        ("float", "half"),
        ("float", "bfloat16_t"),
        ("int32_t", "float"),
    ]
}


@pytest.mark.parametrize("pair", list(CONVERSIONS), ids="-".join)
def test_conversions(run, pair):
    source, target = (DTYPES[name] for name in pair)
    # Each has more digits than the target keeps.
    unit = {"float": 1 / 4, "half": 1 / 2048, "int32_t": 127}[pair[0]]
    a = (np.random.default_rng(0).integers(-(2**19), 2**19, SHAPE) * unit).astype(source)
    for mode, rounding in enumerate(ROUNDINGS):
        if rounding == "NONE" or (rounding == "ODD" and pair != ("float", "half")):
            rounding = "TRUNC" if is_integer(target) else "RINT"
        x = round_to_whole(exact(a), rounding) if is_integer(target) or source == target else exact(a)
        for wraps in range(1 + is_integer(target)):
            z = np.zeros(SHAPE, target)
            run(CONVERSIONS[pair], **shaped(CONVERSIONS[pair], [mode, wraps], z=z, a=a))
            expected = x.astype(int).astype(target) if wraps else round_to(x, target, rounding)
            np.testing.assert_array_equal(z, expected, err_msg=rounding)


WRAPPING = [("float", "int16_t"), ("half", "int8_t"), ("half", "uint8_t"), ("int32_t", "int16_t")]
WRAPPING += [("half", "int16_t"), ("int64_t", "int32_t")]
DEFAULTS = {pair: CONVERSIONS.get(pair) or converting(pair) for pair in [*WRAPPING, ("float", "int32_t")]}


@pytest.mark.parametrize("pair", list(DEFAULTS), ids="-".join)
@pytest.mark.parametrize("form", [2, 3], ids=SATURATIONS[2:])
def test_the_types_decide_whether_a_conversion_saturates(run, pair, form):
    source, target = (DTYPES[name] for name in pair)
    limits = np.iinfo(target)
    whole = np.array([[5, 1.25 * (limits.max + 1), -1.5 * (limits.max + 1)]], np.int64)
    z = np.zeros(whole.shape, target)
    run(DEFAULTS[pair], **shaped(DEFAULTS[pair], [0, form], z=z, a=whole.astype(source)))
    np.testing.assert_array_equal(z, whole.astype(target) if pair in WRAPPING else whole.clip(limits.min, limits.max))


FUSED = snippets.vector("TFUSEDMULADD(Z, A, B);", **dict.fromkeys("zab", "half"))


def test_a_fused_product_of_halves_is_not_rounded(run):
    z, a, b = (np.full(SHAPE, value, np.float16) for value in (1025, 1025 / 1024, -1026))
    run(FUSED, **shaped(FUSED, z=z, a=a, b=b))
    np.testing.assert_array_equal(z, 1 / 1024)


RECTIFYING = snippets.vector(
    one_of(["TADDRELUCONV(Z, A, B)", "TSUBRELUCONV(Z, A, B)", "TADDDEQRELU(Z, I, I, 0.25f, TMP)"]),
    z="half",
    a="float",
    b="float",
    i="int32_t",
)
AFFINE = snippets.vector(
    """
    TDEQUANT(Z, C, SS, OS);
    TQUANT<QuantType::INT8_SYM>(ZC, A, SS, TMP);
    TQUANT<QuantType::INT8_ASYM>(ZU, B, SS, TMP, &OS);
    """,
    z="float",
    zc="int8_t",
    zu="uint8_t",
    c="int8_t",
    a="float",
    b="float",
    ss="float",
    os="float",
)
GROUPS = snippets.vector(
    one_of(
        [
            "TQUANT<QuantType::MXFP8>(Z, A, &ZE, &ZM, &ZF)",
            *(f"TQUANT<1, MxQuantAlg::{name}>(Z, A, &ZE, &ZM, &ZF)" for name in ("NvMxFp8E4M3", "OcpMxFp4E2M1")),
        ]
    ),
    z="uint8_t",
    ze="uint8_t",
    zm="float",
    zf="float",
    a="half",
)


@pytest.mark.parametrize("which", range(3))
def test_rectified_sums_saturate(run, which):
    a, b, i = np.random.default_rng(0).integers(-200_000, 200_000, (3, *SHAPE), np.int32)
    z = np.zeros(SHAPE, np.float16)
    run(RECTIFYING, **shaped(RECTIFYING, [which], z=z, a=a.astype(np.float32), b=b.astype(np.float32), i=i))
    np.testing.assert_array_equal(z, [a + b, a - b, i / 2][which].clip(0, 65504).astype(np.float16))


SHORT_SUMS = snippets.vector("TADDRELUCONV(Z, A, A);", z="int8_t", a="int16_t")


@pytest.mark.parametrize(("soc", "expected"), [("ascend910b", [6, 127, 0]), ("ascend950", [6, 0, 127])])
def test_rectified_sums_of_int16_wrap_only_on_950(run, expected):
    z = np.zeros((1, 3), np.int8)
    run(SHORT_SUMS, **shaped(SHORT_SUMS, z=z, a=np.int16([[3, 20_000, -20_000]])))
    assert z[0].tolist() == expected


@on_950
@pytest.mark.parametrize(
    ("which", "exponent", "codes"), [(0, 247, [0x7E, 0xFE]), (1, 254, [0x7E, 0xFE]), (2, 253, [0xF7, 0])]
)
def test_only_a_nan_gives_a_group_the_nan_scale(run, which, exponent, codes):
    a = np.ones((2, 32), np.float16)
    a[:, :2] = [np.inf, -np.inf], [np.inf, np.nan]
    z, ze = np.zeros((2, 16 if which == 2 else 32), np.uint8), np.zeros((2, 1), np.uint8)
    zm, zf = np.zeros((2, 2, 1), np.float32)
    run(GROUPS, **shaped(GROUPS, [which], z=z, ze=ze, zm=zm, zf=zf, a=a))
    assert ze.ravel().tolist() == [exponent, 255]
    assert z[0, :3].tolist() == [*codes, 0]


def test_quantisation_by_rows(run):
    rng = np.random.default_rng(0)
    z, a = numbers(rng, (2, *SHAPE), np.float32, -99, 99)
    zc, c, zu = *numbers(rng, (2, *SHAPE), np.int8), np.zeros(SHAPE, np.uint8)
    scales, offsets = numbers(rng, (2, SHAPE[0], 1), np.float32, 1, 9) / 4
    run(AFFINE, **shaped(AFFINE, z=z, zc=zc, zu=zu, c=c, a=a, b=a.copy(), ss=scales, os=offsets))
    np.testing.assert_array_equal(z, (c - offsets) * scales)
    np.testing.assert_array_equal(zc, np.rint(a * scales).clip(-128, 127))
    np.testing.assert_array_equal(zu, np.rint(a * scales + offsets).clip(0, 255))


@on_950
@pytest.mark.parametrize("which", range(3))
def test_quantisation_by_groups(run, which):
    rng = np.random.default_rng(0)
    groups = (rng.normal(size=(5, 3, 32)) * 2.0 ** rng.integers(-6, 9, (5, 3, 1))).astype(np.float16)
    code, limit = (ml_dtypes.float4_e2m1fn, 6) if which == 2 else (ml_dtypes.float8_e4m3fn, 448)
    z, ze = np.zeros((5, 48 if which == 2 else 96), np.uint8), np.zeros((5, 3), np.uint8)
    zm, zf = np.zeros((2, 5, 3), np.float32)
    run(GROUPS, **shaped(GROUPS, [which], z=z, ze=ze, zm=zm, zf=zf, a=groups.reshape(5, 96)))
    largest = abs(groups).max(-1).astype(float)
    powers = np.ceil(np.log2(largest / limit)) if which == 1 else np.floor(np.log2(largest)) - np.floor(np.log2(limit))
    codes = (groups / 2 ** powers[..., None]).clip(-limit, limit).astype(code).view(np.uint8).reshape(5, 96)
    np.testing.assert_array_equal(z, packed(codes.ravel()).reshape(z.shape) if which == 2 else codes)
    np.testing.assert_array_equal([ze, zm, zf], [powers + 127, largest, 2**-powers])


@on_950
def test_a_nan_spoils_its_group_alone_and_an_infinity_saturates(run):
    a = np.ones((5, 96), np.float16)
    a[1, 40], a[3, 95] = np.nan, -np.inf
    z, ze = np.zeros((5, 96), np.uint8), np.zeros((5, 3), np.uint8)
    zm, zf = np.zeros((2, 5, 3), np.float32)
    run(GROUPS, **shaped(GROUPS, [0], z=z, ze=ze, zm=zm, zf=zf, a=a))
    expected = np.full((5, 96), 256.0)
    expected[1, 32:64], expected[3, 64:] = np.nan, [0] * 31 + [-448]
    np.testing.assert_array_equal(z.view(ml_dtypes.float8_e4m3fn).astype(float), expected)
    assert (ze[1].tolist(), ze[3].tolist()) == ([119, 255, 119], [119, 119, 247])
