"""Operators as `torch.ops.<vendor>.<op>`. This needs the `torch` extra, and nothing is compiled against PyTorch."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from opkiln.definition import Definition, Parameter
from opkiln.errors import ArgumentError, UsageError
from opkiln.runtime import Operator, Package, TensorSpec

try:
    import torch
except ModuleNotFoundError:
    raise UsageError("opkiln.torch needs PyTorch; install it with `pip install 'opkiln[torch]'`") from None

__all__ = ["register"]

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PYTORCHS_OWN = ("aten", "prim", "prims", "higher_order")
_ATTRIBUTE_TYPES = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "string": "str",
    "list_bool": "bool[]",
    "list_int": "int[]",
    "list_float": "float[]",
    "list_list_int": "int[][]",
}
_KINDS = {"required": "", "optional": "?", "dynamic": "[]"}


def register(package: Package, namespace: str | None = None) -> Any:
    """Defines each operator in `torch.ops.<namespace>`, and returns that. The default namespace is the vendor's name.

    Calls run with the package's options. Registering a name again replaces it.
    """
    if namespace is None:
        if package.manifest is None:
            raise UsageError("this package is not from a wheel, so it has no vendor name; give a namespace")
        namespace = package.manifest.vendor
    if not _NAME.fullmatch(namespace) or namespace in _PYTORCHS_OWN:
        raise UsageError(f"the namespace is {namespace!r}, but it must be an identifier that PyTorch does not use")
    for binding in [_Binding(package[name]) for name in package]:
        binding.define(namespace)
    return getattr(torch.ops, namespace)


class _Binding:
    """PyTorch allows no result to be an input, so an in-place output is only declared as a changed argument."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        definition = operator.definition
        names = [parameter.name for parameter in definition.inputs] + [attr.name for attr in definition.attrs]
        for name in names:
            if not _NAME.fullmatch(name) or names.count(name) > 1:
                raise UsageError(f"{operator.name}: PyTorch needs distinct identifiers as names, and one is {name!r}")
        self.changed = [output.name for output in definition.outputs if definition.is_in_place(output)]
        self.is_result = [not definition.is_in_place(output) for output in definition.outputs]

    def define(self, namespace: str) -> None:
        torch.library.custom_op(
            f"{namespace}::{self.operator.name}",
            self.run,
            mutates_args=self.changed,
            device_types="cpu",
            schema=_schema(self.operator.definition, self.changed),
        ).register_fake(self.fake)

    def run(self, /, *inputs: Any, **attrs: Any) -> Any:
        outputs = self.operator(*_each(_shareable, inputs), **_given(attrs))
        return self._results(_shared_tensor, outputs if len(self.is_result) != 1 else [outputs])

    def fake(self, /, *inputs: Any, **attrs: Any) -> Any:
        """Host code works on numbers, so reading a symbolic size here ties the traced graph to its value."""
        specs = _each(
            lambda tensor: TensorSpec(map(int, tensor.shape), str(tensor.dtype).removeprefix("torch.")), inputs
        )
        outputs = self.operator.tiling(*specs, **_given(attrs)).outputs
        tensors = (tensor for value in inputs for tensor in (value if isinstance(value, list) else [value]))
        device = next((tensor.device for tensor in tensors if tensor is not None), "cpu")
        return self._results(lambda spec: torch.empty(spec.shape, dtype=_dtype(spec.dtype), device=device), outputs)

    def _results(self, convert: Callable[[Any], Any], outputs: Any) -> Any:
        results = _each(convert, [output for output, wanted in zip(outputs, self.is_result, strict=True) if wanted])
        return results[0] if len(results) == 1 else tuple(results) or None


def _schema(definition: Definition, changed: list[str]) -> str:
    def tensor(parameter: Parameter) -> str:
        mark = f"(a{changed.index(parameter.name)}!)" if parameter.name in changed else ""
        return f"Tensor{mark}{_KINDS[parameter.kind]}"

    arguments = [
        f"{tensor(p)} {p.name}{'=None' * (i >= definition.needed_inputs)}" for i, p in enumerate(definition.inputs)
    ]
    # None stands for the OpDef's default, which a schema may be unable to spell.
    attrs = [
        _ATTRIBUTE_TYPES[attr.kind] + (f" {attr.name}" if attr.required else f"? {attr.name}=None")
        for attr in definition.attrs
    ]
    results = [tensor(output) for output in definition.outputs if output.name not in changed]
    return f"({', '.join(arguments + (['*', *attrs] if attrs else []))}) -> ({', '.join(results)})"


def _each(convert: Callable[[Any], Any], values: Any) -> Any:
    """Converts the tensors of a list of parameters, some of which are absent or lists."""
    if isinstance(values, list | tuple):
        return [_each(convert, value) for value in values]
    return None if values is None else convert(values)


def _given(attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attrs.items() if value is not None}


def _dtype(name: str) -> Any:
    if not isinstance(dtype := getattr(torch, name, None), torch.dtype):
        raise ArgumentError(f"an output has dtype {name}, which PyTorch {torch.__version__} does not have")
    return dtype


def _shareable(tensor: Any) -> Any:
    """DLPack refuses a tensor that requires a gradient. A detached one has the same memory."""
    return tensor.detach() if tensor.requires_grad else tensor


def _shared_tensor(array: Any) -> Any:
    """PyTorch does not know ml_dtypes, so those cross as integers of the same width."""
    if array.dtype.type.__module__ == np.__name__:
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(_dtype(array.dtype.type.__name__))
