"""Refuses rules that are circular, or whose evaluation would be long or deep, before anything evaluates them."""

from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from opkiln.capacity.model import Choice, Expression, Measure, Operation, Rules, Use
from opkiln.errors import RulesError

MAX_CHARACTERS = 1000
MAX_DEPTH = 100
MAX_STEPS = 20_000
MAX_RANK = 8


def check_limits(rules: Rules) -> None:
    archs = {arch for value in rules.values.values() for arch in value.by_arch}
    for arch in (0, *sorted(archs)):  # no SoC has the number 0, which so selects the general formulas
        _Walk(rules, arch).check()


class _Cost(NamedTuple):
    steps: int
    depth: int


class _Walk:
    """Visits everything that one architecture may evaluate. A value is paid for once, a function at every call."""

    def __init__(self, rules: Rules, arch: int) -> None:
        self._rules, self._arch = rules, arch
        self._costs: dict[str, _Cost] = {}
        self._open: list[str] = []
        self._steps = 0

    def check(self) -> None:
        for name in (*self._rules.values, *self._rules.defaults):
            self._named(name, 0)
        for requirement in self._rules.requirements:
            shown = (part for part in requirement.message if not isinstance(part, str))
            self._pay((requirement.condition, *shown), requirement.line, 0)
        for output in self._rules.outputs.values():
            self._pay([output.written] if output.written else [], output.line, 0)

    def _fail(self, line: int, message: str) -> NoReturn:
        raise RulesError(f"{self._rules.path}:{line}: {message}")

    def _named(self, name: str, above: int) -> _Cost:
        """The cost of a value, a function's body or an output's default size."""
        if name not in self._costs:
            expressions: Iterable[Expression]
            if name in self._rules.values:
                formula = self._rules.values[name].formula(self._arch)
                expressions, line = [formula.expression], formula.line
            else:
                output = self._rules.outputs[name]
                line = output.line
                expressions = [Measure(output.like, "rank", line)] if output.like else output.shape or ()
            if name in self._open:
                cycle = (*self._open[self._open.index(name) :], name)
                steps = (step if step in self._rules.values else f"the default size of {step}" for step in cycle)
                self._fail(line, f"a definition depends on itself: {' -> '.join(steps)}")
            self._open.append(name)
            self._costs[name] = self._pay(expressions, line, above)
            self._open.pop()
        return self._costs[name]

    def _pay(self, expressions: Iterable[Expression], line: int, above: int) -> _Cost:
        cost = _together([self._cost(expression, line, above) for expression in expressions])
        self._steps += cost.steps
        if self._steps > MAX_STEPS:
            self._fail(line, f"the rules take more than {MAX_STEPS} steps, which is the limit")
        return cost

    def _cost(self, expression: Expression, line: int, above: int) -> _Cost:
        self._check_depth(above + 1, line)
        operands = expression.operands if isinstance(expression, Use | Operation | Choice) else ()
        parts = [self._cost(operand, line, above + 1) for operand in operands]
        if isinstance(expression, Use):
            body = self._named(expression.name, above + 1)
            parts.append(body if operands else _Cost(0, body.depth))
        elif isinstance(expression, Measure) and expression.needs_shape:
            output = self._rules.outputs.get(expression.tensor)
            if output and output.has_default:
                parts.append(_Cost(0, self._named(expression.tensor, above + 1).depth))
        steps, depth = _together(parts)
        self._check_depth(depth + 1, line)
        return _Cost(steps + 1, depth + 1)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            self._fail(line, f"expressions and the names they use nest more than {MAX_DEPTH} deep, which is the limit")


def _together(costs: list[_Cost]) -> _Cost:
    return _Cost(sum(cost.steps for cost in costs), max((cost.depth for cost in costs), default=0))
