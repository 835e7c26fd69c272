"""Transpose, TransDataTo5HD, Interleave and DeInterleave."""

import itertools

import numpy as np
import pytest
from lane_forms import BYTES, LONGS, PRELUDE, WORDS, Typed, assert_bytes, supported
from numerics import DTYPES, random_bits
from snippets import Snippets, on_950

NONE, SQUARE, CHANNELS_LAST, CHANNELS_FIRST = 0, 10, 11, 12
TENSORS, ADDRESSES, TENSOR_OF_ADDRESSES = range(3)
INTERLEAVE, DEINTERLEAVE, DEINTERLEAVE_ONE = range(3)
ON_BOTH = tuple(name for name in WORDS + BYTES if name != "bfloat16_t")

snippets = Snippets("transpose", PRELUDE)
PLAIN = Typed(snippets, ("int16_t", "uint16_t", "half", "float"), "Transpose(dst, p[0] ? dst : src);", dst="T", src="T")
SHAPED = Typed(
    snippets,
    WORDS + BYTES,
    """const TransposeParamsExt shape(p[1], p[2], p[3], p[4], TransposeType(p[0]));
    Transpose(dst, p[5] == 1 ? dst : src, p[5] == 2 ? dstBytes[1024] : work, shape);""",
    dst="T",
    src="T",
    work="uint8_t",
)
# p: the kind of list, the blocks between entries of dst and of src, and TransDataTo5HDParams.
BLOCKS = Typed(
    snippets,
    WORDS + BYTES,
    """const TransDataTo5HDParams params(p[3], p[4], p[5], p[6], p[7]);
    LocalTensor<T> to[16], from[16];
    for (int i = 0; i < 16; ++i) { to[i] = dst[i * p[1] * 32 / sizeof(T)]; from[i] = src[i * p[2] * 32 / sizeof(T)]; }
    TransDataTo5HD(to, from, params);""",
    dst="T",
    src="T",
)
BLOCKS_BY_ADDRESS = Typed(
    snippets,
    ["half"],
    """const TransDataTo5HDParams params(p[3], p[4], p[5], p[6], p[7]);
    uint64_t to[16], from[16];
    const auto lists = memory.Alloc<uint64_t>(32);
    for (int i = 0; i < 16; ++i) {
        lists.SetValue(i, to[i] = uint64_t(dst.GetPhyAddr()) + i * p[1] * 32);
        lists.SetValue(16 + i, from[i] = uint64_t(src.GetPhyAddr()) + i * p[2] * 32);
    }
    p[0] == 1 ? TransDataTo5HD<T>(to, from, params) : TransDataTo5HD<T>(lists, lists[16], params);""",
    dst="T",
    src="T",
)
PAIRS = Typed(
    snippets,
    WORDS + BYTES + LONGS,
    """const auto second = p[2] == 1 ? a : dst[p[2] == 0 ? dst.GetSize() / 2 : p[2]];
    if (p[0] == 0) Interleave(dst, second, a, b, p[1]);
    if (p[0] == 1) DeInterleave(dst, second, a, b, p[1]);
    if (p[0] == 2) DeInterleave(dst, second, a, p[1]);""",
    dst="T",
    a="T",
    b="T",
)


@pytest.mark.parametrize("name", ["int16_t", "uint16_t", "half"])
@pytest.mark.parametrize("in_place", [0, 1])
def test_square(run_every_level, name, in_place):
    dst, src = (random_bits(np.uint16, 256, seed).reshape(16, 16) for seed in range(2))
    expected = (dst if in_place else src).T.copy()
    PLAIN(run_every_level, name, [in_place], dst=dst, src=src)
    assert_bytes(dst, expected)
    SHAPED(run_every_level, "uint16_t", [SQUARE, 0, 0, 16, 16, 1], dst=dst)
    assert_bytes(dst, expected.T)


