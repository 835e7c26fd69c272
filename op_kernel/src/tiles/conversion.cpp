// Conversion and quantisation on the vector unit.
#include <cmath>

#include "instructions/cast_table.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;

constexpr int kExponentBias = 127, kNanExponent = 255;

Matrix ForEachRow(TileCall& call, const char* role, const TileRef& parameters, const Matrix& like) {
    return call.LoadAs(role, parameters, DType::F32, like.rows, 1).Spread(like.rows, like.columns);
}

// NaN if there is one.
float LargestMagnitude(const float* values, int64_t count) {
    uint32_t largest = 0;
    for (int64_t at = 0; at < count; ++at)
        largest = std::max(largest, __builtin_bit_cast(uint32_t, std::fabs(values[at])));
    return __builtin_bit_cast(float, largest);
}

// The biased power of two that a group shares. OCP's rule drops the fraction of the largest magnitude, and the other
// leaves room for it.
int SharedExponent(float largest, float limit, bool roundsUp) {
    if (std::isnan(largest)) return kNanExponent;
    // OCP's rule takes an infinity for 2^128, and the other gives it the largest scale.
    if (std::isinf(largest)) return kNanExponent - (roundsUp ? 1 : std::ilogb(limit));
    if (largest == 0) return 0;
    int exponent = std::ilogb(largest) - std::ilogb(limit);
    if (roundsUp && std::ldexp(largest, -exponent) > limit) ++exponent;
    return std::max(exponent + kExponentBias, 0);
}

// In rows if the tile has them, and otherwise back to back.
void StoreGroups(TileCall& call, const char* role, const TileRef* tile, const Matrix& values) {
    if (tile == nullptr) call.core.Fail(rules::kNoTileMemory, call.site, "TQUANT's %s is null", role);
    if (tile->format->rows >= values.rows && tile->format->columns >= values.columns)
        return call.Store(role, *tile, values);
    call.Store(role, Alias::Flat(*tile), Packed(call.core, values).Reshaped(1, values.Count()));
}

// CAST_ODD is only for float to half. Anywhere else it is as CAST_NONE, which rounds as a C++ cast does.
Rounding RoundingOf(pto::RoundMode mode, DType from, DType to) {
    using pto::RoundMode;
    if (mode == RoundMode::CAST_ODD && from == DType::F32 && to == DType::F16) return Rounding::Odd;
    if (mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_ODD)
        return IsAmong(to, kIntegers & ~I4) ? Rounding::Trunc : Rounding::NearestEven;
    constexpr Rounding kStated[] = {Rounding::NearestEven, Rounding::NearestAway, Rounding::Floor, Rounding::Ceil,
                                    Rounding::Trunc};
    return kStated[static_cast<int>(mode) - static_cast<int>(RoundMode::CAST_RINT)];
}

bool WrapsByDefault(DType from, DType to) {
    if (to == DType::I16) return IsAmong(from, kFloats | I32);
    return IsAmong(to, kInt8s) ? from == DType::F16 : to == DType::I32 && from == DType::I64;
}

}  // namespace

void Convert(const char* name, const TileRef& dst, const TileRef& src, pto::RoundMode mode,
             const pto::SaturationMode* saturation, Site site) {
    TileCall call(name, Pipe::V, site);
    Core& core = call.core;
    if (!call.Runs()) return;
    const DType from = src.format->dtype, to = dst.format->dtype;
    call.RequireRange("mode", static_cast<int>(mode), 0, static_cast<int>(pto::RoundMode::CAST_ODD));
    call.RequireVector("dst", dst);
    const bool has = casts::kModes[core.arch != 2201][static_cast<int>(from)][static_cast<int>(to)] != 0;
    if (!has ||
        (core.arch != 2201 && (from == DType::I4 || to == DType::I4 || (from == DType::I32 && to == DType::F16))))
        core.Report(rules::kUnsupported, site, "%s has no %s from %s to %s", core.machine->soc.family, name,
                    NameOf(from), NameOf(to));
    const Rounding rounding = RoundingOf(mode, from, to);
    const Matrix given = call.LoadAs("src", src, from, dst.validRows, dst.validColumns);
    const bool saturates = saturation != nullptr ? *saturation == pto::SaturationMode::ON : !WrapsByDefault(from, to);
    Matrix result = ConvertedTo(core, to, given, rounding, saturates);
    if (from == DType::F32 && to == from)
        result.bytes.data = Converted(core, from, to, given.bytes.data, given.Count(), {rounding, 1, -0.0f});
    call.Store("dst", dst, result);
    call.Finish();
}

