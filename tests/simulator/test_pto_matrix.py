"""PTO on the cube cores."""

import ml_dtypes
import numpy as np
import pytest
from fractals import quantisers_of
from numerics import DTYPES
from snippets import SOCS, on_950
from tile_snippets import TileSnippets, numbers, shaped

snippets = TileSnippets(
    "pto_matrix",
    """
    template <typename T>
    using Left = TileLeft<T, 64, 64, DYNAMIC, DYNAMIC>;
    template <typename T>
    using Right = TileRight<T, 64, 64, DYNAMIC, DYNAMIC>;
    template <typename T>
    using Acc = TileAcc<T, 64, 64, DYNAMIC, DYNAMIC>;
    template <typename T, TileType kPlace>
    using Line = Tile<kPlace, T, 1, 64, BLayout::RowMajor, DYNAMIC, DYNAMIC>;

    // By way of L1.
    template <typename TileData, typename Staged = Nz<typename TileData::DType>>
    TileData Feed(GM_ADDR from, const int64_t* shape) {
        const auto tile = At<TileData>(0, shape[0], shape[1]);
        TMOV(tile, In<Staged>(from, 0, shape));
        Settle();
        return tile;
    }
    """,
)


def on_cube(body, kind="AIC_ONLY", **tensors):
    return snippets.kernel(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{kind});{body}", **tensors)


def factors(element, total):
    return f"""
    const auto A = Feed<Left<{element}>>(aAddress, p + 2);
    const auto B = Feed<Right<{element}>>(bAddress, p + 4);
    const auto C = At<Acc<{total}>>(0, p[2], p[5]);
    """


FORMS = {
    "TMATMUL(C, A, B)": (1, 0),
    "TMATMUL(C, A, B); TMATMUL_ACC(C, C, A, B); TMATMUL_ACC(C, A, B)": (3, 0),
    "TMATMUL_BIAS(C, A, B, bias)": (1, 1),
    "TGEMV(C, A, B); TGEMV_ACC(C, C, A, B)": (2, 0),
    "TGEMV_BIAS(C, A, B, bias)": (1, 1),
}
PRODUCTS = {
    element: on_cube(
        factors(element, total)
        + f"const auto bias = Feed<Line<{total}, TileType::Bias>, Line<{total}, TileType::Mat>>(dAddress, p + 6);"
        + "".join(f"if (p[8] == {index}) {{ {form}; }}" for index, form in enumerate(FORMS))
        + "Out(zAddress, C);",
        z=total,
        a=element,
        b=element,
        d=total,
    )
    for element, total in {"float": "float", "half": "float", "bfloat16_t": "float", "int8_t": "int32_t"}.items()
}


@pytest.mark.parametrize("element", PRODUCTS)
@pytest.mark.parametrize(("m", "k", "n"), [(64, 64, 64), (17, 37, 50), (1, 1, 1)])
def test_products(run, element, m, k, n):
    snippet, rng = PRODUCTS[element], np.random.default_rng(0)
    dtype, total = DTYPES[element], DTYPES[snippet.tensors["z"]]
    for index, (form, (times, biased)) in enumerate(FORMS.items()):
        rows = 1 if "GEMV" in form else m
        a, b, d = numbers(rng, (rows, k), dtype), numbers(rng, (k, n), dtype), numbers(rng, (1, n), total)
        z = np.zeros((rows, n), total)
        run(snippet, **shaped(snippet, [index], z=z, a=a, b=b, d=d))
        np.testing.assert_array_equal(z, times * a.astype(float) @ b.astype(float) + biased * d, err_msg=form)


ELSEWHERE = on_cube(
    factors("half", "float") + "TMATMUL(C, A, B); TMATMUL_ACC(At<Acc<float>>(0x8000, 16, 16), C, A, B);",
    z="float",
    a="half",
    b="half",
)


