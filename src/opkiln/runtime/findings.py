"""What failed a launch, and how it is shown."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from opkiln import _native
from opkiln.errors import KernelError

MAX_SHOWN_FINDINGS = 10
MAX_SHOWN_OUTPUT_LINES = 20


class Finding(msgspec.Struct, frozen=True):
    file: str
    line: int
    kind: str
    """Such as "out-of-bounds", "race", "trap", "crash" or "timeout"."""
    message: str
    cure: str = ""
    pipe: str = ""
    buffer: str = ""
    """May be empty, and then the byte range means nothing."""
    first_byte: int = 0
    end_byte: int = 0
    core: int = -1
    """Its `GetBlockIdx`, or -1 if no one core is to blame."""
    count: int = 1
    """How many like it were folded into this one."""
    related: str = ""
    """The other party, such as the earlier access of a race."""
    related_file: str = ""
    related_line: int = 0
    on_cube_core: bool = False

    def __str__(self) -> str:
        fields = msgspec.structs.astuple(self)
        return _native.describe_finding(tuple(os.fsencode(f) if isinstance(f, str) else f for f in fields))


def diagnostic(file: str, line: int, text: str) -> str:
    """`FILE:LINE: text`, and that line of the source if it can be read."""
    return _native.diagnostic(os.fsencode(file), line, os.fsencode(text))


def locate(file: str, folder: Path | None) -> str:
    """A path for a source that the compiler knew relative to the operators' root, a folder above `folder`."""
    if file and folder:
        for root in folder.parents:
            if (root / file).is_file():
                return str(root / file)
    return file


def kernel_error(reported: Sequence[Finding], output: str, folder: Path | None) -> KernelError:
    findings = [
        msgspec.structs.replace(found, file=locate(found.file, folder), related_file=locate(found.related_file, folder))
        for found in reported
    ]
    parts = [str(finding) for finding in findings[:MAX_SHOWN_FINDINGS]]
    if len(findings) > MAX_SHOWN_FINDINGS:
        parts.append(f"and {len(findings) - MAX_SHOWN_FINDINGS} more findings")
    if lines := output.splitlines():
        parts.append("kernel output:" if len(lines) <= MAX_SHOWN_OUTPUT_LINES else "the end of the kernel output:")
        parts += [f"  {line}" for line in lines[-MAX_SHOWN_OUTPUT_LINES:]]
    return KernelError("\n".join(parts), findings, output)
