"""Tiling calls with no tensor memory, for the host tests of both operators."""

from collections.abc import Callable

import pytest

from opkiln import TensorSpec
from opkiln.errors import TilingError
from opkiln.soc import resolve

ELEMENT_BYTES = {"float16": 2, "bfloat16": 2, "float32": 4}
SOCS_910B = ("ascend910b", "ascend910_93")
PDF = TensorSpec((1, 256), "int32")
SIMT_CACHE_BYTES = 32 * 1024


def container(size: int | None, dtype: str) -> TensorSpec | None:
    """A tensor of `size` bytes, or the request for a default size."""
    if size is None:
        return None
    assert size % ELEMENT_BYTES[dtype] == 0
    return TensorSpec((size // ELEMENT_BYTES[dtype],), dtype)


def system_workspace(soc: str) -> int:
    return resolve(soc).system_workspace_bytes


def refusal(call: Callable[..., object], *arguments: object, **options: object) -> str:
    """The text with which tiling refuses the call."""
    with pytest.raises(TilingError) as caught:
        call(*arguments, **options)
    return str(caught.value)
