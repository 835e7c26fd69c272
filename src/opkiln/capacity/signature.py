"""Holds the [operator] table to the OpDef. Rules address parameters by position, so a mismatch would misread them."""

import json

from opkiln.capacity.model import AttributeDeclaration, Rules
from opkiln.definition import Attribute, Definition
from opkiln.errors import RulesError


def check_signature(rules: Rules, definition: Definition) -> None:
    """Raises RulesError, with the line to write, unless the rules list the parameters that the OpDef has."""
    signature, place = rules.signature, f"{rules.path}:{rules.signature.line}"
    for key, listed, defined in (
        ("inputs", signature.inputs, definition.inputs),
        ("outputs", signature.outputs, definition.outputs),
    ):
        names = tuple(parameter.name for parameter in defined)
        if listed != names:
            raise RulesError(f"{place}: {key} is {json.dumps(listed)}; the OpDef needs {key} = {json.dumps(names)}")
        for parameter in defined:
            if parameter.kind == "dynamic":
                raise RulesError(f"{place}: {parameter.name} is a list of tensors, which rules cannot describe")
    if len(signature.attrs) != len(definition.attrs) or not all(map(_agrees, signature.attrs, definition.attrs)):
        found = json.dumps([_written(attr) for attr in signature.attrs])
        needed = json.dumps([_written(_declaration(attr)) for attr in definition.attrs])
        raise RulesError(f"{place}: attrs is {found}; the OpDef needs attrs = {needed}")


def _declaration(attr: Attribute) -> AttributeDeclaration:
    if attr.kind not in ("bool", "int"):
        return AttributeDeclaration(attr.name, None, None)
    return AttributeDeclaration(attr.name, attr.kind, None if attr.required else int(attr.default))


def _agrees(listed: AttributeDeclaration, attr: Attribute) -> bool:
    full = _declaration(attr)
    return listed.name == full.name and listed.kind in (None, full.kind) and listed.default in (None, full.default)


def _written(attr: AttributeDeclaration) -> str:
    default = "" if attr.default is None else f" = {bool(attr.default) if attr.kind == 'bool' else attr.default}"
    return f"{attr.name}: {attr.kind}{default}" if attr.kind else attr.name
