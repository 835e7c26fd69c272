"""The Tensor API's layouts, copies and products."""

import ml_dtypes
import numpy as np
import pytest
from fractals import code, exact_product, nz, quantisers_of, random_matrix, raw, zz
from snippets import Snippets, on_950

pytestmark = on_950

# Every nested frame is a layout of one type here, so one kernel takes any pattern, and any type but for its width.
S = Snippets(
    "tensor_api",
    """
    #include "tensor_api/tensor.h"

    enum Pattern { ND, DN, NZ, ZN, ZZ, NN, ADN, BND };

    template <typename T>
    auto Frame(int64_t pattern, size_t batch, size_t rows, size_t columns) {
        const auto of = [&](auto kind) {
            const auto layout = Te::MakeFrameLayout<decltype(kind), T>(batch, rows, columns);
            return Te::MakeLayout(layout.Shape(), layout.Stride());
        };
        switch (pattern) {
            case ND: return of(Te::NDExtLayoutPtn());
            case DN: return of(Te::DNExtLayoutPtn());
            case NZ: return of(Te::NZLayoutPtn());
            case ZN: return of(Te::ZNLayoutPtn());
            case ZZ: return of(Te::ZZLayoutPtn());
            case NN: return of(Te::NNLayoutPtn());
            case ADN: return of(Te::ScaleADNLayoutPtn());
            default: return of(Te::ScaleBNDLayoutPtn());
        }
    }

    template <typename T, typename Width = T>
    auto At(void* data, int64_t pattern, size_t batch, size_t rows, size_t columns) {
        return Te::MakeTensor(Te::MakeMemPtr(static_cast<T*>(data)), Frame<Width>(pattern, batch, rows, columns));
    }

    template <typename Tensor>
    auto Part(const Tensor& tensor, size_t batch, size_t count, size_t row, size_t column, size_t rows,
            size_t columns) {
        return tensor.Slice(MakeCoord(batch, MakeCoord(row, column)), MakeShape(count, MakeShape(rows, columns)));
    }

    template <typename Operation, typename... Operands>
    void Move(const Operands&... operands) {
        Te::Copy(Te::MakeCopy(Operation()), operands...);
        PipeBarrier<PIPE_ALL>();
    }

    struct Chip {
        Chip() {
            __cbuf__ uint8_t l1[4][1 << 15];
            __ca__ uint8_t l0a[1 << 15];
            __cb__ uint8_t l0b[1 << 15];
            __cc__ uint8_t l0c[1 << 15];
            a1 = l1[0], b1 = l1[1], extra = l1[2], more = l1[3], a2 = l0a, b2 = l0b, c = l0c;
        }

        void *a1, *b1, *extra, *more, *a2, *b2, *c;
    };

    // p is m, k, n, and the patterns of A and B in global memory and in L1. Each batch is two steps along k.
    template <typename T, typename Sum, typename Trait = Te::MmadTraitDefault, typename Prepare>
    auto Multiply(const Chip& chip, void* a, void* b, const int64_t* p, size_t batch, Prepare prepare) {
        const size_t m = p[0], k = p[1], n = p[2], half = 64;
        const auto a1 = At<T>(chip.a1, p[5], batch, m, k), b1 = At<T>(chip.b1, p[6], batch, k, n);
        Move<Te::CopyGM2L1>(a1, At<T>(a, p[3], batch, m, k));
        Move<Te::CopyGM2L1>(b1, At<T>(b, p[4], batch, k, n));
        const auto c = At<Sum, Te::_16>(chip.c, NZ, batch, m, n);
        for (size_t first = 0; first < k; first += half) {
            const size_t length = min(half, k - first);
            const auto a2 = At<T>(chip.a2, NZ, batch, m, length), b2 = At<T>(chip.b2, ZN, batch, length, n);
            Move<Te::CopyL12L0A>(a2, Part(a1, 0, batch, 0, first, m, length));
            Move<Te::CopyL12L0B>(b2, Part(b1, 0, batch, first, 0, length, n));
            for (size_t i = 0; i < batch; ++i) {
                const auto atom =
                    Te::MakeMmad(Te::MmadOperation(), Trait()).with(Te::MmadParams(m, n, length, 0, first == 0));
                const auto one = [&](const auto& all) { return Part(all, i, 1, 0, 0, 999, 999); };
                const auto run = [&](const auto&... bias) { Te::Mmad(atom, one(c), one(a2), one(b2), one(bias)...); };
                prepare(first, run);
                PipeBarrier<PIPE_ALL>();
            }
        }
        return c;
    }

    constexpr auto kPlain = [](size_t, auto run) { run(); };

    struct Scaled {
        static constexpr Te::MmadTrait value{0, false, false, true, Te::MmadType::MX};
    };
    struct Rectified {
        static constexpr Te::CopyL0C2GMTrait value{Te::RoundMode::DEFAULT, true, false};
    };
    template <Te::DualDstMode kMode>
    struct Halved {
        static constexpr Te::CopyL0C2UBTrait value{Te::RoundMode::DEFAULT, false, false, kMode};
    };
    """,
)
ND, DN, NZ, ZN, ZZ, NN, ADN, BND = range(8)
ARRANGE = {
    ND: raw,
    DN: lambda x: raw(x.T),
    NZ: nz,
    ZN: lambda x: nz(x.T),
    ZZ: lambda x: zz(x, 2),
    NN: lambda x: zz(x.T, 2),
    ADN: lambda x: raw(x.reshape(len(x), -1, 2).swapaxes(0, 1)),
    BND: lambda x: raw(x.T.reshape(x.shape[1], -1, 2).swapaxes(0, 1)),
}
CUBE = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);\n"
BYTES = dict.fromkeys(["a", "b", "c"], "uint8_t")


