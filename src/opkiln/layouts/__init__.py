"""The fields of an operator's tiling data, in either style, as its host library lays them out."""

from opkiln.layouts.header import kernel_tiling_header
from opkiln.layouts.model import Field, Layout

__all__ = ["Field", "Layout", "kernel_tiling_header"]
