// The instructions whose result lane comes from the same lane of each source.
#include <cmath>

#include "instructions/control.h"
#include "instructions/flow.h"
#include "instructions/library_functions.h"
#include "regbase/unit.h"

namespace opkiln::sim::reg {
namespace {

template <typename... Values>
void InheritLanes(Value& result, uint32_t laneBytes, const Values&... sources) {
    (result.Inherit(sources, laneBytes, laneBytes, result.bytes / laneBytes), ...);
}

// Bit operations are followed bit by bit, since kernels use them to drop the undefined part of a lane.
void FlowThrough(Arithmetic arithmetic, Ref like, Value& result, const Value& a, const Value& b) {
    if (arithmetic == Arithmetic::Not) {
        std::memcpy(result.Doubting(a.doubt), a.Undefined(), a.bytes);
    } else if (arithmetic == Arithmetic::And || arithmetic == Arithmetic::Or) {
        const uint64_t flip = arithmetic == Arithmetic::Or ? Predicate::kAll : 0;
        const auto* const inA = reinterpret_cast<const uint64_t*>(a.Undefined());
        const auto* const inB = reinterpret_cast<const uint64_t*>(b.Undefined());
        auto* const undefined = reinterpret_cast<uint64_t*>(result.Doubting(std::max(a.doubt, b.doubt)));
        for (uint32_t i = 0; i < a.bytes / sizeof(uint64_t); ++i)
            undefined[i] = UndefinedOfAnd(a.As<uint64_t>()[i] ^ flip, inA[i], b.As<uint64_t>()[i] ^ flip, inB[i]);
    } else if (arithmetic == Arithmetic::ShiftLeft || arithmetic == Arithmetic::ShiftRight) {
        const LoopSource shifted[] = {AsLanes(a.Undefined()), AsLanes(b.data)};
        like.parts->unit->LearnLoop(arithmetic, like.dtype)(result.Doubting(std::max(a.doubt, b.doubt)), shifted,
                                                            a.bytes);
        InheritLanes(result, like.LaneBytes(), b);
    } else {
        InheritLanes(result, like.LaneBytes(), a, b);
    }
}

RepeatedScalar ThresholdOf(DType dtype, bool flushes) {
    return flushes && IsAmong(dtype, types::kFloats) ? LeastNormal(dtype) : RepeatedScalar({}, 64);
}

// The loop that can run straight on the registers, or null if a mask, a doubt or a mode calls for more.
__attribute__((always_inline)) inline ArithmeticLoop StartInPlace(const Operation& operation, Register* dst,
                                                                  const Register* a, const Register* b,
                                                                  const Predicate& mask) {
    Unit& unit = *dst->unit;
    const Registers& modes = unit.core.registers;
    const ArithmeticLoop loop = unit.KnownLoop(operation);
    if ((MissingFrom(mask, operation.lanes) | a->doubt | b->doubt) != 0 || modes.saturatesFloats ||
        modes.saturatesIntegers || loop == nullptr)
        return nullptr;
    ++unit.operations;
    dst->doubt = kNoDoubt;
    return loop;
}

OPKILN_SIDE_PATH void ComputeInFull(const Operation& operation, Register* dst, Register* a, Source b,
                                    const Predicate& mask) {
    dst->unit->LearnLoop(operation.arithmetic, operation.dtype);
    const Ref result{dst, operation.dtype, operation.count};
    const Value x = Value::Of({a, operation.dtype, operation.count}), y = Value::Of(b, result);
    Commit(result, Computed(operation.arithmetic, result, x, y, operation.flushes), mask, operation.merges);
}

template <typename T>
void Counted(Value& value, T first, bool descends) {
    const uint32_t lanes = value.bytes / sizeof(T);
    for (uint32_t i = 0; i < lanes; ++i) {
        using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
        value.As<T>()[descends ? lanes - 1 - i : i] = static_cast<T>(static_cast<Sum>(first) + i);
    }
}

}  // namespace

Value Computed(Arithmetic arithmetic, Ref like, const Value& a, const Value& b, bool flushes) {
    const ScratchScope scratch{like.parts->unit->core};
    const RepeatedScalar threshold = ThresholdOf(like.dtype, flushes);
    const LoopSource sources[] = {AsLanes(a.data), AsLanes(b.data), threshold.Source()};
    Value result(a.bytes);
    ComputeLanes(scratch.core, arithmetic, like.dtype, result.data, sources, result.bytes);
    if (a.doubt != kNoDoubt || b.doubt != kNoDoubt) FlowThrough(arithmetic, like, result, a, b);
    return result;
}

void Compute(const Operation& operation, Register* dst, Register* a, Source b, const Predicate& mask) {
    const ArithmeticLoop loop =
        operation.count == 1 ? StartInPlace(operation, dst, a, b.parts != nullptr ? b.parts : a, mask) : nullptr;
    if (loop == nullptr) return ComputeInFull(operation, dst, a, b, mask);
    const RepeatedScalar scalar(b.scalar, BitsOf(operation.dtype));
    const RepeatedScalar threshold = ThresholdOf(operation.dtype, operation.flushes);
    const LoopSource sources[] = {AsLanes(a->data), b.parts != nullptr ? AsLanes(b.parts->data) : scalar.Source(),
                                  threshold.Source()};
    loop(dst->data, sources, kRegisterBytes);
}

void ComputePlain(const Operation& operation, Register* dst, Register* a, Register* b, const Predicate& mask) {
    const ArithmeticLoop loop = StartInPlace(operation, dst, a, b, mask);
    if (__builtin_expect(loop == nullptr, 0)) return ComputeInFull(operation, dst, a, {b, {}}, mask);
    const LoopSource sources[] = {AsLanes(a->data), AsLanes(b->data)};
    loop(dst->data, sources, kRegisterBytes);
}

void ExclusiveOr(Ref dst, Ref a, Ref b, const Predicate& mask, bool merges) {
    const Value x = Value::Of(a), y = Value::Of(b);
    Value result(x.bytes);
    for (uint32_t i = 0; i < x.bytes / sizeof(uint64_t); ++i)
        result.As<uint64_t>()[i] = x.As<uint64_t>()[i] ^ y.As<uint64_t>()[i];
    // A register against itself is zero, whatever it holds.
    if (const Doubt doubt = a.parts == b.parts ? kNoDoubt : std::max(x.doubt, y.doubt))
        std::transform(x.Undefined(), x.Undefined() + x.bytes, y.Undefined(), result.Doubting(doubt),
                       std::bit_or<uint8_t>());
    Commit(dst, result, mask, merges);
}

void LogarithmTo(int base, Ref dst, Ref src, const Predicate& mask, bool merges, bool flushes) {
    const Value x = Value::Of(src);
    Value result(x.bytes);
    CopyRegisterBytes(result.data, x.data);
    // A half is widened first, so it is never subnormal.
    if (flushes && dst.dtype == DType::F32) {
        const auto isSubnormal = [](float lane) { return std::fabs(lane) < 0x1p-126f; };
        std::replace_if(result.As<float>(), result.As<float>() + src.Lanes(), isSubnormal, 0.0f);
    }
    ComputeEstimated(dst.parts->unit->core, base == 2 ? estimated::Log2() : estimated::Log10(), dst.dtype, result.data,
                     result.data, nullptr, src.Lanes());
    SaturateComputed(dst.parts->unit->core, dst.dtype, result.data, result.bytes);
    InheritLanes(result, dst.LaneBytes(), x);
    Commit(dst, result, mask, merges);
}

void MultiplyAdd(Ref dst, Ref a, Source b, Ref addend, const Predicate& mask, bool merges) {
    const ScratchScope scratch{dst.parts->unit->core};
    const Value x = Value::Of(a), y = Value::Of(b, dst), z = Value::Of(addend);
    Value result(x.bytes);
    const LoopSource sources[] = {AsLanes(x.data), AsLanes(y.data), AsLanes(z.data)};
    if (IsAmong(dst.dtype, types::kIntegers)) {
        ComputeLanes(scratch.core, Arithmetic::MulAdd, dst.dtype, result.data, sources, result.bytes);
    } else {
        OPKILN_BEST_LEVEL(FindFusedLoop)(dst.dtype)(result.data, sources, result.bytes);
        SaturateComputed(scratch.core, dst.dtype, result.data, result.bytes);
    }
    InheritLanes(result, dst.LaneBytes(), x, y, z);
    Commit(dst, result, mask, merges);
}

void MultiplyWide(Ref low, Ref high, Ref a, Ref b, const Predicate& mask) {
    const Value x = Value::Of(a), y = Value::Of(b);
    Value products(kMostBytes);
    for (uint32_t i = 0; i < a.Lanes(); ++i) {
        products.As<uint64_t>()[i] = a.dtype == DType::I32
                                         ? static_cast<uint64_t>(int64_t{x.As<int32_t>()[i]} * y.As<int32_t>()[i])
                                         : uint64_t{x.As<uint32_t>()[i]} * y.As<uint32_t>()[i];
    }
    for (const Value* each : {&x, &y}) products.Inherit(*each, sizeof(uint32_t), sizeof(uint64_t), a.Lanes());
    Commit(low, Thinned(products, sizeof(uint32_t), 2, 0), mask);
    Commit(high, Thinned(products, sizeof(uint32_t), 2, 1), mask);
}

void AddWithCarry(bool subtracts, Predicate& carry, Ref dst, Ref a, Ref b, const Predicate* carried,
                  const Predicate& mask) {
    constexpr uint32_t kLaneBytes = sizeof(uint32_t);
    const Value x = Value::Of(a), y = Value::Of(b);
    const Predicate in =
        carried != nullptr ? Thinned(*carried, kLaneBytes) : Predicate::Repeating(subtracts ? Predicate::kAll : 0);
    Predicate out = Predicate::Repeating(0);
    Value sums;
    for (uint32_t i = 0; i < a.Lanes(); ++i) {
        const uint32_t term = subtracts ? ~y.As<uint32_t>()[i] : y.As<uint32_t>()[i];
        const uint64_t sum = uint64_t{x.As<uint32_t>()[i]} + term + IsSet(in.bits, i);
        sums.As<uint32_t>()[i] = static_cast<uint32_t>(sum);
        out.bits[0] |= sum >> 32 << i;
    }
    InheritLanes(sums, kLaneBytes, x, y);
    const Value result = Blended(in, kLaneBytes, sums, sums);
    MarkUndefinedLanes(out, result, kLaneBytes);
    Commit(dst, result, mask);
    carry = Masked(out, kLaneBytes, mask);
}

void Magnitude(Ref dst, Ref src, const Predicate& mask, bool merges) {
    const Value x = Value::Of(src);
    Value result = Value::Zeros(kRegisterBytes);
    ComplexMagnitudes(src.dtype, result.data, x.data, src.Lanes());
    result.Inherit(x, src.LaneBytes(), dst.LaneBytes(), src.Lanes());
    Commit(dst, result, Spaced(Thinned(mask, src.Stride()), dst.Stride()), merges);
}

void Choose(Ref dst, Source set, Source clear, const Predicate& mask) {
    const Value chosen = Value::Of(set, dst);
    if (SelectsAll(mask, dst.Stride())) return Commit(dst, chosen);
    Commit(dst, Blended(Thinned(mask, dst.Stride()), dst.LaneBytes(), chosen, Value::Of(clear, dst)));
}

void BroadcastLane(Ref dst, Ref src, bool highest, const Predicate& mask, bool merges) {
    const uint32_t laneBytes = src.LaneBytes();
    const Value lane = Part(Value::Of(src), highest ? src.Bytes() - laneBytes : 0, laneBytes);
    Commit(dst, Repeated(lane, laneBytes, dst.Bytes()), mask, merges);
}

void Count(Ref dst, Scalar first, bool descends) {
    Value value(dst.Bytes());
    if (dst.dtype == DType::F16) {
        Counted(value, first.As<Half>(), descends);
    } else if (dst.dtype == DType::F32) {
        Counted(value, first.As<float>(), descends);
    } else if (dst.LaneBytes() == 1) {
        Counted(value, first.As<uint8_t>(), descends);
    } else if (dst.LaneBytes() == 2) {
        Counted(value, first.As<uint16_t>(), descends);
    } else if (dst.LaneBytes() == 4) {
        Counted(value, first.As<uint32_t>(), descends);
    } else {
        Counted(value, first.bits, descends);
    }
    Commit(dst, value);
}

}  // namespace opkiln::sim::reg
