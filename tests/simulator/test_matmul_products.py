"""The Matmul API on a cube core, against NumPy."""

import itertools
from functools import partial

import ml_dtypes
import numpy as np
import pytest
from fractals import bits, exact_product, from_nz, nz, padded, quantisers_of, random_matrix, raw, zz
from matmuls import ALL, HALVES, PRELUDE, declare, inputs, operands, tiling_of
from snippets import Snippets, on_910b, on_950

kernels = Snippets(
    "matmul_products",
    PRELUDE
    + """
    constexpr auto kSplit = With(&MatmulConfig::isEnableChannelSplit, true);
    constexpr auto kRelu = With(&MatmulConfig::enableRelu, true);
    constexpr auto kPartial = With(&MatmulConfig::isPartialOutput, true);
    constexpr auto kOneBias = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
        MatmulBatchParams{false, BatchMode::BATCH_LESS_THAN_L1, false});
    constexpr auto kConstant = GetMatmulApiTiling<Of<half>, Of<half>, Of<float>, Of<float>>(
        GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{40, 50, 60, 16, 32, 16}));

    // It skips the first columns of each matrix.
    void CopyIn(const LocalTensor<int8_t>& l1, const void* from, int row, int column, int rows, int columns,
                uint64_t pitch, uint64_t skipped) {
        const auto source = Global<half>((GM_ADDR)from)[skipped + 32 * (row * pitch + column)];
        DataCopy(l1.ReinterpretCast<half>(), source, Nd2NzParams(1, rows, columns, 0, pitch, AlignUp(rows, 16), 1, 0));
    }

    void CopyOut(const void* to, const LocalTensor<int8_t>& l0c, const void* told, uint64_t, uint64_t) {
        const auto& block = *static_cast<const DataCopyOutParams*>(told);
        const uint16_t m = block.burstLen / 2;
        Fixpipe(Global<float>((GM_ADDR)to), l0c.ReinterpretCast<float>(),
                FixpipeParamsV220(block.oriNSize, m, AlignUp(m, 16), block.dstStride, true));
    }

    void ScaleOut(const void* to, const LocalTensor<int8_t>& l0c, const void* told, uint64_t, uint64_t) {
        const auto& block = *static_cast<const DataCopyOutParams*>(told);
        const uint16_t m = block.burstLen / 2;
        FixpipeParamsV220 params(block.oriNSize, m, AlignUp(m, 16), block.dstStride, false);
        params.quantPre = VDEQF16;
        const LocalTensor<uint64_t> scales(TPosition::A1, block.cbufWorkspaceAddr, block.oriNSize);
        Fixpipe(Global<half>((GM_ADDR)to), l0c.ReinterpretCast<int32_t>(), scales, params);
    }
    """,
)
product = partial(declare, kernels)
BF16, FP8, FP4, INT4 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.int4
F16, F32, I8, I32 = np.float16, np.float32, np.int8, np.int32
NAMES = {F16: "half", BF16: "bfloat16_t", F32: "float", I8: "int8_t", I32: "int32_t", INT4: "int4b_t", FP8: "fp8"}
TURNS = list(itertools.product((0, 1), repeat=2))
SHAPES = [(1, 1, 1), (16, 32, 32), (33, 65, 31), (70, 18, 130), (3, 40, 600), (40, 3, 600)]


def turned(matrix, flag):
    return matrix.T if flag else matrix


TYPED = {
    types: product(*(f"Of<{NAMES[types[at]]}>" for at in (0, 0, 1, 2)))
    for types in [
        (F16, F32, F32),
        (F16, F16, F16),
        (BF16, BF16, F32),
        (F32, F32, F32),
        (I8, I32, I32),
        (INT4, I32, I32),
        (FP8, F32, BF16),
    ]
}
plain = TYPED[F16, F32, F32]
FRACTAL = {
    dtype: product(*[f"Of<{NAMES[dtype]}, NZ>"] * 2, f"Of<{NAMES[result]}, NZ>", f"Of<{NAMES[result]}>")
    for dtype, result in [(F16, F16), (F32, F32), (I8, I32)]
}


