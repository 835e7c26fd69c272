"""Compiles operator folders. Python plans the steps and Ninja runs them."""

from opkiln.building.builder import Builder, BuildResult, Failure, build_kernels, build_operators
from opkiln.building.folder import BuildFolder
from opkiln.building.instruments import Instruments
from opkiln.building.program import Program

__all__ = [
    "BuildFolder",
    "BuildResult",
    "Builder",
    "Failure",
    "Instruments",
    "Program",
    "build_kernels",
    "build_operators",
]
