"""The SIMT functions of values, each as a C++ expression of x, y and z beside a reference in NumPy."""

import math
import operator
import statistics
from typing import NamedTuple

import numpy as np
from formulas import flushed, unrounded_sum
from numerics import DTYPES, exact, round_to, round_to_whole


class Formula(NamedTuple):
    code: str
    operand: str
    result: str
    reference: object
    """Takes the operands as long doubles, or as Python's integers."""
    ulps: int = 0
    span: tuple = ()
    """Of the operands, if the reference does not hold for all."""
    mode: str = "RINT"


def each(function):
    return lambda *arrays: np.array([function(*map(float, values)) for values in zip(*arrays, strict=True)])


def mean_over_angle(integrand):
    """The trapezoid rule is exact to rounding for these periodic integrals."""
    angle = (np.arange(400)[:, None] + 0.5) * np.pi / 400
    return lambda x: integrand(x.astype(float), angle).mean(axis=0)


def bessel_j(order):
    return mean_over_angle(lambda x, angle: np.cos(order * angle - x * np.sin(angle)))


def bessel_y(order):
    def integral(x):
        nodes, weights = np.polynomial.legendre.leggauss(120)
        angle, t, x = (nodes[:, None] + 1) * np.pi / 2, (nodes[:, None] + 1) * 3, x.astype(float)
        tail = (np.exp(order * t) + (-1) ** order * np.exp(-order * t)) * np.exp(-x * np.sinh(t))
        return weights @ np.sin(x * np.sin(angle) - order * angle) / 2 - weights @ tail * 3 / np.pi

    return integral


def extreme(sign):
    """A number wins over NaN, and +0 is the greater zero."""

    def pick(x, y):
        return np.where((sign * x < sign * y) | np.isnan(x) | ((x == y) & (sign * np.copysign(1, x) < 0)), y, x)

    return pick


def fused(x, y, z):
    return unrounded_sum(x * y, z)


def flushing_quotient(x, y):
    dtype = DTYPES["float"]
    return flushed(exact(round_to(flushed(x, dtype) / flushed(y, dtype), dtype)), dtype)


