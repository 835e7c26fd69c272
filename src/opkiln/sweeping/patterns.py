"""Says what the wrong elements of an output have in common: where they lie, and what they hold."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opkiln.runtime import Tiling
from opkiln.sweeping.calls import POISON_BYTE
from opkiln.sweeping.edges import BLOCK_BYTES, REPEAT_BYTES, integer_fields
from opkiln.validation.tolerance import element_bytes, is_float, last_place, widened

Indices = NDArray[np.intp]

# Some elements of a spoilt stretch are right by chance: after a ReLU, half of them.
_DENSE = 0.4
_ENOUGH = 4  # elements, for a likeness not to be chance
_ROUNDING_ULPS = 16
_SAMPLE = 4096
_PROBES = 8
_ORIGINS = 1024  # of a probe's value, the nearest


def describe_places(wrong: Indices, output: NDArray[Any], tiling: Tiling) -> str:
    size, first, last = output.size, int(wrong[0]), int(wrong[-1])
    units = _units(output, tiling)
    if wrong.size == size:
        return "all of them"
    if (
        wrong.size >= _ENOUGH
        and (step := int(np.gcd.reduce(np.diff(wrong)))) > 1
        and wrong.size * step >= _DENSE * size
    ):
        within = f", at the same place in each {units[step]}" if step in units else ""
        return f"one element in every {step}, from {first} on{within}"
    for unit, name in units.items():
        start = size - size % unit
        if 0 < start <= first and wrong.size >= _DENSE * (size - start):
            tiles = [units[tile] for tile in units if tile > max(unit, REPEAT_BYTES) and size - size % tile == start]
            return f"only the tail, from {start} on, after the last whole {' and '.join([name, *tiles[-1:]])}"
    if share := _core_share(wrong, size, units, tiling.blocks):
        return share
    for unit, name in units.items():
        if first // unit == tiling.blocks > 1 and first % unit < _ENOUGH and wrong.size >= _DENSE * (size - first):
            return f"all from {first} on, after each of the {tiling.blocks} cores has had one {name}"
    if wrong.size >= _DENSE * (last + 1 - first) and last + 1 - first < (1 - _DENSE / 2) * size:
        return f"only element {first}" if first == last else f"one stretch, from {first} to {last}"
    for unit, name in units.items():
        places = wrong % unit
        low, high = int(places.min()), int(places.max())
        repeats = first // unit < last // unit and high + 1 - low <= unit * (1 - _DENSE / 2)
        if repeats and wrong.size >= max(_ENOUGH, _DENSE * (size // unit) * (high + 1 - low)):
            return f"only elements {low} to {high} of each {name}"
    return f"spread from {first} to {last}"


def _units(output: NDArray[Any], tiling: Tiling) -> dict[int, str]:
    """The lengths of the pieces that the output may be made in, the shortest first."""
    units = {value: f"{name} of {value}" for name, value in integer_fields(tiling).items()}
    units |= {REPEAT_BYTES // output.itemsize: f"{REPEAT_BYTES}-byte repeat"}
    units |= {BLOCK_BYTES // output.itemsize: f"{BLOCK_BYTES}-byte block"}
    if output.ndim > 1:
        units[output.shape[-1]] = "row"
    return {unit: units[unit] for unit in sorted(units) if 1 < unit < output.size}


def _core_share(wrong: Indices, size: int, units: Mapping[int, str], cores: int) -> str | None:
    """Who wrote what is not recorded, so this tries the usual ways to deal an output out."""
    if cores < 2 or wrong.size < _ENOUGH:
        return None
    for unit in sorted({*units, max(1, size // cores), -(-size // cores)}):
        if not cores - 1 < size / unit:
            continue
        counts = np.bincount(wrong // unit % cores, minlength=cores)
        rounds, rest = divmod(size, unit * cores)
        shares = rounds * unit + np.clip(rest - unit * np.arange(cores), 0, unit)
        spoilt, clean = np.flatnonzero(counts >= _DENSE * shares), np.flatnonzero(counts == 0)
        dealing = f"of {cores}, if the cores take {unit} elements each in turn"
        if spoilt.size == 1 and clean.size == cores - 1:
            return f"one core's share: that of core {spoilt[0]} {dealing}"
        if clean.size == 1 and spoilt.size == cores - 1:
            return f"every core's share but that of core {clean[0]} {dealing}"
    return None


def describe_values(
    wrong: Indices, actual: NDArray[Any], expected: NDArray[Any], inputs: Mapping[str, NDArray[Any]]
) -> str | None:
    actual, expected = actual.reshape(-1), expected.reshape(-1)
    found, needed = widened(actual[wrong]), widened(expected[wrong])
    if (element_bytes(actual[wrong]) == POISON_BYTE).all():
        return f"unwritten: they hold the fill of new memory, 0x{POISON_BYTE:X}"
    if not found.any():
        return "they are zero"
    if not np.isfinite(found).any():
        return "they are NaN or infinite"
    if wrong.size >= _ENOUGH:
        for name, tensor in inputs.items():
            if tensor.size == actual.size and (widened(tensor.reshape(-1)[wrong]) == found).all():
                return f"they are the elements of {name}, unchanged"
    if rounding := _rounding(np.abs(found - needed), wrong, expected):
        return rounding
    return _shift(wrong, actual, expected) or _proportion(found, needed) if wrong.size >= _ENOUGH else None


def _rounding(errors: NDArray[Any], wrong: Indices, expected: NDArray[Any]) -> str | None:
    if not is_float(expected):
        return "rounding, perhaps: each is off by one, which atol=1 allows" if (errors == 1).all() else None
    places = last_place(expected[wrong])
    # In an 8-bit float a few last places are the whole number.
    if (errors <= np.minimum(_ROUNDING_ULPS * places, np.abs(widened(expected[wrong])) / 8 + places)).all():
        return f"rounding: ulps={math.ceil((errors / places).max())} allows it"
    # Where terms cancel, the error is that of the terms, of which the largest results give an idea.
    sizes = np.abs(widened(expected))
    if (errors <= 2 * last_place(expected[[np.argmax(np.where(np.isfinite(sizes), sizes, 0))]])).all():
        return f"rounding, to judge by the largest results: the errors are at most {errors.max():.2g}; see atol"
    return None


def _shift(wrong: Indices, actual: NDArray[Any], expected: NDArray[Any]) -> str | None:
    sample = wrong[:: -(-wrong.size // _SAMPLE)]
    votes: Counter[int] = Counter()
    for at in sample[:: -(-sample.size // _PROBES)]:
        shifts = np.flatnonzero(expected == actual[at]) - at
        votes.update(shifts[np.argsort(np.abs(shifts))[:_ORIGINS]].tolist())
    for shift, _ in votes.most_common(_PROBES):
        inside = sample[(sample + shift >= 0) & (sample + shift < expected.size)]
        if inside.size >= max(_ENOUGH, sample.size / 2) and np.mean(actual[inside] == expected[inside + shift]) > 0.9:
            return f"shifted: element i holds what belongs at i {'+' if shift > 0 else '-'} {abs(shift)}"
    return None


def _proportion(found: NDArray[Any], needed: NDArray[Any]) -> str | None:
    for words, relation in (
        ("the expected values times", found / needed),
        ("the expected values plus", found - needed),
    ):
        middle = np.median(relation.real)
        if np.isfinite(middle) and np.mean(np.abs(relation - middle) <= abs(middle) / 100) > 0.95 and middle != 1:
            return f"they are {words} {float(middle):.3g}"
    return None