void Rectify(const TileRef& dst, const TileRef& src0, const TileRef& src1, bool subtracts, const float* scale,
             const TileRef* tmp, Site site) {
    TileCall call(scale != nullptr ? "TADDDEQRELU" : subtracts ? "TSUBRELUCONV" : "TADDRELUCONV", Pipe::V, site);
    if (!call.Runs()) return;
    const DType from = src0.format->dtype;
    call.RequireTypes(from, scale != nullptr ? I32 : kFloats | I16, kNone);
    call.RequireSameType("dst", dst, BitsOf(from) == 32 ? DType::F16 : DType::I8);
    const Matrix a = call.LoadAs("src0", src0, from, dst.validRows, dst.validColumns);
    const Matrix b = call.LoadAs("src1", src1, from, a.rows, a.columns);
    // Arch 2201 has the one instruction of AddReluCast, whose sums of int16_t do not wrap.
    const DType summed = from == DType::I16 && call.core.arch == 2201 ? DType::I32 : from;
    const Matrix sum = call.New(summed, a.rows, a.columns);
    Compute(call, subtracts ? Arithmetic::Sub : Arithmetic::Add, sum, ConvertedTo(call.core, summed, a),
            ConvertedTo(call.core, summed, b));
    const Matrix wide = ConvertedTo(call.core, DType::F32, sum);
    if (scale != nullptr) Compute(call, Arithmetic::Mul, wide, wide, Scalar::Of(*scale));
    Compute(call, Arithmetic::Relu, wide, wide);
    constexpr float kLargestHalf = 65504;
    Compute(call, Arithmetic::Min, wide, wide, Scalar::Of(kLargestHalf));
    // Arch 2201 dequantises in the memory of both sources.
    if (scale != nullptr) call.Spoil(&src0), call.Spoil(&src1);
    call.Spoil(tmp);
    call.Store("dst", dst, wide);
    call.Finish();
}

