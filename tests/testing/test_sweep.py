"""Sweeps of `add`, whose results are spoilt afterwards in the ways that kernels go wrong."""

import numpy as np
import pytest

from opkiln import Finding, KernelError, TilingError, UsageError
from opkiln.runtime import open_operators
from opkiln.sweeping import Sweep, dtype_combinations
from opkiln.sweeping.calls import Calls
from opkiln.sweeping.edges import find_lengths

TILE = 4096


class Spoilt:
    def __init__(self, op, spoil):
        self.op, self.spoil = op, spoil

    def __getattr__(self, name):
        return getattr(self.op, name)

    def __call__(self, x, y, **options):
        z = self.op(x, y, **options)
        self.spoil(z.reshape(-1), x.reshape(-1), np.arange(z.size))
        return z


@pytest.fixture(scope="module")
def add(built_add):
    return open_operators([built_add], "ascend950", aiv_cores=3, threads=1).add


def sweep_of(op, dtype="float32"):
    return Sweep(op, dict.fromkeys("xyz", dtype), np.random.default_rng(1))


def report(add, spoil, dtype="float32", **options):
    with pytest.raises(AssertionError) as caught:
        sweep_of(Spoilt(add, spoil), dtype)(np.add, **{"longest": 40_000} | options)
    return str(caught.value)


def test_every_combination_of_the_op_def_is_swept(add):
    assert dtype_combinations(add.definition) == {
        dtype: {"x": dtype, "y": dtype, "z": dtype} for dtype in ("float32", "float16", "int32")
    }


@pytest.mark.parametrize(("dtype", "block", "tile"), [("float32", 8, 4096), ("float16", 16, 8192)])
@pytest.mark.parametrize("cores", [3, 7])
def test_lengths_follow_the_tiling(add, dtype, block, tile, cores):
    lengths = sweep_of(add.using(aiv_cores=cores), dtype)(np.add)
    edges = [block, tile, (cores - 1) * tile, cores * tile, 2 * cores * tile]
    assert {edge + offset for edge in edges for offset in (-1, 0, 1)} <= set(lengths)
    assert 11 * tile not in lengths
    assert len(lengths) < 100


def test_shapes_change_what_a_length_means(add):
    lengths = sweep_of(add)(np.add, shapes=lambda n: {"x": (n, 100), "y": (n, 100)}, longest=500)
    # 41 rows need a second core, and 82 the third.
    assert {40, 41, 81, 82} <= set(lengths)
    assert max(lengths) <= 500