def arranged(matrices, pattern):
    return np.concatenate([ARRANGE[pattern](each) for each in matrices])


LAYOUTS = S.kernel(
    """
    constexpr auto gapped = Te::Layout(MakeShape(4, 2), MakeStride(4, 1));
    static_assert(gapped.Size() == 8 && gapped.Capacity() == 16 && gapped(MakeCoord(1, 1)) == 5 && gapped.depth == 1);
    static_assert(Te::Cosize(gapped) == 14 && Te::Coshape<0>(gapped) == 13 && Te::Size<1>(gapped) == 2);
    static_assert(Te::Rank(gapped) == 2 && Te::Rank<0>(gapped) == 1 && Te::Capacity<1>(gapped) == 2);
    static_assert(Te::GetShape<1, 0>(gapped) == MakeShape(2, 4) && Te::GetStride<0>(gapped) == 4);
    static_assert(Te::Select<1, 0>(gapped).Stride() == MakeStride(1, 4) && gapped.Get<1, 0>() == 4);
    static_assert(Te::MakeLayout(MakeShape(2, 3, 4)).Stride() == MakeStride(12u, 4u, 1u));
    constexpr auto fractals = Te::MakeFrameLayout<Te::NZLayoutPtn, Te::LayoutTraitDefault<float>>(20, 20);
    static_assert(Te::Get<1>(fractals).Shape() == MakeShape(8u, 3u) && Te::Get<0, 1>(fractals.Shape()) == 2);
    static_assert(Te::MakeFrameLayout<Te::NZLayoutPtn, 8>(20, 20).Stride() == fractals.Stride() && fractals.depth == 2);
    static_assert(std::is_same_v<Te::GetLayoutPattern<decltype(fractals)>, Te::NZLayoutPtn>);
    const auto tensor = At<int16_t>(data.GetPhyAddr(0), p[0], 2, 32, 48);
    const auto part =
        p[1] ? tensor(1, MakeCoord(16, 32)) : Te::Slice(tensor, MakeCoord(1, MakeCoord(16, 32)), tensor.Layout());
    for (int i = 0; i < 256; ++i) out.SetValue(i, part[MakeCoord(0, MakeCoord(i / 16, i % 16))]);
    out.SetValue(256, part.Size());
    """,
    data="int16_t",
    out="int16_t",
)


@pytest.mark.parametrize("pattern", [ND, DN, NZ, ZN, ZZ, ADN, BND])
def test_a_slice_reaches_its_elements_and_ends_with_its_tensor(run, pattern):
    matrices = np.arange(2 * 32 * 48, dtype=np.int16).reshape(2, 32, 48)
    data = np.concatenate([zz(each) for each in matrices]) if pattern == ZZ else arranged(matrices, pattern)
    for by_call in (0, 1):
        out = np.zeros(257, np.int16)
        run(LAYOUTS, [pattern, by_call], data=data, out=out)
        np.testing.assert_array_equal(out, [*matrices[1, 16:, 32:].ravel(), 256])