PI = 4 * np.arctan(np.longdouble(1))
PROBIT = each(statistics.NormalDist().inv_cdf)
SAME_NAME = "cbrt ceil cos cosh exp exp2 expm1 floor log log2 log10 log1p rint sin sinh sqrt tan tanh trunc"
# The C name without its `f`, the number of operands, the reference and perhaps the span.
FLOAT_MATH = [
    *((name, 1, getattr(np, name)) for name in SAME_NAME.split()),
    *((f"a{name}", 1, getattr(np, f"arc{name}")) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]),
    ("atan2", 2, np.arctan2),
    ("hypot", 2, np.hypot),
    ("pow", 2, np.power),
    ("remainder", 2, each(math.remainder), (1, 99)),
    ("fdim", 2, lambda x, y: np.where(x <= y, 0, x - y)),
    ("exp10", 1, lambda x: 10**x),
    ("round", 1, lambda x: round_to_whole(x, "ROUND")),
    ("logb", 1, lambda x: np.floor(np.log2(abs(x))), (-99, 99)),
    ("erf", 1, each(math.erf)),
    ("erfc", 1, each(math.erfc)),
    ("tgamma", 1, each(math.gamma), (0.1, 30)),
    ("lgamma", 1, each(math.lgamma), (3, 999)),
    ("j0", 1, bessel_j(0), (0, 2)),
    ("j1", 1, bessel_j(1), (0.1, 3)),
    ("y0", 1, bessel_y(0), (1.5, 3)),
    ("y1", 1, bessel_y(1), (0.5, 1.8)),
    ("rsqrt", 1, lambda x: 1 / np.sqrt(x)),
    ("rcbrt", 1, lambda x: 1 / np.cbrt(x)),
    ("sinpi", 1, lambda x: np.sin(PI * x), (-9, 9)),
    ("cospi", 1, lambda x: np.cos(PI * x), (-9, 9)),
    ("tanpi", 1, lambda x: np.tan(PI * x), (-9, 9)),
    ("erfinv", 1, lambda x: PROBIT((x + 1) / 2) / 2**0.5, (-1, 1)),
    ("erfcinv", 1, lambda x: -PROBIT(x / 2) / 2**0.5, (0, 2)),
    ("erfcx", 1, lambda x: np.exp(x * x) * each(math.erfc)(x), (-10, 26)),
    ("normcdf", 1, each(lambda x: math.erfc(-x / 2**0.5) / 2)),
    ("rhypot", 2, lambda x, y: 1 / np.hypot(x, y)),
    ("norm3d", 3, lambda x, y, z: np.sqrt(x * x + y * y + z * z), (-1e30, 1e30)),
    ("rnorm3d", 3, lambda x, y, z: 1 / np.sqrt(x * x + y * y + z * z), (-9, 9)),
]
OPERANDS = ("", "x", "x, y", "x, y, z")
FLOAT_CALLS = {
    "Simt::Mod(x, y)": (np.fmod,),
    "Simt::CopySign(x, y)": (np.copysign,),
    "Simt::NearbyInt(x)": (np.rint,),
    "Simt::NextAfter(x, y)": (lambda x, y: np.nextafter(x.astype("f4"), y.astype("f4")),),
    "Simt::Abs(x)": (abs,),
    "Simt::Fma(x, y, z)": (fused,),
    "Simt::Max(x, y)": (extreme(1),),
    "min(x, y)": (extreme(-1),),
    "Simt::Ldexp(x, 3) + Simt::ScaLbn(x, 3)": (lambda x: 16 * x,),
    "Simt::Ilogb(x)": (lambda x: np.floor(np.log2(abs(x))), 0, (-99, 99)),
    "Simt::IsNan(x) + 2 * Simt::IsInf(x) + 4 * Simt::IsFinite(x)": (lambda x: 4 - 3 * np.isnan(x) - 2 * np.isinf(x),),
    "fdividef(x, y)": (flushing_quotient,),
    "__fdividef(x, y)": (operator.truediv, 0, (1, 9)),
    "__saturatef(x)": (lambda x: np.where(x > 0, np.minimum(x, 1), 0),),
    "normcdfinvf(x * x * x * x)": (lambda x: PROBIT((y := x.astype("f4")) * y * y * y), 1, (0, 0.8)),
    "Simt::CylBesselI0(x)": (mean_over_angle(lambda x, a: np.exp(x * np.cos(a))), 1, (-110, 110)),
    "cyl_bessel_i1f(x)": (mean_over_angle(lambda x, a: np.exp(x * np.cos(a)) * np.cos(a)), 1, (-110, 110)),
    "Simt::Jn(3, x)": (bessel_j(3), 9, (1, 5)),
    "Simt::Yn(2, x)": (bessel_y(2), 9, (1, 2)),
    "Simt::Norm4d(x, y, z, 2)": (lambda x, y, z: np.sqrt(x * x + y * y + z * z + 4), 1, (-9, 9)),
    "rnorm4df(x, y, z, 2)": (lambda x, y, z: (x * x + y * y + z * z + 4) ** -0.5, 1, (-9, 9)),
    "({ float v[] = {x, y}; Simt::Norm(2, v); })": (np.hypot, 1),
    "({ float v[] = {x, y}; rnormf(2, v); })": (lambda x, y: 1 / np.hypot(x, y), 1),
    "({ float s, c; Simt::Sincos(x, s, c); s / c; })": (np.tan, 4, (-9, 9)),
    "({ float s, c; Simt::Sincospi(x, s, c); s / c; })": (lambda x: np.tan(PI * x), 4, (-9, 9)),
    "({ float w; const float f = modff(x, &w); w - f; })": (lambda x: 2 * np.trunc(x) - x, 0, (-9, 9)),
    "({ int e; const float f = Simt::Frexp(x, e); f + e; })": (lambda x: sum(np.frexp(x)), 0, (-9, 9)),
    "({ int q; Simt::RemQuo(x, y, &q); q % 8; })": (lambda x, y: np.rint(x / y) % 8, 0, (1, 99)),
    "make_float4(x, y, z, x).z - make_float3(x, y, z).y": (lambda x, y, z: z - y,),
}


def float_formulas():
    for name, count, reference, *span in FLOAT_MATH:
        # One expression checks the C name, and that the C++ name gives the same.
        c_call, cpp_call = f"{name}f({OPERANDS[count]})", f"Simt::{name.capitalize()}({OPERANDS[count]})"
        ulps = 9 if name in ("j0", "j1", "y0", "y1", "tgamma", "lgamma") else 3
        yield Formula(f"Agreed({c_call}, {cpp_call})", "float", "float", reference, ulps, *span)
    for code, details in FLOAT_CALLS.items():
        yield Formula(code, "float", "float", *details)


