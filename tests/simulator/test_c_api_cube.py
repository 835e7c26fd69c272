"""The C API's way from global memory through a product and back."""

import ml_dtypes
import numpy as np
from fractals import nz, quantisers_of, random_matrix, raw
from snippets import Snippets, on_950

S = Snippets("c_api_cube", '#include "c_api/asc_simd.h"')
M, K, N = 32, 48, 64
SHAPE = f"constexpr int M = {M}, K = {K}, N = {N};\nKERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);\n"

# How each input comes in and goes on to L0, what the product starts from, and how it leaves.
PRODUCT = S.kernel(
    SHAPE
    + """
    const int64_t arrival = p[0], turns = p[1], start = p[2], exit = p[3];
    __cbuf__ half a1[M * K], b1[K * N];
    __cbuf__ uint64_t extra1[N];
    __ca__ half a2[M * K];
    __cb__ half b2[K * N];
    __cc__ float c1[M * N];
    __fbuf__ uint64_t unused[16], scales[N];
    __ubuf__ float ub[M * N];
    if ASC_IS_AIV {
    #if __NPU_ARCH__ == 3510
        if (arrival == 3) {
            asc_copy_gm2ub_sync(ub, a.GetPhyAddr(), sizeof(a1));
            asc_copy_ub2l1(a1, ub, 1024);
            asc_copy_ub2l1(a1 + 512, ub + 256, 2, 32, 0, 0);
            asc_sync_block_arrive(PIPE_MTE3, 0);
        }
        if (exit < 4) return;
        asc_sync_block_wait(PIPE_S, 1);
        asc_copy_ub2gm(c.GetPhyAddr(0), ub, exit == 4 ? sizeof(c1) : sizeof(a1));
    #endif
        return;
    }
    const auto plain = [](void* to, const void* from, uint32_t bytes) {
    #if __NPU_ARCH__ == 2201
        bytes > 512 ? asc_copy_gm2l1(to, from, 2, bytes / 64, 0, 0) : asc_copy_gm2l1(to, from, bytes);
    #else
        asc_copy_gm2l1(to, from, 1, bytes / 32, 0, 0, 0);
    #endif
    };
    const auto arrive = [&](half* to, const half* from, uint64_t rows, uint64_t columns) {
        if (arrival == 0 || arrival == 3) return plain(to, from, 2 * rows * columns);
    #if __NPU_ARCH__ == 2201
        if (arrival == 1)
            return asc_copy_gm2l1_nd2nz(to, from, 2, rows / 2, columns, rows / 2 * columns, columns, rows, 1, rows * 8);
        asc_copy_gm2l1(to, from, 0, rows * columns / 256, 1, 0);
    #else
        asc_set_gm2l1_nz_para(rows / 2 << 48 | rows << 32 | 1 << 16 | 2);
        if (arrival == 1)
            return asc_copy_gm2l1_nd2nz(to, from, 2 * columns, 0, rows / 2, columns, rows * columns, false);
        asc_copy_gm2l1_dn2nz(to, from, 2 * rows, 0, rows / 2, columns, rows, false);
    #endif
    };
    if (arrival == 3) asc_sync_block_wait(PIPE_S, 0);
    if (arrival != 3) turns ? arrive(a1, a.GetPhyAddr(), K, M) : arrive(a1, a.GetPhyAddr(), M, K);
    turns ? arrive(b1, b.GetPhyAddr(), K, N) : arrive(b1, b.GetPhyAddr(), N, K);
    plain(extra1, extra.GetPhyAddr(), sizeof(extra1));
    asc_sync();
    #if __NPU_ARCH__ == 2201
    for (int m = 0; m < M / 16; ++m) {
        turns ? asc_copy_l12l0a_trans(a2 + 16 * m * K, a1, m * K / 16, K / 16, 1, 0, false, 0)
              : asc_copy_l12l0a(a2 + 16 * m * K, a1, m, K / 16, M / 16, 0);
    }
    if (!turns) asc_copy_l12l0b(b2, b1, 0, K * N / 256, 1, 0);
    for (int k = 0; turns && k < K / 16; ++k)
        asc_copy_l12l0b_trans(b2 + 16 * k * N, b1, k, N / 16, K / 16, 0, false, 0);
    constexpr int kTableUnit = 64;
    #else
    turns ? asc_copy_l12l0a_transpose(a2, a1, 0, 0, K / 16, M / 16, K / 16, M / 16)
          : asc_copy_l12l0a(a2, a1, 0, 0, M / 16, K / 16, M / 16, M / 16);
    if (turns == 0) asc_copy_l12l0b(b2, b1, 0, 0, N / 16, K / 16, N / 16, N / 16);
    if (turns == 1) asc_copy_l12l0b_transpose(b2, b1, 0, 0, K / 16, N / 16, K / 16, N / 16);
    for (int k = 0; turns == 2 && k < K / 16; ++k)
        asc_copy_l12l0b_trans(b2 + 16 * k * N, b1, k, N / 16, K / 16, 0, 0, 0);
    constexpr int kTableUnit = 32;
    #endif
    if (start == 1) asc_copy_l12bt(0, (float*)extra1, 4 * N);
    if (start == 2) asc_copy_l12bt(0, (void*)extra1, 1, 1, 2 * N / kTableUnit, 0, 0);
    asc_sync();
    if (start == 3) asc_mmad_sync(c1, a2, b2, M, K, N, 0, false, false, true);
    asc_mmad_sync(c1, a2, b2, M, K, N, 0, false, start == 1 || start == 2, start == 0);
    if (exit == 2) asc_set_l0c_copy_prequant(uint64_t{1} << 46 | 0x3E000000);
    if (exit == 3) {
        asc_copy_l12fb(scales, extra1, 4 * N);
        asc_copy_l12fb_sync(scales + N / 2, extra1 + N / 2, 1, 2 * N / kTableUnit, 0, 0);
        asc_set_l0c2gm_config(0, reinterpret_cast<uint64_t>(scales) / 128, false);
    }
    const auto leave = [&](auto* to, QuantMode_t mode, bool rows) {
    #if __NPU_ARCH__ == 2201
        if (p[4] == 0) asc_set_l0c_copy_params(1, 0, 0);
        asc_copy_l0c2gm(to, c1, N, M, rows ? N : M, M, 0, mode, !rows, false, rows);
    #else
        if (p[4] == 0) asc_set_l0c2gm_nz2nd(1, 0, 0);
        asc_copy_l0c2gm(to, c1, N, M, rows ? N : 16 * M, M, 0, 0, 0, mode, !rows, false, rows, NoConv, 0,
                false, 0, false, false, false, false);
    #endif
    };
    if (exit == 0) leave((float*)c.GetPhyAddr(0), NoQuant, true);
    if (exit == 1) leave((half*)c.GetPhyAddr(0), F322F16, false);
    if (exit == 2 || exit == 3) leave((int8_t*)c.GetPhyAddr(0), exit == 2 ? QF322B8_PRE : VQF322B8_PRE, true);
    #if __NPU_ARCH__ == 2201
    if (exit == 5) asc_copy_l12gm(c.GetPhyAddr(0), a1, 1, sizeof(a1) / 32, 0, 0);
    #else
    asc_set_l0c2gm_nz2nd(1, 0, 0);
    if (exit == 4) asc_copy_l0c2ub(ub, c1, N, M, N, M, 0, false, 0, 0, NoQuant, 0, false, true, NoConv, 0,
            false, 0, false, false, false, false);
    if (exit == 5) asc_copy_l12ub(ub, a1, false, 1, sizeof(a1) / 32, 0, 0);
    if (exit >= 4) asc_sync_block_arrive(exit == 4 ? PIPE_FIX : PIPE_MTE1, 1);
    #endif
    """,
    a="half",
    b="half",
    extra="uint8_t",
    c="uint8_t",
)
A, B = random_matrix(np.float16, M, K), random_matrix(np.float16, K, N)
C = A.astype(np.float32) @ B.astype(np.float32)


