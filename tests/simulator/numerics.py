"""Element types, their hard values, and a model of rounding that shares nothing with the engine's."""

import ml_dtypes
import numpy as np

INTEGERS = {f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}") for bits in (8, 16, 32, 64) for sign in ("", "u")}
FLOATS = {"half": np.float16, "bfloat16_t": ml_dtypes.bfloat16, "float": np.float32, "double": np.float64}
DTYPES = INTEGERS | {name: np.dtype(dtype) for name, dtype in FLOATS.items()}
NARROW_FLOATS = {
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    "fp8_e8m0_t": ml_dtypes.float8_e8m0fnu,
    "fp4x2_e2m1_t": ml_dtypes.float4_e2m1fn,
}
SENTINEL = 0x5A


def is_integer(dtype):
    return np.issubdtype(dtype, np.integer)


def random_bits(dtype, count, seed=0):
    return np.frombuffer(np.random.default_rng(seed).bytes(count * np.dtype(dtype).itemsize), dtype).copy()


def blank(shape, dtype=np.float32):
    """A result that shows what was not written."""
    return np.full(int(np.prod(shape)) * np.dtype(dtype).itemsize, SENTINEL, np.uint8).view(dtype).reshape(shape)


def is_blank(array):
    return array.size > 0 and (np.ascontiguousarray(array).view(np.uint8) == SENTINEL).all()


def every_value(dtype):
    return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)


def edge_values(dtype):
    if is_integer(dtype):
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, -1, -2, -7, info.min, info.min + 1, info.max - 1, info.max]
        return np.array([value for value in values if value >= info.min], dtype)
    info = ml_dtypes.finfo(dtype)
    positive = np.array([0, info.smallest_subnormal, info.smallest_normal, 0.5, 1, 3, info.max, np.inf, np.nan], dtype)
    return np.concatenate([positive, -positive])


def exact(values):
    """As long doubles, which hold every 64-bit integer on both hosts."""
    with np.errstate(invalid="ignore"):
        return (values if is_integer(values.dtype) else values.astype(np.float64)).astype(np.longdouble)


def unbounded(values):
    """Like `exact`, but integers become Python's, which never wrap."""
    return values.astype(object) if is_integer(values.dtype) else exact(values)


def round_to_whole(x, mode):
    cut = np.trunc(x)
    away = cut + np.copysign(1, x)
    with np.errstate(invalid="ignore"):
        if mode == "ROUND":
            return np.where(abs(x - cut) >= 0.5, away, cut)
        if mode == "ODD":
            return np.where((x != cut) & (cut % 2 == 0), away, cut)
    return {"NONE": np.rint, "RINT": np.rint, "FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc}[mode](x)


def round_to(x, dtype, mode="RINT"):
    """Long doubles rounded once: integers saturate and take NaN to 0, and floats overflow as in IEEE 754."""
    with np.errstate(all="ignore"):
        if is_integer(dtype):
            limits = exact(np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype))
            return np.clip(np.where(np.isnan(x), 0, round_to_whole(x, mode)), *limits).astype(dtype)
        info = ml_dtypes.finfo(dtype)
        unit = np.ldexp(np.longdouble(1), np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant)
        rounded = round_to_whole(x / unit, mode) * unit
        stays_finite = {"TRUNC": True, "ODD": True, "FLOOR": x > 0, "CEIL": x < 0}.get(mode, False)
        largest = float(info.max)
        rounded = np.where(stays_finite & np.isfinite(x), np.clip(rounded, -largest, largest), rounded)
        return rounded.astype(np.float64).astype(dtype)