def test_a_product_accumulates_only_in_place(findings):
    a, b = np.ones((2, 16, 16), np.float16)
    first = findings(ELSEWHERE, **shaped(ELSEWHERE, z=np.zeros((16, 16), np.float32), a=a, b=b))[0]
    assert first.message == "TMATMUL_ACC adds to what c holds, so cIn must be at c's address"


SCALES = 2.0 ** -(np.arange(20)[None] % 3)
RELU = "AtomicType::AtomicNone, ReluPreMode::NormalRelu"
AGAIN = "Settle(); TMOV(A, M); Settle(); TMATMUL(C, A, B); Settle(); TSTORE(out, C)"
# How the product leaves, its type, and what it becomes.
OUTFLOWS = {
    f"TSTORE<void, void, {RELU}>(out, C)": ("float", "half", lambda c: np.maximum(c, 0)),
    "TSTORE(out, C, p[8])": ("int32_t", "int8_t", lambda c: np.rint(c / 2).clip(-128, 127)),
    f"TSTORE_FP<void, void, void, {RELU}>(out, C, F)": ("int32_t", "half", lambda c: np.maximum(c, 0) * SCALES),
    f"TMOV(M, C); {AGAIN}": ("float", "float", lambda c: c),
    f"TMOV(At<Nz<half>>(0, 1, 1), C); {AGAIN}": ("float", "float", lambda c: c),
    "TEXTRACT_FP(At<Nz<half>>(0, p[0], 16), C, F, 0, 0);"
    f"TEXTRACT_FP(At<Nz<half>>(2048, p[0], p[1] - 16), C, F, 0, 16); {AGAIN}": ("float", "float", lambda c: c * SCALES),
    **{
        f"{call}; {AGAIN}": ("float", "float", lambda c: c * SCALES)
        for call in ("TMOV_FP(M, C, F)", "TEXTRACT_FP(M, C, F, 0, 0)", "TINSERT_FP(M, C, F, 0, 0)")
    },
}
LEAVING = {
    call: on_cube(
        factors("half" if total == "float" else "int8_t", total)
        + f"""
        [[maybe_unused]] const auto F =
            Feed<Line<uint64_t, TileType::Scaling>, Line<uint64_t, TileType::Mat>>(fAddress, p + 6);
        [[maybe_unused]] const auto M = At<Nz<half>>(0, p[0], p[1]);
        const auto out = Dense<{result}>(zAddress, p[0], p[1]);
        TMATMUL(C, A, B);
        Settle();
        {call};
        """,
        z=result,
        a="uint8_t",
        b="uint8_t",
        f="uint64_t",
    )
    for call, (total, result, _) in OUTFLOWS.items()
}


SHIFTING = on_cube(
    factors("int8_t", "int32_t") + "TMATMUL(C, A, B); Settle(); TSTORE(Dense<int16_t>(zAddress, p[0], p[1]), C, p[6]);",
    z="int16_t",
    a="uint8_t",
    b="uint8_t",
)


@pytest.mark.parametrize("soc", SOCS)
def test_only_the_910_socs_shift_sums_into_int16(run, refusal, soc):
    a, z = np.ones((20, 20), np.int8), np.zeros((20, 20), np.int16)
    arguments = shaped(SHIFTING, [1 << 32], z=z, a=a, b=a)
    if soc == "ascend950":
        message = "unsupported: on Ascend950 TSTORE does not turn int32_t into int16_t with a quantiser"
        assert refusal(SHIFTING, **arguments) == message
    else:
        run(SHIFTING, **arguments)
        np.testing.assert_array_equal(z, 20 >> 2)


