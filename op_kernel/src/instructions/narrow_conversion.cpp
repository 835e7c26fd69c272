#include "instructions/narrow_conversion.h"

#include <algorithm>
#include <array>

#include "loops/conversion.h"
#include "machine/registers.h"

namespace opkiln::sim {
namespace {

constexpr uint8_t kNoCode = 0;
constexpr int kFloorShift = 20;  // no format has more than 3 bits of fraction

// A format's magnitudes. The code of overflow is among them, with the value that it would have if it were finite, since
// that is where rounding puts the limit.
struct Grid {
    uint8_t sign;
    uint8_t overflow;
    uint8_t nan;
    bool hasInfinity;
    int fractionBits = 0;  // these two are those of a plain format
    int bias = 0;
    int size = 0;
    float magnitudes[128] = {};  // by code
    uint8_t ascending[128] = {};
    uint8_t floors[1 << (31 - kFloorShift)] = {};  // by a float's top bits: the last place in `ascending` not above it
};

constexpr float PowerOfTwo(int exponent) {
    return __builtin_bit_cast(float, static_cast<uint32_t>(exponent + 127) << 23);
}

constexpr Grid WithFloors(Grid grid) {
    constexpr uint32_t kInfinity = 0x7F800000 >> kFloorShift;
    for (uint32_t top = 0, place = 0; top <= kInfinity; ++top) {
        const auto magnitude = __builtin_bit_cast(float, top << kFloorShift);
        while (static_cast<int>(place) + 1 < grid.size && grid.magnitudes[grid.ascending[place + 1]] <= magnitude)
            ++place;
        grid.floors[top] = static_cast<uint8_t>(place);
    }
    return grid;
}

constexpr Grid PlainGrid(int exponentBits, int fractionBits, int bias, uint8_t overflow, uint8_t nan) {
    Grid grid{
        static_cast<uint8_t>(1 << (exponentBits + fractionBits)), overflow, nan, overflow != nan, fractionBits, bias};
    for (const int last = overflow != kNoCode ? overflow : grid.sign - 1; grid.size <= last; ++grid.size) {
        const int code = grid.size, exponent = code >> fractionBits, fraction = code & ((1 << fractionBits) - 1);
        grid.magnitudes[code] = static_cast<float>((exponent != 0) << fractionBits | fraction) *
                                PowerOfTwo(std::max(exponent, 1) - bias - fractionBits);
        grid.ascending[code] = static_cast<uint8_t>(code);
    }
    return WithFloors(grid);
}

// HiFloat8 tapers: a prefix says how many bits the exponent has, and that is a sign and a magnitude with a hidden 1.
constexpr Grid TaperedGrid() {
    Grid grid{0x80, 0x6F, 0x80, true};
    for (; grid.size < 128; ++grid.size) {
        const int code = grid.size;
        const int exponentBits = code >= 0x20 ? (code >> 5) + 1 : code >= 0x10;
        const int fractionBits = std::min(3, 5 - exponentBits), fraction = code & ((1 << fractionBits) - 1);
        int exponent = 0;
        if (exponentBits != 0) {
            const int top = 1 << (exponentBits - 1), field = code >> fractionBits;
            exponent = (top | (field & (top - 1))) * ((field & top) != 0 ? -1 : 1);
        }
        grid.magnitudes[code] =
            code == 0  ? 0
            : code < 8 ? PowerOfTwo(code - 23)
                       : static_cast<float>(1 << fractionBits | fraction) * PowerOfTwo(exponent - fractionBits);
        int at = code;
        for (; at > 0 && grid.magnitudes[grid.ascending[at - 1]] > grid.magnitudes[code]; --at)
            grid.ascending[at] = grid.ascending[at - 1];
        grid.ascending[at] = static_cast<uint8_t>(code);
    }
    return WithFloors(grid);
}

// In the order of Minifloat. E8M0 is a bare exponent and needs none.
constexpr Grid kGrids[] = {PlainGrid(4, 3, 7, 0x7F, 0x7F),       PlainGrid(5, 2, 15, 0x7C, 0x7F),     {}, TaperedGrid(),
                           PlainGrid(2, 1, 1, kNoCode, kNoCode), PlainGrid(1, 2, 1, kNoCode, kNoCode)};

constexpr float Decode(Minifloat format, uint8_t bits) {
    if (format == Minifloat::E8M0)
        return bits == 0xFF ? __builtin_nanf("") : bits == 0 ? 0x1p-127f : PowerOfTwo(bits - 127);
    const Grid& grid = kGrids[static_cast<int>(format)];
    const int code = bits & (grid.sign - 1);
    const bool overflows = grid.overflow != kNoCode && code == grid.overflow;
    if (code >= grid.size || (overflows && !grid.hasInfinity) || (format == Minifloat::HiF8 && bits == grid.nan))
        return __builtin_nanf("");
    const float magnitude = overflows ? __builtin_inff() : grid.magnitudes[code];
    return (bits & grid.sign) != 0 ? -magnitude : magnitude;
}

// By format and byte.
constexpr auto kValues = [] {
    std::array<std::array<float, 256>, std::size(kGrids)> values{};
    for (size_t format = 0; format < values.size(); ++format) {
        for (size_t bits = 0; bits < 256; ++bits)
            values[format][bits] = Decode(static_cast<Minifloat>(format), static_cast<uint8_t>(bits));
    }
    return values;
}();

template <typename Wide>
void DecodeLanes(DType from, const uint8_t* src, uint64_t lanes, Wide* results) {
    const float* values = kValues[static_cast<int>(MinifloatOf(from))].data();
    if (BitsOf(from) == 8)
        return void(std::transform(src, src + lanes, results, [=](uint8_t bits) { return values[bits]; }));
    for (uint64_t lane = 0; lane < lanes; ++lane) results[lane] = values[src[lane / 2] >> lane % 2 * 4];
}

// Hybrid rounding moves a magnitude up if it is this far along its step, or further. The source's own lowest bits are
// the dice.
float HybridThreshold(DType from, uint64_t bits) {
    return from == DType::F16 ? (bits & 1 ? 0.75f : 0.25f) : static_cast<float>(bits & 0x3FFF) / 0x4000;
}

__attribute__((always_inline)) inline uint8_t Encode(Minifloat format, float value, Rounding rounding, bool saturates,
                                                     bool keepsNan, float threshold = 0) {
    const Grid& grid = kGrids[static_cast<int>(format)];
    if (value != value) return saturates && !(keepsNan && format != Minifloat::HiF8) ? 0 : grid.nan;
    const bool negative = __builtin_signbit(value);
    const float magnitude = __builtin_fabsf(value);
    const uint8_t* const end = grid.ascending + grid.size;
    const uint8_t* code = grid.ascending + grid.floors[__builtin_bit_cast(uint32_t, magnitude) >> kFloorShift];
    const bool isCoarse = magnitude >= 0x1p4f || (magnitude >= 0x1p-23f && magnitude < 0x1p-3f);
    if (code + 1 != end && rounding == Rounding::Hybrid && isCoarse) {
        const float below = grid.magnitudes[code[0]];
        code += magnitude - below >= threshold * (grid.magnitudes[code[1]] - below);
    } else if (code + 1 != end && rounding == Rounding::NearestEven) {
        // The usual mode, with no branch on the data.
        const float middle = (grid.magnitudes[code[0]] + grid.magnitudes[code[1]]) / 2;
        code += (magnitude > middle) | ((magnitude == middle) & *code);
    } else if (code + 1 != end && magnitude != grid.magnitudes[*code]) {
        const float middle = (grid.magnitudes[code[0]] + grid.magnitudes[code[1]]) / 2;
        code += RoundsUp(rounding, negative, *code, 1 + (magnitude >= middle) + (magnitude > middle), 2);
    }
    if (saturates && grid.overflow != kNoCode && *code == grid.overflow) --code;
    // HiFloat8 has its NaN where -0 would be.
    return *code | (negative && (*code != 0 || format != Minifloat::HiF8) ? grid.sign : 0);
}

// Rounds the first lanes to the nearest, if there is a loop for that. Returns how many.
uint64_t EncodeByLoop(DType to, uint8_t* dst, const uint8_t* floats, uint64_t lanes, bool saturates, bool keepsNan) {
    if (to != DType::E4M3 && to != DType::E5M2) return 0;
    const Grid& grid = kGrids[static_cast<int>(MinifloatOf(to))];
    const Float8 format = {grid.fractionBits, grid.bias, grid.overflow - saturates,
                           saturates && !keepsNan ? 0 : grid.nan};
    return OPKILN_BEST_LEVEL(RoundToFloat8)(dst, floats, lanes, format);
}

}  // namespace

float DecodeNarrow(Minifloat format, uint8_t bits) { return kValues[static_cast<int>(format)][bits]; }

uint8_t EncodeNarrow(Minifloat format, float value) {
    if (format == Minifloat::E8M0) return static_cast<uint8_t>(__builtin_bit_cast(uint32_t, value) >> 23);
    return Encode(format, value, format == Minifloat::HiF8 ? Rounding::NearestAway : Rounding::NearestEven, false,
                  false);
}

void EncodeNarrowLanes(DType to, uint8_t* dst, const float* values, uint64_t lanes) {
    for (uint64_t lane = EncodeByLoop(to, dst, reinterpret_cast<const uint8_t*>(values), lanes, false, false);
         lane < lanes; ++lane)
        dst[lane] = EncodeNarrow(MinifloatOf(to), values[lane]);
}

void WidenNarrow(DType from, const uint8_t* src, uint64_t lanes, float* results) {
    DecodeLanes(from, src, lanes, results);
}

void ConvertNarrow(const Registers& modes, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
                   Rounding rounding) {
    if (to == DType::F32) return WidenNarrow(from, src, lanes, reinterpret_cast<float*>(dst));
    if (to == DType::F16) return DecodeLanes(from, src, lanes, reinterpret_cast<Half*>(dst));
    if (to == DType::BF16) return DecodeLanes(from, src, lanes, reinterpret_cast<BFloat16*>(dst));
    const uint64_t first = from == DType::F32 && rounding == Rounding::NearestEven
                               ? EncodeByLoop(to, dst, src, lanes, modes.saturatesFloats, modes.keepsNarrowNans)
                               : 0;
    const auto encode = [=, saturates = modes.saturatesFloats, keepsNan = modes.keepsNarrowNans](const auto* values) {
        for (uint64_t lane = first; lane < lanes; ++lane) {
            const float threshold =
                rounding == Rounding::Hybrid ? HybridThreshold(from, Scalar::Of(values[lane]).bits) : 0;
            const uint8_t code =
                Encode(MinifloatOf(to), static_cast<float>(values[lane]), rounding, saturates, keepsNan, threshold);
            BitsOf(to) == 4 ? StoreNibble(dst, lane, code) : void(dst[lane] = code);
        }
    };
    if (from == DType::F16) return encode(reinterpret_cast<const Half*>(src));
    from == DType::BF16 ? encode(reinterpret_cast<const BFloat16*>(src)) : encode(reinterpret_cast<const float*>(src));
}

}  // namespace opkiln::sim