void Dequantise(const TileRef& dst, const TileRef& src, const TileRef& scale, const TileRef& offset, Site site) {
    TileCall call("TDEQUANT", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(src.format->dtype, I8 | I16, kNone);
    call.RequireSameType("dst", dst, DType::F32);
    const Matrix codes = call.LoadAs("src", src, src.format->dtype, dst.validRows, dst.validColumns);
    const Matrix scales = ForEachRow(call, "scale", scale, codes), offsets = ForEachRow(call, "offset", offset, codes);
    const Matrix result = call.New(DType::F32, codes.rows, codes.columns);
    Compute(call, Arithmetic::Sub, result, ConvertedTo(call.core, DType::F32, codes), offsets);
    Compute(call, Arithmetic::Mul, result, result, scales);
    call.Store("dst", dst, result);
    call.Finish();
}

void QuantiseRows(const TileRef& dst, const TileRef& src, const TileRef& scale, const TileRef* offset,
                  const TileRef* tmp, Site site) {
    TileCall call("TQUANT", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireSameType("dst", dst, offset != nullptr ? DType::U8 : DType::I8);
    const Matrix values = call.LoadAs("src", src, DType::F32, dst.validRows, dst.validColumns);
    const Matrix scales = ForEachRow(call, "scale", scale, values);
    const Term offsets = offset != nullptr ? Term(ForEachRow(call, "offset", *offset, values)) : Term();
    const Matrix result = call.New(DType::F32, values.rows, values.columns);
    Compute(call, Arithmetic::MulAdd, result, values, scales, offsets);
    // Arch 2201 keeps its intermediate values in the source too.
    call.Spoil(&src);
    call.Spoil(tmp);
    call.Store("dst", dst, result);
    call.Finish();
}

void QuantiseGroups(pto::MxQuantAlg algorithm, int axis, const TileRef& dst, const TileRef& src,
                    const TileRef* const (&results)[3], Site site) {
    TileCall call("TQUANT", Pipe::V, site);
    if (!call.Runs()) return;
    const bool nibbles = algorithm >= pto::MxQuantAlg::OcpMxFp4E2M1, roundsUp = static_cast<int>(algorithm) % 2 != 0;
    const DType to = nibbles ? DType::E2M1 : DType::E4M3;
    const float limit = nibbles ? 6 : 448;
    call.RequireTypes(src.format->dtype, kNone, F16 | BF16 | (nibbles ? kNone : F32));
    call.RequireRange("group axis", axis, 0, 1);
    const Matrix values = ConvertedTo(call.core, DType::F32, call.LoadLike("src", src, src).TransposedIf(axis == 0));
    const int64_t groups = CeilDivide(values.columns, kElementsPerScale);
    const Matrix codes = call.New(to, values.rows, values.columns),
                 exponents = call.New(DType::U8, values.rows, groups);
    const Matrix maxima = call.New(DType::F32, values.rows, groups),
                 factors = call.New(DType::F32, values.rows, groups);
    auto* const scaled = reinterpret_cast<float*>(call.core.Scratch(values.Count() * sizeof(float)));
    for (int64_t row = 0; row < values.rows; ++row) {
        for (int64_t group = 0; group < groups; ++group) {
            const int64_t count = std::min(kElementsPerScale, values.columns - group * kElementsPerScale);
            const Matrix members = values.Part(row, group * kElementsPerScale, 1, count),
                         coded = codes.Part(row, group * kElementsPerScale, 1, count);
            const auto* const floats = reinterpret_cast<const float*>(members.bytes.data);
            const float largest = LargestMagnitude(floats, count);
            const int exponent = SharedExponent(largest, limit, roundsUp);
            const float factor = exponent == kNanExponent ? NAN : std::ldexp(1.0f, kExponentBias - exponent);
            float* const own = scaled + row * values.columns + group * kElementsPerScale;
            for (int64_t at = 0; at < count; ++at)
                own[at] = exponent == kNanExponent ? NAN : std::clamp(floats[at] * factor, -limit, limit);
            exponents.Put(row, group, exponent);
            maxima.Put(row, group, largest);
            factors.Put(row, group, factor);
            if (!members.AnyUndefined()) continue;
            for (const Matrix& part :
                 {coded, exponents.Lane(row, group), maxima.Lane(row, group), factors.Lane(row, group)})
                part.MarkUndefined();
        }
    }
    EncodeNarrowLanes(to, codes.bytes.data, scaled, values.Count());
    // Codes and exponents are bits, whichever type their tiles are declared with.
    const Alias bits(dst, to, dst.format->rows, dst.format->columns * BitsOf(dst.format->dtype) / BitsOf(to));
    call.Store("dst", bits, codes.TransposedIf(axis == 0));
    if (results[0] == nullptr) call.core.Fail(rules::kNoTileMemory, site, "TQUANT's exp is null");
    const Alias exponentBits = Alias::AsBytes(*results[0]);
    StoreGroups(call, "exp", &exponentBits, exponents.TransposedIf(axis == 0));
    StoreGroups(call, "max", results[1], maxima.TransposedIf(axis == 0));
    StoreGroups(call, "scaling", results[2], factors.TransposedIf(axis == 0));
    call.Finish();
}

}  // namespace opkiln::sim::tiles
