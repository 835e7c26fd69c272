"""Evaluates rules in Python, with the results and the messages of the generated C++."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from opkiln.capacity import arithmetic, model
from opkiln.errors import RulesError

if TYPE_CHECKING:
    from opkiln.soc import Soc


class MissingError(RulesError):
    """The rules read something that the call does not give."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...] | None  # None: not known, so an output has its default size
    bits: int  # of an element; 0 if the dtype is not known


@dataclass(frozen=True)
class Call:
    soc: "Soc"
    tensors: Mapping[str, Tensor]  # an absent one is left out
    attrs: Mapping[str, int] = field(default_factory=dict)


def _resource(soc: "Soc", name: str) -> int:
    """What PlatformAscendC tells a tiling function, which is not always the figure in the SoC's profile."""
    if name == "aiv_cores" and not soc.architecture.core_macros:
        return soc.aic_cores  # each AI core has a vector unit of its own
    withheld = 256 if soc.arch == 2201 and name in ("ub_bytes", "l1_bytes") else 0  # for messages between cores
    return max(0, int(getattr(soc, name)) - withheld)


class Evaluation:
    """The rules applied to one call. A method raises RulesError where an expression has no 64-bit result."""

    def __init__(self, rules: model.Rules, call: Call) -> None:
        self._rules, self._call = rules, call
        self._values: dict[str, int] = {}
        self._shapes: dict[str, tuple[int, ...]] = {}

    def check(self) -> str | None:
        """Why the call is refused, or None. As in tiling: each requirement in order, then every value."""
        try:
            for requirement in self._rules.requirements:
                if (refusal := self.refusal(requirement)) is not None:
                    return refusal
            for name in self._rules.constants:
                self.value(name)
        except RulesError as error:
            return str(error)
        return None

    def refusal(self, requirement: model.Requirement) -> str | None:
        if not requirement.applies(self._call.soc.arch) or self.evaluate(requirement.condition):
            return None
        return "".join(part if isinstance(part, str) else str(self.evaluate(part)) for part in requirement.message)

    def value(self, name: str) -> int:
        if name not in self._values:
            self._values[name] = self.evaluate(self._rules.values[name].formula(self._call.soc.arch).expression)
        return self._values[name]

    def shape(self, name: str, line: int) -> tuple[int, ...]:
        """The tensor's given shape, or else its default one."""
        given = self._tensor(name, line).shape
        if given is not None:
            return given
        if name not in self._shapes:
            self._shapes[name] = self._default_shape(name, line)
        return self._shapes[name]

    def evaluate(self, expression: model.Expression, arguments: tuple[int, ...] = ()) -> int:
        match expression:
            case model.Number(value):
                return value
            case model.Parameter(index):
                return arguments[index]
            case model.Attribute(name):
                given = self._call.attrs.get(name, self._rules.signature.readable_attrs[name].default)
                if given is None:
                    raise MissingError(f"the attribute {name} is missing", name)
                return int(given)
            case model.Resource(name):
                return _resource(self._call.soc, name)
            case model.Measure():
                return self._measure(expression)
            case model.Use(name, operands):
                if not operands:
                    return self.value(name)
                body = self._rules.values[name].formula(self._call.soc.arch).expression
                return self.evaluate(body, tuple(self.evaluate(operand, arguments) for operand in operands))
            case model.Operation(name, operands, line):
                return self._apply(name, *(self.evaluate(operand, arguments) for operand in operands), line=line)
            case model.Choice(operands):
                return self.evaluate(operands[1 if self.evaluate(operands[0], arguments) else 2], arguments)

    def _at(self, line: int, message: str) -> str:
        return f"{self._rules.label}:{line}: {message}"

    def _apply(self, name: str, *operands: int, line: int) -> int:
        try:
            return arithmetic.apply(name, *operands)
        except ArithmeticError as error:
            raise RulesError(self._at(line, str(error))) from None

    def _tensor(self, name: str, line: int) -> Tensor:
        if name not in self._call.tensors:
            raise MissingError(self._at(line, f"{name} is missing"), name)
        return self._call.tensors[name]

    def _default_shape(self, name: str, line: int) -> tuple[int, ...]:
        output = self._rules.outputs.get(name)
        if output and output.like:
            return self.shape(output.like, output.line)
        if not output or output.shape is None:
            raise MissingError(self._at(line, f"the shape of {name} is not known"), name)
        shape = []
        for dimension in output.shape:
            shape.append(self.evaluate(dimension))
            if shape[-1] < 0:
                raise RulesError(self._at(output.line, f"the default size of {name} is negative: {shape[-1]}"))
        return tuple(shape)

    def _measure(self, measure: model.Measure) -> int:
        name, what, line = measure.tensor, measure.what, measure.line
        if what == "present":
            return int(name in self._call.tensors)
        if what == "itemsize":
            if (bits := self._bits(name, line)) % 8:
                raise RulesError(self._at(line, f"{name} has {bits}-bit elements, so no itemsize in bytes"))
            return bits // 8
        shape = self.shape(name, line)
        if what == "rank":
            return len(shape)
        if what == "shape":
            if not -len(shape) <= measure.axis < len(shape):
                raise RulesError(self._at(line, f"{name} has rank {len(shape)}, so no axis {measure.axis}"))
            return shape[measure.axis]
        elements = 1
        for dimension in shape:
            elements = self._apply("Multiply", elements, dimension, line=line)
        if what == "elements":
            return elements
        if (bits := self._bits(name, line)) % 8:
            return -(-self._apply("Multiply", elements, bits, line=line) // 8)
        return self._apply("Multiply", elements, bits // 8, line=line)

    def _bits(self, name: str, line: int) -> int:
        if (bits := self._tensor(name, line).bits) <= 0:
            raise MissingError(self._at(line, f"the element size of {name} is not known"), name)
        return bits
