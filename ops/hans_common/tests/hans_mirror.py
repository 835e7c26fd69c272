"""Makes every kernel test a differential test of the host kernel."""

import numpy as np
from hans_scenarios import assert_same_bytes

import opkiln
from opkiln.runtime import SIMD_LEVELS


class Mirrored:
    """Stands in for an operator on the simulator, and repeats each call on the host kernel at every SIMD level.

    That must fail with the same error, or leave the same bytes in the inputs and in the outputs that the call supplies.
    """

    def __init__(self, op):
        self._op = op

    def __getattr__(self, name):
        return getattr(self._op, name)

    def using(self, **options):
        return Mirrored(self._op.using(**options))

    def __call__(self, *inputs, out=None, **attrs):
        given = {id(array): array for array in (*inputs, *(out if isinstance(out, tuple) else [out]))}
        given.pop(id(None), None)
        on_host = {}
        for level in SIMD_LEVELS:
            copies = {key: array.copy() for key, array in given.items()}
            outputs = tuple(copies.get(id(array)) for array in out) if isinstance(out, tuple) else copies.get(id(out))
            host = self._op.using(platform="cpu", simd=level)
            assert host.simd == level
            _, error = _attempt(host, [copies[id(array)] for array in inputs], outputs, attrs)
            on_host[level] = copies, error

        result, expected_error = _attempt(self._op, inputs, out, attrs)
        for level, (copies, error) in on_host.items():
            assert _gist(error) == _gist(expected_error), f"the {level} host kernel and the simulator disagree"
            for index, (key, array) in enumerate({} if error else given.items()):
                name = f"argument {index} after the {level} host kernel, against the simulator,"
                assert_same_bytes(name, copies[key], np.ascontiguousarray(array))
        if expected_error:
            raise expected_error
        return result


def _attempt(op, inputs, out, attrs):
    try:
        return op(*inputs, out=out, **attrs), None
    except opkiln.Error as error:
        return None, error


def _gist(error):
    """A kernel's error without its place in the source. Of several cores that fail, a host kernel names the first."""
    if isinstance(error, opkiln.KernelError):
        return error.findings[0].kind, error.findings[0].message
    return repr(error)
