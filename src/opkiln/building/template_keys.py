"""What generated code must know of a kernel's template tiling keys. Their values are left to the compiler."""

import re
from typing import NamedTuple

from opkiln.definition import Definition
from opkiln.discovery import without_comments
from opkiln.dtypes import BY_NAME, DTYPES

_DECLARATION = re.compile(r"\bASCENDC_TPL_ARGS_DECL\s*\((.*?)(?=\bASCENDC_TPL_(?:SEL|ARGS_DECL)\b|\Z)", re.DOTALL)
_ARGUMENT = re.compile(r"\bASCENDC_TPL_(\w+)_DECL\s*\(\s*(\w+)(?:[^()]*?ASCENDC_TPL_(INPUT|OUTPUT)\s*\(\s*(\d+))?")


class Argument(NamedTuple):
    kind: str
    """Such as "UINT". The value of a "DATATYPE" stands for a type."""
    name: str
    side: str
    """If it follows a tensor: INPUT or OUTPUT, and the tensor's place there."""
    place: str


class TemplateKeys(NamedTuple):
    declarations: tuple[tuple[Argument, ...], ...]
    """There may be one in each branch of an #if."""
    types: dict[int, str]
    argument_count: int

    def fixed_arguments(self, definition: Definition, combination: int) -> str:
        """C++ for the values that a combination gives to the arguments that follow a tensor."""
        fixed = {}
        for kind, name, side, place in (argument for arguments in self.declarations for argument in arguments):
            tensors = definition.inputs if side == "INPUT" else definition.outputs
            if side and int(place) < len(tensors):
                tensor = tensors[int(place)]
                is_format = kind == "FORMAT"
                fixed[name] = tensor.formats[combination] if is_format else BY_NAME[tensor.dtypes[combination]].value
        return ", ".join(f'{{"{name}", 0, false, {{{value}}}}}' for name, value in fixed.items())


def read_template_keys(definition: Definition, texts: list[bytes]) -> TemplateKeys | None:
    """None unless the kernel function is a template whose arguments the sources declare."""
    if not any(b"ASCENDC_TPL_ARGS_DECL" in text for text in texts):
        return None
    codes = [without_comments(text).decode(errors="replace") for text in texts]
    code = "\n".join(codes)
    if not re.search(rf"\btemplate\s*<[^;{{}}]*\bvoid\s+{re.escape(definition.kernel_function)}\s*\(", code):
        return None
    bodies = [body for each in codes for body in _DECLARATION.findall(each)]
    declarations = dict.fromkeys(tuple(map(Argument._make, _ARGUMENT.findall(body))) for body in bodies)
    named = set(re.findall(r"\bC_(DT_\w+)", code))
    types = {dtype.value: dtype.kernel_type for dtype in DTYPES if dtype.enumerator in named}
    return TemplateKeys(tuple(declarations), types, len(definition.inputs) + len(definition.outputs) + 2)
