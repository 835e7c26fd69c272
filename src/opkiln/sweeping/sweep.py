"""Runs the lengths of a sweep, and reports the smallest that fails."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opkiln.definition import Definition
from opkiln.errors import KernelError, TilingError, UsageError
from opkiln.runtime import Operator
from opkiln.sweeping.calls import Calls, Shapes, members
from opkiln.sweeping.edges import find_lengths, last_before_change
from opkiln.sweeping.patterns import describe_places, describe_values
from opkiln.sweeping.values import Values
from opkiln.validation.compare import as_arrays, describe_element
from opkiln.validation.tolerance import Tolerance

_ELEMENTS_SHOWN = 3
_REFUSAL_HINT = "If it should, say which sizes it takes, as with shapes=lambda n: {'x': (64 * n,)} or longest=4096."


def dtype_combinations(definition: Definition) -> dict[str, dict[str, str]]:
    """The dtype of each tensor, by a name such as "float16" or "float16_float16_int32"."""
    rows = map(definition.dtypes, range(definition.combinations))
    return {"_".join(row.values() if len(kinds := set(row.values())) > 1 else kinds): row for row in rows}


class Sweep:
    def __init__(self, op: Operator, dtypes: Mapping[str, str], rng: np.random.Generator) -> None:
        self._op = op
        self._rng = rng
        self.dtypes = dtypes
        """Of each input and output, by name."""

    def __call__(
        self,
        reference: Callable[..., Any],
        *,
        shapes: Shapes | None = None,
        values: Mapping[str, Values] | None = None,
        attrs: Mapping[str, Any] | None = None,
        ulps: float = 0,
        rtol: float = 0,
        atol: float = 0,
        longest: int | None = None,
        also: Iterable[int] = (),
        op: Operator | None = None,
    ) -> list[int]:
        """Raises AssertionError for a wrong result, or what the operator raised. Returns the lengths that it ran."""
        __tracebackhide__ = True
        if longest is not None and longest < 1:
            raise UsageError(f"longest is {longest}, but it must be at least 1")
        calls = Calls(op or self._op, self.dtypes, shapes, values or {}, attrs or {}, self._rng)
        lengths = sorted({*find_lengths(calls, longest), *also})
        with np.errstate(all="ignore"):
            failure = _Run(calls, reference, Tolerance(ulps, rtol, atol)).failure(lengths)
        if failure:
            raise failure
        return lengths


class _Mismatch(NamedTuple):
    output: str
    actual: NDArray[Any]
    expected: NDArray[Any]
    wrong: NDArray[np.intp]
    inputs: list[Any]


class _Run:
    def __init__(self, calls: Calls, reference: Callable[..., Any], tolerance: Tolerance) -> None:
        self._calls = calls
        self._reference = reference
        self._tolerance = tolerance
        self._compared = 0

    def failure(self, lengths: list[int]) -> Exception | None:
        first, problem = next(((length, found) for length in lengths if (found := self._try(length))), (0, None))
        if problem is None:
            return None if self._compared else AssertionError("the sweep compares no elements")
        fails = cache(lambda length: bool(self._try(length)))
        smallest, position = first, lengths.index(first)
        # Another launch that hangs would use up the test's time.
        hangs = isinstance(problem, KernelError) and any(finding.kind == "timeout" for finding in problem.findings)
        if position and not hangs:
            smallest = last_before_change(lengths[position - 1], first, fails) + 1
            problem = problem if smallest == first else self._try(smallest) or problem
        where = f"{self._calls.describe(smallest)} (length {smallest}, the smallest found to fail)"
        if isinstance(problem, KernelError):
            return KernelError(f"{problem}\nin the sweep, at {where}", problem.findings, problem.output)
        if isinstance(problem, TilingError):
            return TilingError(f"{problem}\nTiling does not accept {where}. {_REFUSAL_HINT}")
        lines = [f"{self._calls.op.name} is wrong for {where}"]
        if isinstance(problem, str):
            return AssertionError(f"{lines[0]}\n{problem}")
        lines += self._describe(smallest, problem, _ELEMENTS_SHOWN)
        return AssertionError("\n".join([*lines, *self._describe_longer(lengths, position)]))

    def _describe_longer(self, lengths: list[int], position: int) -> Iterator[str]:
        """A short tensor seldom shows a pattern."""
        failing, longest = [lengths[position]], None
        for length in lengths[position + 1 :]:
            if isinstance(found := self._try(length), _Mismatch):
                failing.append(length)
                longest = found
            elif found:
                yield f"Length {length} fails in another way: {str(found).splitlines()[0]}"
                break
        else:
            yield f"Wrong at {len(failing)} of the {len(lengths)} lengths from {lengths[0]} to {lengths[-1]}."
        if longest:
            yield f"At length {failing[-1]}:"
            yield from self._describe(failing[-1], longest, 0)

    def _describe(self, length: int, mismatch: _Mismatch, shown: int) -> Iterator[str]:
        output, actual, expected, wrong, inputs = mismatch
        places = describe_places(wrong, actual, self._calls.tiling(length))
        yield f"  {wrong.size} of {actual.size} elements of {output} differ: {places}"
        named = zip(self._calls.definition.inputs, inputs, strict=True)
        single = {parameter.name: tensor for parameter, tensor in named if isinstance(tensor, np.ndarray)}
        if likeness := describe_values(wrong, actual, expected, single):
            yield f"  {likeness}"
        for at in wrong[:shown]:
            index, values = describe_element(actual, expected, int(at))
            yield f"  {output}{index} is {values}"

    def _try(self, length: int) -> _Mismatch | KernelError | TilingError | str | None:
        inputs = self._calls.inputs(length)
        try:
            results = self._calls.run(length, inputs)
        except (KernelError, TilingError) as error:
            return error
        for tensor in (tensor for argument in inputs for tensor in members(argument)):
            tensor.flags.writeable = False
        references = self._reference(*inputs, **self._calls.attrs)
        outputs = self._calls.definition.outputs
        references = as_arrays(references) if len(outputs) > 1 else (references,)
        if len(references) != len(outputs):
            names = ", ".join(output.name for output in outputs)
            raise UsageError(f"the reference gives {len(references)} results; it needs one for each of {names}")
        for output, result, reference in zip(outputs, results, references, strict=True):
            if reference is None:
                continue
            found = members(result)
            needed = list(reference) if output.kind == "dynamic" else [reference]
            if len(found) != len(needed):
                return f"  {output.name} has {len(found)} tensors; expected {len(needed)}"
            for member, (actual, expected) in enumerate(zip(found, map(np.asarray, needed), strict=True)):
                name = f"{output.name}[{member}]" if output.kind == "dynamic" else output.name
                if actual.shape != expected.shape:
                    return f"  {name} has the shape {list(actual.shape)}; expected {list(expected.shape)}"
                self._compared += actual.size
                expected = expected.astype(actual.dtype, copy=False)
                if (wrong := self._tolerance.exceeded(actual, expected)).size:
                    return _Mismatch(name, actual, expected, wrong, inputs)
        return None
