"""Tensors in every memory layout give right results through a real kernel."""

import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from opkiln import ArgumentError


class Foreign:
    """Another library's tensor."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self):
        return self.array.__dlpack__()


def random_view(rng, shape, dtype):
    """A view with random steps and axis order, and the array beneath it."""
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, -1, 2, -3], len(shape))
    base = rng.integers(-99, 99, [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]).astype(
        dtype
    )
    return base[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order)), base


@pytest.mark.parametrize("wrap", [lambda array: array, Foreign, OldForeign], ids=["numpy", "dlpack", "old dlpack"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_any_strides(add, wrap, dtype):
    rng = np.random.default_rng(1)
    for _ in range(100):
        shape = rng.integers(0, 6, rng.integers(0, 5))
        (x, _), (y, _), (z, base) = (random_view(rng, shape, dtype) for _ in range(3))
        others = base.sum(dtype=float) - z.sum(dtype=float)
        out = wrap(z)
        assert add(wrap(x), wrap(y), out=out) is out
        assert np.array_equal(z, x + y)
        assert base.sum(dtype=float) - z.sum(dtype=float) == others


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_views_too_large_to_copy_in_one_part(add, dtype):
    rng = np.random.default_rng(2)
    for shape in [(131, 257), (3, 5001), (17, 33, 35), (3, 4, 2, 5, 3, 2, 4, 3)] * 3:
        (x, _), (z, base) = (random_view(rng, shape, dtype) for _ in range(2))
        y = np.broadcast_to(x[..., :1], shape)
        others = base.sum(dtype=float) - z.sum(dtype=float)
        add(x, y, out=z)
        assert np.array_equal(z, x + y)
        assert base.sum(dtype=float) - z.sum(dtype=float) == others


def test_broadcast_and_misaligned_memory(add):
    x, z = (np.zeros(41, np.uint8)[1:].view(np.int32) for _ in range(2))
    x[:] = range(10)
    add(x, np.broadcast_to(np.int32(5), 10), out=z)
    assert z.tolist() == list(range(5, 15))


@pytest.mark.parametrize("shift", [0, 1, 5000])
def test_an_output_may_overlap_an_input(add, shift):
    memory = np.arange(50_000 + shift, dtype=np.int32)
    x, z = memory[:50_000], memory[shift:]
    expected = x + x
    assert np.array_equal(add(x, x, out=z), expected)


def test_read_only_outputs(add, refusal):
    x = np.frombuffer(bytes(16), np.float32)
    assert add(x, Foreign(x)).tolist() == [0] * 4
    for out in (x, Foreign(x)):
        assert refusal(ArgumentError, add, x, x, out=out) == "add: 'z' is written by this call, but it is read-only"
    assert refusal(ArgumentError, add, x, OldForeign(x)).startswith("add: input 'y' cannot be shared through DLPack: ")


def test_calls_keep_nothing(add):
    x, wrong = np.ones(8, np.float32), np.ones(8, np.int8)

    def call_often():
        for _ in range(500):
            add(x, Foreign(x))
            try:  # noqa: SIM105 (pytest.raises would itself hold memory)
                add(x, wrong)
            except ArgumentError:
                pass

    call_often()
    references = sys.getrefcount(x)
    tracemalloc.start()
    call_often()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sys.getrefcount(x) == references
    assert kept < 8000


def test_threads_share_an_operator(add):
    def double(value):
        x = np.full(30_000, value, np.int32)
        return np.array_equal(add.using(threads=3)(x, x), x + x)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(double, range(40)))
