"""What --asan and --gdb change in a build."""

import shutil
from pathlib import Path
from typing import NamedTuple

from opkiln.building.toolchain import Toolchain

# The simulator's own copies cross memory that is forbidden to a kernel's pointers, so memcpy goes unchecked. The
# runtime handles signals itself.
_ASAN_OPTIONS = (
    "detect_leaks=0:replace_intrin=0:intercept_intrin=0:intercept_memcmp=0:redzone=256:"
    "detect_stack_use_after_return=0:use_sigaltstack=0:allocator_may_return_null=1"
)
_REPORTS = [f"__asan_report_{access}{size}" for access in ("load", "store") for size in (1, 2, 4, 8, 16, "_n")]


class Instruments(NamedTuple):
    asan: bool = False
    gdb: bool = False

    @property
    def suffix(self) -> str:
        """Keeps such a build's files apart from the usual ones."""
        return "-asan" * self.asan + "-gdb" * self.gdb

    @property
    def subfolder(self) -> str:
        return self.suffix.removeprefix("-")

    @property
    def compile_flags(self) -> list[str]:
        return ["-fsanitize=address"] * self.asan + ["-O0"] * self.gdb + ["-g"] * bool(self.suffix)

    @property
    def asan_options(self) -> str:
        # Clang's runtime would look for a symbolizer of LLVM's, which need not be installed with it.
        return f'{_ASAN_OPTIONS}:external_symbolizer_path="{shutil.which("addr2line") or ""}"' if self.asan else ""

    def link_flags(self, toolchain: Toolchain) -> list[str]:
        if not self.asan:
            return []
        flags = ["-fsanitize=address", *(f"-Wl,--wrap={name}" for name in _REPORTS)]
        # Clang's runtime is by default part of the executable, and is not where the loader looks.
        shared = ["-shared-libasan", f"-Wl,-rpath,{Path(toolchain.asan_runtime()[0]).parent}"]
        return flags + shared * toolchain.is_clang

    def environment(self, toolchain: Toolchain) -> dict[str, str]:
        """What Python needs in order to load such kernels."""
        if not self.asan:
            return {}
        return {"LD_PRELOAD": ":".join(toolchain.asan_runtime()), "ASAN_OPTIONS": self.asan_options}


NO_INSTRUMENTS = Instruments()