def test_the_whole_report(add):
    def spoil(z, x, i):
        if z.size > 1000:
            z[z.size // 8 * 8 :] = 0

    fixed = {"x": lambda rng, shape: 1.5, "y": lambda rng, shape: 2}
    lines = report(add, spoil, values=fixed, longest=1024, also=[1027]).splitlines()
    assert lines[:4] + lines[5:] == [
        "add is wrong for x: float32 [1001], y: float32 [1001] (length 1001, the smallest found to fail)",
        "  1 of 1001 elements of z differ: only the tail, from 1000 on, after the last whole 32-byte block",
        "  they are zero",
        "  z[1000] is 0.0 (bytes 00 00 00 00); expected 3.5 (bytes 00 00 60 40)",
        "At length 1027:",
        "  3 of 1027 elements of z differ: only the tail, from 1024 on, after the last whole 32-byte block",
        "  they are zero",
    ]
    assert lines[4].startswith("Wrong at 2 of the ")


def put(where, what=lambda z, x: 0):
    return lambda z, x, i: np.copyto(z, what(z, x), where=where(i, z.size), casting="unsafe")


def everywhere(i, n):
    return True


POISON = np.frombuffer(b"\xfb" * 4, np.float32)
DEALT = f"of 3, if the cores take {TILE} elements each in turn"


@pytest.mark.parametrize(
    ("spoil", "smallest", "words"),
    [
        (put(lambda i, n: (i >= n // TILE * TILE) & (n > TILE)), TILE + 1, "after the last whole tileElements of 4096"),
        (put(lambda i, n: i // TILE % 3 == 1), TILE + 1, f"one core's share: that of core 1 {DEALT}"),
        (put(lambda i, n: i // TILE % 3 != 0), TILE + 1, f"every core's share but that of core 0 {DEALT}"),
        (put(lambda i, n: (i < n // 3) & (n > 9000)), 9001, "that of core 0 of 3, if the cores take 13333 elements"),
        (
            put(lambda i, n: i >= 3 * TILE),
            3 * TILE + 1,
            "all from 12288 on, after each of the 3 cores has had one tile",
        ),
        (put(lambda i, n: i % 5 == 3), 4, "one element in every 5, from 3 on"),
        (put(lambda i, n: i % 64 >= 56), 57, "only elements 56 to 63 of each 256-byte repeat"),
        (put(lambda i, n: (i >= 100) & (i < 150)), 101, "one stretch, from 100 to 149"),
        (put(lambda i, n: i == 777), 778, "only element 777"),
        (put(lambda i, n: i * i % 97 < 5), 1, "spread from 0 to "),
        (put(everywhere, lambda z, x: POISON), 1, "all of them\n  unwritten: they hold the fill of new memory, 0xFB"),
        (put(everywhere, lambda z, x: np.nan), 1, "they are NaN or infinite"),
        (put(everywhere, lambda z, x: x), 1, "they are the elements of x, unchanged"),
        (put(everywhere, lambda z, x: np.roll(z, -8)), 3, "shifted: element i holds what belongs at i + 8"),
        (put(everywhere, lambda z, x: np.roll(z, 1)), 2, "shifted: element i holds what belongs at i - 1"),
        (put(everywhere, lambda z, x: (z.view(np.int32) ^ 2).view(np.float32)), 1, "rounding: ulps=2 allows it"),
        (put(everywhere, lambda z, x: z + np.float32(2e-7)), 1, "rounding, to judge by the largest results"),
        (put(everywhere, lambda z, x: -z), 1, "they are the expected values times -1"),
        (put(everywhere, lambda z, x: z + 0.5), 1, "they are the expected values plus 0.5"),
    ],
)
def test_patterns(add, spoil, smallest, words):
    text = report(add, spoil)
    assert f"(length {smallest}, the smallest found to fail)" in text
    assert words in text.partition("At length")[2]


def test_rows_and_integers(add):
    options = {"shapes": lambda n: {"x": (n, 10), "y": (n, 10)}, "longest": 50}
    text = report(add, put(lambda i, n: i % 10 == 9, lambda z, x: z + 1), "int32", **options)
    assert "  z[0, 9] is " in text
    assert text.endswith(
        "one element in every 10, from 9 on, at the same place in each row\n"
        "  rounding, perhaps: each is off by one, which atol=1 allows"
    )


def test_values(add, tmp_path):
    np.save(tmp_path / "weights.npy", np.array([[3, 4], [5, 6]], np.float64))
    seen = []
    values = {"x": (7, 9), "y": tmp_path / "weights.npy"}
    sweep_of(add, "int32")(lambda x, y: seen.append((x, y)) or x + y, values=values, longest=64)
    x, y = seen[-1]
    assert (set(x.tolist()), y.tolist()) == ({7, 8, 9}, [3, 4, 5, 6] * 16)


def test_a_finding_stays_one_and_gets_its_smallest_shape(add):
    finding = Finding("add.cpp", 3, "out-of-bounds", "too far")

    def spoil(z, x, i):
        if z.size > 700:
            raise KernelError("add.cpp:3: error: out-of-bounds: too far", [finding])

    with pytest.raises(KernelError) as caught:
        sweep_of(Spoilt(add, spoil))(np.add)
    assert caught.value.findings == (finding,)
    assert str(caught.value).splitlines()[1] == (
        "in the sweep, at x: float32 [701], y: float32 [701] (length 701, the smallest found to fail)"
    )


@pytest.mark.parametrize(
    ("reference", "options", "error", "words"),
    [
        (np.add, {"shapes": lambda n: {"y": (min(n, 50),)}}, TilingError, "it needs 51, as x has\nTiling does not"),
        (lambda x, y: (x + y)[:9], {}, AssertionError, "z has the shape [10]; expected [9]"),
        (lambda x, y: None, {"longest": 9}, AssertionError, "the sweep compares no elements"),
        (lambda x, y: np.add(x, y, out=x), {}, ValueError, "read-only"),
        (np.add, {"shapes": lambda n: (n,)}, UsageError, ",); it must give a dict"),
        (np.add, {"shapes": lambda n: {"w": (n,)}}, UsageError, "shapes: unknown tensor 'w'; the tensors are x, y, z"),
        (np.add, {"values": {"z": (0, 1)}}, UsageError, "values: unknown input 'z'; the inputs are x, y"),
        (np.add, {"values": {"x": 3}}, UsageError, "values has 3 for x; it needs (lowest, highest), a Path or a"),
        (np.add, {"longest": 0}, UsageError, "longest is 0, but it must be at least 1"),
    ],
)
def test_what_cannot_be_swept_fails(add, reference, options, error, words):
    with pytest.raises(error) as caught:
        sweep_of(add)(reference, **{"longest": 99} | options)
    assert words in str(caught.value)


def test_outputs_that_the_test_shapes_are_supplied(add):
    shapes = lambda n: {"x": (2 * n,), "y": (2 * n,), "z": (n, 2)}  # noqa: E731
    assert 9 in sweep_of(add)(lambda x, y: (x + y).reshape(-1, 2), shapes=shapes, longest=9)


def test_longest_may_exceed_its_default(add):
    def rows_of_16_mib(n):
        return dict.fromkeys("xy", (n, 1 << 22))

    calls = Calls(add, dict.fromkeys("xyz", "float32"), rows_of_16_mib, {}, {}, np.random.default_rng(1))
    assert (find_lengths(calls, None), find_lengths(calls, 3)) == ([1], [1, 2, 3])
