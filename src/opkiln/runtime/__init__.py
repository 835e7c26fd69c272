"""Calling operators from Python."""

from opkiln.runtime.findings import Finding
from opkiln.runtime.kernel_library import KernelLibrary
from opkiln.runtime.operator import Operator, Tiling
from opkiln.runtime.package import Package, load, open_operators
from opkiln.runtime.settings import SIMD_LEVELS
from opkiln.runtime.specs import ABSENT, TensorSpec

__all__ = [
    "ABSENT",
    "SIMD_LEVELS",
    "Finding",
    "KernelLibrary",
    "Operator",
    "Package",
    "TensorSpec",
    "Tiling",
    "load",
    "open_operators",
]