# Only Ascend950 scales floats into halves.
@pytest.mark.parametrize(
    ("soc", "call"),
    [
        (soc, call)
        for call in OUTFLOWS
        for soc in SOCS
        if soc == "ascend950" or not (OUTFLOWS[call][0] == "float" and "_FP(" in call)
    ],
)
def test_accumulators_on_their_way_out(run, call):
    total, result, finish = OUTFLOWS[call]
    a, b = numbers(np.random.default_rng(0), (2, 20, 20), np.float16 if total == "float" else np.int8)
    z, c = np.zeros((20, 20), DTYPES[result]), a.astype(float) @ b
    run(
        LEAVING[call],
        **shaped(LEAVING[call], [quantisers_of(0.5, signed=True)], z=z, a=a, b=b, f=quantisers_of(SCALES)),
    )
    np.testing.assert_array_equal(z, finish(c) @ b if AGAIN in call else finish(c))


PHASED = on_cube(
    factors("half", "float")
    + "TMATMUL<AccPhase::Final>(C, A, B); TSTORE<STPhase::Final>(Dense<float>(zAddress, p[0], p[1]), C);",
    z="float",
    a="half",
    b="half",
)
MIXED = on_cube(
    """
    const auto half = At<Vec<float>>(0, p[0] / 2, p[1]);
    Event<Op::TMOV_A2V, Op::TNEG> arrived;
    if ASCEND_IS_AIC {"""
    + factors("::half", "float")
    + """
        TMATMUL(C, A, B);
        Settle();
        TMOV<void, void, AccToVecMode::DualModeSplitM>(half, C);
        arrived.Record<3>();
    } else {
        arrived.Wait<3>();
        TNEG(half, half);
        Out(zAddress + get_subblockid() * p[0] * p[1] * 2, half);
    }
    """,
    "MIX_AIC_1_2",
    z="float",
    a="half",
    b="half",
)


@pytest.mark.parametrize(
    ("soc", "snippet", "sign"), [("ascend910b", PHASED, 1), ("ascend950", MIXED, -1)], ids=["phases", "mixed"]
)
def test_other_ways_to_hand_over_a_product(run, snippet, sign):
    a, b = numbers(np.random.default_rng(0), (2, 32, 32), np.float16)
    z = np.zeros((32, 32), np.float32)
    run(snippet, **shaped(snippet, z=z, a=a, b=b))
    np.testing.assert_array_equal(z, sign * a.astype(float) @ b)


SCALED = on_cube(
    factors("float8_e4m3_t", "float")
    + """
    #ifdef PTO_NPU_ARCH_A5
    using E8 = float8_e8m0_t;
    const auto ofA = At<Tile<TileType::Mat, E8, 32, 2, BLayout::RowMajor, -1, -1, SLayout::RowMajor, 32>>(0, 32, 2);
    const auto ofB = At<Tile<TileType::Mat, E8, 2, 32, BLayout::ColMajor, -1, -1, SLayout::ColMajor, 32>>(64, 2, 32);
    TLOAD(ofA, Dense<E8, pto::Layout::MX_A_ND>(saAddress, 32, 2));
    TLOAD(ofB, Dense<E8, pto::Layout::MX_B_DN>(sbAddress, 2, 32));
    TileLeftScale<E8, 32, 2> SA;
    TileRightScale<E8, 2, 32> SB;
    TGET_SCALE_ADDR(SA, A);
    TGET_SCALE_ADDR(SB, B);
    Settle();
    TMOV(SA, ofA);
    TMOV(SB, ofB);
    Settle();
    TMATMUL_MX(C, A, SA, B, SB);
    TMATMUL_MX(C, C, A, SA, B, SB);
    TGEMV_MX(C, At<Left<float8_e4m3_t>>(0, 1, p[3]), SA, B, SB);
    #endif
    Out(zAddress, C);
    """,
    **dict.fromkeys(("z", "a", "b", "sa", "sb"), "uint8_t"),
)
CONVOLVING = on_cube(
    """
    ConvTile<TileType::Mat, float, 960, pto::Layout::NC1HWC0, ConvTileShape<1, 1, 5, 6, 8>> image;
    ConvTile<TileType::Mat, float, 2048, pto::Layout::FRACTAL_Z, ConvTileShape<4, 1, 16, 8>> filters;
    TASSIGN(image, 0);
    TASSIGN(filters, 0x1000);
    TLOAD(image, Dense<float>(aAddress, 30, 8));
    TLOAD(filters, Dense<float>(bAddress, 64, 8));
    image.SetFmapH(5), image.SetFmapW(6), image.SetFilterH(2), image.SetFilterW(2);
    image.SetStrideH(2), image.SetDilationW(3), image.SetPadList(0, 1), image.SetPadList(3, 1), image.SetPadValue(7);
    const auto A = At<Left<float>>(0, 12, 32);
    const auto B = At<Right<float>>(0, 32, 16);
    const auto C = At<Acc<float>>(0, 12, 16);
    Settle();
    SET_IMG2COL_PADDING(image);
    if (p[0] == 2) image.SetRepeatTime(2);
    SET_IMG2COL_RPT(image);
    if (p[0]) SETFMATRIX(image);
    TIMG2COL(A, image);
    TEXTRACT(B, filters);
    Settle();
    TMATMUL(C, A, B);
    Out(zAddress, C);
    """,
    **dict.fromkeys(("z", "a", "b"), "float"),
)