MODES = {"rn": "RINT", "rz": "TRUNC", "rd": "FLOOR", "ru": "CEIL", "rna": "ROUND"}
REALS = {"float": "float", "half": "half", "bfloat16": "bfloat16_t"}
WHOLES = {"int": "int32_t", "uint": "uint32_t", "ll": "int64_t", "ull": "uint64_t"}
SATURATING = ("float2half", "float2bfloat16", "bfloat162half", "int2half", "uint2half")


def conversions():
    """Each with whether it asks to saturate."""
    types = REALS | WHOLES
    for source, result in ((a, b) for a in types for b in types if a in REALS or b in REALS):
        name, operands = f"{source}2{result}", (types[source], types[result])
        if result == "float" and source in ("half", "bfloat16"):
            yield Formula(f"__{name}(x)", *operands, np.positive), False
            continue
        for suffix, mode in (MODES | {"ro": "ODD"} if name == "float2half" else MODES).items():
            reference = (lambda x, mode=mode: round_to_whole(x, mode)) if source == result else np.positive
            for ending in ("", "_sat") if name in SATURATING else ("",):
                code = f"__{name}_{suffix}{ending}(x)"
                if name in SATURATING[:2]:
                    code = f"Agreed({code}, Both(__float22{result}2_{suffix}{ending}({{x, x}})))"
                yield Formula(code, *operands, reference, mode=mode), bool(ending)
    for name in ("half", "bfloat16"):
        yield (
            Formula(f"Agreed(__float2{name}(x), __floats2{name}2_rn(0, x).y)", "float", REALS[name], np.positive),
            False,
        )
    cast = "(Simt::Cast<half, float, RoundMode::CAST_CEIL, Simt::SatMode::SAT>(x))"
    yield Formula(cast, "float", "half", np.positive, mode="CEIL"), True


HALF_NAMES = "cos sin tanh exp exp2 log log2 log10 floor rint ceil trunc sqrt"
HALF_MATH = {name: getattr(np, name) for name in HALF_NAMES.split()}
HALF_MATH |= {"exp10": lambda x: 10**x, "rsqrt": lambda x: 1 / np.sqrt(x), "rcp": np.reciprocal}
ARITHMETIC = {"add": ("+", np.add), "sub": ("-", np.subtract), "mul": ("*", np.multiply), "div": ("/", np.divide)}