PRODUCT = S.kernel(
    CUBE
    + f"""
    const auto of = [&](auto input, auto sum) {{
        using Sum = decltype(sum);
        const auto result = Multiply<decltype(input), Sum>(Chip(), a.GetPhyAddr(0), b.GetPhyAddr(0), p, 2, kPlain);
        Move<Te::CopyL0C2GM>(At<Sum, Te::_16>(c.GetPhyAddr(0), p[7], 2, p[0], p[2]), result);
    }};
    if (p[8] == {code(np.float16)}) of(half(), 0.f);
    if (p[8] == {code(np.float32)}) of(0.f, 0.f);
    if (p[8] == {code(np.int8)}) of(int8_t(), 0);
    """,
    **BYTES,
)
# The patterns of A and B in global memory and in L1, and of the result.
PATHS = [(ND, DN, NZ, ZN, ND), (DN, ND, NZ, ZN, DN), (ND, ND, ZN, NZ, ND), (DN, DN, ZN, NZ, DN), (NZ, ZN, NZ, ZN, NZ)]


def multiply(launch, dtype, shape, path):
    m, k, n = shape
    a, b = random_matrix(dtype, 2, m, k), random_matrix(dtype, 2, k, n)
    expected = exact_product(a, b).astype(np.int32 if dtype == np.int8 else np.float32)
    expected = np.concatenate([nz(each, 16) for each in expected]) if path[4] == NZ else arranged(expected, path[4])
    c = np.zeros_like(expected)
    return (
        launch(PRODUCT, p=[*shape, *path, code(dtype)], a=arranged(a, path[0]), b=arranged(b, path[1]), c=c),
        c,
        expected,
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
@pytest.mark.parametrize("path", PATHS)
def test_batches_of_products_in_every_layout(run, dtype, path):
    odd = [(19, 75, 37)] if path[4] != NZ and (path[2] == NZ or dtype == np.float16) else []
    for shape in [(32, 96, 32), *odd]:
        _, found, expected = multiply(run, dtype, shape, path)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("dtype", "path", "message"),
    [
        (np.int8, PATHS[2], "misaligned: Copy transposes int8_t in squares of 32; a side of dst has 16"),
        (
            np.float16,
            (NZ, ND, ZN, ZN, ND),
            "unsupported: CopyGM2L1 does not take half from NZ in fractals of 16 x 16 to ZN in fractals of 16 x 16",
        ),
    ],
)
def test_layouts_that_a_path_lacks_are_refused(refusal, dtype, path, message):
    assert multiply(refusal, dtype, (16, 64, 32), path)[0] == message


UNORDERED_COPIES = S.kernel(
    CUBE
    + """
    const Chip chip;
    const auto l1 = At<half>(chip.a1, NZ, 1, 16, 16);
    Te::Copy(Te::MakeCopy(Te::CopyGM2L1()), l1, At<half>(xAddress, ND, 1, 16, 16));
    Te::Copy(Te::MakeCopy(Te::CopyL12L0A()), At<half>(chip.a2, NZ, 1, 16, 16), l1);
    """,
    x="half",
)


def test_a_finding_names_the_call_that_the_kernel_makes(refusal):
    assert refusal(UNORDERED_COPIES, x=np.zeros(256, np.float16)) == (
        "race: Copy on pipe MTE1 reads bytes that Copy on pipe MTE2 writes, and nothing orders the two"
    )