@pytest.mark.parametrize(
    ("soc", "types"),
    [(soc, types) for types in TYPED for soc, lacks in (("ascend910b", FP8), ("ascend950", INT4)) if types[0] != lacks],
)
def test_each_type_with_transposes_tails_and_bias(run, types):
    dtype, result, bias_type = types
    for shape, turns in itertools.product(SHAPES, TURNS):
        m, n, k = (side + side % 2 * (bits(dtype) == 4) for side in shape)
        a, b = inputs(dtype, m, n, k)
        bias, c = random_matrix(bias_type, n), np.zeros((m, n), result)
        given = operands(tiling_of(m, n, k), c, a=turned(a, turns[0]), b=turned(b, turns[1]), bias=bias)
        run(TYPED[types], turns, **given)
        assert np.array_equal(c, (exact_product(a, b) + bias.astype(float)).astype(result)), (shape, turns)


def test_floats_are_summed_a_base_block_at_a_time(run_every_level):
    a, b = np.random.default_rng(0).standard_normal((2, 40, 40), F32)
    c, expected = np.zeros((2, 40, 40), F32)
    run_every_level(TYPED[F32, F32, F32], (0, 0), **operands(tiling_of(40, 40, 40, (16, 32, 16)), c, a=a, b=b))
    for start in range(0, 40, 16):
        expected += sum(np.outer(a[:, k], b[k]) for k in range(start, min(start + 16, 40)))
    assert c.tobytes() == expected.tobytes()


def test_a_long_k_is_taken_in_spans(run):
    a, b = inputs(F16, 17, 40, 33001)
    c = np.zeros((17, 40), F32)
    run(plain, (0, 1), **operands(tiling_of(17, 40, 33001, (16, 16, 48)), c, a=a, b=b.T))
    assert np.array_equal(c, exact_product(a, b))


part = product(*HALVES, body="mm.SetOrgShape(9, 50, 40, 45, 70); mm.SetTail(7, -1, 21);" + ALL)


@pytest.mark.parametrize("turns", TURNS)
def test_a_part_of_larger_matrices(run, turns):
    a, b, c = random_matrix(F16, 9, 40), random_matrix(F16, 45, 50), np.full((9, 70), 99, F32)
    run(part, turns, **operands(tiling_of(32, 35, 32), c, a=turned(a, turns[0]), b=turned(b, turns[1])))
    expected = np.full((9, 70), 99, F32)
    expected[:7, :35] = exact_product(a[:7, :21], b[:21, :35])
    assert np.array_equal(c, expected)


@pytest.mark.parametrize("dtype", FRACTAL)
@pytest.mark.parametrize("turns", TURNS)
def test_fractal_inputs_and_result(run, dtype, turns):
    a, b = inputs(dtype, 45, 70, 50)
    c = np.zeros(48 * 80, I32 if dtype == I8 else dtype)
    given = operands(tiling_of(45, 70, 50, (16, 48, 16)), c, a=nz(turned(a, turns[0])), b=nz(turned(b, turns[1])))
    run(FRACTAL[dtype], turns, **given)
    assert np.array_equal(from_nz(c, c.dtype, 48), padded(exact_product(a, b), 16, 16))


split_channels = product("Of<half>", "Of<half>", "Of<float, NZ>", "Of<float>", "kSplit")
aligned = product("Of<half, CubeFormat::VECTOR>", "Of<half>", "Of<float, CubeFormat::ND_ALIGN>")
aligned_bytes = product(
    "Of<half>", "Of<half>", "Of<int8_t, CubeFormat::ND_ALIGN>", body="mm.SetQuantScalar(q[0]);" + ALL
)
columns = product(
    *(f"Of<{name}, CubeFormat::COLUMN_MAJOR>" for name in ("half", "half", "float")), "Of<float>", "kRelu"
)