@on_950
def test_products_of_scaled_groups(run):
    rng = np.random.default_rng(0)
    a, b = (numbers(rng, shape, ml_dtypes.float8_e4m3fn) for shape in ((32, 64), (64, 32)))
    z, (sa, sb) = np.zeros((32, 32), np.float32), numbers(rng, (2, 32, 2), np.uint8, 125, 130)
    run(SCALED, **shaped(SCALED, z=z, a=a, b=b, sa=sa, sb=sb))
    left, right = (np.repeat(2.0 ** (scales - 127.0), 32, 1) for scales in (sa, sb))
    product = (a.astype(float) * left) @ (b.astype(float) * right.T)
    np.testing.assert_array_equal(z, np.vstack([product[:1], 2 * product[1:]]))


def test_a_convolution(run, findings):
    rng = np.random.default_rng(0)
    z, a, b = (numbers(rng, shape, np.float32) for shape in ((3, 4, 16), (5, 6, 8), (2, 2, 16, 8)))
    run(CONVOLVING, p=[1], z=z, a=a, b=b, results=["z"])
    patches = np.lib.stride_tricks.sliding_window_view(
        np.pad(a, ((0, 1), (1, 0), (0, 0)), constant_values=7), (2, 4), (0, 1)
    )
    np.testing.assert_array_equal(z, np.einsum("yxcij,ijnc->yxn", patches[::2, :, :, :, ::3], b))
    (finding,) = findings(CONVOLVING, p=[0], z=z, a=a, b=b)
    assert (finding.kind, finding.message) == ("uninitialized", "TIMG2COL in a manual mode needs SETFMATRIX first")
    (finding,) = findings(CONVOLVING, p=[2], z=z, a=a, b=b)
    assert (finding.kind, finding.message) == (
        "unsupported",
        "TIMG2COL is simulated for NC1HWC0 and NDC1HWC0, without transposing, repeats or a dst position",
    )


RINGS = {
    split: on_cube(
        """
        constexpr auto kSplit = SPLIT;
        constexpr int kRows = kSplit == TILE_UP_DOWN ? 16 : 32, kCols = 512 / kRows;
        using Ring = pto::TPipe<4, DIR_BOTH, 4096, 2>;
        Ring pipe(ringAddress, 0x1000, 0x10000);
        if ASCEND_IS_AIC {
            const auto A = Feed<Left<float>>(aAddress, p);
            const auto B = Feed<Right<float>>(bAddress, p);
            TileAcc<float, 32, 32> C;
            Tile<TileType::Mat, float, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor> back;
            TASSIGN(C, 0);
            for (int round = 0; round < 3; ++round) {
                TMATMUL(C, A, B);
                Settle();
                TPUSH<Ring, void, kSplit>(pipe, C);
                TPOP<Ring, void, kSplit>(pipe, back);
                Settle();
                TMOV(A, back);
                TFREE<Ring, kSplit>(pipe);
                Settle();
            }
            TMATMUL(C, A, B);
            Out(zAddress, C);
        } else {
            Tile<TileType::Vec, float, kRows, kCols> half, sums;
            TASSIGN(sums, 0);
            for (int round = 0; round < 3; ++round) {
                TPOP<Ring, void, kSplit>(pipe, half);
                Settle();
                TADDS(sums, half, get_subblockid());
                if (p[2]) TFREE<Ring, kSplit>(pipe);
                Settle();
                TPUSH<Ring, void, kSplit>(pipe, sums);
            }
        }
        """.replace("SPLIT", split),
        "MIX_AIC_1_2",
        **dict.fromkeys(("z", "a", "b", "ring"), "float"),
    )
    for split in ("TILE_UP_DOWN", "TILE_LEFT_RIGHT")
}


