"""What a `capacity.toml` says, once it is parsed and every name in it is resolved."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

MEASURES = ("elements", "bytes", "itemsize", "rank", "shape", "present")
SOC_RESOURCES = ("aiv_cores", "aic_cores", "ub_bytes", "l1_bytes", "l0a_bytes", "l0b_bytes", "l0c_bytes", "l2_bytes")


@dataclass(frozen=True)
class Number:
    value: int


@dataclass(frozen=True)
class Parameter:
    """An argument of the function that is being defined."""

    index: int


@dataclass(frozen=True)
class Attribute:
    name: str


@dataclass(frozen=True)
class Resource:
    name: str


@dataclass(frozen=True)
class Measure:
    tensor: str
    what: str
    line: int
    axis: int = 0

    @cached_property
    def needs_shape(self) -> bool:
        return self.what not in ("itemsize", "present")


@dataclass(frozen=True)
class Use:
    """A named value, or with operands a call of a named function."""

    name: str
    operands: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Operation:
    name: str  # a key of arithmetic.OPERATIONS
    operands: tuple["Expression", "Expression"]
    line: int


@dataclass(frozen=True)
class Choice:
    """A test and two results, of which only the chosen one is evaluated."""

    operands: tuple["Expression", "Expression", "Expression"]


Expression = Number | Parameter | Attribute | Resource | Measure | Use | Operation | Choice


@dataclass(frozen=True)
class Formula:
    expression: Expression
    line: int


@dataclass(frozen=True)
class Value:
    """A named value, or with parameters a function."""

    parameters: tuple[str, ...]
    about: str
    general: Formula
    by_arch: dict[int, Formula]

    def formula(self, arch: int) -> Formula:
        return self.by_arch.get(arch, self.general)


@dataclass(frozen=True)
class Requirement:
    condition: Expression
    message: tuple[str | Expression, ...]
    archs: frozenset[int]  # empty: all
    line: int

    def applies(self, arch: int) -> bool:
        return not self.archs or arch in self.archs


@dataclass(frozen=True)
class Output:
    shape: tuple[Expression, ...] | None
    like: str | None
    container: bool
    written: Expression | None
    line: int

    @cached_property
    def has_default(self) -> bool:
        return self.shape is not None or self.like is not None


@dataclass(frozen=True)
class AttributeDeclaration:
    name: str
    kind: str | None  # "bool", "int", or None for one that the rules do not read
    default: int | None


@dataclass(frozen=True)
class Signature:
    """The operator's parameters in the order of its OpDef, which is how a tiling context addresses them."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attrs: tuple[AttributeDeclaration, ...]
    line: int

    @cached_property
    def tensors(self) -> tuple[str, ...]:
        """Each tensor once: an output named like an input is that input."""
        return tuple(dict.fromkeys(self.inputs + self.outputs))

    @cached_property
    def readable_attrs(self) -> dict[str, AttributeDeclaration]:
        return {attr.name: attr for attr in self.attrs if attr.kind}


@dataclass(frozen=True)
class Example:
    shapes: Mapping[str, tuple[int, ...]]
    attrs: Mapping[str, Any]  # as TOML gives them
    line: int


@dataclass(frozen=True)
class Rules:
    path: Path
    signature: Signature
    values: Mapping[str, Value]
    requirements: tuple[Requirement, ...]
    outputs: Mapping[str, Output]
    examples: tuple[Example, ...]

    @cached_property
    def label(self) -> str:
        """The file as messages of a call name it. It is compiled in, so it leaves out where the folder lies."""
        return f"{self.path.absolute().parent.name}/{self.path.name}"

    @cached_property
    def constants(self) -> list[str]:
        """The names of the values that are not functions."""
        return [name for name, value in self.values.items() if not value.parameters]

    @cached_property
    def defaults(self) -> dict[str, Output]:
        return {name: output for name, output in self.outputs.items() if output.has_default}