FINISHED = S.kernel(
    CUBE
    + """
    const Chip chip;
    const size_t m = p[0], n = p[2];
    __biasbuf__ float table[2 * 32];
    Move<Te::CopyGM2L1>(At<half>(chip.extra, ND, 2, 1, n), At<half>(bias.GetPhyAddr(0), ND, 2, 1, n));
    Move<Te::CopyL12BT>(At<float>(table, ND, 2, 1, n), At<half>(chip.extra, ND, 2, 1, n));
    const auto quantisers = At<uint64_t>(chip.more, ND, 2, 1, n);
    Move<Te::CopyGM2L1>(quantisers, At<uint64_t>(scales.GetPhyAddr(0), ND, 2, 1, n));
    const auto result = Multiply<half, float>(chip, a.GetPhyAddr(0), b.GetPhyAddr(0), p, 2,
            [&](size_t first, auto run) {
        first == 0 ? run(At<float>(table, ND, 2, 1, n)) : run();
    });
    void* const out = c.GetPhyAddr(0);
    if (p[7] == 0) Move<Te::CopyL0C2GM>(At<bfloat16_t>(out, ND, 2, m, n), result);
    if (p[7] == 1) Te::Copy(Te::MakeCopy(Te::CopyL0C2GM(), Rectified()), At<half>(out, ND, 2, m, n), result);
    if (p[7] == 2) Move<Te::CopyL0C2GM>(At<half>(out, ND, 2, m, n), result, 0x3E000000);
    if (p[7] == 3) Move<Te::CopyL0C2GM>(At<int8_t>(out, ND, 2, m, n), result, quantisers);
    if (p[7] == 4) {
        Move<Te::CopyL12FB>(Te::MakeTensor(Te::MakeMemPtr<Te::Location::FIXBUF, uint64_t>(128),
                quantisers.Layout()), quantisers);
        __builtin_memcpy(out, LocalTensor<uint64_t>(TPosition::C2PIPE2GM, 128, 2 * n).GetPhyAddr(), 16 * n);
    }
    """,
    **BYTES,
    bias="half",
    scales="uint64_t",
)


@pytest.mark.parametrize("way_out", range(5))
def test_bias_conversion_and_quantisers(run, way_out):
    a, b, bias = (random_matrix(np.float16, 2, *shape) for shape in [(20, 80), (80, 32), (1, 32)])
    scales = 2 ** -np.random.default_rng(0).integers(2, 5, (2, 1, 32)).astype(np.float32)
    quantisers = quantisers_of(scales, signed=True)
    sums = exact_product(a, b) + bias
    expected = [
        sums.astype(ml_dtypes.bfloat16),
        np.maximum(sums, 0).astype(np.float16),
        (sums / 8).astype(np.float16),
        np.rint(sums * scales).astype(np.int8),
        quantisers,
    ][way_out]
    c = np.zeros_like(expected)
    run(FINISHED, [20, 80, 32, ND, ND, NZ, NZ, way_out], a=a, b=b, c=c, bias=bias, scales=quantisers)
    np.testing.assert_array_equal(c, expected)


SHARED = S.kernel(
    """
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    __ubuf__ float ub[32 * 64];
    const auto tile = Te::MakeTensor(Te::MakeMemPtr(ub), Te::MakeFrameLayout<Te::NDLayoutPtn>(32, 64));
    const size_t core = GetSubBlockIdx(), rows = p[7] == 1 ? 16 : 32, columns = p[7] == 2 ? 32 : 64;
    if ASCEND_IS_AIC {
        const auto result = Multiply<half, float>(Chip(), a.GetPhyAddr(0), b.GetPhyAddr(0), p, 1, kPlain);
        if (p[7] == 0) Te::Copy(Te::MakeCopy(Te::CopyL0C2UB()).with({0, true}), tile, result);
        if (p[7] == 1) Te::Copy(Te::MakeCopy(Te::CopyL0C2UB(), Halved<Te::DUAL_DST_SPLIT_M>()), tile, result);
        if (p[7] == 2) Te::Copy(Te::MakeCopy(Te::CopyL0C2UB(), Halved<Te::DUAL_DST_SPLIT_N>()), tile, result);
        return CrossCoreSetFlag<2, PIPE_FIX>(0);
    }
    CrossCoreWaitFlag(0);
    if (p[7] == 0 && core == 0) return;
    const auto whole = Te::MakeTensor(Te::MakeMemPtr((float*)c.GetPhyAddr(0)), MakeShape(32, 64), MakeStride(64, 1));
    const auto own = whole(core * (32 - rows), core * (64 - columns));
    Move<Te::CopyUB2GM>(own, tile.Slice(MakeCoord(0, 0), MakeShape(rows, columns)));
    """,
    **BYTES,
)