def assert_same(found, expected, *sources, ulps=0):
    """Equal bits, or so many apart; but any NaN matches any other."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    a, b = (array.view(f"u{array.itemsize}") for array in (found, expected))
    wrong = np.maximum(a, b) - np.minimum(a, b) > ulps
    if not is_integer(found.dtype):
        nans = [np.isnan(exact(array)) for array in (found, expected)]
        wrong = np.where(nans[0] | nans[1], nans[0] != nans[1], wrong)
    at = np.flatnonzero(wrong)[:5]
    assert not at.size, f"at {at}: {[each[at] for each in sources]} gave {found[at]}, not {expected[at]}"


def lane_indices(lanes, repeats, itemsize, block_stride=1, repeat_stride=8):
    """The elements that the given lanes of each repeat lie at."""
    per_block = 32 // itemsize
    lanes = np.asarray(lanes, int)
    blocks = np.arange(repeats)[:, None] * repeat_stride + lanes // per_block * block_stride
    return (blocks * per_block + lanes % per_block).ravel()


def mask_words(lanes):
    """The low and high words of the bitwise mask of those lanes."""
    return divmod(sum(1 << int(lane) for lane in lanes), 2**64)[::-1]


def hifloat8_values():
    values = np.zeros(128)
    values[1:8] = 2.0 ** np.arange(-22, -15)
    for prefix, width in {"0001": 0, "001": 1, "01": 2, "10": 3, "11": 4}.items():
        for code in (code for code in range(128) if f"{code:07b}".startswith(prefix)):
            rest = f"{code:07b}"[len(prefix) :]
            exponent = int("1" + rest[1:width], 2) * (-1) ** int(rest[0]) if width else 0
            values[code] = 2.0**exponent * (1 + int(rest[width:], 2) / 2 ** len(rest[width:]))
    values[0x6F] = np.inf
    return np.concatenate([values, [np.nan], -values[1:]])


def hybrid_rounded(x):
    """By exponent and fraction bits, as the reference states it."""
    bits, magnitude = x.view(f"u{x.itemsize}").astype(int), abs(x.astype(float))
    dice, sides = (bits % 2 * 2 + 1, 4) if x.dtype == np.float16 else (bits % 2**14, 2**14)
    exponent = np.frexp(magnitude)[1] - 1
    fraction_bits = np.select([abs(exponent) < 4, abs(exponent) < 8, abs(exponent) < 16], [3, 2, 1], 0)
    unit = 2.0 ** np.maximum(exponent - fraction_bits, -22)
    kept, rest = np.divmod(magnitude / unit, 1)
    up = np.where(abs(exponent) < 4, rest >= 0.5, np.floor(rest * sides) >= dice)
    rounded = np.where(exponent < -23, 0, (kept + up) * unit)
    return np.copysign(np.where(rounded > 2**15, np.inf, rounded), x)


def narrow_values(name):
    """Of a float of 8 or 4 bits, by code."""
    if name in NARROW_FLOATS:
        return np.arange(16 if "fp4" in name else 256, dtype=np.uint8).view(NARROW_FLOATS[name]).astype(float)
    return hifloat8_values() if name == "hifloat8_t" else np.concatenate([np.arange(8) / 4, -(np.arange(8) / 4)])


def cast_inputs(name):
    """Every value of a narrow type. Of a wide one, the ties of each narrower type and their neighbours."""
    if name == "int4b_t":
        return np.arange(-8, 8, dtype=np.int8).repeat(3)
    dtype = DTYPES[name]
    if dtype.itemsize <= 2:
        return every_value(dtype)
    bits = 8 * dtype.itemsize
    rng = np.random.default_rng(0)
    if is_integer(dtype):
        seeds = random_bits(dtype, 3000) >> rng.integers(0, bits, 3000).astype(dtype)
    else:
        seeds = np.ldexp(rng.uniform(-1, 1, 3000), rng.integers(-27, 66, 3000)).astype(dtype)
        seeds[::4] = np.ldexp(rng.uniform(-1, 1, 750), rng.integers(-150, 128, 750))
    words = seeds.view(f"u{dtype.itemsize}")
    places = rng.integers(0, bits - 8, 3000).astype(words.dtype)
    ties = (words >> places | 1) << places
    limits = np.array([sign * 2.0**power for power in (7, 8, 15, 16, 31, 63) for sign in (1, -1)] + [65504, 65520])
    limits = round_to(limits.astype(np.longdouble), dtype).view(words.dtype)
    near = [(each + step).view(dtype) for each in (ties, limits) for step in np.array([-1, 0, 1]).astype(words.dtype)]
    return np.concatenate([edge_values(dtype), random_bits(dtype, 1001), *near])


def packed(nibbles):
    """Two in each byte, the first in its low half."""
    return (nibbles[::2] & 15 | nibbles[1::2] << 4).view(np.uint8)


def nibbles_of(data):
    return np.stack([data & 15, data >> 4], -1).ravel()


def unpack(data):
    """Its bits, the lowest first."""
    return np.unpackbits(data.view(np.uint8), bitorder="little").astype(bool)