def test_split_channels_make_fractals_of_eight_columns(run):
    a, b = inputs(F16, 20, 40, 16)
    c = np.zeros(32 * 40, F32)
    run(split_channels, (0, 0), **operands(tiling_of(20, 40, 16), c, a=a, b=b))
    assert np.array_equal(from_nz(c, F32, 32, 8), padded(exact_product(a, b), 16, 8))


def test_an_aligned_row_is_filled_with_zeros(run):
    a, b = inputs(F16, 1, 35, 40)
    a[0, 0], b[0] = np.inf, 1
    c = np.full((1, 40), 99, F32)
    run(aligned, (0, 0), **operands(tiling_of(1, 35, 40), c, a=a, b=b))
    assert c.tolist() == [[np.inf] * 35 + [0] * 5]


@pytest.mark.parametrize("n", [90, 100])
def test_blocks_that_start_inside_32_bytes_pad_only_the_row(run, n):
    a, b = inputs(F16, 20, n, 8)
    expected = padded(np.clip(exact_product(a, b), -128, 127), 1, 32)
    c = np.full(expected.shape, 99, I8)
    signed_one = quantisers_of(1, signed=True)
    run(aligned_bytes, (0, 0, signed_one), **operands(tiling_of(20, n, 8, (16, 48, 16)), c, a=a, b=b))
    assert np.array_equal(c, expected)


@on_950
def test_column_major_with_relu(run):
    a, b = inputs(F16, 35, 50, 20)
    c = np.zeros((50, 35), F32)
    run(columns, (0, 0), **operands(tiling_of(35, 50, 20), c, a=a.T, b=b.T))
    assert np.array_equal(c.T, np.maximum(exact_product(a, b), 0))


blockwise = product(*HALVES, body="for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(result[q[0] * i * 1024], 0, q[0]);")


@pytest.mark.parametrize("order", [0, 1])
def test_blocks_come_in_the_order_of_the_tiling(run, order):
    a, b = inputs(F16, 70, 40, 8)
    whole, blocks = np.zeros((70, 40), F32), np.zeros((6, 1024), F32)
    for sequential, c in enumerate((whole, blocks)):
        run(blockwise, (0, 0, sequential), **operands(tiling_of(70, 40, 8, iterateOrder=order), c, a=a, b=b))
    assert np.array_equal(whole, exact_product(a, b))
    corners = sorted(itertools.product((0, 32, 64), (0, 32)), key=lambda corner: corner[1 - order])
    for block, (row, column) in zip(blocks, corners, strict=True):
        expected = whole[row : row + 32, column : column + 32].ravel()
        assert np.array_equal(block, np.pad(expected, (0, 1024 - expected.size)))


atomic = product(*HALVES, body="mm.IterateAll(result, q[0]); mm.DisableBias(); mm.IterateAll(result, q[0]);")