@pytest.mark.parametrize("split", range(3))
def test_a_result_goes_to_one_vector_core_or_half_to_each(run, split):
    a, b, c = random_matrix(np.float16, 32, 64), random_matrix(np.float16, 64, 64), np.zeros((32, 64), np.float32)
    run(SHARED, [32, 64, 64, ND, ND, NZ, NZ, split], a=a, b=b, c=c)
    np.testing.assert_array_equal(c, exact_product(a, b))


THROUGH = S.kernel(
    """
    __ubuf__ float ub[3 * 8];
    const auto tile = Part(At<float>(ub, p[0], 1, p[0] == ND ? 3 : 8, p[0] == ND ? 8 : 3), 0, 1, 0, 0, 3, 3);
    Move<Te::CopyGM2UB>(tile, Part(At<float>(data.GetPhyAddr(0), p[0], 2, 5, 5), 0, 1, 1, 2, 3, 3));
    Move<Te::CopyUB2GM>(Part(At<float>(data.GetPhyAddr(0), p[0], 2, 5, 5), 1, 1, 2, 0, 3, 3), tile);
    """,
    data="float",
)


@pytest.mark.parametrize("pattern", [ND, DN])
def test_a_window_passes_through_the_unified_buffer(run, pattern):
    matrices = np.arange(50, dtype=np.float32).reshape(2, 5, 5)
    data = arranged(matrices, pattern)
    run(THROUGH, [pattern], data=data)
    matrices[1, 2:, :3] = matrices[0, 1:4, 2:]
    np.testing.assert_array_equal(data, arranged(matrices, pattern))


SCALED = S.kernel(
    CUBE
    + """
    using E8 = fp8_e8m0_t;
    const Chip chip;
    const size_t m = p[0], groups = p[1] / 32, n = p[2];
    const auto left = At<E8>(chip.extra, ZZ, 1, m, groups), right = At<E8>(chip.more, NN, 1, groups, n);
    Move<Te::CopyGM2L1>(left, At<E8>(aScales.GetPhyAddr(0), p[7], 1, m, groups));
    Move<Te::CopyGM2L1>(right, At<E8>(bScales.GetPhyAddr(0), p[8], 1, groups, n));
    const auto toLeft = Te::MakeMemPtr<Te::Location::L0ScaleA, E8>(reinterpret_cast<uint64_t>(chip.a2) / 16);
    const auto toRight = Te::MakeMemPtr<Te::Location::L0ScaleB, E8>(0);
    const auto result = Multiply<fp4x2_e2m1_t, float, Scaled>(chip, a.GetPhyAddr(0), b.GetPhyAddr(0), p, 1,
            [&](size_t first, auto run) {
        Move<Te::CopyL12L0ScaleA>(Te::MakeTensor(toLeft, Frame<E8>(ZZ, 1, m, 2)), Part(left, 0, 1, 0,
                first / 32, m, 2));
        Move<Te::CopyL12L0ScaleB>(Te::MakeTensor(toRight, Frame<E8>(NN, 1, 2, n)), Part(right, 0, 1,
                first / 32, 0, 2, n));
        run();
    });
    Move<Te::CopyL0C2GM>(At<float>(c.GetPhyAddr(0), ND, 1, m, n), result);
    """,
    **BYTES,
    aScales="uint8_t",
    bScales="uint8_t",
)


@pytest.mark.parametrize(("left", "right"), [(ND, DN), (ADN, BND), (ZZ, NN)])
def test_a_product_of_four_bit_floats_with_scales(run, left, right):
    m, k, n = 20, 128, 40
    a, b = (random_matrix(ml_dtypes.float4_e2m1fn, *shape) for shape in [(m, k), (k, n)])
    of_a, of_b = (np.random.default_rng(0).integers(125, 130, shape, np.uint8) for shape in [(m, 4), (4, n)])
    c = np.zeros((m, n), np.float32)
    scales = {"aScales": ARRANGE[left](of_a), "bScales": ARRANGE[right](of_b)}
    run(SCALED, [m, k, n, ND, DN, NZ, ZN, left, right], a=raw(a), b=raw(b.T), c=c, **scales)
    scaled_a = a.astype(np.float32) * 2 ** (of_a - 127.0).repeat(32, 1)
    np.testing.assert_array_equal(c, exact_product(scaled_a, b.astype(np.float32) * 2 ** (of_b - 127.0).repeat(32, 0)))
