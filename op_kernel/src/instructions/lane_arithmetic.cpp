#include "instructions/lane_arithmetic.h"

#include <cstring>

#include "instructions/control.h"
#include "instructions/narrow_conversion.h"
#include "instructions/wide_conversion.h"

namespace opkiln::sim {
namespace {

__extension__ using Wide = __int128;

template <typename T>
T LaneAt(LoopSource source, uint64_t offset) {
    T value;
    std::memcpy(static_cast<void*>(&value), source.data + (offset & source.offsetMask), sizeof(T));
    return value;
}

// Loops may read a whole word, whatever the size of a lane.
Wide IntegerAt(DType dtype, LoopSource source, uint64_t offset) {
    const uint32_t unused = 64 - BitsOf(dtype);
    const uint64_t top = LaneAt<uint64_t>(source, offset) << unused;
    return IsAmong(dtype, types::kSigned) ? Wide{static_cast<int64_t>(top) >> unused} : Wide{top >> unused};
}

void SaturatingIntegers(Arithmetic arithmetic, DType dtype, uint8_t* dst, const LoopSource* sources, uint64_t bytes) {
    const uint32_t bits = BitsOf(dtype);
    const Wide least = IsAmong(dtype, types::kSigned) ? -(Wide{1} << (bits - 1)) : 0;
    const Wide most = least + (Wide{1} << bits) - 1;
    for (uint64_t at = 0; at < bytes; at += bits / 8) {
        const Wide a = IntegerAt(dtype, sources[0], at), b = IntegerAt(dtype, sources[1], at);
        Wide exact = arithmetic == Arithmetic::Add ? a + b : a - b;
        // Only a product of two uint64_t is too wide for that, and it is above `most`.
        if (arithmetic == Arithmetic::Mul)
            exact = a > INT64_MAX && b > 1 ? most : b > INT64_MAX && a > 1 ? most : a * b;
        const auto result = static_cast<uint64_t>(std::clamp(exact, least, most));
        std::memcpy(dst + at, &result, bits / 8);
    }
}

// In doubles, so that each part is rounded once and nothing on the way overflows.
template <typename T>
void ComplexProducts(bool divides, uint8_t* dst, const LoopSource* sources, uint64_t bytes) {
    for (uint64_t at = 0; at < bytes; at += sizeof(Complex<T>)) {
        const auto x = LaneAt<Complex<T>>(sources[0], at), y = LaneAt<Complex<T>>(sources[1], at);
        const double a = x.real, b = x.imag, c = y.real, d = divides ? -y.imag : y.imag;
        const double norm = divides ? c * c + d * d : 1;
        const Complex<T> result(static_cast<T>((a * c - b * d) / norm), static_cast<T>((a * d + b * c) / norm));
        std::memcpy(dst + at, &result, sizeof(result));
    }
}

template <typename T>
void Magnitudes(uint8_t* dst, const uint8_t* src, uint64_t lanes) {
    for (uint64_t lane = 0; lane < lanes; ++lane) {
        const auto x = LaneAt<Complex<T>>({src, LoopSource::kLanes}, lane * sizeof(Complex<T>));
        const auto result = static_cast<T>(__builtin_hypot(x.real, x.imag));
        std::memcpy(dst + lane * sizeof(T), &result, sizeof(T));
    }
}

bool MovesBits(Arithmetic arithmetic) {
    return arithmetic == Arithmetic::Identity || arithmetic == Arithmetic::Not || arithmetic == Arithmetic::And ||
           arithmetic == Arithmetic::Or;
}

}  // namespace

void ComputeLanes(Core& core, Arithmetic arithmetic, DType dtype, uint8_t* dst, const LoopSource* sources,
                  uint64_t bytes) {
    using Op = Arithmetic;
    const auto run = [&](Op step, uint8_t* to, std::array<LoopSource, 3> from) {
        ComputeLanes(core, step, dtype, to, from.data(), bytes);
    };
    const auto chain = [&](Op first, Op second) {
        ComputeLanes(core, first, dtype, dst, sources, bytes);
        run(second, dst, {{{dst, LoopSource::kLanes}}});
    };
    const bool integer = IsAmong(dtype, types::kIntegers);
    switch (arithmetic) {
        case Op::AddRelu:
            return chain(Op::Add, Op::Relu);
        case Op::SubRelu:
            return chain(Op::Sub, Op::Relu);
        case Op::AbsSub:
            return chain(Op::Sub, Op::Abs);
        case Op::MulAddRelu:
            return chain(Op::FusedMulAdd, Op::Relu);
        case Op::FusedMulAdd:
            return run(Op::MulAdd, dst, {sources[0], sources[2], sources[1]});
        case Op::FlushedDiv:
            return run(Op::Div, dst, {sources[0], sources[1], LeastNormal(dtype).Source()});
        case Op::MulAdd: {
            if (!(integer ? core.registers.saturatesIntegers : core.registers.saturatesFloats)) break;
            uint8_t* product = core.Scratch(bytes);
            ComputeLanes(core, Op::Mul, dtype, product, sources, bytes);
            return run(Op::Add, dst, {{{product, LoopSource::kLanes}, sources[2]}});
        }
        case Op::Reciprocal:
            if (integer) return run(Op::Div, dst, {RepeatedScalar({1}, BitsOf(dtype)).Source(), sources[0]});
            break;
        case Op::Relu:
            if (dtype == DType::U64) return void(std::memmove(dst, sources[0].data, bytes));
            break;
        default:
            break;
    }
    if (integer && core.registers.saturatesIntegers && arithmetic >= Op::Add && arithmetic <= Op::Mul)
        return SaturatingIntegers(arithmetic, dtype, dst, sources, bytes);
    if (PartOf(dtype) != dtype && (arithmetic == Op::Mul || arithmetic == Op::Div)) {
        (dtype == DType::C32 ? ComplexProducts<Half> : ComplexProducts<float>)(arithmetic == Op::Div, dst, sources,
                                                                               bytes);
    } else {
        OPKILN_BEST_LEVEL(FindArithmeticLoop)(arithmetic, PartOf(dtype))(dst, sources, bytes);
    }
    if (!MovesBits(arithmetic)) SaturateComputed(core, PartOf(dtype), dst, bytes);
}

void ComplexMagnitudes(DType dtype, uint8_t* dst, const uint8_t* src, uint64_t lanes) {
    (dtype == DType::C32 ? Magnitudes<Half> : Magnitudes<float>)(dst, src, lanes);
}

void ConvertLanes(Core& core, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
                  Conversion conversion) {
    const uint64_t bytes = lanes * BitsOf(to) / 8;
    ConversionLoop loop = OPKILN_BEST_LEVEL(FindConversionLoop)(PartOf(from), PartOf(to));
    if (loop == nullptr) loop = FindWideConversionLoop(from, to);
    loop != nullptr ? loop(dst, src, bytes, conversion)
                    : ConvertNarrow(core.registers, from, to, dst, src, lanes, conversion.rounding);
    SaturateConverted(core, to, dst, bytes);
}

void WrapLanes(Core& core, DType from, DType to, uint8_t* dst, const uint8_t* src, uint64_t lanes,
               Conversion conversion) {
    if (IsAmong(from, types::F16 | types::BF16))
        src = Converted(core, std::exchange(from, DType::F32), DType::F32, src, lanes);
    if (!IsAmong(from, types::kIntegers))
        src = Converted(core, std::exchange(from, DType::I64), DType::I64, src, lanes, conversion);
    const uint32_t bits = BitsOf(to);
    for (uint64_t lane = 0; lane < lanes; ++lane) {
        const auto value = static_cast<uint64_t>(IntegerAt(from, {src, LoopSource::kLanes}, lane * BitsOf(from) / 8));
        if (bits == 4) {
            StoreNibble(dst, lane, static_cast<uint8_t>(value));
        } else {
            std::memcpy(dst + lane * bits / 8, &value, bits / 8);
        }
    }
}

OPKILN_SIDE_PATH uint8_t* Converted(Core& core, DType from, DType to, const uint8_t* src, uint64_t lanes,
                                    Conversion conversion) {
    uint8_t* result = core.Scratch(lanes * BitsOf(to) / 8);
    ConvertLanes(core, from, to, result, src, lanes, conversion);
    return result;
}

float DequantScale(const Instruction& instruction) {
    const ScaleRegister& held = instruction.core.registers.scale;
    if (held.holds != ScaleRegister::Holds::Scale) {
        instruction.core.Fail(rules::kNoDequantScale, instruction.site,
                              "%s from int32_t to half multiplies by a scale, and none is set", instruction.name);
    }
    return held.scale;
}

}  // namespace opkiln::sim