def multiply(launch, soc, arrival=0, turns=0, start=0, way_out=0, extra=(), unconfigured=False):
    arrange = {1: raw, 2: (lambda x: raw(x.T)) if soc == "ascend950" else nz}.get(arrival, nz)
    a, b = (A.T, B) if turns else (A, B.T)
    c, extra = np.zeros(4 * M * N, np.uint8), np.resize(raw(np.asarray(extra)), 8 * N)
    p = [arrival, turns, start, way_out, unconfigured]
    return launch(PRODUCT, p=p, a=arrange(a), b=arrange(b), extra=extra, c=c) or c


def assert_starts_with(found, expected):
    np.testing.assert_array_equal(found[: raw(expected).size], raw(expected))


def test_every_way_in(run, soc):
    newer = [(3, 0), (1, 2)] if soc == "ascend950" else []
    for arrival, turns in [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), *newer]:
        assert_starts_with(multiply(run, soc, arrival, turns), C)


def test_a_product_starts_from_a_bias_or_an_earlier_one(run, soc):
    for start, dtype in ((1, np.float32), (2, np.float16)):
        bias = random_matrix(dtype, N)
        assert_starts_with(multiply(run, soc, start=start, extra=bias), C + bias)
    assert_starts_with(multiply(run, soc, start=3), 2 * C)


