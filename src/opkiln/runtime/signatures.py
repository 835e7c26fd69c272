"""An OpDef in Python's terms, for `help()` and for a wheel's type stubs."""

from opkiln.definition import Attribute, Definition, Parameter

ATTRIBUTE_TYPES = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "string": "str",
    "list_bool": "Sequence[bool]",
    "list_int": "Sequence[int]",
    "list_float": "Sequence[float]",
    "list_list_int": "Sequence[Sequence[int]]",
}


def docstring(definition: Definition) -> str:
    inputs = [parameter.name for parameter in definition.inputs]
    keywords = [attr.name if attr.required else f"{attr.name}={attr.default!r}" for attr in definition.attrs]
    lines = [f"{definition.name}({', '.join([*inputs, '*', 'out=None', *keywords])})", ""]
    lines.append(f"The {definition.type} operator, for {', '.join(definition.socs)}.")
    sections = {
        "Inputs": [_parameter_line(parameter, in_place=False) for parameter in definition.inputs],
        "Attributes": [_attribute_line(attr) for attr in definition.attrs],
        "Outputs": [_parameter_line(output, in_place=definition.is_in_place(output)) for output in definition.outputs],
    }
    for title, entries in sections.items():
        if entries:
            lines += ["", f"{title}:", *(f"    {entry}" for entry in entries)]
    return "\n".join(lines)


def _parameter_line(parameter: Parameter, *, in_place: bool) -> str:
    kind = {"required": "", "optional": " (optional)", "dynamic": " (a list)"}[parameter.kind]
    return f"{parameter.name}{' (in place)' if in_place else kind}: {', '.join(dict.fromkeys(parameter.dtypes))}"


def _attribute_line(attr: Attribute) -> str:
    return f"{attr.name}: {ATTRIBUTE_TYPES[attr.kind]}, {'required' if attr.required else f'default {attr.default!r}'}"
