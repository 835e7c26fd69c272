"""What the checker sees of high-level calls, and what they refuse."""

import numpy as np
import pytest
from high_level import Calls, normal
from numerics import blank, is_blank
from snippets import on_910b

pytestmark = on_910b
CALLS = Calls("checked", "#define UNSET(T, count) memory.Alloc<T>(count)\n")


def undefined_bytes(findings, call, *arrays, **options):
    """The range of `a` that the kernel left undefined."""
    (finding,) = call(findings, *arrays, results=["a"], **options)
    assert finding.kind == "uninitialized"
    return finding.first_byte, finding.end_byte


SIN = CALLS.add("Sin(F(b), F(c), a, U(1));")
TWO_SINES = CALLS.add("Sin(F(b), F(c), a, 8); Sin(F(c), F(b), a, 8); Duplicate(F(a), 0.0f, 192);")
REUSING_SIN = CALLS.add("Sin<float, true>(F(b), F(a), c, 8);")


def test_a_temporary_buffer_must_have_the_least_size(refusal):
    assert SIN(refusal, blank(736, np.uint8), blank(8), normal(8), p=[8]) == (
        "capacity: Sin needs 768 bytes of temporary space, and its sharedTmpBuffer has 736"
    )


@pytest.mark.parametrize(("count", "size", "spoilt"), [(8, 2048, 768), (128, 2048, 1536), (128, 1024, 1024)])
def test_a_temporary_buffer_is_spoilt_up_to_the_largest_size(run, findings, count, size, spoilt):
    x, y, space = normal(count), blank(count), blank(size, np.uint8)
    assert undefined_bytes(findings, SIN, space, y, x, p=[count]) == (0, spoilt)
    space = blank(size, np.uint8)
    SIN(run, space, y, x, p=[count], check=False)
    assert [at for at in range(size) if not is_blank(space[at : at + 1])] == list(range(spoilt))
    np.testing.assert_allclose(y, np.sin(x), atol=1e-6)


SOFTMAX = CALLS.add("SoftMax(H(b), H(b), a, SoftMaxFlashV2TilingFunc({2, 64}, 2, U(1), 0), {2, 64, 2, 50});")


def test_softmax_needs_no_space_for_padding(run, refusal):
    """224 bytes are the least for the shape {2, 50}. The size of the statistics, which may be 0, does not count."""
    x = np.ones((2, 64), np.float16)
    SOFTMAX(run, blank(224, np.uint8), x, p=[0])
    assert (x[:, :50] == np.float16(0.02)).all()
    assert SOFTMAX(refusal, blank(192, np.uint8), x, p=[2]) == (
        "capacity: SoftMax needs 224 bytes of temporary space, and its sharedTmpBuffer has 192"
    )


def test_a_temporary_buffer_is_no_dead_store(findings, monkeypatch):
    monkeypatch.setenv("OPKILN_STRICT", "1")
    found = TWO_SINES(findings, blank(192), blank(8), normal(8))
    # Only what the test itself staged is overwritten unread.
    assert {each.related for each in found} == {"DataCopyPad on pipe MTE2 writes"}


def test_a_source_that_may_be_reused_is_spoilt(findings):
    assert undefined_bytes(findings, REUSING_SIN, normal(16), blank(8), blank(128)) == (0, 32)


IN_UNUSED_MEMORY = CALLS.snippets.kernel(
    """
    TPipe pipe;
    TBuf<> first, later;
    pipe.InitBuffer(first, p[0]);
    auto x = first.Get<float>();
    Duplicate(x, 1.0f, 8);
    Tanh(x, x, 8);
    pipe.InitBuffer(later, 32);
    DataCopy(later.Get<float>(), y, 8);
    """,
    y="float",
)


def test_without_a_buffer_the_unused_memory_is_taken(findings, refusal):
    assert refusal(IN_UNUSED_MEMORY, y=blank(8), p=[32]) == (
        "race: DataCopy on pipe MTE2 writes bytes that Tanh on pipe V writes, and nothing orders the two"
    )
    messages = [each.message for each in findings(IN_UNUSED_MEMORY, y=blank(8), p=[192 * 1024 - 224])]
    assert "Tanh needs 256 bytes of temporary space, and the unused part of UB has 224" in messages


