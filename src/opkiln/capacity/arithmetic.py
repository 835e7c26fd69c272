"""The operations of the rules language on 64-bit integers. templates/arithmetic.h.j2 has the same ones in C++."""

import operator
from collections.abc import Callable

LARGEST = 2**63 - 1
SMALLEST = -(2**63)


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ArithmeticError("has a negative exponent")
    # Past 64 only the parity matters: any base but -1, 0 and 1 has overflowed.
    return int(base ** min(exponent, 64 + exponent % 2))


# The C++ name: how an operation is written in a message, and what it does.
OPERATIONS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "Add": ("{} + {}", operator.add),
    "Subtract": ("{} - {}", operator.sub),
    "Multiply": ("{} * {}", operator.mul),
    "FloorDivide": ("{} // {}", operator.floordiv),
    "Modulo": ("{} % {}", operator.mod),
    "Power": ("{} ** {}", _power),
    "CeilDivide": ("ceil_div({}, {})", _ceil_div),
    "RoundUp": ("round_up({}, {})", lambda a, b: _ceil_div(a, b) * b),
    "Min": ("min({}, {})", min),
    "Max": ("max({}, {})", max),
    "Equal": ("{} == {}", operator.eq),
    "NotEqual": ("{} != {}", operator.ne),
    "Less": ("{} < {}", operator.lt),
    "LessEqual": ("{} <= {}", operator.le),
    "Greater": ("{} > {}", operator.gt),
    "GreaterEqual": ("{} >= {}", operator.ge),
}


def apply(name: str, a: int, b: int) -> int:
    """Raises ArithmeticError, with the operands in its text, where there is no 64-bit result."""
    written, function = OPERATIONS[name]
    try:
        result = int(function(a, b))
    except ZeroDivisionError:
        problem = "divides by zero"
    except ArithmeticError as error:
        problem = str(error)
    else:
        if SMALLEST <= result <= LARGEST:
            return result
        problem = "overflows 64 bits"
    raise ArithmeticError(f"{written.format(a, b)} {problem}")
