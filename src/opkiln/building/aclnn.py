"""Plans an operator's aclnn functions for the simulator: the headers that callers include, and a library."""

import re
from pathlib import Path
from typing import NamedTuple

from opkiln.building.plan import Plan
from opkiln.building.steps import generator_version
from opkiln.building.toolchain import Toolchain
from opkiln.codegen import generate, render, write_if_changed
from opkiln.definition import Definition, Parameter

_NUMBERS = {"bool": "bool", "int": "int64_t", "float": "double"}
_POINTERS = {
    "string": "char*",
    "list_bool": "const aclBoolArray*",
    "list_int": "const aclIntArray*",
    "list_float": "const aclFloatArray*",
}


class _Argument(NamedTuple):
    type: str
    name: str
    is_number: bool = False


def include_folder(library: Path) -> Path:
    return library.with_name("aclnn")


class AclnnPlanner:
    def __init__(self, toolchain: Toolchain, build_dir: Path) -> None:
        self.toolchain = toolchain
        self.generator = generator_version("codegen")
        side = toolchain.side("acl", "opkiln_program", ["-O1"], (), build_dir / "aclnn")
        self.side = side._replace(libraries=[toolchain.acl_library])

    def plan(self, definition: Definition, out: Path) -> Plan:
        name, function = definition.name, definition.aclnn_function
        library, source = out / f"{name}_aclnn.so", out / "aclnn.cpp"
        first_phases = {f"{function}GetWorkspaceSize": _arguments(definition, arrays=True)}
        if any(parameter.aclnn_form == "array" for parameter in definition.inputs):
            first_phases[f"{function}TensorGetWorkspaceSize"] = _arguments(definition, arrays=False)
        values = {"type": definition.type, "function": function, "first_phases": first_phases}
        origin = (self.generator, values)
        header = include_folder(library) / f"aclnn_{name}.h"
        generate(header, origin, lambda: render("aclnn.cpp.j2", **values, defines=False))
        generate(source, origin, lambda: render("aclnn.cpp.j2", **values, defines=True))
        write_if_changed(header.parent / "aclnnop" / header.name, f'#include "../{header.name}"\n')
        target = source.with_suffix(".o")
        steps = [
            self.toolchain.compile(f"compiling {function}", self.side, source, target, [], [], "", prelude=False),
            self.toolchain.link(f"linking {library.name}", self.side, [target], library, str(function)),
        ]
        return Plan(library, steps, {})


def _arguments(definition: Definition, *, arrays: bool) -> list[_Argument]:
    written = {output.name for output in definition.outputs}
    arguments = [
        _Argument(("" if given.name in written else "const ") + _handle(given, arrays) + "*", given.name)
        for given in definition.inputs
    ]
    arguments += [
        _Argument((_NUMBERS | _POINTERS)[attr.kind], attr.name, attr.kind in _NUMBERS) for attr in definition.attrs
    ]
    arguments += [
        _Argument(f"const {_handle(output, arrays)}*", output.name)
        for output in definition.outputs
        if not definition.is_in_place(output)
    ]
    # A name may be any text, so it goes only into a comment, and made harmless.
    return [argument._replace(name=re.sub(r"\W", "_", argument.name, flags=re.ASCII)) for argument in arguments]


def _handle(parameter: Parameter, arrays: bool) -> str:
    if parameter.aclnn_form == "array" and arrays:
        return {"float32": "aclFloatArray", "bool": "aclBoolArray"}.get(parameter.dtypes[0], "aclIntArray")
    tensors = "aclTensorList" if parameter.kind == "dynamic" else "aclTensor"
    return {"scalar": "aclScalar", "scalar_list": "aclScalarList"}.get(parameter.aclnn_form, tensors)