def half_formulas(name):
    element = REALS[name]
    x, y, z = (f"__halves2{name}2({each}, {each})" for each in "xyz")

    def formula(code, reference, *pair_forms):
        for form in pair_forms:
            code = f"Agreed({code}, Both({form}))"
        return Formula(code, element, element, reference)

    for call, reference in HALF_MATH.items():
        yield formula(f"h{call}(x)", reference, f"h2{call}({x})")
    yield formula("__habs(x)", abs, f"__habsx2({x})")
    yield formula("__hneg(x)", np.negative, f"__hnegx2({x})", f"-{x}")
    yield formula(f"({{ auto v = {x}; ++v; v--; v++; Both(v); }})", lambda x: x + 1)._replace(span=(64, 120))
    yield formula(f"{element}(__hisnan(x))", np.isnan, f"__isnanx2({x})")
    yield formula(
        "__hisinf(x) + 2 * isinf(x) + 4 * isnan(x) + 8 * isfinite(x)", lambda x: 8 - 5 * np.isinf(x) - 4 * np.isnan(x)
    )
    for call, (sign, reference) in ARITHMETIC.items():
        yield formula(f"__h{call}(x, y)", reference, f"__h{call}x2({x}, {y})", f"{x} {sign} {y}")
    for call, pick in {"max": extreme(1), "min": extreme(-1)}.items():
        yield formula(f"__h{call}(x, y)", pick)
        with_nan = lambda x, y, pick=pick: np.where(np.isnan(x) | np.isnan(y), np.nan, pick(x, y))  # noqa: E731
        yield formula(f"__h{call}_nan(x, y)", with_nan, f"__h{call}x2({x}, {y})", f"__h{call}x2_nan({x}, {y})")
    yield formula("__hfma(x, y, z)", fused, f"__hfmax2({x}, {y}, {z})")
    relu = lambda x, y, z: np.where((total := fused(x, y, z)) < 0, 0, total)  # noqa: E731
    yield formula("__hfma_relu(x, y, z)", relu, f"__hfmax2_relu({x}, {y}, {z})")
    product = f"__hcmadd(__halves2{name}2(x, y), __halves2{name}2(2, 4), __halves2{name}2(-x, -y))"
    yield formula(f"{product}.x", lambda x, y: x - 4 * y)._replace(span=(1, 9))
    yield formula(f"{product}.y", lambda x, y: exact(round_to(4 * x - y, DTYPES[element])) + 2 * y)._replace(
        span=(1, 9)
    )
    for call in ("eq", "ne", "lt", "le", "gt", "ge"):
        for unordered in ("", "u"):
            test, pairs = call + unordered, f"(__halves2{name}2(x, y), __halves2{name}2(y, x))"

            def reference(x, y, call=call, with_nan=unordered == "u"):
                compare = getattr(operator, call)
                a, b = (np.where(np.isnan(x) | np.isnan(y), with_nan, compare(*two)) for two in ((x, y), (y, x)))
                return a + 2 * (a & b) + 4 * b + 8 * a + 16 * b

            code = f"__h{test}(x, y) + 2 * __hb{test}x2{pairs} + 4 * __h{test}x2{pairs}.y"
            yield formula(f"{code} + 8 * (__h{test}x2_mask{pairs} >> 15 & 3)", reference)
    pair = f"__halves2{name}2(x, y)"
    for side, own, other in (("low", 0, 1), ("high", 1, 0)):
        parts = f"Agreed(__{side}2{name}({pair}), {element}(__{side}2float({pair})))"
        forms = (f"__{side}2{name}2({pair})", f"__{side}s2{name}2({pair}, {pair})")
        yield formula(parts, lambda x, y, own=own: (x, y)[own], *forms)
        yield formula(f"__{side}2{name}(__lowhigh2highlow({pair}))", lambda x, y, other=other: (x, y)[other])


def low_24(x, signed):
    return (x + 2**23 * signed) % 2**24 - 2**23 * signed


def integer_formulas():
    for element in WHOLES.values():
        bits, u = int(element[-4:-2]), "u" * element.startswith("u")
        calls = {
            "Simt::Popc(x)": lambda x, bits=bits: (x % 2**bits).bit_count(),
            "Simt::Clz(x)": lambda x, bits=bits: bits - (x % 2**bits).bit_length(),
            "Simt::Ffs(x)": lambda x: (x & -x).bit_length(),
            f"Agreed(__{u}mul{'64' * (bits == 64)}hi(x, y), Simt::MulHi(x, y))": lambda x, y, bits=bits: x * y >> bits,
            "Agreed(max(x, y), Simt::Max(x, y))": max,
            "Agreed(min(x, y), Simt::Min(x, y))": min,
        }
        prefix = u + "ll" * (bits == 64)
        calls |= {f"{prefix}max(x, y)": max, f"{prefix}min(x, y)": min}
        if u:
            calls["Simt::Brev(x)"] = lambda x, bits=bits: int(f"{x:0{bits}b}"[::-1], 2)
            divide = f"{element} m, s, d = y / 2 >> z % {bits}; GetUintDivMagicAndShift(m, s, d += d == 0);"
            calls[f"({{ {divide} Simt::UintDiv({element}(x / 2), m, s); }})"] = lambda x, y, z, bits=bits: (
                x // 2 // (y // 2 >> z % bits or 1)
            )
        else:
            calls["Simt::Abs(x)"] = abs
        if bits == 32:
            calls |= {
                f"__{u}mul24(x, y)": lambda x, y, u=u: low_24(x, not u) * low_24(y, not u),
                f"__{u}hadd(x, y)": lambda x, y: (x + y) // 2,
                f"__{u}rhadd(x, y)": lambda x, y: (x + y + 1) // 2,
                f"__{u}sad(x, y, z)": lambda x, y, z: abs(x - y) + z,
                "__mul_i32toi64(x, y) >> 16": lambda x, y: x * y >> 16,
                "Simt::BytePerm(x, y, z)": lambda x, y, z: sum(
                    ((x, y)[z >> 4 * i + 2 & 1] >> 8 * (z >> 4 * i & 3) & 255) << 8 * i for i in range(4)
                ),
            }
        yield from (Formula(code, element, element, reference) for code, reference in calls.items())
