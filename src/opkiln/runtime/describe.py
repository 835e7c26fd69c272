"""`python -m opkiln.runtime.describe HOST_SO SOC_JSON OUT_JSON [RULES]`: writes a host library's Definition.

The build runs this in a process of its own, because loading the library runs the operator's code. It fails if the
capacity rules list other parameters than the OpDef.
"""

import math
import os
import sys
from pathlib import Path
from typing import Any

import msgspec

from opkiln import _native
from opkiln.capacity import load_rules
from opkiln.capacity.signature import check_signature
from opkiln.codegen import write_if_changed
from opkiln.definition import Definition, snake_case
from opkiln.dtypes import BY_NAME
from opkiln.errors import BuildError, Error
from opkiln.layouts.dwarf import read_layouts
from opkiln.runtime.failures import translate
from opkiln.soc import Soc


def describe(host_library: Path, soc: Soc) -> Definition:
    try:
        found = _native.describe(os.fsencode(host_library), soc)
    except _native.Failure as failure:
        raise translate(failure, host_library.name) from None
    definition = msgspec.convert({**_for_json(found), "name": snake_case(found["type"])}, Definition)
    for parameter in (*definition.inputs, *definition.outputs):
        if unsupported := [dtype for dtype in parameter.dtypes if dtype not in BY_NAME]:
            raise BuildError(f"{definition.type}: '{parameter.name}' has {unsupported[0]}, which is not supported")
    return msgspec.structs.replace(definition, layouts=read_layouts(host_library))


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_json(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def main(host_library: str, soc_file: str, definition_file: str, rules_file: str | None = None) -> int:
    try:
        definition = describe(Path(host_library), msgspec.json.decode(Path(soc_file).read_bytes(), type=Soc))
        if rules_file:
            check_signature(load_rules(rules_file), definition)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    write_if_changed(Path(definition_file), msgspec.json.format(msgspec.json.encode(definition)))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
