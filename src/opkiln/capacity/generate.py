"""Rules to C++11: `python -m opkiln.capacity.generate RULES_TOML OP_NAME OUT_DIR`."""

import re
import sys
from pathlib import Path

from opkiln.capacity import model
from opkiln.capacity.loading import load_rules
from opkiln.codegen import render, write_if_changed
from opkiln.errors import Error, UsageError

_TEMPLATES = Path(__file__).parent / "templates"
_MEMORIES = {"ub": "UB", "l1": "L1", "l0a": "L0_A", "l0b": "L0_B", "l0c": "L0_C", "l2": "L2"}
_CORES = {"aiv_cores": "GetCoreNumAiv", "aic_cores": "GetCoreNumAic"}


def to_cpp(expression: model.Expression) -> str:
    """Operands go in braces, which C++ evaluates from left to right, so the first fault is the one Python meets."""
    match expression:
        case model.Number(value):
            return str(value)
        case model.Parameter(index):
            return f"arguments[{index}]"
        case model.Attribute(name):
            return f"attr_{name}"
        case model.Resource(name):
            return f"soc_{name}"
        case model.Measure(tensor, what, line, axis):
            sized = f"Sized_{tensor}()" if expression.needs_shape else f"tensor_{tensor}"
            if what == "present":
                return f"Present({sized})"
            return f"Dimension({sized}, {axis}, {line})" if what == "shape" else f"{what.title()}({sized}, {line})"
        case model.Use(name, operands):
            return f"Value_{name}({{{{{', '.join(map(to_cpp, operands))}}}}})" if operands else f"Value_{name}()"
        case model.Operation(name, operands, line):
            return f"{name}({{{', '.join(map(to_cpp, operands))}}}, {line})"
        case model.Choice(operands):
            return "(Holds({}) ? {} : {})".format(*map(to_cpp, operands))


def generate(rules: model.Rules, op_name: str, folder: Path) -> None:
    """Writes `<op>_capacity.h` and `<op>_rules.cpp`, each only if it would change."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", op_name):
        raise UsageError(f"{rules.path}: {op_name!r} cannot name an operator; use ASCII letters, digits and _")
    for name in ("capacity.h", "rules.cpp"):
        text = render(_TEMPLATES / f"{name}.j2", op=op_name, rules=rules, cpp=to_cpp, memories=_MEMORIES, cores=_CORES)
        write_if_changed(folder / f"{op_name}_{name}", text)


def main(arguments: list[str]) -> int:
    try:
        if len(arguments) != 3:
            raise UsageError("usage: python -m opkiln.capacity.generate RULES_TOML OP_NAME OUT_DIR")
        generate(load_rules(arguments[0]), arguments[1], Path(arguments[2]))
    except Error as error:
        print(error, file=sys.stderr)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
