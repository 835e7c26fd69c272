"""Mmad and Fixpipe against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from fractals import (
    PRELUDE,
    bits,
    code,
    exact_product,
    from_nz,
    left_layout,
    nz,
    padded,
    quantisers_of,
    random_matrix,
    raw,
    zero_bytes,
    zz,
)
from snippets import Snippets, on_910b, on_950

kernels = Snippets("cube_products", PRELUDE + "using E4m3 = opkiln::sim::NarrowFloat<opkiln::sim::Minifloat::E4M3>;")
BF16, E4M3, E5M2, E2M1 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn


def product(calls):
    return kernels.kernel(
        f"""
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
        const auto left = Typed(ToL0(L0A, a, sizes[0]), p[0]), right = Typed(ToL0(L0B, b, sizes[1]), p[1]);
        const auto result = Typed(In<uint8_t>(L0C), p[2]);
        const auto side = ToL1(extra, sizes[2], 1 << 15);
        MmadParams params(p[3], p[4], p[5], 0, false, true);
        const int64_t* q = p + 6;
        {calls}
        Look(c, L0C, sizes[3]);
        """,
        a="uint8_t",
        b="uint8_t",
        extra="uint8_t",
        c="uint8_t",
    )


once = product(
    """
    SetHF32Mode(q[0] != 0);
    SetHF32TransMode(q[0] == 2 ? HF32TransMode::NEAREST_ZERO : HF32TransMode::NEAREST_EVEN);
    params.kDirectionAlign = q[1];
    Mmad(result, left, right, params);
    """
)
biased_twice = product(
    """
    const auto table = Typed(In<uint8_t>(TPosition::C2, 0, 1024), p[2]);
    DataCopy(table, Typed<uint8_t>(side, q[0]), DataCopyParams(1, sizes[2] / (__NPU_ARCH__ == 2201 ? 64 : 32), 0, 0));
    Settle();
    params.cmatrixInitVal = false;
    params.cmatrixSource = q[1];
    q[1] ? Mmad(result, left, right, params) : Mmad(result, left, right, table, params);
    PipeBarrier<PIPE_M>();
    params.cmatrixSource = false;
    Mmad(result, left, right, params);
    """
)
sparse = product(
    """
    const auto dense = Typed(ToL1(b, sizes[1]), p[1]);
    LoadDataWithSparse(right, dense, side, LoadData2DParams(0, sizes[1] / 512, 0, 0, 0, false, 0));
    Settle();
    MmadWithSparse(result, left, right, params);
    """
)
scaled = product(
    """
    #if __NPU_ARCH__ == 3510
    const auto scales = side.ReinterpretCast<fp8_e8m0_t>();
    const int pairs = params.k / 64, bands = params.m / 16;
    LoadData(left, Typed(side, p[0]), scales, {}, LoadData2DMxParams(0, 0, bands, pairs, pairs, pairs));
    LoadData(right, Typed(side, p[1]), scales, {}, LoadData2DMxParams(bands, 0, params.n / 16, pairs, pairs, pairs));
    Settle();
    MmadMx(result, left, right, params);
    #endif
    """
)


@pytest.fixture
def multiply(run_every_level, soc):
    def launch(snippet, a, b, *integers, extra=None, left=None, k=None):
        (m, depth), n = a.shape, b.shape[1]
        dtype = np.int32 if a.dtype in (np.int8, ml_dtypes.int4) else np.float32
        rows = -(-m // 16) * 16
        c = zero_bytes(rows * -(-n // 16) * 64)
        run_every_level(
            snippet,
            p=[code(a.dtype), code(b.dtype), code(dtype), m, n, k or depth, *integers],
            a=left_layout(soc)(a) if left is None else left,
            b=nz(b.T),
            extra=zero_bytes(32) if extra is None else extra,
            c=c,
        )
        return from_nz(c, dtype, rows)[:m, :n]

    return launch


EVERYWHERE = [(dtype, dtype) for dtype in (np.int8, np.float16, BF16, np.float32)]


@pytest.mark.parametrize(("m", "k", "n"), [(16, 64, 16), (30, 70, 83)])
@pytest.mark.parametrize(
    ("soc", "left", "right"),
    [
        *(("ascend910b", *pair) for pair in (*EVERYWHERE, (ml_dtypes.int4, ml_dtypes.int4))),
        *(("ascend950", *pair) for pair in (*EVERYWHERE, (E4M3, E5M2), (E5M2, E4M3))),
    ],
)
def test_product(multiply, left, right, m, k, n):
    a, b = random_matrix(left, m, k), random_matrix(right, k, n)
    assert np.array_equal(multiply(once, a, b, 0, 0), exact_product(a, b))


def test_products_are_rounded_and_added_in_order(multiply):
    a, b = np.random.default_rng(1).standard_normal((2, 48, 48), np.float32)
    want = np.add.accumulate(a[:, :, None] * b, axis=1)[:, -1]
    assert np.array_equal(multiply(once, a, b, 0, 0), want)


def test_what_lies_past_k_is_left_out(multiply):
    a, b = random_matrix(np.float16, 16, 32), random_matrix(np.float16, 32, 16)
    a[:, 21:] = b[21:] = np.nan
    assert np.array_equal(multiply(once, a, b, 0, 0, k=21), exact_product(a[:, :21], b[:21]))


def test_one_row_is_a_plain_vector(multiply):
    a, b = random_matrix(np.float16, 1, 200), random_matrix(np.float16, 200, 40)
    assert np.array_equal(multiply(once, a, b, 0, 0, left=raw(padded(a, 1, 256))), exact_product(a, b))


@on_910b
def test_floats_can_be_aligned_to_16_along_k(multiply):
    a, b = random_matrix(np.float32, 32, 20), random_matrix(np.float32, 20, 16)
    assert np.array_equal(multiply(once, a, b, 0, 1, left=zz(padded(a, 16, 16))), exact_product(a, b))


@pytest.mark.parametrize(("mode", "units"), [(1, [0, 0, 1, 1, 1, 2, 2, 2]), (2, [0, 0, 1, 1, 1, 1, 2, 2])])
def test_hf32_rounds_the_inputs(multiply, soc, mode, units):
    unit = 2.0 ** (-11 if soc == "ascend910b" else -10)
    b = np.tile(1 + unit * np.arange(1, 9) / 4, (8, 1)).astype(np.float32)
    got = multiply(once, -np.eye(8, dtype=np.float32), b, mode, 0)
    assert np.array_equal(got, np.tile(-1 - unit * np.array(units), (8, 1)))


@pytest.mark.parametrize("implicit", [0, 1])
@pytest.mark.parametrize(("dtype", "bias_dtype"), [(np.float16, np.float16), (BF16, np.float32), (np.int8, np.int32)])
def test_bias_and_accumulation(multiply, dtype, bias_dtype, implicit):
    a, b, bias = random_matrix(dtype, 20, 32), random_matrix(dtype, 32, 40), random_matrix(bias_dtype, 64)
    got = multiply(biased_twice, a, b, code(bias_dtype), implicit, extra=raw(bias))
    assert np.array_equal(got, 2 * exact_product(a, b) + bias[:40])


def test_integer_sums_saturate(multiply):
    a, b = random_matrix(np.int8, 16, 32), random_matrix(np.int8, 32, 16)
    bias = np.tile(np.array([2**31 - 9, 9 - 2**31], np.int32), 8)
    want = np.clip(2 * exact_product(a, b) + bias, -(2**31), 2**31 - 1)
    assert np.array_equal(multiply(biased_twice, a, b, code(np.int32), 0, extra=raw(bias)), want)


@on_910b
def test_sparse(multiply):
    a, dense = random_matrix(np.int8, 32, 128), random_matrix(np.int8, 64, 32)
    places = np.sort(np.random.default_rng(2).random((32, 32, 4)).argsort()[..., :2])
    full = np.zeros((32, 32, 4), np.int8)
    np.put_along_axis(full, places, dense.T.reshape(32, 32, 2), axis=2)
    indices = nz((places - [0, 1]).reshape(32, 64).astype(np.uint8)).reshape(-1, 4) << [0, 2, 4, 6]
    got = multiply(sparse, a, dense, extra=indices.sum(axis=1).astype(np.uint8))
    assert np.array_equal(got, exact_product(a, full.reshape(32, 128).T))


@on_950
@pytest.mark.parametrize(("left", "right"), [(E4M3, E5M2), (E2M1, E2M1)])
def test_each_32_elements_share_a_scale(multiply, left, right):
    a, b = random_matrix(left, 32, 128), random_matrix(right, 128, 48)
    exponents = np.random.default_rng(3).integers(125, 130, (80, 4), np.uint8)
    factors = np.repeat(2.0 ** (exponents - 127.0), 32, axis=1)
    want = (a.astype(np.float64) * factors[:32]) @ (b.astype(np.float64) * factors[32:].T)
    assert np.array_equal(multiply(scaled, a, b, extra=zz(exponents, 2)), want)


@pytest.mark.parametrize(
    ("soc", "snippet", "dtypes", "shape", "message"),
    [
        (
            "ascend950",
            once,
            (np.float16, BF16, np.float32),
            (16, 16, 16),
            "unsupported: Mmad does not multiply half by bfloat16_t into float",
        ),
        (
            "ascend950",
            once,
            (np.int8, np.int8, np.int32),
            (16, 16, 4096),
            "out-of-range: Mmad's k is 4096; it must be 0 to 4095",
        ),
        (
            "ascend950",
            sparse,
            (np.int8, np.int8, np.int32),
            (16, 16, 64),
            "unsupported: Ascend950 has no LoadDataWithSparse",
        ),
        (
            "ascend950",
            scaled,
            (E4M3, E4M3, np.float32),
            (16, 16, 32),
            "misaligned: MmadMx's k is 32; it must be a multiple of 64",
        ),
        (
            "ascend910b",
            once,
            (E4M3, E4M3, np.float32),
            (16, 16, 32),
            "unsupported: on Ascend910B this form of Mmad does not take fp8_e4m3fn_t;"
            " it takes int4b_t, int8_t, half, bfloat16_t, float",
        ),
    ],
)
def test_refused_products(refusal, snippet, dtypes, shape, message):
    arrays = {name: zero_bytes(512) for name in ("a", "b", "extra", "c")}
    assert refusal(snippet, p=[*map(code, dtypes), *shape, 0, 0], **arrays) == message


def result_move(call, cores="AIC_ONLY"):
    """`x` is what L0C holds, and `w` has a quantiser for each column."""
    return kernels.kernel(
        f"""
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{cores});
        const auto src = Typed(In<uint8_t>(L0C), p[0]);
        __builtin_memcpy(src.GetPhyAddr(), x.GetPhyAddr(), sizes[0]);
        const auto quantisers = ToL1(w, sizes[1], 1 << 15).ReinterpretCast<uint64_t>();
        const int64_t* q = p + 1;
        constexpr int kStride = __NPU_ARCH__ == 2201 ? 3 : 48;
        {call}
        """,
        x="uint8_t",
        w="uint8_t",
        z="uint8_t",
    )


V220 = (
    "FixpipeParamsV220(q[0], q[1], 32, q[2], q[3], static_cast<QuantMode_t>(q[4]), q[5], q[6], kStride, 400, 0, q[7])"
)
C_TYPES = {
    np.float32: "float",
    np.int32: "int32_t",
    np.float16: "half",
    BF16: "bfloat16_t",
    np.int8: "int8_t",
    E4M3: "E4m3",
}


def fixpipe(dtype, config):
    name = C_TYPES[dtype]
    return result_move(f"Fixpipe<{name}, int8_t, {config}>(z.ReinterpretCast<{name}>(), src, quantisers, {V220});")


to_rows = {dtype: fixpipe(dtype, "CFG_ROW_MAJOR") for dtype in C_TYPES}
to_fractals = {dtype: fixpipe(dtype, "CFG_NZ") for dtype in (np.float32, np.float16, np.int8)}
added = result_move(f"SetAtomicAdd<float>(); Fixpipe(z.ReinterpretCast<float>(), src, {V220}); SetAtomicNone();")
by_registers = result_move(
    """
    const auto table = In<uint64_t>(TPosition::C2PIPE2GM, 0, 1024);
    DataCopy(table, quantisers, 48);
    Settle();
    SetFixPipeConfig(table);
    const FixpipeParamsV220 params(48, 32, 32, __NPU_ARCH__ == 2201 ? 32 : 512, false, VDEQF16);
    if (q[0] == 2) Fixpipe<half, int8_t, CFG_NZ>(In<half>(L1), src, params);
    else DataCopy(In<half>(L1), src, DataCopyCO12DstParams(48, 32, 32, 32, VDEQF16, 0, false, q[0]));
    Look(z, L1, sizes[2]);
    """
)
to_columns = result_move(
    """
    #if __NPU_ARCH__ == 3510
    FixpipeParamsArch3510<CO2Layout::COLUMN_MAJOR> params(40, 10, 32, 12);
    params.params = {1, 0, 0, 2};
    Fixpipe<float, int8_t, CFG_COLUMN_MAJOR>(z.ReinterpretCast<float>(), src, params);
    #endif
    """
)
to_vector_cores = result_move(
    """
    #if __NPU_ARCH__ == 3510
    const auto tile = In<float>(TPosition::VECCALC);
    FixpipeParamsArch3510<> params(48, 32, 32, q[0] == 2 ? 24 : 48);
    params.dualDstCtl = q[0];
    params.subBlockId = true;
    Fixpipe(tile, src, params);
    if ASCEND_IS_AIC return CrossCoreSetFlag<2, PIPE_FIX>(0);
    CrossCoreWaitFlag<2>(0);
    const int count = q[0] != 0 ? 768 : 1536 * GetSubBlockIdx();
    DataCopy(z.ReinterpretCast<float>()[q[0] != 0 ? 768 * GetSubBlockIdx() : 0], tile, count);
    #endif
    """,
    cores="MIX_AIC_1_2",
)
# Each is followed by its twin with a scale per column.
SCALED_MODES = {"DEQF16": 3, "QF322B8": 5, "REQ8": 7, "QF322FP8": 9, "QS322BF16": 15, "QF322F16": 17}
SCALED_MODES |= {"QF322BF16": 19, "QF322F32": 21}
FLOATS = np.random.default_rng(4).standard_normal((32, 48), np.float32) * 40
INTEGERS = np.random.default_rng(5).integers(-3000, 3000, (32, 48), np.int32)
SCALES = np.random.default_rng(6).uniform(0.02, 3, 48).astype(np.float32)
# The unit keeps ten bits of a scale's fraction.
KEPT_SCALES = (SCALES.view(np.uint32) & 0xFFFFE000).view(np.float32)


@pytest.fixture
def moved(run):
    def launch(snippet, matrix, z, *integers, flags=0):
        quantisers = quantisers_of(SCALES) | np.uint64(flags)
        run(snippet, p=[code(matrix.dtype), *integers], x=nz(matrix, 16), w=raw(quantisers), z=z)
        return z

    return launch


@pytest.mark.parametrize("relu", [0, 1])
@pytest.mark.parametrize(
    ("matrix", "dtype", "mode"),
    [(FLOATS, np.float32, 0), (INTEGERS, np.int32, 0), (FLOATS, np.float16, 1), (FLOATS, BF16, 2)],
)
def test_a_result_is_written_in_rows(moved, matrix, dtype, mode, relu):
    want = np.ones((21, 45), dtype)
    want[:, :37] = (np.maximum(matrix, 0) if relu else matrix)[:21, :37]
    got = moved(to_rows[dtype], matrix, raw(np.ones_like(want)), 37, 21, 45, relu, mode, 0, 1, 0)
    assert np.array_equal(got, raw(want))


def test_several_results_at_once(moved):
    got = (
        moved(to_rows[np.float32], FLOATS, zero_bytes(3200), 16, 16, 25, 0, 0, 0, 2, 0)
        .view(np.float32)
        .reshape(2, 16, 25)
    )
    assert np.array_equal(got[..., :16], [FLOATS[:16, :16], FLOATS[16:, 16:32]])


@pytest.mark.parametrize("per_column", [False, True])
@pytest.mark.parametrize(
    ("soc", "mode", "matrix", "dtype"),
    [
        ("ascend910b", "DEQF16", INTEGERS, np.float16),
        ("ascend950", "QS322BF16", INTEGERS, BF16),
        ("ascend950", "QF322F16", FLOATS, np.float16),
        ("ascend950", "QF322BF16", FLOATS, BF16),
        ("ascend950", "QF322F32", FLOATS, np.float32),
        ("ascend950", "QF322FP8", FLOATS, E4M3),
    ],
)
def test_scaled_to_floats(moved, mode, matrix, dtype, per_column):
    want = (matrix.astype(np.float32) * (KEPT_SCALES if per_column else KEPT_SCALES[0])).astype(dtype)
    number = SCALED_MODES[mode] + per_column
    got = moved(to_rows[dtype], matrix, zero_bytes(want.nbytes), 48, 32, 48, 0, number, SCALES.view(np.uint32)[0], 1, 0)
    assert np.array_equal(got, raw(want))


@pytest.mark.parametrize(("signed", "offset", "relu"), [(1, -7, 0), (0, 100, 0), (1, 3, 1)])
@pytest.mark.parametrize(("mode", "matrix"), [("QF322B8", FLOATS), ("REQ8", INTEGERS)])
def test_scaled_to_bytes(moved, mode, matrix, signed, offset, relu):
    values = np.maximum(matrix, 0) if relu else matrix
    rounded = np.rint(np.clip(values.astype(np.float32) * KEPT_SCALES, -256, 255)) + offset
    want = np.clip(rounded, -128, 127).astype(np.int8) if signed else np.clip(rounded, 0, 255).astype(np.uint8)
    flags = signed << 46 | offset % 512 << 37
    got = moved(
        to_rows[np.int8], matrix, zero_bytes(want.size), 48, 32, 48, relu, SCALED_MODES[mode] + 1, 0, 1, 0, flags=flags
    )
    assert np.array_equal(got, raw(want))


@on_910b
def test_integers_can_be_shifted_first(moved):
    want = ((INTEGERS >> 3).astype(np.float32) * KEPT_SCALES).astype(np.float16)
    got = moved(to_rows[np.float16], INTEGERS, zero_bytes(want.nbytes), 48, 32, 48, 0, 4, 0, 1, 0, flags=0x12 << 32)
    assert np.array_equal(got, raw(want))


@pytest.mark.parametrize(("dtype", "mode", "width"), [(np.float32, 0, 16), (np.float32, 0, 8), (np.float16, 1, 16)])
def test_a_result_stays_in_fractals(moved, soc, dtype, mode, width):
    want = nz(FLOATS.astype(dtype), width)
    stride = width * bits(dtype) // 8 if soc == "ascend910b" else width * 32
    got = moved(to_fractals[dtype], FLOATS, zero_bytes(want.size), 48, 32, stride, 0, mode, 0, 1, width == 8)
    assert np.array_equal(got, want)


def test_fractals_of_bytes_merge_in_pairs(moved, soc):
    matrix = INTEGERS // 30
    want = np.concatenate([raw(part.astype(np.int8)) for part in (matrix[:, :32], matrix[:, 32:])])
    one, stride = 1 << 46 | 0x3F800000, 32 if soc == "ascend910b" else 1024
    assert np.array_equal(
        moved(to_fractals[np.int8], matrix, zero_bytes(want.size), 48, 32, stride, 0, 7, one, 1, 0), want
    )


def test_a_result_is_added_atomically(moved):
    assert np.array_equal(
        moved(added, FLOATS, raw(FLOATS[::-1]), 48, 32, 48, 0, 0, 0, 1, 0), raw(FLOATS + FLOATS[::-1])
    )


@pytest.mark.parametrize("call", [0, 2], ids=["DataCopy", "Fixpipe"])
def test_quantisers_come_from_the_fixpipe_buffer(moved, call):
    want = nz((INTEGERS.astype(np.float32) * KEPT_SCALES).astype(np.float16))
    assert np.array_equal(moved(by_registers, INTEGERS, zero_bytes(want.size), call), want)


@on_950
def test_a_result_is_written_in_columns(moved):
    assert np.array_equal(moved(to_columns, FLOATS, zero_bytes(40 * 48)), raw(padded(FLOATS[:20:2, :40].T, 1, 12)))


@on_950
@pytest.mark.parametrize("halves", [0, 1, 2])
def test_a_result_goes_to_the_vector_cores(moved, halves):
    want = np.stack(np.hsplit(FLOATS, 2)) if halves == 2 else FLOATS
    assert np.array_equal(moved(to_vector_cores, FLOATS, zero_bytes(FLOATS.nbytes), halves), raw(want))


@on_910b
@pytest.mark.parametrize(
    ("snippet", "dtype", "integers", "message"),
    [
        (
            to_rows[np.float16],
            np.float32,
            [16, 16, 16, 0, 0, 0, 1, 0],
            "unsupported: Fixpipe's quantPre NoQuant does not turn float into half",
        ),
        (
            to_rows[np.float32],
            np.float32,
            [16, 16, 16, 0, 21, 0, 1, 0],
            "unsupported: Ascend910B has no quantPre QF322F32_PRE",
        ),
        (
            to_fractals[np.float32],
            np.float32,
            [24, 16, 32, 0, 0, 0, 1, 0],
            "misaligned: Fixpipe's nSize is 24; here it must be a multiple of 16",
        ),
        (by_registers, np.int32, [1], "uninitialized: this DataCopy needs a call of SetFixpipeNz2ndFlag before it"),
    ],
)
def test_refused_moves(refusal, snippet, dtype, integers, message):
    assert (
        refusal(snippet, p=[code(dtype), *integers], x=zero_bytes(32), w=zero_bytes(384), z=zero_bytes(4096)) == message
    )