BESIDE_AN_ARRAY = CALLS.snippets.kernel(
    """
    __ubuf__ float top[8 * 1024];
    TPipe pipe;
    TBuf<> first;
    pipe.InitBuffer(first, 160 * 1024 - p[0]);
    auto x = first.Get<float>();
    Duplicate(x, 1.0f, 128);
    Tanh(x, x, 8);
    Select(x, x[64].ReinterpretCast<uint8_t>(), x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    """
)


def test_an_array_is_not_unused_memory(run, findings):
    run(BESIDE_AN_ARRAY, [8192])
    assert [each.message for each in findings(BESIDE_AN_ARRAY, p=[224])] == [
        "Tanh needs 256 bytes of temporary space, and the unused part of UB has 224",
        "Select needs the last 8192 bytes of UB for itself, and 196384 of 196608 are in use",
    ]


# `x` is two rows of 16 ones, of which element 19 is undefined. Each statement gives the undefined elements of `a`.
HOLED = (
    "auto x = UNSET(float, 32), y = F(a); for (int at = 0; at < 32; ++at) if (at != 19) x.SetValue(at, 1);"
    "const uint32_t shape[] = {2, 16}, wide[] = {2, 32}, row[] = {1, 32};"
)
FLOWS = {
    "Erf(y, x, 32);": (19, 20),
    "Power(y, 2.0f, x);": (19, 20),
    "SoftMax(y, x, SoftMaxTiling{}, {2, 16, 2, 16});": (16, 32),
    "SoftMax(y, x, SoftMaxTiling{}, {2, 16, 2, 3});": (19, 20),
    "RmsNorm(y, x, F(b), 1.0f, {1, 2, 16, 16});": (16, 32),
    "ReduceMax<float, Pattern::Reduce::RA>(y, x, shape, true);": (3, 4),
    "ReduceSum<float, Pattern::Reduce::AR>(y, x, shape, true);": (1, 2),
    "CumSum(y, F(b), x, {2, 16});": (19, 32),
    "TopK(y, As<int32_t>(b), x, {}, {}, 2, {}, {1, 32, 32});": (0, 2),
    "SoftmaxGrad(y, x, x, SoftMaxTiling{}, false, {2, 16, 2, 16});": (16, 32),
    "LogSoftMax(y, F(b), F(b)[16], x, LogSoftMaxTiling{}, {2, 16, 2, 4});": (16, 32),
    "Sum(y, x, {2, 16, 16});": (1, 2),
    "LayerNormGradBeta(y, F(b), x, x, {0, 1, 2, 16, 16});": (3, 4),
    "WelfordUpdate(F(b), y, F(d), F(d), x, {1, 32, 32, 0.5f});": (19, 20),
    "Xor(As<int16_t>(a), x.ReinterpretCast<int16_t>(), As<int16_t>(b), 63);": (19, 20),
    "Select<float, uint32_t>(y, F(b), 1.0f, x.ReinterpretCast<uint32_t>(), d, {1, 32, 32});": (19, 20),
    "const uint32_t to[] = {8, 4}, from[] = {8, 1}; Broadcast<float, 2, 1>(y, x[16], to, from);": (12, 16),
    "Pad(y, x, PadParams(1, 0, 0), {2, 15, 15});": (21, 22),
    "DropOut(y, x, b, 0.5f, {1, 32, 32});": (19, 20),
    "AscendQuant(As<int8_t>(a), x, 2.0f, 1.0f, 32);": (4.75, 5),
    "AscendDequant(y, As<int32_t>(b), x, DequantParams{1, 32, 32});": (19, 20),
    "UnPad(y, x, UnPadParams(0, 2), {2, 16});": (17, 18),
}
FLOW_CALLS = {statement: CALLS.add(HOLED + statement) for statement in FLOWS}
DROPPED = CALLS.add(HOLED + "DropOut(y, x, b, 0.5f, {1, 32, 32});")


