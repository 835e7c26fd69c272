"""Seeded inputs and pdfs. The golden cases in vectors.json name them, so their bits must never change."""

import functools

import ml_dtypes
import numpy as np

DTYPES = {"fp16": np.dtype(np.float16), "bf16": np.dtype(ml_dtypes.bfloat16), "fp32": np.dtype(np.float32)}
PATTERNS = ("const", "top", "ramp", "uniform", "bell", "steps", "special")

_SYMBOLS = np.arange(256, dtype=np.int64)
_INT32_MAX = 2**31 - 1


def _mix(values):
    values = (values ^ values >> 16) * np.uint32(0x85EBCA6B)
    values = (values ^ values >> 13) * np.uint32(0xC2B2AE35)
    return values ^ values >> 16


_NOISE = _mix(_SYMBOLS.astype(np.uint32) + 1).view(np.int32)

# What a caller may supply with `statistic` off. From "falling" on, each catches one way to sort counts wrongly.
PDFS = {
    name: counts.astype(np.int32)
    for name, counts in {
        "zeros": 0 * _SYMBOLS,
        "rising": _SYMBOLS,
        "mod7": _SYMBOLS % 7,
        "falling": 255 - _SYMBOLS,
        "negative": _SYMBOLS % 11 - 8,
        "equal_as_floats": 2**30 + _SYMBOLS % 5,
        "nan_as_floats": _INT32_MAX - _SYMBOLS % 9,
        "extremes": np.array([-_INT32_MAX - 1, _INT32_MAX, 0, -1, 1, -_INT32_MAX, 65535, 65536])[_SYMBOLS % 8],
        "high_half_only": (_SYMBOLS % 13 - 6) << 16,
        "around_bit_15": 32760 + _SYMBOLS % 17,
        "any_int32": _NOISE,
    }.items()
}


@functools.lru_cache(maxsize=16)
def make_input(pattern, dtype, count, seed):
    """A read-only array whose top bytes follow `pattern`, over random low bytes."""
    itemsize = DTYPES[dtype].itemsize
    low_bits = 8 * (itemsize - 1)
    index = np.arange(count, dtype=np.uint32)
    counter = 2 * index + np.uint32(seed * 0x9E3779B9 % 2**32)
    low = _mix(counter) & np.uint32(2**low_bits - 1)
    noise = _mix(counter + 1)
    if pattern == "special":  # zeros of both signs, infinities, subnormals and NaNs with payloads
        low = np.where(noise & 16, low, (noise >> 3 & 1) << low_bits - 1)
    bits = np.asarray(_make_symbols(pattern, index, noise), np.uint32) << np.uint32(low_bits) | low
    values = bits.astype(f"u{itemsize}").view(DTYPES[dtype])
    values.flags.writeable = False
    return values


def _make_symbols(pattern, index, noise):
    match pattern:
        case "const":
            return 0x3F
        case "top":
            return 0xFF
        case "ramp":
            return index % 256
        case "uniform":
            return noise >> 24
        case "bell":  # like trained weights: either sign, and each smaller exponent half as likely
            capped = noise | 1 << 15
            trailing_zeros = ((capped & ~capped + 1).astype(np.float32).view(np.uint32) >> 23) - 127
            return 0x3F - trailing_zeros + 128 * (noise >> 31)
        case "steps":  # under an all-zero pdf, every group has a width of its own
            return noise >> 24 >> np.repeat(_mix(index[: index.size // 64]) % 9, 64)
        case "special":
            return np.array([0x00, 0x80, 0x7F, 0xFF, 0x7C, 0xFC, 0x7E, 0xFE], np.uint32)[noise % 8]
    raise ValueError(f"unknown pattern {pattern!r}; the patterns are {', '.join(PATTERNS)}")
