"""The element types of tensors, under each of the names that they go by."""

from typing import NamedTuple

from opkiln.errors import ArgumentError


class DType(NamedTuple):
    name: str
    """What opkiln calls it. This is NumPy's or ml_dtypes' name, where they have one."""
    value: int
    """Its value in ge::DataType."""
    enumerator: str
    """Its name in ge::DataType."""
    kernel_type: str
    """The C++ type that kernels use."""
    bits: int
    in_numpy: bool = True
    """Whether a NumPy array of `name` has the device's layout. ml_dtypes does not pack types narrower than a byte."""


DTYPES = (
    DType("float32", 0, "DT_FLOAT", "float", 32),
    DType("float16", 1, "DT_FLOAT16", "half", 16),
    DType("int8", 2, "DT_INT8", "int8_t", 8),
    DType("int32", 3, "DT_INT32", "int32_t", 32),
    DType("uint8", 4, "DT_UINT8", "uint8_t", 8),
    DType("int16", 6, "DT_INT16", "int16_t", 16),
    DType("uint16", 7, "DT_UINT16", "uint16_t", 16),
    DType("uint32", 8, "DT_UINT32", "uint32_t", 32),
    DType("int64", 9, "DT_INT64", "int64_t", 64),
    DType("uint64", 10, "DT_UINT64", "uint64_t", 64),
    DType("float64", 11, "DT_DOUBLE", "double", 64),
    DType("bool", 12, "DT_BOOL", "bool", 8),
    DType("complex64", 16, "DT_COMPLEX64", "complex64", 64),
    DType("complex128", 17, "DT_COMPLEX128", "complex128", 128),
    DType("bfloat16", 27, "DT_BF16", "bfloat16_t", 16),
    DType("int4", 29, "DT_INT4", "int4b_t", 4, in_numpy=False),
    DType("uint1", 30, "DT_UINT1", "uint8_t", 1, in_numpy=False),
    DType("complex32", 33, "DT_COMPLEX32", "complex32", 32, in_numpy=False),
    DType("hifloat8", 34, "DT_HIFLOAT8", "hifloat8_t", 8, in_numpy=False),
    DType("float8_e5m2", 35, "DT_FLOAT8_E5M2", "fp8_e5m2_t", 8),
    DType("float8_e4m3fn", 36, "DT_FLOAT8_E4M3FN", "fp8_e4m3fn_t", 8),
    DType("float8_e8m0fnu", 37, "DT_FLOAT8_E8M0", "fp8_e8m0_t", 8),
    DType("float4_e2m1fn", 40, "DT_FLOAT4_E2M1", "fp4x2_e2m1_t", 4, in_numpy=False),
    DType("float4_e1m2", 41, "DT_FLOAT4_E1M2", "fp4x2_e1m2_t", 4, in_numpy=False),
)
BY_NAME = {dtype.name: dtype for dtype in DTYPES}


def find_dtype(name: str) -> DType:
    if name not in BY_NAME:
        raise ArgumentError(f"unknown dtype {name!r}; the dtypes are {', '.join(BY_NAME)}")
    return BY_NAME[name]