@pytest.mark.parametrize("statement", FLOWS)
def test_undefined_lanes_reach_only_the_results_that_they_feed(findings, statement):
    first, end = FLOWS[statement]
    assert undefined_bytes(findings, FLOW_CALLS[statement], blank(32), *blank((3, 64))) == (4 * first, 4 * end)


def test_a_dropped_lane_may_be_undefined(run):
    y, mask = blank(32), (np.arange(32) != 19).astype(np.uint8)
    DROPPED(run, y, mask, results=["a"])
    assert y.tolist() == (2 * mask).tolist()


REFUSALS = {
    "Rint(F(a), F(b), 8);": "unsupported: Ascend910B has no Rint",
    "PhiloxRandom(F(a), {0, 0}, {0, 0, 0, 0}, 8);": "unsupported: Ascend910B has no PhiloxRandom",
    "Cos(As<int32_t>(a), As<int32_t>(b), 8);": (
        "unsupported: on Ascend910B this form of Cos does not take int32_t; it takes half, float"
    ),
    "Cos(F(a), F(b), 300);": "out-of-bounds: Cos reads 1200 bytes of src, which has 1024 from there on",
    "Cos(F(a), F(b), -1);": "out-of-range: Cos's count is -1; it must be 0 to 16777216",
    "Cos(F(a)[1], F(b), 8);": "misaligned: Cos's dst starts 4 bytes past a 32-byte boundary",
    "Cos(F(a)[8], F(a), 16);": "overlap: Cos's dst partly overlaps src",
    "Cos(F(a), F(b), b, 8);": "overlap: Cos's temporary space shares memory with src",
    "Cos(F(a), F(b), a, 8);": "overlap: Cos's temporary space shares memory with dst",
    "const uint32_t shape[] = {8, 8}; ReduceSum<float, Pattern::Reduce::R>(F(a), F(b), shape, true);": (
        "unsupported: ReduceSum takes only the patterns AR and RA"
    ),
    "Sum(F(a), F(b), {2, 12, 12});": "misaligned: Sum's padded row length is 12; it must be a multiple of 8",
    "Sum(F(a), F(b), {2, 8, 9});": "out-of-range: Sum's row length is 9; it must be 1 to 8",
    "Sum(F(a), F(b), {~0u, 8, 8});": (
        "out-of-bounds: Sum's src is to have 4294967295 rows of 8 elements, and it has 1024 bytes"
    ),
    "const uint32_t to[] = {2, 8}, from[] = {2, 4}; Broadcast<float, 2, 1>(F(a), F(b), to, from);": (
        "out-of-range: Broadcast cannot take axis 1 from 4 to 8 elements"
    ),
    "const uint32_t to[] = {2, 5}, from[] = {1, 5}; Broadcast<float, 2, 0>(F(a), F(b), to, from);": (
        "misaligned: Broadcast's row length is 5; it must be a multiple of 8"
    ),
    "TopK(F(a), As<int32_t>(c), F(b), {}, {}, 9, {}, {1, 32, 8});": "out-of-range: TopK's k is 9; it must be 1 to 8",
    "Transpose(F(a), F(b), TransposeType::TRANSPOSE_ND2ND_102, {1, 2, 2, 2});": (
        "unsupported: Transpose with a tiling is not simulated on Ascend910B for transposeType 14"
    ),
    "AscendQuant(As<int8_t>(a), F(b), F(b), 0.0f, 32, 48);": (
        "misaligned: AscendQuant's count is 48; it must be a multiple of 32"
    ),
}
REFUSED_CALLS = {statement: CALLS.add(statement) for statement in REFUSALS}
# The library is built once, so this kernel must be in it whichever test comes first.
KERNEL = CALLS.kernel


@pytest.mark.parametrize("statement", REFUSALS)
def test_refusals(refusal, statement):
    assert REFUSED_CALLS[statement](refusal, blank(256), normal(256)) == REFUSALS[statement]
