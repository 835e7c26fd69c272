#include "instructions/matrix.h"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "instructions/lane_arithmetic.h"
#include "instructions/narrow_conversion.h"
#include "instructions/quantiser.h"
#include "instructions/support.h"
#include "opkiln/engine/cast.h"

namespace opkiln::sim {
namespace {

using namespace types;

struct ModeRow {
    const char* name;
    uint32_t from;
    uint32_t to;
    bool on2201;
};

#define OPKILN_ROW(name, from, to, on2201) {#name, from, to, on2201}, {"V" #name, from, to, on2201},
constexpr ModeRow kModes[] = {{"NoQuant", I32 | F32, I32 | F32, true},
                              {"F322F16", F32, F16, true},
                              {"F322BF16", F32, BF16, true},
                              OPKILN_SCALED_QUANT_MODES(OPKILN_ROW)};
#undef OPKILN_ROW

bool Suits(const Quantisation& how) {
    const ModeRow& row = kModes[how.mode];
    return IsAmong(how.from, row.from) && IsAmong(how.to, row.to) && (how.mode != NoQuant || how.from == how.to);
}

float Scaled(const Quantisation& how, uint32_t arch, int32_t bits, QuantiserWord quantiser) {
    float value = __builtin_bit_cast(float, bits);
    if (how.from == DType::I32) {
        const int shift = arch == 2201 ? quantiser.Shift() : 0;
        value = static_cast<float>(shift != 0 ? std::clamp(bits >> shift, INT16_MIN, INT16_MAX) : bits);
    }
    return how.relu && value < 0 ? 0 : value * quantiser.Scale();
}

uint8_t ToByte(float value, QuantiserWord quantiser) {
    const int rounded = value != value ? 0 : static_cast<int>(std::nearbyint(std::clamp(value, -256.0f, 255.0f)));
    return quantiser.Saturated(rounded + quantiser.Offset());
}

}  // namespace

DType AccumulatorOf(DType input) { return IsAmong(input, kIntegers) ? DType::I32 : DType::F32; }

void RequireProductTypes(const Instruction& call, ProductForm form, DType c, DType a, DType b) {
    constexpr uint32_t kScaledFloat8s = E4M3 | E5M2, kFloat4s = E2M1 | E1M2;
    constexpr Support kSupport[] = {support::kMmad, support::kMmadWithSparse, support::kMmadMx};
    RequireType(call, a, kSupport[static_cast<int>(form)]);
    const auto both = [&](uint32_t set) { return IsAmong(a, set) && IsAmong(b, set); };
    if (c != AccumulatorOf(a) || (a != b && !both(kScaledFloat8s) && !both(kFloat4s))) {
        call.core.Fail(rules::kUnsupported, call.site, "%s does not multiply %s by %s into %s", call.name, NameOf(a),
                       NameOf(b), NameOf(c));
    }
}

void Widen(DType dtype, const uint8_t* src, uint64_t count, void* dst) {
    if (BitsOf(dtype) == 32) return void(std::memcpy(dst, src, count * 4));
    if (const ConversionLoop loop = OPKILN_BEST_LEVEL(FindConversionLoop)(dtype, AccumulatorOf(dtype)))
        return loop(static_cast<uint8_t*>(dst), src, count * 4, {});
    if (dtype != DType::I4) return WidenNarrow(dtype, src, count, static_cast<float*>(dst));
    for (uint64_t i = 0; i < count; ++i) static_cast<int32_t*>(dst)[i] = ((src[i / 2] >> i % 2 * 4 & 0xF) ^ 8) - 8;
}

void RoundToHf32(float* values, uint64_t count, uint32_t arch, Ties ties) {
    const uint32_t unit = arch == 2201 ? 1 << 12 : 1 << 13;
    for (float* value = values; value != values + count; ++value) {
        const auto bits = __builtin_bit_cast(uint32_t, *value);
        const uint32_t tie = ties == Ties::AwayFromZero || (ties == Ties::ToEven && (bits & unit) != 0);
        if (*value == *value) *value = __builtin_bit_cast(float, (bits + unit / 2 - 1 + tie) & -unit);
    }
}

void SpreadPairs(const int32_t* pairs, const uint8_t* indices, uint64_t count, int32_t* spread) {
    for (uint64_t at = 0; at < count; ++at)
        spread[at / 2 * 4 + std::min<uint64_t>(at % 2 + (indices[at / 4] >> at % 4 * 2 & 3u), 3)] += pairs[at];
}

void SaturateFloats(float* values, uint64_t count) {
    std::transform(values, values + count, values,
                   [](float x) { return x != x ? 0 : std::clamp(x, -FLT_MAX, FLT_MAX); });
}

std::optional<QuantMode_t> FindQuantMode(uint32_t arch, DType from, DType to, bool scaled, bool perColumn) {
    for (size_t mode = 0; mode < std::size(kModes); ++mode) {
        const Quantisation how{static_cast<QuantMode_t>(mode), from, to, false, nullptr};
        const bool exists = arch != 2201 || kModes[mode].on2201;
        if (exists && how.IsScaled() == scaled && how.IsPerColumn() == perColumn && Suits(how)) return how.mode;
    }
    return {};
}

DType ResultOf(QuantMode_t mode, DType from, uint64_t quantiser) {
    if (kModes[mode].to == kInt8s) return QuantiserWord{quantiser}.IsSigned() ? DType::I8 : DType::U8;
    return mode == NoQuant ? from : static_cast<DType>(__builtin_ctz(kModes[mode].to));
}

void RequireQuantisation(const Instruction& call, const Quantisation& how) {
    call.RequireRange("quantPre", how.mode, 0, std::size(kModes) - 1);
    const ModeRow& row = kModes[how.mode];
    Core& core = call.core;
    if (core.arch == 2201 && !row.on2201)
        core.Fail(rules::kUnsupported, call.site, "%s has no quantPre %s", core.machine->soc.family, row.name);
    if (!Suits(how)) {
        core.Fail(rules::kQuantMode, call.site, "%s's quantPre %s does not turn %s into %s", call.name, row.name,
                  NameOf(how.from), NameOf(how.to));
    }
}

void Quantise(Core& core, const Quantisation& how, uint8_t* accumulators, uint64_t rows, uint64_t columns,
              uint8_t* dst) {
    auto* const words = reinterpret_cast<int32_t*>(accumulators);
    const uint64_t count = rows * columns, step = how.IsPerColumn() ? 1 : 0;
    const bool toBytes = IsAmong(how.to, kInt8s);
    if (how.IsScaled()) {
        for (uint64_t at = 0; at < count;) {
            for (uint64_t column = 0; column < columns; ++column, ++at) {
                const QuantiserWord quantiser{how.quantisers[column * step]};
                const float value = Scaled(how, core.arch, words[at], quantiser);
                if (toBytes) dst[at] = ToByte(value, quantiser);
                words[at] = __builtin_bit_cast(int32_t, value);
            }
        }
    } else if (how.relu) {
        // A product's NaN has no sign, so this serves floats too.
        for (uint64_t at = 0; at < count; ++at) words[at] = std::max(words[at], 0);
    }
    if (toBytes) return;
    if (BitsOf(how.to) == 32) return void(std::memmove(dst, accumulators, count * 4));
    const bool hybrid = how.mode == QF322HIF8_PRE_HYBRID || how.mode == VQF322HIF8_PRE_HYBRID;
    const RoundMode mode = hybrid                  ? RoundMode::CAST_HYBRID
                           : how.to == DType::HiF8 ? RoundMode::CAST_ROUND
                                                   : RoundMode::CAST_RINT;
    ConvertLanes(core, DType::F32, how.to, dst, accumulators, count, {RoundingOf(mode), 1, 0});
}

}  // namespace opkiln::sim
