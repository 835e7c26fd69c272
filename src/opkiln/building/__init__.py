"""Compiles operator folders. Python plans the steps and Ninja runs them."""

from opkiln.building.builder import Builder, BuildResult, Failure, build_kernels, build_operators
from opkiln.building.folder import BuildFolder

__all__ = ["BuildFolder", "BuildResult", "Builder", "Failure", "build_kernels", "build_operators"]
