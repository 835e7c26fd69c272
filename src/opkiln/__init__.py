"""Build, test and package Ascend custom operators."""

from importlib import import_module
from typing import TYPE_CHECKING

from opkiln.errors import (
    ArgumentError,
    BuildError,
    Error,
    InputError,
    KernelError,
    PackageError,
    ResourceError,
    RulesError,
    TilingError,
    UsageError,
)

if TYPE_CHECKING:
    from opkiln.runtime import ABSENT, Finding, Operator, Package, TensorSpec, Tiling, load

__all__ = [
    "ABSENT",
    "ArgumentError",
    "BuildError",
    "Error",
    "Finding",
    "InputError",
    "KernelError",
    "Operator",
    "Package",
    "PackageError",
    "ResourceError",
    "RulesError",
    "TensorSpec",
    "Tiling",
    "TilingError",
    "UsageError",
    "load",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        # The command line starts faster without the runtime, so it loads on first use.
        if name in __all__:
            return getattr(import_module("opkiln.runtime"), name)
        raise AttributeError(f"module 'opkiln' has no attribute {name!r}")
