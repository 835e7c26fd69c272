"""GatherMask, Gather, Scatter, Gatherb, Brcb and CreateVecIndex."""

import numpy as np
import pytest
from lane_forms import BYTES, LONGS, MASK_FORMS, PRELUDE, WORDS, Typed, assert_bytes, masked, strided, supported
from numerics import DTYPES, lane_indices, random_bits, unpack
from snippets import Snippets, on_950

EVERY = (*WORDS, *BYTES, *LONGS)
BUILT_IN = {1: "10", 2: "01", 3: "1000", 4: "0100", 5: "0010", 6: "0001", 7: "1"}
INDEXED = ("int16_t", "half", "int32_t", "float")

snippets = Snippets(
    "gather",
    PRELUDE + "template <typename T> using GatherPattern = "
    "std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;",
)
# p: the built-in pattern or -1, the count or -1, GatherMaskParams, and where in src to write, or -1.
GATHER_MASK = Typed(
    snippets,
    (*WORDS, *BYTES),
    """const GatherMaskParams params(p[2], p[3], p[4], p[5]);
    uint64_t count = 0;
    SetMaskCount();
    const auto to = p[6] < 0 ? dst : src[p[6]];
    p[0] < 0 ? GatherMask(to, src, bits, p[1] >= 0, p[1], params, count)
             : GatherMask(to, src, p[0], p[1] >= 0, p[1], params, count);
    kept.SetValue(0, count);
    kept.SetValue(1, GetGatherMaskRemainCount());""",
    dst="T",
    src="T",
    bits="GatherPattern<T>",
    kept="int64_t",
)
WRONG_PATTERN = Typed(
    snippets, ["float"], "uint64_t n; GatherMask(dst, dst, bits, false, 0, {1, 1, 8, 0}, n);", dst="T", bits="uint16_t"
)
ADDRESSED = {"dst": "T", "src": "T", "offsets": "uint32_t"}
GATHER = Typed(
    snippets,
    EVERY,
    "Gather(p[2] == 0 ? dst : p[2] == 1 ? src : offsets.ReinterpretCast<T>(), src, offsets, p[0], p[1]);",
    **ADDRESSED,
)
SCATTER = Typed(snippets, EVERY, "Scatter(dst, p[2] ? dst : src, offsets, p[0], p[1]);", **ADDRESSED)
IN_REPEATS = Typed(
    snippets,
    ("half", "float", "int64_t", "uint8_t"),
    "WITH_MASK(p[3] ? Scatter(dst, src, offsets, 8, mask, 3, 11) : Gather(dst, src, offsets, 8, mask, 3, 11))",
    **ADDRESSED,
)
GATHER_BLOCKS = Typed(snippets, EVERY, "Gatherb(dst, src, offsets, p[0], GatherRepeatParams(p[1], p[2]));", **ADDRESSED)
BROADCAST = Typed(snippets, EVERY, "Brcb(dst, p[3] ? dst : src, p[0], BrcbRepeatParams(p[1], p[2]));", dst="T", src="T")
INDICES = Typed(
    snippets,
    (*INDEXED, "int8_t", "int64_t"),
    """const T first = dst.GetValue(0);
    if (p[0] < 0) CreateVecIndex(dst, first, p[1]);
    else { WITH_MASK(CreateVecIndex(dst, first, mask, 3, 2, 19)) }""",
    dst="T",
)


def random_pair(name, count=2048):
    return random_bits(DTYPES[name], count, 1), random_bits(DTYPES[name], count, 2)


def offsets_of(*values):
    return np.array(values, np.uint32)


