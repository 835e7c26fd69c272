"""The helpers of `Ops::Base`, against NumPy and Python."""

import itertools
import math

import numpy as np
import pytest

from opkiln import TensorSpec, TilingError

SHAPES = [shape for rank in range(4) for shape in itertools.product((0, 1, 3), repeat=rank)]


def test_broadcast_inference_agrees_with_numpy(ops):
    for first, second in itertools.product(SHAPES, repeat=2):
        inputs = TensorSpec(first, "float32"), TensorSpec(second, "float32")
        try:
            expected = np.broadcast_shapes(first, second)
        except ValueError:
            with pytest.raises(TilingError) as caught:
                ops.helpers.tiling(*inputs)
            assert str(caught.value) == f"the shapes {list(first)} and {list(second)} do not broadcast"
        else:
            assert ops.helpers.tiling(*inputs).outputs[0].shape == expected, (first, second)


def test_integer_rounding(ops):
    x = TensorSpec(1, "float32")
    for a, b in itertools.product(range(-7, 8), range(-3, 4)):
        down, up = (math.trunc(a / b), math.ceil(a / b)) if b else (a, a)
        expected = {"floorDiv": down, "floorAlign": down * b, "ceilDiv": up, "ceilAlign": up * b}
        assert ops.helpers.tiling(x, x, a=a, b=b).fields == expected, (a, b)