@pytest.mark.parametrize(("mode", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_atomic_results(run, mode, combine):
    a, b = inputs(F16, 40, 33, 16)
    bias, before = random_matrix(F32, 33), random_matrix(F32, 40, 33)
    c = before.copy()
    run(atomic, (0, 0, mode), **operands(tiling_of(40, 33, 16), c, a=a, b=b, bias=bias))
    assert np.array_equal(c, combine(combine(before, exact_product(a, b) + bias), exact_product(a, b)))


summed = product(
    *HALVES, body="mm.Iterate(); mm.SetTensorB(As<half>(x)); mm.Iterate(true); mm.GetTensorC(result); mm.End();"
)
partial_output = product(
    *HALVES, "kPartial", body="for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(result[i * 20 * 24], 0, true);"
)
own_l0c = product(
    *HALVES,
    body="""
    const LocalTensor<float> l0c(TPosition::CO1, 0, 2048);
    for (int i = 0; mm.Iterate(false, l0c[i * 1024]); ++i) {}
    PipeBarrier<PIPE_ALL>();
    #if __NPU_ARCH__ == 2201
    FixpipeParams<float> params(4, 2 * 30, 0, q[0] ? 60 : 2 * 2);
    params.nz2ndParams = {q[0] != 0, 1, 0, 0, 60};
    Fixpipe(result, l0c, params);
    #endif
    """,
)
two_sums = product(
    *HALVES,
    body="""
    const LocalTensor<float> l0c(TPosition::CO1, 0, 2048);
    mm.Iterate(false, l0c);
    mm.SetTensorB(As<half>(x));
    mm.Iterate(false, l0c[1024]);
    mm.End();
    mm.Iterate(true, l0c[q[0]]);
    PipeBarrier<PIPE_ALL>();
    Fixpipe(result, l0c[q[0]], FixpipeParamsV220(24, 10, 16, 24, false));
    """,
)


def test_a_partial_sum_adds_to_the_block_before(run):
    a, b = inputs(F16, 20, 24, 40)
    other, bias, c = random_matrix(F16, 40, 24, seed=2), random_matrix(F32, 24), np.zeros((20, 24), F32)
    run(summed, (0, 0), **operands(tiling_of(20, 24, 40), c, a=a, b=b, x=other, bias=bias))
    assert np.array_equal(c, exact_product(a, b) + exact_product(a, other) + bias)


def test_a_partial_sum_adds_to_the_kernels_own_block(run):
    a, b = inputs(F16, 10, 24, 40)
    other, bias, c = random_matrix(F16, 40, 24, seed=2), random_matrix(F32, 24), np.zeros((10, 24), F32)
    run(two_sums, (0, 0, 0), **operands(tiling_of(10, 24, 40), c, a=a, b=b, x=other, bias=bias))
    assert np.array_equal(c, exact_product(a, b) + exact_product(a, other) + bias)


@pytest.mark.parametrize(("place", "spoilt"), [(0, (16, 24)), (512, (0, 960))], ids=["columns", "never_written"])
def test_a_partial_sum_keeps_what_is_undefined_in_l0c(findings, place, spoilt):
    a, b = inputs(F16, 10, 24, 40)
    given = operands(tiling_of(10, 24, 40), np.zeros((10, 24), F32), a=a, b=b, x=b.copy())
    given["b"][8:12] = 0xFB
    (found,) = findings(two_sums, p=(0, 0, place), **given, undefined=["b"], results=["c"])
    assert (found.kind, found.first_byte, found.end_byte) == ("uninitialized", *spoilt)


def test_partial_output_gives_each_step_of_k(run):
    a, b = inputs(F16, 20, 24, 70)
    c = np.zeros((3, 20, 24), F32)
    run(partial_output, (0, 0), **operands(tiling_of(20, 24, 70), c, a=a, b=b))
    assert np.array_equal(c, [exact_product(a[:, k : k + 32], b[k : k + 32]) for k in (0, 32, 64)])


@on_910b
def test_blocks_in_the_kernels_l0c_leave_by_the_earlier_fixpipe(run):
    a, b = inputs(F16, 30, 60, 16)
    fractals, rows = np.zeros(32 * 64, F32), np.zeros((30, 60), F32)
    for as_rows, c in enumerate((fractals, rows)):
        run(own_l0c, (0, 0, as_rows), **operands(tiling_of(30, 60, 16), c, a=a, b=b))
    assert np.array_equal(rows, exact_product(a, b))
    assert np.array_equal(from_nz(fractals, F32, 32), padded(rows, 16, 16))


QUANTISED = {
    (dtype, result): product(
        *(f"Of<{NAMES[each]}>" for each in (dtype, dtype, result)),
        body="q[0] ? mm.SetQuantVector(As<uint64_t>(x)) : mm.SetQuantScalar(As<uint64_t>(x).GetValue(0));" + ALL,
    )
    for dtype, result in [(I8, F16), (I8, I8), (F16, I8)]
}


@pytest.mark.parametrize("types", QUANTISED)
@pytest.mark.parametrize("per_column", [0, 1])
def test_scales(run, types, per_column):
    a, b = inputs(types[0], 20, 70, 64)
    scales, offsets = (np.arange(70, dtype=F32) % 7 + 1) / 4, np.arange(70) % 5 + 1
    words = quantisers_of(scales, signed=True) | offsets.astype(np.uint64) << np.uint64(37)
    c = np.zeros((20, 70), types[1])
    run(QUANTISED[types], (0, 0, per_column), **operands(tiling_of(20, 70, 64), c, a=a, b=b, x=words))
    used = slice(None) if per_column else 0
    expected = exact_product(a, b) * scales[used]
    assert np.array_equal(c, np.clip(np.rint(expected) + offsets[used], -128, 127) if types[1] == I8 else expected)


rounded = product(*["Of<float>"] * 3, body="mm.SetHF32(true, q[0]);" + ALL)
uniform = product(*HALVES, body="q[0] ? mm.SetTensorB(half(2)) : mm.SetTensorA(half(2));" + ALL)


@pytest.mark.parametrize("away", [0, 1])
def test_hf32_rounds_the_inputs(run, soc, away):
    step = 2.0 ** (-11 if soc == "ascend910b" else -10)
    a, c = np.array([[1 + step / 2], [-1 - 1.5 * step], [1 + step / 4]], F32), np.zeros(3, F32)
    run(rounded, (0, 0, away), **operands(tiling_of(3, 1, 1), c, a=a, b=np.ones(1, F32)))
    assert c.tolist() == [1 + away * step, -1 - 2 * step, 1]


def test_a_scalar_input_sums_the_other(run):
    matrix, (down, across) = random_matrix(F16, 40, 40), np.zeros((2, 40), F32)
    run(uniform, (0, 0, 0), **operands(tiling_of(1, 40, 40), down, b=matrix))
    run(uniform, (0, 0, 1), **operands(tiling_of(40, 1, 40), across, a=matrix))
    assert np.array_equal([down, across], [2 * matrix.sum(axis) for axis in (0, 1)])


TRIANGLES = {
    keep: product(*HALVES, "CFG_NORM", "MatmulCallBackFunc<>", f"Impl::Detail::Trian{name}MatmulPolicy")
    for keep, name in ((np.triu, "Upper"), (np.tril, "Lower"))
}


@pytest.mark.parametrize("keep", TRIANGLES)
def test_a_triangular_policy_leaves_blocks_alone(run, keep):
    a, b = inputs(F16, 45, 90, 8)
    c = np.full((45, 90), 99, F32)
    run(TRIANGLES[keep], (0, 0), **operands(tiling_of(45, 90, 8, (16, 32, 16)), c, a=a, b=b))
    assert np.array_equal(
        c, np.where(np.kron(keep(np.ones((3, 3))), np.ones((16, 32)))[:45, :90], exact_product(a, b), 99)
    )


constant = product(*HALVES, "kConstant", body="mm.Init(nullptr);" + ALL)
called_back = product(
    *HALVES,
    "CFG_NORM",
    "MatmulCallBackFunc<CopyOut, CopyIn, CopyIn>",
    body="mm.SetUserDefInfo(50); mm.SetSelfDefineData(3); mm.IterateAll(result, q[0]);",
)


def test_a_constant_tiling_needs_none_from_the_host(run):
    a, b = inputs(F16, 40, 50, 60)
    c = np.zeros((40, 50), F32)
    run(constant, (0, 0), **operands(tiling_of(0, 0, 0, (0, 0, 0)), c, a=a, b=b))
    assert np.array_equal(c, exact_product(a, b))


@pytest.mark.parametrize("adds", [0, 1])
def test_callbacks_load_and_store_the_blocks(run, adds):
    a, b = inputs(F16, 50, 50, 50)
    c = np.ones((45, 40), F32)
    run(called_back, (0, 0, adds), **operands(tiling_of(45, 40, 42), c, a=a, b=b))
    assert np.array_equal(c, np.maximum(exact_product(a[:45, 3:45], b[:42, 3:43]), 0) + adds)


scaled_by_callback = product(
    "Of<int8_t>",
    "Of<int8_t>",
    "Of<half>",
    "Of<int32_t>",
    "CFG_NORM",
    "MatmulCallBackFunc<ScaleOut>",
    body="mm.SetQuantVector(As<uint64_t>(x));" + ALL,
)


def test_a_callback_finds_the_quantisers_of_its_columns_in_l1(run):
    a, b = inputs(I8, 45, 40, 32)
    scales, c = 2.0 ** -(np.arange(40) % 7), np.zeros((45, 40), F16)
    quantisers = quantisers_of(scales)
    run(scaled_by_callback, (0, 0), **operands(tiling_of(45, 40, 32), c, a=a, b=b, x=quantisers))
    assert np.array_equal(c, (exact_product(a, b) * scales).astype(F16))


sparse = product(
    "Of<int8_t>", "SparseMatmulType<GM, GM, ND, int8_t, true>", "Of<int32_t>", body="mm.SetSparseIndex(x);" + ALL
)


@on_910b
def test_a_sparse_b(run):
    a, kept = random_matrix(I8, 20, 200), random_matrix(I8, 40, 50, 2)
    places = np.sort(np.random.default_rng(0).random((40, 50, 4)).argsort()[..., :2])
    b = np.zeros((40, 50, 4), I8)
    np.put_along_axis(b, places, kept, -1)
    indices = ((places - [0, 1]).reshape(40, 25, 4) << [0, 2, 4, 6]).sum(-1).astype(np.uint8)
    c = np.zeros((20, 40), I32)
    run(sparse, (0, 1), **operands(tiling_of(20, 40, 200, (32, 32, 64)), c, a=a, b=kept, x=nz(indices, 8)))
    assert np.array_equal(c, exact_product(a, b.reshape(40, 200).T))


SCALED = {
    (dtype, layout): product(
        *[f"MatmulTypeWithScale<GM, GM, ND, {name}, true, GM, {layout}>"] * 2,
        "Of<float>",
        body="mm.SetTensorScaleA(As<Scale>(x), q[0]); mm.SetTensorScaleB(As<Scale>(y), q[1]);" + ALL,
    )
    for dtype, name, layout in [(FP8, "fp8", "ND"), (FP4, "fp4", "NZ")]
}


@on_950
@pytest.mark.parametrize(("dtype", "layout"), SCALED)
@pytest.mark.parametrize("turns", TURNS)
def test_blocks_of_32_share_a_scale(run, dtype, layout, turns):
    a, b = inputs(dtype, 34, 50, 150)
    exponents = [np.random.default_rng(lines).integers(125, 130, (lines, 6), np.uint8) for lines in (34, 50)]
    scale_turns = turns if layout == "ND" else (0, 1)
    x, y = (
        zz(each, 2) if layout == "NZ" else raw(turned(each.view(np.uint16), flag))
        for each, flag in zip(exponents, (turns[0], not turns[1]), strict=True)
    )
    c = np.zeros((34, 50), F32)
    given = operands(tiling_of(34, 50, 150, (32, 32, 64)), c, a=turned(a, turns[0]), b=turned(b, turns[1]), x=x, y=y)
    run(SCALED[dtype, layout], (*turns, *scale_turns), **given)
    left, right = (np.repeat(2.0 ** (each - 127.0), 32, 1)[:, :150] for each in exponents)
    assert np.array_equal(c, exact_product(a.astype(float) * left, b.astype(float) * right.T))


# How [batch, head, row, column] is stored.
LAYOUTS = {"NORMAL": (0, 1, 2, 3), "BNGS1S2": (0, 1, 2, 3), "BSNGD": (0, 2, 1, 3), "SBNGD": (2, 0, 1, 3)}
BATCHED = {
    layout: product(
        *(f"Of<{name}, ND, LayoutMode::{layout}>" for name in ("half", "half", "float")),
        body="mm.SetWorkspace(result); mm.IterateNBatch(2, q[0], q[1], false);",
    )
    for layout in LAYOUTS
}
strided = product(
    *(f"Of<{name}, ND, LayoutMode::NORMAL>" for name in ("half", "half", "float")),
    "Of<float>",
    "kOneBias",
    body="mm.SetBatchNum(2, 4); mm.IterateBatch(result, false, 0, false, 500, 0);",
    kind="MatmulImpl",
)


def axes(matrix, batches, rows, heads, columns):
    names = ("B", "S1", "N", "G", "S2") if matrix == "C" else "BSNGD"
    return {
        f"{matrix}LayoutInfo{name}": size for name, size in zip(names, (batches, rows, 1, heads, columns), strict=True)
    }


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("heads_a", "heads_b"), [(3, 3), (1, 3), (3, 1)])
def test_batches(run, layout, heads_a, heads_b):
    a, b = random_matrix(F16, 2, heads_a, 20, 24), random_matrix(F16, 2, heads_b, 35, 24)
    bias = random_matrix(F32, 2, 3, 1, 35)
    expected = (exact_product(a, b.swapaxes(2, 3)) + bias).transpose(LAYOUTS[layout])
    c = np.zeros(expected.shape, F32)
    fields = axes("A", 2, 20, heads_a, 24) | axes("B", 2, 35, heads_b, 24) | axes("C", 2, 20, 3, 35)
    a, b = (each.transpose(LAYOUTS[layout]) for each in (a, b))
    run(BATCHED[layout], (0, 1, heads_a, heads_b), **operands(tiling_of(20, 35, 24, **fields), c, a=a, b=b, bias=bias))
    assert np.array_equal(c, expected)


def test_a_batch_with_a_stride_and_one_bias(run):
    a, b, bias = random_matrix(F16, 2, 500), random_matrix(F16, 4, 24, 35), random_matrix(F32, 35)
    c = np.zeros((4, 20, 35), F32)
    run(strided, (0, 0), **operands(tiling_of(20, 35, 24), c, a=a, b=b, bias=bias))
    assert np.array_equal(c, exact_product(a[:, :480].reshape(2, 20, 24).repeat(2, 0), b) + bias)


def refused(name, snippet, message, turns=(0, 0), shape=(32, 32, 32), biased=False, **fields):
    return pytest.param(snippet, message, turns, tiling_of(*shape, **fields), biased, id=name.replace(" ", "_"))


no_input = product(*HALVES, give="mm.SetTensorA(As<half>(a));")
unscaled = product("Of<int8_t>", "Of<int8_t>", "Of<half>")
too_early = product(*HALVES, body="mm.GetTensorC(result);")
all_parts = product(*HALVES, "kPartial")
unshared = product(*HALVES, "CFG_NORM", "MatmulCallBackFunc<>", "Impl::Detail::SplitMMatmulPolicy")
forced_bias = product(*HALVES, body="mm.SetBias(As<float>(bias));" + ALL)


@on_910b
@pytest.mark.parametrize(
    ("snippet", "message", "turns", "tiling", "biased"),
    [
        refused(
            "no tiling",
            plain,
            "uninitialized: IterateAll needs a call of REGIST_MATMUL_OBJ or Init, with a tiling, before it",
            base=(0, 0, 0),
        ),
        refused("no input", no_input, "uninitialized: IterateAll needs a call of SetTensorB before it"),
        refused("no block", too_early, "uninitialized: GetTensorC needs a call of Iterate before it"),
        refused(
            "odd base",
            plain,
            "out-of-range: IterateAll's baseN is 24; it must be a multiple of 16, up to 4095",
            base=(16, 24, 16),
        ),
        refused(
            "negative share",
            plain,
            "out-of-range: IterateAll's singleCoreM is -2; it must be 0 to 2147483647",
            singleCoreM=-2,
        ),
        refused("untold bias", forced_bias, "out-of-range: IterateAll has a bias, and its tiling has isBias 0"),
        refused(
            "long rows",
            plain,
            "out-of-range: IterateAll's A has rows of 65536 elements; past 65535 it needs intrinsicsCheck",
            shape=(1, 1, 1),
            Ka=65536,
        ),
        refused(
            "L0A",
            plain,
            "capacity: IterateAll needs 131072 bytes of L0A for baseM x baseK x dbL0A, and there are 65536",
            base=(256, 16, 128),
            dbL0A=2,
        ),
        refused(
            "L0B",
            plain,
            "capacity: IterateAll needs 69632 bytes of L0B for baseN x baseK x dbL0B, and there are 65536",
            base=(16, 272, 128),
        ),
        refused(
            "L0C",
            plain,
            "capacity: IterateAll needs 262144 bytes of L0C for baseM x baseN x dbL0C, and there are 131072",
            base=(256, 256, 16),
        ),
        refused(
            "L1",
            plain,
            "capacity: IterateAll needs 526336 bytes of L1 for depthA1 and depthB1 base blocks, and there are 524288",
            depthA1=256,
        ),
        refused(
            "bias table",
            plain,
            "capacity: IterateAll needs 1088 bytes of BT for the bias of baseN columns, and there are 1024",
            biased=True,
            base=(16, 272, 16),
        ),
        refused(
            "past A", plain, "out-of-bounds: IterateAll reads bytes 0 to 12464 of argument 0, which has 8192", Ka=200
        ),
        refused(
            "past C",
            TYPED[I8, I32, I32],
            "out-of-bounds: IterateAll writes bytes 0 to 12528 of argument 2, which has 8192",
            N=100,
        ),
        refused(
            "odd nibbles",
            TYPED[INT4, I32, I32],
            "misaligned: IterateAll's A has rows of 31 4-bit elements",
            shape=(32, 32, 31),
        ),
        refused(
            "no scale",
            unscaled,
            "unsupported: IterateAll does not turn int32_t into half without SetQuantScalar or SetQuantVector",
        ),
        refused("other SoC", columns, "unsupported: IterateAll does not take enableRelu or a split policy on this SoC"),
        refused("all parts", all_parts, "unsupported: IterateAll does not go with isPartialOutput; call Iterate"),
        refused(
            "several blocks",
            summed,
            "uninitialized: Iterate with enPartialSum needs a share of one base block, "
            "and an earlier Iterate to add to",
            shape=(64, 32, 32),
        ),
        refused(
            "ragged batch",
            BATCHED["NORMAL"],
            "out-of-range: IterateNBatch has 2 matrices of A and 3 of B; one count must divide the other",
            (0, 0, 2, 3),
        ),
    ],
)
def test_refusals(refusal, snippet, message, turns, tiling, biased):
    arrays = {name: np.zeros(8192, np.uint8) for name in ("a", "b", "x", *["bias"] * biased)}
    given = operands(tiling, np.zeros(8192, np.uint8), **arrays)
    assert refusal(snippet, p=turns, **(given | {"bias": np.zeros(8192, np.uint8)})) == message


@on_950
def test_a_split_policy_needs_shared_inputs(refusal):
    given = operands(tiling_of(2, 2, 2), np.zeros(4, F32))
    message = "unsupported: IterateAll does not take a split policy without IBSHARE on A and B"
    assert refusal(unshared, p=(0, 0), **given) == message


@pytest.mark.parametrize(("name", "element", "spoilt"), [("a", 3 * 32 + 5, (384, 512)), ("b", 32 + 5, (20, 24))])
def test_an_undefined_element_spoils_its_row_or_column(findings, name, element, spoilt):
    given = operands(tiling_of(32, 32, 32), np.zeros((32, 32), F32), a=np.ones(1024, F32), b=np.ones(1024, F32))
    given[name][4 * element : 4 * element + 4] = 0xFB
    (found,) = findings(TYPED[F32, F32, F32], p=(0, 0), **given, undefined=[name], results=["c"])
    assert (found.kind, found.first_byte, found.end_byte) == ("uninitialized", *spoilt)
