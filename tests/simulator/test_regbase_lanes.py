"""RegBase's masks, and its calls that move or combine lanes."""

import numpy as np
import pytest
from numerics import assert_same, edge_values, is_integer, random_bits
from register_file import RegisterFile, kinds, one
from snippets import on_950

pytestmark = [on_950, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

ROWS = 8
file = RegisterFile("regbase_lanes")
WIDTHS = kinds("uint8_t uint16_t uint32_t uint64_t")
BYTES = one("uint8_t")


def zipped(x, y, group=1):
    both = np.stack([each.reshape(len(x), -1, group) for each in (x, y)], 2)
    return np.hsplit(both.reshape(len(x), -1), 2)


def unzipped(x, y, group=1):
    both = np.hstack([x, y]).reshape(len(x), -1, 2, group)
    return [both[:, :, side].reshape(x.shape) for side in (0, 1)]


def in_half(x, high):
    return np.hstack([np.zeros_like(x), x][:: 1 if high else -1])


# Each name, its older one, its arguments, and k (and j) from the masks before.
MASK_CALLS = [
    ("And", "MaskAnd", "(k, j, n, m)", lambda j, n, m: [j & n & m]),
    ("Or", "MaskOr", "(k, j, n, m)", lambda j, n, m: [(j | n) & m]),
    ("Xor", "MaskXor", "(k, j, n, m)", lambda j, n, m: [(j ^ n) & m]),
    ("Not", "MaskNot", "(k, n, m)", lambda j, n, m: [~n & m]),
    ("Move", "MaskMov", "(k, n, m)", lambda j, n, m: [n & m]),
    ("Move", "MaskMov", "(k, n)", lambda j, n, m: [n]),
    ("Select", "MaskSel", "(k, j, n, m)", lambda j, n, m: [np.where(m, j, n)]),
    ("Pack", "MaskPack", "(k, n)", lambda j, n, m: [in_half(n[:, ::2], False)]),
    ("Pack", "MaskPack", "<HIGHEST>(k, n)", lambda j, n, m: [in_half(n[:, ::2], True)]),
    ("UnPack", "MaskUnPack", "(k, n)", lambda j, n, m: zipped(n, n & False)[:1]),
    ("UnPack", "MaskUnPack", "<HIGHEST>(k, n)", lambda j, n, m: zipped(n, n & False)[1:]),
    *(
        (name, f"Mask{name}", f"<uint{8 * size}_t>(k, j, j, n)", lambda j, n, m, f=function, size=size: f(j, n, size))
        for name, function in (("Interleave", zipped), ("DeInterleave", unzipped))
        for size in (1, 2, 4)
    ),
]
MASKS = {file.add(name + rest, BYTES): reference for *names, rest, reference in MASK_CALLS for name in names}
PATTERNS = {"ALL": 256, "ALLF": 0, "M3": 256, "M4": 256, "H": 1 / 2, "Q": 1 / 4} | {
    f"VL{n}": n for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)
}
TRAITS = {1: "RegTraitNumOne", 2: "RegTraitNumTwo"}
CREATED = {
    file.add(f"k = CreateMask<{kind.element}, MaskPattern::{name}, {TRAITS[kind.count]}>()", kind): name
    for name in PATTERNS
    for kind in (WIDTHS if not name.startswith("VL") else WIDTHS[:3:2])
}
UPDATED = [
    file.add(f"k = UpdateMask<{kind.element}, {TRAITS[kind.count]}>(*(uint32_t*)d.reg->data)", one("uint32_t"), kind)
    for kind in WIDTHS
]
GENERATED = [file.add("MaskGenWithRegTensor<DefaultType, 13>(k, a)", kind) for kind in WIDTHS[1:3]]
MOVED = [
    file.add(
        f"SetVectorMask<half>(0x8000000000000005, 0x4000000000000103); k = MoveMask<{kind.element}>(); ResetMask()",
        kind,
    )
    for kind in WIDTHS[1:3]
]

