"""What a folder's `tests/validation.py` hands to `opkiln validate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

Detail = bool | int | float | str


class Ineligible(Exception):
    """Raised by `cases_for` when the operator cannot take a tensor. The message is the reason."""


@dataclass(frozen=True)
class Outcome:
    """What a case computed. It passes if `actual` has the dtype, shape and bytes of `expected`.

    With `ulps`, `rtol` or `atol`, the values need agree only within their sum.
    """

    actual: NDArray[Any] | tuple[NDArray[Any], ...]
    expected: NDArray[Any] | tuple[NDArray[Any], ...]
    details: Mapping[str, Detail] = field(default_factory=dict)
    _: KW_ONLY
    ulps: float = 0
    rtol: float = 0
    atol: float | NDArray[Any] = 0


@dataclass(frozen=True)
class Case:
    """One row of the report, which shows the dtype and shape of `tensor`, and `details` even if `run` fails.

    `run` takes the loaded package. `cell` is the row and column of the case in the page's matrix.
    """

    name: str
    tensor: NDArray[Any]
    run: Callable[[Any], Outcome]
    details: Mapping[str, Detail] = field(default_factory=dict)
    cell: tuple[str, str] | None = None


@dataclass(frozen=True)
class MalformedCase:
    """Input that an operator must refuse. The report counts and lists these apart.

    `prepare` takes the loaded package, and returns a function of no arguments that makes the call. Only that call's
    failure passes, so a device on which everything fails does not.
    """

    name: str
    tensor: NDArray[Any]
    prepare: Callable[[Any], Callable[[], object]]
    details: Mapping[str, Detail] = field(default_factory=dict)