def test_every_way_out(run, soc):
    scales = np.float32(2) ** -(np.arange(N, dtype=np.float32) % 3 + 1)
    expected = {
        1: nz(np.maximum(C, 0).astype(np.float16)),
        2: np.rint(C / 8).astype(np.int8),
        3: np.rint(C * scales).astype(np.int8),
        5: nz(A),
    } | ({4: C} if soc == "ascend950" else {})
    for way_out, result in expected.items():
        quantisers = quantisers_of(scales, signed=True)
        assert_starts_with(multiply(run, soc, way_out=way_out, extra=quantisers), result)


def test_a_missing_setter_is_named(refusal, soc):
    setter = "asc_set_l0c2gm_nz2nd" if soc == "ascend950" else "asc_set_l0c_copy_params"
    message = multiply(refusal, soc, unconfigured=True)
    assert message == f"uninitialized: this copy needs a call of {setter} before it"


SCALED = S.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    #if __NPU_ARCH__ == 3510
    __cbuf__ fp8_e4m3fn_t in1[2][1024];
    __cbuf__ fp8_e8m0_t scales1[2][32];
    __ca__ fp8_e4m3fn_t unused[512], a2[1024];
    __cb__ fp8_e4m3fn_t b2[1024];
    __cc__ float c1[256];
    asc_copy_gm2l1(in1, inputs.GetPhyAddr(), 1, 64, 0, 0, 0);
    asc_copy_gm2l1_sync(scales1, scales.GetPhyAddr(), 1, 2, 0, 0, 0);
    asc_copy_l12l0a(a2, in1[0], 0, 0, 1, 2, 1, 1);
    asc_copy_l12l0b(b2, in1[1], 0, 0, 1, 2, 1, 1);
    asc_copy_l12l0a_mx(reinterpret_cast<uint64_t>(a2) / 16, scales1[0], 0, 0, 1, 1, 1, 1);
    asc_copy_l12l0b_mx_sync(0, scales1[1], 0, 0, 1, 1, 1, 1);
    asc_mmad_mx_sync(c1, a2, b2, 16, 64, 16, 0, true, false, true);
    asc_set_l0c2gm_nz2nd(1, 0, 0);
    asc_copy_l0c2gm(c.GetPhyAddr(0), c1, 16, 16, 16, 16, 0, 0, 0, NoQuant, 0, false, true, NoConv, 0,
            false, 0, false, false, false, false);
    #endif
    """,
    inputs="uint8_t",
    scales="uint8_t",
    c="float",
)


@on_950
def test_a_scaled_product(run):
    both = random_matrix(ml_dtypes.float8_e4m3fn, 2, 16, 64)
    exponents = np.random.default_rng(0).integers(-2, 3, (2, 16, 2))
    c = np.zeros((16, 16), np.float32)
    run(SCALED, inputs=np.concatenate([nz(each) for each in both]), scales=(exponents + 127).astype(np.uint8), c=c)
    a, b = both.astype(np.float32) * 2.0 ** exponents.repeat(32, 2)
    np.testing.assert_array_equal(c, a @ b.T)


ROUNDED = S.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    auto* a2 = (__ca__ float*)asc_get_phy_buf_addr(0);
    auto* b2 = (__cb__ float*)asc_get_phy_buf_addr(0);
    __cc__ float c1[256];
    const LocalTensor<float> in1(TPosition::A1, 0, 256);
    DataCopy(in1, inputs, 256);
    asc_sync();
    LoadData(LocalTensor<float>(TPosition::A2, 0, 128), in1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    LoadData(LocalTensor<float>(TPosition::B2, 0, 128), in1, LoadData2DParams(1, 1, 1, 0, 0, false, 0));
    asc_sync();
    asc_enable_hf32();
    asc_enable_hf32_trans(p[0] == 1);
    if (p[0] == 2) asc_set_fp32_mode();
    asc_mmad_sync(c1, a2, b2, 16, 1, 16, 0, false, false, true);
    Fixpipe(c, LocalTensor<float>(TPosition::CO1, 0, 256), FixpipeParamsV220(16, 16, 16, 16, false));
    """,
    inputs="float",
    c="float",
)


def test_hf32_rounds_a_tie_as_it_is_told(run, soc):
    step = 2.0 ** (-10 if soc == "ascend950" else -11)
    for mode, steps in enumerate([2, 1, 1.5]):
        c = np.zeros(256, np.float32)
        run(ROUNDED, [mode], inputs=np.float32([1 + 1.5 * step, 1]).repeat(128), c=c)
        np.testing.assert_array_equal(c, 1 + steps * step)
