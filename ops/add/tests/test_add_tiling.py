import pytest

from opkiln import TensorSpec, TilingError


def spec(elements, dtype="float32"):
    return TensorSpec((elements,), dtype)


class AddTilingTest:
    @pytest.mark.parametrize(("dtype", "tile"), [("float32", 4096), ("float16", 8192), ("int32", 4096)])
    def test_a_tile_is_16_kib(self, tiling, dtype, tile):
        assert tiling(spec(100, dtype), spec(100, dtype)).fields == {"elements": 100, "tileElements": tile}

    @pytest.mark.parametrize(("elements", "blocks"), [(0, 1), (4096, 1), (4097, 2), (2**40, 8)])
    def test_every_core_has_a_tile(self, tiling, elements, blocks):
        assert tiling(spec(elements), spec(elements), aiv_cores=8).blocks == blocks

    def test_inputs_of_different_lengths_are_refused(self, tiling):
        with pytest.raises(TilingError, match="y has 9 elements; it needs 10, as x has"):
            tiling(spec(10), spec(9))