@supported(ON_BOTH, ["bfloat16_t"])
@pytest.mark.parametrize("channels", [5, 19])
def test_channels(run_every_level, name, channels):
    src, work = random_bits(DTYPES[name], 2 * channels * 96), np.zeros((2 * channels + 1) * 1024, np.uint8)
    for kind, shape, axes in [
        (CHANNELS_LAST, (2, channels, 12, 8), (0, 2, 3, 1)),
        (CHANNELS_FIRST, (2, 12, 8, channels), (0, 3, 1, 2)),
    ]:
        dst = np.zeros_like(src)
        SHAPED(run_every_level, name, [kind, 2, channels, 12, 8, 0], dst=dst, src=src, work=work)
        assert_bytes(dst, src.reshape(shape).transpose(axes).ravel())


@pytest.mark.parametrize("p", [[NONE, 1, 1, 4, 4, 0], [CHANNELS_LAST, 0, 2, 3, 3, 0], [CHANNELS_FIRST, 1, 0, 4, 4, 0]])
def test_transposing_nothing(run, p):
    dst = np.ones(64, np.float16)
    SHAPED(run, "half", p, dst=dst)
    assert (dst == 1).all()


def check_blocks(run, kernel, name, kind):
    size = DTYPES[name].itemsize
    layouts = [(1, 1, 1, 0, 0), (1, 3, 3, 16, 1), (3, 1, 3, 1, 16), (2, 1, 1, 5, 2), (1, 1, 0, 16, 16)]
    for (dst_step, src_step, repeats, dst_stride, src_stride), highs in itertools.product(layouts, np.ndindex(2, 2)):
        dst, src = (random_bits(f"u{size}", 2048 // size, seed).reshape(64, -1) for seed in range(2))
        to, taken = (slice(16 * high, 16 * high + 16) if size == 1 else slice(None) for high in highs)
        expected = dst.copy()
        for repeat in [1] if repeats == 1 else range(repeats):
            rows = src[np.arange(16) * src_step + repeat * src_stride, taken]
            expected[np.arange(16) * dst_step + repeat * dst_stride, to] = rows.T.reshape(16, -1)
        kernel(run, name, [kind, dst_step, src_step, *highs, repeats, dst_stride, src_stride], dst=dst, src=src)
        assert_bytes(dst, expected)


@supported(ON_BOTH, ["bfloat16_t"])
def test_listed_blocks(run_every_level, name):
    check_blocks(run_every_level, BLOCKS, name, TENSORS)


@pytest.mark.parametrize("kind", [ADDRESSES, TENSOR_OF_ADDRESSES])
def test_blocks_listed_by_address(run, kind):
    check_blocks(run, BLOCKS_BY_ADDRESS, "half", kind)


@on_950
@pytest.mark.parametrize("name", WORDS + BYTES + LONGS)
def test_interleaving(run_every_level, name):
    size = DTYPES[name].itemsize
    for call, count in itertools.product(range(3), (0, 2, 334)):
        dst, (a, b) = (random_bits(f"u{size}", 768, seed).reshape(2, -1) for seed in range(2))
        results = {
            INTERLEAVE: np.stack([a[:count], b[:count]], 1).reshape(2, count),
            DEINTERLEAVE: np.concatenate([a[:count], b[:count]]).reshape(count, 2).T,
            DEINTERLEAVE_ONE: a[:count].reshape(count // 2, 2).T,
        }[call]
        expected = np.concatenate([results, dst[:, results.shape[1] :]], 1)
        PAIRS(run_every_level, name, [call, count, 0], dst=dst, a=a, b=b)
        assert_bytes(dst, expected)


@on_950
def test_two_results_may_touch(run):
    dst, a = np.zeros(32, np.uint16), np.arange(32, dtype=np.uint16)
    PAIRS(run, "half", [DEINTERLEAVE_ONE, 32, 16], dst=dst, a=a)
    assert_bytes(dst, a.reshape(16, 2).T.ravel())


@on_950
def test_undefined_bits_move_with_their_elements(findings):
    assert PLAIN.undefined(findings, "half", [0], ("src", 16 * (3 * 16 + 5))) == (2 * (5 * 16 + 3), 1)
    assert SHAPED.undefined(findings, "half", [CHANNELS_LAST, 2, 3, 4, 4, 0], ("src", 16 * (48 + 16 + 7))) == (
        2 * (48 + 7 * 3 + 1),
        1,
    )
    assert BLOCKS.undefined(findings, "uint8_t", [TENSORS, 1, 1, 0, 1, 1, 0, 0], ("src", 8 * (3 * 32 + 16 + 5))) == (
        5 * 32 + 3,
        1,
    )
    assert PAIRS.undefined(findings, "half", [INTERLEAVE, 100, 0], ("b", 16 * 60)) == (2048 + 2 * 21, 1)
    assert PAIRS.undefined(findings, "half", [DEINTERLEAVE, 100, 0], ("b", 16 * 60)) == (2 * 80, 1)


def test_the_temporary_buffer_becomes_undefined(findings):
    assert SHAPED.undefined(findings, "half", [CHANNELS_LAST, 1, 3, 4, 4, 2], ("work", 0)) == (1024, 5 * 512)


@pytest.mark.parametrize(
    ("soc", "kernel", "name", "p", "expected"),
    [
        (
            "ascend950",
            PLAIN,
            "float",
            [0],
            "unsupported: on Ascend950 this form of Transpose does not take float; it takes int16_t, uint16_t, half",
        ),
        (
            "ascend910b",
            SHAPED,
            "half",
            [SQUARE, 0, 0, 16, 16, 0],
            "unsupported: on Ascend910B this form of Transpose does not take half; it takes uint16_t",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [SQUARE, 0, 0, 16, 8, 0],
            "out-of-range: Transpose's wSize is 8; it must be 16",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [7, 1, 1, 4, 4, 0],
            "unsupported: Transpose does not take transposeType 7; "
            "it takes TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [CHANNELS_LAST, 1, 1, 64, 64, 0],
            "out-of-range: Transpose's hSize * wSize is 4096; it must be 0 to 4095",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [CHANNELS_LAST, 1, 1, 3, 8, 0],
            "misaligned: Transpose's hSize * wSize is 24; it must be a multiple of 16",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [CHANNELS_LAST, 1, 2, 4, 4, 1],
            "overlap: Transpose's dst shares memory with src",
        ),
        (
            "ascend950",
            SHAPED,
            "half",
            [CHANNELS_FIRST, 1, 4, 4, 4, 0],
            "out-of-bounds: Transpose writes 4608 bytes of sharedTmpBuffer, which has 4096 from there on",
        ),
        (
            "ascend910b",
            BLOCKS,
            "bfloat16_t",
            [TENSORS, 1, 1, 0, 0, 1, 0, 0],
            "unsupported: on Ascend910B this form of TransDataTo5HD does not take bfloat16_t; "
            "it takes int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, half, float",
        ),
        (
            "ascend950",
            BLOCKS,
            "half",
            [TENSORS, 1, 1, 0, 0, 2, 16, 113],
            "out-of-bounds: TransDataTo5HD reads 3648 bytes of srcList, which has 3616 from there on",
        ),
        (
            "ascend950",
            BLOCKS_BY_ADDRESS,
            "half",
            [ADDRESSES, 1000, 1, 0, 0, 1, 0, 0],
            "out-of-bounds: TransDataTo5HD's dstList has an address that is in no tensor of the unified buffer",
        ),
        ("ascend910b", PAIRS, "half", [INTERLEAVE, 2, 0], "unsupported: Ascend910B has no Interleave"),
        ("ascend910b", PAIRS, "half", [DEINTERLEAVE, 2, 0], "unsupported: Ascend910B has no DeInterleave"),
        (
            "ascend950",
            PAIRS,
            "half",
            [DEINTERLEAVE_ONE, 3, 0],
            "misaligned: DeInterleave's count is 3; it must be even",
        ),
        ("ascend950", PAIRS, "half", [INTERLEAVE, 2, 1], "overlap: Interleave's dst1 shares memory with src0"),
        ("ascend950", PAIRS, "half", [INTERLEAVE, 18, 16], "overlap: Interleave's dst1 shares memory with dst0"),
        ("ascend950", PAIRS, "half", [DEINTERLEAVE, 18, 16], "overlap: DeInterleave's dst1 shares memory with dst0"),
        (
            "ascend950",
            PAIRS,
            "half",
            [DEINTERLEAVE_ONE, 34, 16],
            "overlap: DeInterleave's dst1 shares memory with dst0",
        ),
    ],
)
def test_refusals(refusal, kernel, name, p, expected):
    assert kernel(refusal, name, p) == expected
