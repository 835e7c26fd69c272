"""What an operator's CMake files and the tree's settings say: its sources, options, dependencies and tests."""

from opkiln.wiring.model import KernelTests, Wiring, arch_folder, freed_ub_bytes, has_auto_sync, preprocessor_flags
from opkiln.wiring.reader import Wirings

__all__ = ["KernelTests", "Wiring", "Wirings", "arch_folder", "freed_ub_bytes", "has_auto_sync", "preprocessor_flags"]