SHUFFLES = {
    file.add(f"{name}(d, e, a, b); {name}(a, b, a, b)", kind): function
    for name, function in (("Interleave", zipped), ("DeInterleave", unzipped))
    for kind in WIDTHS
}
DOUBLES = [
    (one(f"{sign}int{bits}_t"), wide)
    for sign in ("", "u")
    for bits in (8, 16, 32)
    for wide in kinds(f"{sign}int{2 * bits}_t")
]
PARTS = ("HighLowPart::LOWEST", "HIGHEST")
PACKS, UNPACKS = (
    {
        file.add(f"{name}<DefaultType, DefaultType, {PARTS[high]}>(d, a)", *pair[::order]): high
        for pair in DOUBLES
        for high in range(3 - pair[1].count)
    }
    for name, order in (("Pack", 1), ("UnPack", -1))
)
PERMUTES = [file.add("Gather(d, a, b)", kind) for kind in WIDTHS[:3]]
SQUEEZES = [
    file.add(f"{squeeze}(d, a, m); {unsqueeze}(e, m)", kind)
    for kind in WIDTHS[:3]
    for squeeze, unsqueeze in (("Squeeze", "Unsqueeze"), ("GatherMask", "PrefixSum"))
]
HISTOGRAMS = {
    file.add(
        f"Histograms<uint8_t, uint16_t, HistogramsBinType::BIN{half}, HistogramsType::{name}>(d, a, m)",
        one("uint16_t"),
        BYTES,
    ): (half, name)
    for half in (0, 1)
    for name in ("FREQUENCY", "ACCUMULATE")
}

SUMMABLE = "int16_t uint16_t int32_t uint32_t half float"
REDUCTIONS = {}
for how in ("SUM", "MAX", "MIN"):
    for call, names, span in (
        (f"Reduce<ReduceType::{how}>", f"{SUMMABLE} int64_t uint64_t", "register"),
        (f"ReduceDataBlock<ReduceType::{how}>", SUMMABLE, "block"),
        (f"Reduce{how.title()}", "float", "register"),
        (f"Reduce{how.title()}WithDataBlock", "half", "block"),
        *([("PairReduceElem", "half float", "pair"), ("PairReduceSum", "half", "pair")] * (how == "SUM")),
    ):
        for kind in kinds(names):
            widened = one(kind.element.replace("16", "32")) if how == "SUM" and "16" in kind.element else kind
            REDUCTIONS[file.add(f"{call}(d, a, m)", widened, kind)] = (how, span)
file.finish()


def random_rows(kind, seed):
    return random_bits(kind.dtype, ROWS * kind.lanes, seed).reshape(ROWS, -1)


def first_lanes(kind, count, every=1):
    bits = np.zeros(256, bool)
    bits[: int(count) * kind.stride : every * kind.stride] = True
    return bits


@pytest.mark.parametrize("statement", MASKS, ids=str)
def test_masks_combine_bit_by_bit(run, statement):
    given = {name: random_rows(BYTES, seed) > 127 for seed, name in enumerate("jnm")}
    found = statement(run, **given)
    for name, expected in zip("kj", MASKS[statement](*given.values()), strict=False):
        np.testing.assert_array_equal(found[name], expected)


def test_patterns(run):
    for statement, name in CREATED.items():
        kind, count = statement.result, PATTERNS[name]
        expected = first_lanes(kind, count * kind.lanes if count < 1 else count, int(name[1]) if name[0] == "M" else 1)
        assert list(statement(run, m=np.zeros((1, 256), bool))["k"][0]) == list(expected), statement


@pytest.mark.parametrize("statement", UPDATED, ids=str)
def test_a_count_runs_down(run, statement):
    kind, counts = statement.source, np.r_[0:260, 2**32 - 1]
    found = statement(run, d=np.uint32(counts)[:, None].repeat(64, 1))
    np.testing.assert_array_equal(found["k"], [first_lanes(kind, count) for count in counts])
    np.testing.assert_array_equal(found["d"][:, 0], np.maximum(counts - kind.lanes, 0))


@pytest.mark.parametrize(("generated", "moved"), list(zip(GENERATED, MOVED, strict=True)), ids=str)
def test_a_bit_stands_for_a_whole_lane(run, generated, moved):
    kind = generated.source
    a = random_rows(kind, 0)
    bits = np.unpackbits(a.view(np.uint8), axis=1, bitorder="little").reshape(ROWS, -1, kind.lanes)[:, 13]
    np.testing.assert_array_equal(generated(run, a=a)["k"], bits.repeat(kind.stride, 1))
    lanes = np.isin(np.arange(kind.lanes), [0, 1, 8, 62, 64, 66, 127])
    np.testing.assert_array_equal(moved(run, a=a)["k"][0], lanes.repeat(kind.stride))


@pytest.mark.parametrize("statement", SHUFFLES, ids=str)
def test_interleaving_works_in_place_too(run_every_level, statement):
    a, b = random_rows(statement.source, 0), random_rows(statement.source, 1)
    found = statement(run_every_level, a=a, b=b)
    np.testing.assert_array_equal([found[name] for name in "deab"], [*SHUFFLES[statement](a, b)] * 2)