@pytest.mark.parametrize(("axis", "split"), list(enumerate(RINGS)))
def test_halves_go_round_a_ring(run, findings, soc, axis, split):
    a, b = numbers(np.random.default_rng(0), (2, 32, 32), np.float32, -1, 2)
    arrays = {"z": np.zeros_like(a), "a": a, "b": b, "ring": np.zeros(4096, np.float32)}
    run(RINGS[split], p=[32, 32, 1], results=["z"], **arrays)
    for _ in range(3):
        a = a @ b + np.indices(a.shape)[axis] // 16
    np.testing.assert_array_equal(arrays["z"], a @ b)
    if soc == "ascend950":  # elsewhere TPOP itself frees the slot
        assert [each.message for each in findings(RINGS[split], p=[32, 32, 0], **arrays)] == [
            f"waiting for ever for this cross-core flag: {cores}" for cores in ("core 0-1", "cube core 0")
        ]


SLOTS = on_cube(
    """
    using Ring = pto::TPipe<0, __NPU_ARCH__ == 2201 ? DIR_C2V : DIR_C2V_GM, 1024, 1>;
    Ring pipe(ringAddress, 0, 0);
    auto slot = Dense<int8_t>(nullptr, 32, 32);
    if ASCEND_IS_AIC {
        const auto A = Feed<Left<int8_t>>(aAddress, p);
        const auto B = Feed<Right<int8_t>>(bAddress, p);
        const auto F = Feed<Line<uint64_t, TileType::Scaling>, Line<uint64_t, TileType::Mat>>(fAddress, p + 2);
        TileAcc<int32_t, 32, 32> C;
        TASSIGN(C, 0);
        TMATMUL(C, A, B);
        Settle();
        SET_QUANT_SCALAR<int8_t>(2);
        SET_QUANT_VECTOR(F);
        TPUSH<Ring, void, pto::FixpipeParams<LayoutMode_t::NZ2ND, REQ8, ReluPreMode::NormalRelu>>(pipe, C);
        TPUSH<Ring, void, pto::FixpipeParams<LayoutMode_t::NZ2ND, VREQ8>>(pipe, C);
        TALLOC<Ring, void, TILE_NO_SPLIT>(pipe, slot);
        TSTORE(slot, C, 1ull << 46 | 0x3F800000);
        TPUSH<Ring, void, TILE_NO_SPLIT>(pipe, slot);
    } else {
        for (int round = 0; round < 3; ++round) {
            TPOP<Ring, void, TILE_NO_SPLIT>(pipe, slot);
            const auto tile = In<Tile<TileType::Vec, int8_t, 32, 32, BLayout::RowMajor, -1, -1>>(
                reinterpret_cast<GM_ADDR>(slot.data()), 1024 * round, p);
            TFREE<Ring, void, TILE_NO_SPLIT>(pipe, slot);
            Out(zAddress + 1024 * round, tile);
        }
    }
    """,
    "MIX_AIC_1_1",
    z="int8_t",
    a="int8_t",
    b="int8_t",
    f="uint64_t",
    ring="int8_t",
)


