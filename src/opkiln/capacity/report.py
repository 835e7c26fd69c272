"""What the rules say about a call that may be only partly known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opkiln.capacity.evaluation import Call, Evaluation, MissingError
from opkiln.capacity.model import Measure, Rules
from opkiln.errors import RulesError


@dataclass
class Report:
    values: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, dict[str, object]] = field(default_factory=dict)  # shape, bytes, default
    refusal: str | None = None
    not_given: list[str] = field(default_factory=list)  # tensors and attributes that something left out depends on


def report(rules: Rules, call: Call) -> Report:
    """Everything that can be computed is, even for a refused call: its values say what would be accepted."""
    evaluation, result = Evaluation(rules, call), Report()

    @contextmanager
    def attempt() -> Iterator[None]:
        try:
            yield
        except MissingError as error:
            result.not_given = list(dict.fromkeys((*result.not_given, error.name)))
        except RulesError as error:
            result.refusal = result.refusal or str(error)

    for requirement in rules.requirements:
        with attempt():
            result.refusal = result.refusal or evaluation.refusal(requirement)
    for name in rules.constants:
        with attempt():
            result.values[name] = evaluation.value(name)
    for name, output in rules.defaults.items():
        with attempt():
            result.outputs[name] = {
                "shape": list(evaluation.shape(name, output.line)),
                "bytes": evaluation.evaluate(Measure(name, "bytes", output.line)),
                "default": call.tensors[name].shape is None,
            }
    return result