@pytest.mark.parametrize("statement", PACKS, ids=str)
def test_pack(run, statement):
    a = random_rows(statement.source, 0)
    low = a.astype(statement.result.dtype)
    expected = in_half(low, PACKS[statement]) if statement.source.count == 1 else low
    np.testing.assert_array_equal(statement(run, a=a)["d"], expected)


@pytest.mark.parametrize("statement", UNPACKS, ids=str)
def test_unpack_keeps_the_sign(run, statement):
    a = random_rows(statement.source, 0)
    expected = np.hsplit(a, 2)[UNPACKS[statement]] if statement.result.count == 1 else a
    np.testing.assert_array_equal(statement(run, a=a)["d"], expected)


@pytest.mark.parametrize("statement", PERMUTES, ids=str)
def test_indices_within_a_register_go_round(run_every_level, statement):
    a, b = random_rows(statement.source, 0), random_rows(statement.source, 1)
    expected = np.take_along_axis(a, b.astype(int) % a.shape[1], 1)
    np.testing.assert_array_equal(statement(run_every_level, a=a, b=b)["d"], expected)


@pytest.mark.parametrize("statement", SQUEEZES, ids=str)
def test_squeeze_and_unsqueeze(run_every_level, statement):
    kind = statement.source
    a, selected = random_rows(kind, 0), kind.some_lanes(ROWS)
    found = statement(run_every_level, a=a, m=kind.mask(selected))
    expected = [np.pad(row[chosen], (0, (~chosen).sum())) for row, chosen in zip(a, selected, strict=True)]
    np.testing.assert_array_equal(found["d"], expected)
    np.testing.assert_array_equal(found["e"], selected.cumsum(1) - selected)


@pytest.mark.parametrize("statement", HISTOGRAMS, ids=str)
def test_histograms_add_to_their_result(run, statement):
    half, name = HISTOGRAMS[statement]
    a, d, selected = random_rows(BYTES, 0), random_rows(statement.result, 1), BYTES.some_lanes(ROWS)
    counts = np.array([np.bincount(row[chosen], minlength=256) for row, chosen in zip(a, selected, strict=True)])
    counts = counts.cumsum(1) if name == "ACCUMULATE" else counts
    np.testing.assert_array_equal(statement(run, a=a, d=d, m=selected)["d"], d + np.uint16(np.hsplit(counts, 2)[half]))


@pytest.mark.parametrize("statement", REDUCTIONS, ids=str)
def test_reductions(run_every_level, statement):
    kind, dtype, (how, span) = statement.source, statement.result.dtype, REDUCTIONS[statement]
    rng = np.random.default_rng(0)
    a = random_rows(kind, 0) if is_integer(dtype) else rng.normal(0, 9, (ROWS, kind.lanes)).astype(dtype)
    a[0], a[-1] = rng.choice(a[0, :3], kind.lanes), rng.choice(edge_values(kind.dtype), kind.lanes)
    a[-1, a[-1] == 0] = 1
    selected = kind.some_lanes(ROWS)
    least, most = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_integer(dtype) else (-np.inf, np.inf)
    neutral, combine = {"SUM": (0, np.add), "MAX": (least, np.maximum), "MIN": (most, np.minimum)}[how]
    lanes = folded = np.where(selected, a.astype(dtype), dtype.type(neutral))
    while folded.shape[1] > {"register": 1, "block": 8, "pair": kind.lanes // 2}[span]:
        folded = combine(folded[:, ::2], folded[:, 1::2])
    expected = np.pad(folded, ((0, 0), (0, statement.result.lanes - folded.shape[1])))
    if span == "register" and how != "SUM":
        expected.view(f"u{dtype.itemsize}")[:, 1] = (selected & ((lanes == folded) | (lanes != lanes))).argmax(1)
    assert_same(statement(run_every_level, a=a, m=kind.mask(selected))["d"].ravel(), expected.ravel())


def test_undefined_bits_reach_all_that_they_can_change(run):
    for statement in file.all:
        if statement not in UPDATED:
            statement.assert_doubts_cover_differences(run)


def test_lanes_left_out_spoil_no_total(run):
    for statement in (*REDUCTIONS, *HISTOGRAMS, *SQUEEZES):
        kind = statement.source
        selected = kind.some_lanes(ROWS)
        records = statement.records(m=kind.mask(selected), a=random_rows(kind, 0))
        undefined = -(~selected).astype(f"i{kind.dtype.itemsize}")
        records["a"][:, 1, : kind.count] = kind.split(undefined)
        before, after = records["d"].copy(), statement.launch(run, records)["d"]
        assert (after[:, 0] != before[:, 0]).any(), statement
        assert not after[:, 1].any(), statement