@supported(WORDS, BYTES)
def test_gather_mask(run_every_level, name):
    size = DTYPES[name].itemsize
    dense, sparse = random_bits(np.uint8, 1024), (np.random.default_rng(0).random(1024) < 0.05).astype(np.uint8)
    patterns = [(number, dense) for number in BUILT_IN] + [
        (-1, bits) for bits in (dense, sparse, dense & 0, dense | 255)
    ]
    # count, block stride, repeats, and the repeat strides of src and pattern
    layouts = [
        (-1, 1, 4, 8, 1),
        (-1, 2, 3, 17, 0),
        (70, 1, 2, 4, 2),
        (1, 1, 1, 8, 0),
        (1001, 1, 1, 8, 0),
        (301, 2, 2, 3, 1),
        (-1, 1, 0, 8, 0),
    ]
    for number, bits in patterns:
        for count, block_stride, repeats, repeat_stride, pattern_stride in layouts:
            lanes = np.arange(count if count >= 0 else 256 // size)
            if number in BUILT_IN:
                chosen = np.tile(np.resize([digit == "1" for digit in BUILT_IN[number]], lanes.size), repeats)
            else:
                chosen = unpack(bits)[(np.arange(repeats)[:, None] * pattern_stride * 256 + lanes).ravel()]
            (dst, src), kept = random_pair(name), np.zeros(2, np.int64)
            picked, expected = src[lane_indices(lanes, repeats, size, block_stride, repeat_stride)][chosen], dst.copy()
            expected[: picked.size] = picked
            p = [number, count, block_stride, repeats, repeat_stride, pattern_stride, -1]
            GATHER_MASK(run_every_level, name, p, dst=dst, src=src, bits=bits, kept=kept)
            assert kept.tolist() == [picked.size] * 2, p
            assert_bytes(dst, expected)


def test_gather_mask_in_place_and_over_many_blocks(run):
    src = np.arange(512, dtype=np.int16)
    GATHER_MASK(run, "int16_t", [2, -1, 1, 4, 8, 0, 0], src=src)
    assert src.tolist() == [*range(1, 512, 2), *range(256, 512)]
    src, dst = np.arange(4800, dtype=np.int32), np.zeros(1200, np.int32)
    GATHER_MASK(run, "int32_t", [1, 2400, 2, 1, 0, 0, -1], dst=dst, src=src)
    assert_bytes(dst, src.reshape(-1, 16)[:, :8:2].ravel())


@supported(WORDS, BYTES + LONGS)
def test_gather(run_every_level, name):
    for count, least, base in [(0, 0, 0), (1, 0, 0), (1000, 0, 0), (77, 300, 24)]:
        dst, src = random_pair(name, 1024)
        index = np.random.default_rng(count).integers(least, 1024 - base, 1024)
        index[0] = 1023 - base
        expected = np.concatenate([src[index[:count] + base], dst[count:]])
        offsets = (index * src.itemsize).astype(np.uint32)
        offsets[count:] = 0xFFFFFFFF
        GATHER(run_every_level, name, [base * src.itemsize, count, 0], dst=dst, src=src, offsets=offsets)
        assert_bytes(dst, expected)


def test_gather_over_its_offsets(run_every_level):
    src, index = random_bits(np.uint32, 200), np.random.default_rng(0).permutation(200)
    offsets = (4 * index).astype(np.uint32)
    GATHER(run_every_level, "uint32_t", [0, 200, 2], src=src, offsets=offsets)
    assert_bytes(offsets, src[index])


@on_950
@pytest.mark.parametrize("name", EVERY)
def test_scatter(run, name):
    dst, src = random_pair(name, 1024)
    index, expected = np.random.default_rng(0).permutation(900)[:333] + 100, dst.copy()
    expected[index + 24] = src[:333]
    SCATTER(run, name, [24 * src.itemsize, 333, 0], dst=dst, src=src, offsets=(index * src.itemsize).astype(np.uint32))
    assert_bytes(dst, expected)


@supported(("half", "float"), ["int64_t"])
@pytest.mark.parametrize("form", MASK_FORMS)
def test_gather_and_scatter_in_repeats(run, soc, name, form):
    size = DTYPES[name].itemsize
    mask, taking_part = masked(form, size)
    index = np.random.default_rng(0).permutation(1000)[: taking_part.size]
    offsets = np.where(taking_part, index * size, 0xFFFFFFFF).astype(np.uint32)
    lanes, addressed = strided(size, 1, 11)[taking_part], index[taking_part] + 8 // size
    for scatters in [0, 1] if soc == "ascend950" else [0]:
        dst, src = random_pair(name, 1024)
        expected = dst.copy()
        expected[addressed if scatters else lanes] = src[lanes if scatters else addressed]
        IN_REPEATS(run, name, [*mask, scatters], dst=dst, src=src, offsets=offsets)
        assert_bytes(dst, expected)


def block_indices(repeats, block_stride, repeat_stride):
    return lane_indices(range(8), repeats, 32, block_stride, repeat_stride)


@supported(("uint16_t", "uint32_t"), [name for name in EVERY if name not in ("uint16_t", "uint32_t")])
def test_gather_blocks(run_every_level, name):
    for repeats, block_stride, repeat_stride in [(0, 1, 8), (5, 1, 8), (3, 2, 17), (2, 0, 9)]:
        dst, src = (each.reshape(64, 32) for each in random_pair("uint8_t"))
        index, expected = np.random.default_rng(repeats).integers(3, 64, 40), dst.copy()
        expected[block_indices(repeats, block_stride or 1, repeat_stride)] = src[index[: 8 * repeats]]
        GATHER_BLOCKS(
            run_every_level,
            name,
            [repeats, block_stride, repeat_stride],
            dst=dst,
            src=src,
            offsets=(32 * index).astype(np.uint32),
        )
        assert_bytes(dst, expected)


@supported(WORDS, BYTES + LONGS)
def test_broadcast_to_blocks(run_every_level, name):
    for p in [(0, 1, 8), (5, 1, 8), (3, 2, 17), (3, 3, 1)]:
        dst, src = (each.view(f"u{each.itemsize}") for each in random_pair(name))
        expected = dst.reshape(-1, 32 // dst.itemsize).copy()
        expected[block_indices(*p)] = src[: 8 * p[0], None]
        BROADCAST(run_every_level, name, [*p, 0], dst=dst, src=src)
        assert_bytes(dst, expected.ravel())


@supported(INDEXED, ["int8_t", "int64_t"])
def test_indices_by_count(run, name):
    dtype = DTYPES[name]
    for first in (0, -7.5, 2000) if dtype.kind == "f" else (0, -7, np.iinfo(dtype).max - 3):
        dst = np.full(400, first, dtype)
        expected = np.concatenate([(np.arange(333) + dst[:1]).astype(dtype), dst[333:]])
        INDICES(run, name, [-1, 333], dst=dst)
        assert_bytes(dst, expected)


@pytest.mark.parametrize("name", INDEXED)
@pytest.mark.parametrize("form", MASK_FORMS)
def test_indices_count_the_lanes_that_the_mask_leaves_out(run, name, form):
    dst = np.full(1024, -5, DTYPES[name])
    (mask, taking_part), expected = masked(form, dst.itemsize), dst.copy()
    expected[strided(dst.itemsize, 2, 19)[taking_part]] = np.flatnonzero(taking_part) - 5
    INDICES(run, name, mask, dst=dst)
    assert_bytes(dst, expected)


def test_undefined_bits_move_with_their_elements(run, findings):
    odd_lanes = [2, -1, 1, 2, 8, 0, -1]
    assert GATHER_MASK.undefined(findings, "half", odd_lanes, ("src", 16 * 201 + 8)) == (2 * 100 + 1, 1)
    GATHER_MASK(run, "half", odd_lanes, ("src", 16 * 200))
    offsets = offsets_of(0, 800, 400, 400)
    assert GATHER.undefined(findings, "float", [0, 4, 0], ("src", 8 * 402), offsets=offsets) == (4 * 2 + 2, 2)
    GATHER(run, "float", [0, 4, 0], ("src", 8 * 404), offsets=offsets)
    blocks = offsets_of(*range(224, -1, -32))
    assert GATHER_BLOCKS.undefined(findings, "uint16_t", [1, 1, 8], ("src", 8 * 37), offsets=blocks) == (6 * 32 + 5, 1)
    assert BROADCAST.undefined(findings, "float", [2, 1, 8, 0], ("src", 32 * 9 + 8)) == (9 * 32 + 1, 8)


@on_950
def test_scatter_keeps_the_undefined_bits_between_its_elements(run, findings):
    offsets = offsets_of(400, 0)
    assert SCATTER.undefined(findings, "float", [0, 2, 0], ("src", 8), offsets=offsets) == (401, 1)
    assert SCATTER.undefined(findings, "float", [0, 2, 0], ("dst", 8 * 200), offsets=offsets) == (200, 1)
    SCATTER(run, "float", [0, 2, 0], ("dst", 8 * 400), offsets=offsets)


def test_what_steers_must_be_defined(run, refusal):
    seventy_lanes = [-1, 70, 1, 1, 8, 0, -1]
    assert GATHER_MASK(refusal, "half", seventy_lanes, ("bits", 69)) == (
        "uninitialized: GatherMask's src1Pattern is what decides where each lane goes, and it is undefined"
    )
    GATHER_MASK(run, "half", seventy_lanes, ("bits", 70))
    assert GATHER(refusal, "half", [0, 4, 0], ("offsets", 32 * 3 + 4)) == (
        "uninitialized: Gather's srcOffset is used as an address, and it is undefined"
    )
    IN_REPEATS(run, "half", [0, 3, 0, 0], ("offsets", 32 * 3 + 4))


@pytest.mark.parametrize(
    ("soc", "kernel", "name", "p", "offsets", "expected"),
    [
        (
            "ascend910b",
            GATHER_MASK,
            "int8_t",
            [1, -1, 1, 1, 8, 0, -1],
            None,
            "unsupported: on Ascend910B this form of GatherMask does not take int8_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float",
        ),
        (
            "ascend950",
            GATHER_MASK,
            "half",
            [8, -1, 1, 1, 8, 0, -1],
            None,
            "out-of-range: GatherMask's built-in pattern is 8; it must be 1 to 7",
        ),
        (
            "ascend950",
            GATHER_MASK,
            "half",
            [1, 0, 1, 1, 8, 0, -1],
            None,
            "out-of-range: GatherMask's mask is 0; it must be 1 to 4294967295",
        ),
        (
            "ascend950",
            GATHER_MASK,
            "half",
            [1, 2049, 1, 1, 8, 0, -1],
            None,
            "out-of-bounds: GatherMask reads 4098 bytes of src0, which has 4096 from there on",
        ),
        (
            "ascend950",
            GATHER_MASK,
            "half",
            [7, -1, 1, 17, 0, 0, -1],
            None,
            "out-of-bounds: GatherMask writes 4352 bytes of dst, which has 4096 from there on",
        ),
        (
            "ascend950",
            GATHER_MASK,
            "half",
            [7, -1, 1, 2, 8, 0, 128],
            None,
            "overlap: GatherMask's dst shares memory with src0",
        ),
        (
            "ascend950",
            WRONG_PATTERN,
            "float",
            [],
            None,
            "unsupported: GatherMask of float takes a pattern of uint32_t, not of uint16_t",
        ),
        (
            "ascend910b",
            GATHER,
            "int64_t",
            [0, 1, 0],
            [0],
            "unsupported: on Ascend910B this form of Gather does not take int64_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float",
        ),
        (
            "ascend950",
            IN_REPEATS,
            "uint8_t",
            [0, 1, 0, 0],
            [0],
            "unsupported: on Ascend950 this form of Gather does not take uint8_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, half, bfloat16_t, float",
        ),
        (
            "ascend950",
            GATHER,
            "float",
            [8, 3, 0],
            [0, 4088, 4],
            "out-of-bounds: Gather's srcOffset[1] points to bytes 4096 to 4100 of src, which has 4096",
        ),
        (
            "ascend910b",
            GATHER,
            "float",
            [4, 1, 0],
            [2**32 - 4],
            "out-of-bounds: Gather's srcOffset[0] points to bytes 4294967296 to 4294967300 of src, which has 4096",
        ),
        (
            "ascend950",
            IN_REPEATS,
            "float",
            [0, 2, 0, 0],
            [0] * 65 + [6] + [0] * 126,
            "misaligned: Gather's srcOffset[65] is 6; it must be a multiple of 4",
        ),
        (
            "ascend950",
            GATHER,
            "half",
            [1, 1, 0],
            [0],
            "misaligned: Gather's base address is 1; it must be a multiple of 2",
        ),
        ("ascend950", GATHER, "half", [0, 1, 1], [0], "overlap: Gather's dst shares memory with src"),
        ("ascend910b", SCATTER, "half", [0, 1, 0], [0], "unsupported: Ascend910B has no Scatter"),
        (
            "ascend950",
            SCATTER,
            "half",
            [0, 3, 0],
            [6, 2, 6],
            "overlap: Scatter's dstOffset[2] is 6, and so is an earlier one",
        ),
        ("ascend950", SCATTER, "half", [0, 1, 1], [0], "overlap: Scatter's dst shares memory with src"),
        (
            "ascend950",
            SCATTER,
            "half",
            [0, 1, 0],
            [4096],
            "out-of-bounds: Scatter's dstOffset[0] points to bytes 4096 to 4098 of dst, which has 4096",
        ),
        (
            "ascend910b",
            GATHER_BLOCKS,
            "half",
            [1, 1, 8],
            [0] * 8,
            "unsupported: on Ascend910B this form of Gatherb does not take half; it takes uint16_t, uint32_t",
        ),
        (
            "ascend950",
            GATHER_BLOCKS,
            "half",
            [1, 1, 8],
            [0] * 7 + [16],
            "misaligned: Gatherb's offset[7] is 16; it must be a multiple of 32",
        ),
        (
            "ascend950",
            GATHER_BLOCKS,
            "half",
            [1, 1, 8],
            [4096] * 8,
            "out-of-bounds: Gatherb's offset[0] points to bytes 4096 to 4128 of src, which has 4096",
        ),
        (
            "ascend910b",
            BROADCAST,
            "int8_t",
            [1, 1, 8, 0],
            None,
            "unsupported: on Ascend910B this form of Brcb does not take int8_t; "
            "it takes int16_t, uint16_t, int32_t, uint32_t, half, bfloat16_t, float",
        ),
        (
            "ascend950",
            BROADCAST,
            "half",
            [1, 0, 8, 0],
            None,
            "out-of-range: Brcb's block stride is 0; it must be 1 to 65535",
        ),
        (
            "ascend950",
            BROADCAST,
            "half",
            [256, 1, 8, 0],
            None,
            "out-of-range: Brcb's repeat count is 256; it must be 0 to 255",
        ),
        ("ascend950", BROADCAST, "half", [1, 1, 8, 1], None, "overlap: Brcb's dst shares memory with src"),
        (
            "ascend910b",
            INDICES,
            "int64_t",
            [-1, 1],
            None,
            "unsupported: on Ascend910B this form of CreateVecIndex does not take int64_t; "
            "it takes int16_t, int32_t, half, float",
        ),
        (
            "ascend950",
            INDICES,
            "int8_t",
            [0, 1],
            None,
            "unsupported: on Ascend950 this form of CreateVecIndex does not take int8_t; "
            "it takes int16_t, int32_t, half, float",
        ),
    ],
)
def test_refusals(refusal, kernel, name, p, offsets, expected):
    assert kernel(refusal, name, p, **{"offsets": offsets_of(*offsets)} if offsets else {}) == expected


@on_950
def test_bytes_are_indexed_by_16_bits(refusal):
    assert GATHER(refusal, "uint8_t", [0, 1, 0], src=np.zeros(70000, np.uint8), offsets=offsets_of(65536)) == (
        "out-of-range: Gather's largest offset is 65536; it must be 0 to 65535"
    )
