"""The cube unit's layouts in NumPy, and what its test kernels share."""

import ml_dtypes
import numpy as np
from numerics import packed

# Test kernels take bytes, and name element types only where a call looks at them.
PRELUDE = """
using Bytes = GlobalTensor<uint8_t>;
constexpr TPosition L1 = TPosition::A1, L0A = TPosition::A2, L0B = TPosition::B2, L0C = TPosition::CO1;

inline void Settle() { PipeBarrier<PIPE_ALL>(); }

template <typename T>
LocalTensor<T> In(TPosition position, uint32_t address = 0, uint32_t bytes = 1 << 15) {
    return LocalTensor<uint8_t>(position, address, bytes).ReinterpretCast<T>();
}

// A tensor of a type that is chosen at run time, for calls that only pass the type on to the engine.
template <typename T = int8_t>
LocalTensor<T> Typed(const LocalTensor<uint8_t>& bytes, int64_t dtype) {
    LocalTensor<T> tensor = bytes.ReinterpretCast<T>();
    const_cast<opkiln::sim::LocalRef&>(tensor.OpkilnRef()).dtype = static_cast<opkiln::sim::DType>(dtype);
    return tensor;
}

inline LocalTensor<uint8_t> ToL1(const Bytes& from, int64_t bytes, uint32_t address = 0) {
    DataCopy(In<uint8_t>(L1, address), from, bytes);
    Settle();
    return In<uint8_t>(L1, address);
}

inline LocalTensor<uint8_t> ToL0(TPosition position, const Bytes& from, int64_t bytes) {
    LoadData(In<uint8_t>(position), ToL1(from, bytes), LoadData2DParams(0, bytes / 512, 1, 0, 0, false, 0));
    Settle();
    return In<uint8_t>(position);
}

// No call leads out of some of these memories, so a test looks with a pointer.
inline void Look(const Bytes& to, TPosition position, int64_t bytes) {
    __builtin_memcpy(to.GetPhyAddr(0), In<uint8_t>(position, 0, bytes).GetPhyAddr(), bytes);
}
"""

DTYPE_CODES = {
    np.dtype(dtype): code
    for dtype, code in {
        ml_dtypes.int4: 1,
        np.int8: 2,
        np.uint8: 3,
        np.uint16: 5,
        np.int32: 6,
        np.uint32: 7,
        np.float16: 10,
        ml_dtypes.bfloat16: 11,
        np.float32: 12,
        ml_dtypes.float8_e4m3fn: 16,
        ml_dtypes.float8_e5m2: 17,
        ml_dtypes.float4_e2m1fn: 20,
    }.items()
}
UNTOUCHED = 0xFB


def code(dtype):
    return DTYPE_CODES[np.dtype(dtype)]


def bits(dtype):
    return 4 if np.dtype(dtype) in (ml_dtypes.int4, ml_dtypes.float4_e2m1fn) else 8 * np.dtype(dtype).itemsize


def raw(array):
    """Its bytes, with two 4-bit elements in each."""
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return packed(flat) if bits(array.dtype) == 4 else flat.copy()


def padded(matrix, rows, columns):
    result = np.zeros(matrix.shape + np.negative(matrix.shape) % (rows, columns), matrix.dtype)
    result[: matrix.shape[0], : matrix.shape[1]] = matrix
    return result


def grid(matrix, width=None):
    """Axes: row of fractals, column of fractals, row, column."""
    width = width or 256 // bits(matrix.dtype)
    matrix = padded(matrix, 16, width)
    return matrix.reshape(-1, 16, matrix.shape[1] // width, width).swapaxes(1, 2)


def zz(matrix, width=None):
    return raw(grid(matrix, width))


def nz(matrix, width=None):
    return raw(grid(matrix, width).swapaxes(0, 1))


def left_layout(soc):
    return zz if soc == "ascend910b" else nz


def from_nz(data, dtype, rows, width=16):
    return data.view(dtype).reshape(-1, rows, width).swapaxes(0, 1).reshape(rows, -1)


def random_matrix(dtype, *shape, seed=0):
    """Small integers, whose products and sums are exact in every type."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(np.float32).astype(dtype)


def exact_product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def quantisers_of(scales, signed=False):
    """The words from which Fixpipe takes a scale, and whether bytes have a sign."""
    return np.asarray(scales, np.float32).view(np.uint32).astype(np.uint64) | np.uint64(signed << 46)


def zero_bytes(size):
    return np.zeros(size, np.uint8)