def test_quantised_products_share_one_slot(run):
    a, b = numbers(np.random.default_rng(0), (2, 32, 32), np.int8, -1, 2)
    z, scales = np.zeros((3, 32, 32), np.int8), np.arange(32) % 3 + 1
    f = quantisers_of(scales, signed=True)
    run(SLOTS, p=[32, 32, 1, 32], results=["z"], z=z, a=a, b=b, f=f, ring=np.zeros(1024, np.int8))
    np.testing.assert_array_equal(z, [np.maximum(2 * a @ b, 0), a @ b * scales, a @ b])


PARTS = {
    phase: on_cube(
        """
        constexpr bool kFlags = AccPhase::PHASE == AccPhase::Final;
        using Ring = pto::TPipe<0, __NPU_ARCH__ == 2201 ? DIR_C2V : DIR_C2V_GM, 16384, 2, 2, false, kFlags>;
        Ring pipe(ringAddress, 0, 0);
        if ASCEND_IS_AIC {
            const auto A = Feed<Left<float>>(aAddress, p);
            const auto B = Feed<Right<float>>(bAddress, p);
            const auto C = At<Acc<float>>(0, p[0], p[1]);
            TMATMUL<AccPhase::PHASE>(C, A, B);
            if (!kFlags) Settle();
            TPUSH<Ring, void, TILE_UP_DOWN>(pipe, C);
            if (p[2]) TPUSH<Ring, void, TILE_UP_DOWN>(pipe, At<Acc<float>>(0, 2, 8));
        } else {
            Tile<TileType::Vec, float, 32, 64, BLayout::RowMajor, DYNAMIC, DYNAMIC> half(p[0] / 2, p[1]);
            Tile<TileType::Vec, float, 1, 8> small;
            TPOP<Ring, void, TILE_UP_DOWN>(pipe, half);
            if (p[2]) TPOP<Ring, void, TILE_UP_DOWN>(pipe, small);
            Out(zAddress + get_subblockid() * p[0] * p[1] * 2, half);
        }
        """.replace("PHASE", phase),
        "MIX_AIC_1_2",
        **dict.fromkeys(("z", "a", "b", "ring"), "float"),
    )
    for phase in ("Unspecified", "Final")
}


@pytest.mark.parametrize(
    ("soc", "phase", "size", "second"),
    [
        *(pytest.param(soc, "Unspecified", 20, 0, id=f"valid region, {soc}") for soc in SOCS),
        *(pytest.param(soc, "Final", 64, 0, id=f"unit flags, {soc}") for soc in SOCS),
        pytest.param("ascend910b", "Unspecified", 64, 1, id="a smaller tile follows"),
    ],
)
def test_a_product_goes_through_global_slots(run, phase, size, second):
    z, a, b = numbers(np.random.default_rng(0), (3, size, size), np.float32)
    run(PARTS[phase], p=[size, size, second], results=["z"], z=z, a=a, b=b, ring=np.zeros(8192, np.float32))
    np.testing.assert_array_equal(z, a @ b)


GATHERING = on_cube(
    """
    const auto tile = At<Nz<float>>(0, 4, 8);
    MGATHER<Coalesce::Elem>(tile, Dense<float>(aAddress, 4, 8), Dense<int32_t>(iAddress, p[0], 32 / p[0]));
    Settle();
    TPRINT(tile);
    """,
    a="float",
    i="int32_t",
)


def test_indices_in_global_memory_need_the_shape_of_the_tile(run, refusal):
    a, i = np.arange(32, dtype=np.float32), np.random.default_rng(0).permutation(32).astype(np.int32)
    np.testing.assert_array_equal(np.array(run(GATHERING, p=[4], a=a, i=i).split()[3:], float), i)
    assert (
        refusal(GATHERING, p=[1], a=a, i=i)
        == "out-of-range: MGATHER needs 4 x 8 indexes, and their GlobalTensor has 1 x 32"
    )
