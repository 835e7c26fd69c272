"""The failures that opkiln reports. Each message gives what was found and what was needed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opkiln.runtime.findings import Finding


class Error(Exception):
    """The base of every opkiln failure. The command line prints it and exits with `exit_status`."""

    exit_status = 1


class UsageError(Error):
    """The call itself is wrong: an unknown operator, SoC, option or file."""

    exit_status = 2


class BuildError(Error):
    """An operator folder could not be compiled or packaged."""


class RulesError(Error):
    """A `capacity.toml` is malformed, or its rules cannot be evaluated."""


class PackageError(Error):
    """An operator wheel is damaged or does not suit this runtime."""


class ArgumentError(Error):
    """Tensors or attributes do not match the operator's definition."""


class TilingError(Error):
    """The operator's host code refused a call. The message is the operator's own."""


class InputError(Error):
    """A file of tensors or of validation cases is damaged."""


class KernelError(Error):
    """A launch failed. `findings` says why, and `output` is what the kernel had printed."""

    def __init__(self, message: str, findings: "Sequence[Finding]" = (), output: str = "") -> None:
        super().__init__(message)
        self.findings = tuple(findings)
        self.output = output


class TaskError(Error):
    """A task of a graph failed. `task` is its number, `name` its label or name, and `__cause__` what it raised."""

    def __init__(self, message: str, task: int = -1, name: str = "") -> None:
        super().__init__(message)
        self.task = task
        self.name = name


class ClusterError(Error):
    """Ray could not be reached, or gave up on a task."""


class DeviceError(Error):
    """There is no such device, or a call into its runtime failed."""


class ResourceError(Error, MemoryError):
    """This machine lacks the memory that a call needs."""
