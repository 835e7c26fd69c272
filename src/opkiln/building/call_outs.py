"""Has the compiler announce the loads and stores of SIMT code, which go through plain pointers, to the checker."""

import re
from collections.abc import Collection

from opkiln.building.front_ends import SIMT
from opkiln.building.toolchain import Side, Toolchain

# Neither compiler's flags may spoil the precompiled header, which is built without them.
_GCC_FLAGS = (
    "-U__SANITIZE_THREAD__ -Wno-tsan --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0"
)
_CLANG_FLAGS = (
    "-Xclang -fno-validate-pch -fno-sanitize-thread-func-entry-exit -fno-sanitize-thread-atomics"
    " -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write"
)
_VOLATILE = re.compile(rb"\bvolatile\b")


def call_out_flags(
    front_ends: Collection[str], texts: Collection[bytes], toolchain: Toolchain, side: Side, *, watched: bool = True
) -> list[str]:
    """The engine answers the calls that ThreadSanitizer would, so there are none beside a real sanitizer.

    `front_ends` is what `front_end_flags` gives for the texts.
    """
    if SIMT not in front_ends or "-D__NPU_ARCH__=3510" not in side.flags:
        return []
    if any(flag.startswith("-fsanitize=") for flag in side.flags):
        return []
    # A thread that waits on volatile memory must make way for others, checked or not.
    may_wait = any(map(_VOLATILE.search, texts))
    if not (watched or may_wait):
        return []
    own = _CLANG_FLAGS if toolchain.is_clang else _GCC_FLAGS
    return ["-fsanitize=thread", *own.split(), f"-DOPKILN_CALL_OUTS={1 + may_wait}"]
