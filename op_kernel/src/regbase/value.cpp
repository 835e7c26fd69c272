#include "regbase/value.h"

#include "instructions/flow.h"
#include "loops/selection.h"
#include "regbase/unit.h"

namespace opkiln::sim::reg {
namespace {

// Runs of `width` bits, one in each `period`.
constexpr uint64_t Runs(uint32_t width, uint32_t period) {
    return (Predicate::kAll >> (64 - width)) * (period < 64 ? Predicate::LowestBits(period) : 1);
}

// Moves every `kStride`th bit of a word to its low end. Each step joins the runs of `kWidth` bits in pairs.
template <uint32_t kStride, uint32_t kWidth = 1>
uint64_t Joined(uint64_t word) {
    word &= Runs(kWidth, kWidth * kStride);
    if constexpr (kWidth * kStride < 64) return Joined<kStride, 2 * kWidth>(word | word >> kWidth * (kStride - 1));
    return word;
}

// The reverse.
template <uint32_t kStride, uint32_t kWidth = 64 / kStride>
uint64_t Parted(uint64_t word) {
    word &= Runs(kWidth, kWidth * kStride);
    if constexpr (kWidth > 1) return Parted<kStride, kWidth / 2>(word | word << kWidth / 2 * (kStride - 1));
    return word;
}

// Calls `change(to, from, stride)` for the bits and the undefined bits, with the stride as a constant.
template <typename Change>
Predicate Changed(const Predicate& mask, uint32_t stride, Change change) {
    Predicate result = Predicate::Repeating(0);
    const auto with = [&](auto constant) {
        change(result.bits, mask.bits, constant);
        if (mask.doubt != kNoDoubt) change(result.undefined, mask.undefined, constant);
    };
    stride == 1   ? with(std::integral_constant<uint32_t, 1>())
    : stride == 2 ? with(std::integral_constant<uint32_t, 2>())
    : stride == 4 ? with(std::integral_constant<uint32_t, 4>())
                  : with(std::integral_constant<uint32_t, 8>());
    result.doubt = mask.doubt;
    return result;
}

Value OneRegister(const Register& from) {
    Value value;
    CopyRegisterBytes(value.data, from.data);
    value.doubt = from.doubt;
    if (from.doubt != kNoDoubt) CopyRegisterBytes(value.undefined, from.undefined);
    return value;
}

void Fill(Register& to, const Value& value, uint32_t first) {
    CopyRegisterBytes(to.data, value.data + first);
    to.doubt = to.unit->checks && !value.IsDefined(first, kRegisterBytes) ? value.doubt : kNoDoubt;
    if (to.doubt != kNoDoubt) CopyRegisterBytes(to.undefined, value.undefined + first);
}

}  // namespace

Value Value::Of(Ref from) {
    if (from.count == 1) return OneRegister(from.parts[0]);
    return Zipped(OneRegister(from.parts[0]), OneRegister(from.parts[1]), from.Stride());
}

Value Value::Of(Source from, Ref like) {
    if (from.parts != nullptr) return Of({from.parts, like.dtype, like.count});
    Value lane(sizeof(from.scalar));
    lane.SetLane(0, sizeof(from.scalar), from.scalar.bits);
    return Repeated(lane, like.LaneBytes(), like.Bytes());
}

Value Value::Zeros(uint32_t size) {
    Value zeros(size);
    std::memset(zeros.data, 0, size);
    return zeros;
}

uint64_t Value::Lane(uint32_t index, uint32_t laneBytes) const {
    uint64_t word;
    std::memcpy(&word, data + index * laneBytes, sizeof(word));
    return word & Predicate::kAll >> (64 - 8 * laneBytes);
}

bool Value::IsDefined(uint32_t first, uint32_t size) const {
    return doubt == kNoDoubt || AllZero(undefined + first, size);
}

uint8_t* Value::Doubting(Doubt cause) {
    if (doubt == kNoDoubt) std::memset(undefined, 0, bytes);
    doubt = std::max(doubt, cause);
    return undefined;
}

void Value::Inherit(const Value& source, uint32_t sourceLaneBytes, uint32_t laneBytes, uint32_t lanes, uint32_t group) {
    if (source.doubt != kNoDoubt)
        FlowLanes(source.undefined, 8 * sourceLaneBytes, Doubting(source.doubt), 8 * laneBytes, lanes, group);
}

Value Part(const Value& whole, uint32_t first, uint32_t bytes) {
    return Moved(bytes, [=](uint8_t* to, const uint8_t* from) { std::memcpy(to, from + first, bytes); }, whole);
}

Value Zipped(const Value& even, const Value& odd, uint32_t laneBytes) {
    const auto zip = [&](uint8_t* to, const uint8_t* a, const uint8_t* b) {
        Moves(laneBytes).zip(to, a, b, even.bytes / laneBytes);
    };
    return Moved(2 * even.bytes, zip, even, odd);
}

Value Unzipped(const Value& whole, uint32_t laneBytes) {
    const uint32_t half = whole.bytes / 2;
    const auto unzip = [=](uint8_t* to, const uint8_t* from) {
        Moves(laneBytes).unzip(to, to + half, from, half / laneBytes);
    };
    return Moved(whole.bytes, unzip, whole);
}

Value Thinned(const Value& whole, uint32_t laneBytes, uint32_t step, uint32_t place) {
    if (step == 1) return Part(whole, 0, whole.bytes);
    const uint32_t half = whole.bytes / 2;
    if (step == 2) return Part(Unzipped(whole, laneBytes), place * half, half);
    return Thinned(Thinned(whole, laneBytes, 2, place % 2), laneBytes, step / 2, place / 2);
}

Value Spaced(const Value& lanes, uint32_t laneBytes, uint32_t step, uint32_t place) {
    if (step == 1) return Part(lanes, 0, lanes.bytes);
    if (step > 2) return Spaced(Spaced(lanes, laneBytes, step / 2, place / 2), laneBytes, 2, place % 2);
    const auto zip = [&](uint8_t* to, const uint8_t* from) {
        Moves(laneBytes).zip(to, place == 0 ? from : kZeros, place == 0 ? kZeros : from, lanes.bytes / laneBytes);
    };
    return Moved(2 * lanes.bytes, zip, lanes);
}

Value Repeated(const Value& lane, uint32_t laneBytes, uint32_t bytes) {
    const auto repeat = [=](uint8_t* to, const uint8_t* from) {
        alignas(kBlockBytes) uint8_t block[kBlockBytes];
        if (laneBytes < kBlockBytes) Moves(laneBytes).fillBlocks(block, from, 1);
        for (uint32_t at = 0; at < bytes; at += kBlockBytes)
            std::memcpy(to + at, laneBytes < kBlockBytes ? block : from, kBlockBytes);
    };
    return Moved(bytes, repeat, lane);
}

OPKILN_HOT_PATH Predicate Thinned(const Predicate& mask, uint32_t stride, uint32_t place) {
    return Changed(mask, stride, [=](uint64_t* to, const uint64_t* from, auto step) {
#pragma GCC unroll 4
        for (uint32_t i = 0; i < Predicate::kWords; ++i)
            to[i / step] |= Joined<decltype(step)::value>(from[i] >> place) << i % step * (64 / step);
    });
}

OPKILN_HOT_PATH Predicate Spaced(const Predicate& lanes, uint32_t stride, bool fills) {
    return Changed(lanes, stride, [=](uint64_t* to, const uint64_t* from, auto step) {
#pragma GCC unroll 4
        for (uint32_t i = 0; i < Predicate::kWords; ++i)
            to[i] =
                Parted<decltype(step)::value>(from[i / step] >> i % step * (64 / step)) * (fills ? (1 << step) - 1 : 1);
    });
}

Predicate BitsOfValue(const Value& value) {
    Predicate mask = Predicate::Repeating(0);
    std::memcpy(mask.bits, value.data, value.bytes);
    std::memcpy(mask.undefined, value.Undefined(), value.bytes);
    if (!value.IsDefined(0, value.bytes)) mask.doubt = value.doubt;
    return mask;
}

Value ValueOfBits(const Predicate& mask, uint32_t bytes) {
    Value value(bytes);
    std::memcpy(value.data, mask.bits, bytes);
    std::memcpy(value.undefined, mask.undefined, bytes);
    value.doubt = mask.doubt;
    return value;
}

Value Blended(const Predicate& lanes, uint32_t laneBytes, const Value& set, const Value& clear) {
    const auto select = [&](uint8_t* to, const uint64_t* bits, LoopSource a, LoopSource b) {
        OPKILN_BEST_LEVEL(SelectLanes)(laneBytes, to, reinterpret_cast<const uint8_t*>(bits), a, b, set.bytes);
    };
    const auto blend = [&](uint8_t* to, const uint8_t* a, const uint8_t* b) {
        select(to, lanes.bits, AsLanes(a), AsLanes(b));
    };
    Value result = Moved(set.bytes, blend, set, clear);
    if (lanes.doubt != kNoDoubt) {
        uint8_t* const undefined = result.Doubting(lanes.doubt);
        select(undefined, lanes.undefined, RepeatedScalar({Predicate::kAll}, 64).Source(), AsLanes(undefined));
    }
    return result;
}

void MarkUndefinedLanes(Predicate& lanes, const Value& value, uint32_t laneBytes) {
    if (value.doubt == kNoDoubt) return;
    uint64_t words[Predicate::kWords] = {};
    const auto compare = OPKILN_BEST_LEVEL(CompareLanes);
    compare(UnsignedOf(laneBytes), CompareMode::NE, reinterpret_cast<uint8_t*>(words), AsLanes(value.undefined),
            AsLanes(kZeros), value.bytes / laneBytes / 8);
    for (int i = 0; i < Predicate::kWords; ++i) lanes.undefined[i] |= words[i];
    lanes.doubt = std::max(lanes.doubt, value.doubt);
}

void Assign(Ref dst, const Value& value) {
    if (dst.count == 1) return Fill(dst.parts[0], value, 0);
    const Value halves = Unzipped(value, dst.Stride());
    for (uint32_t part = 0; part < 2; ++part) Fill(dst.parts[part], halves, part * kRegisterBytes);
}

void Commit(Ref dst, const Value& value) {
    dst.parts->unit->operations += dst.count;
    Assign(dst, value);
}

void Commit(Ref dst, const Value& value, const Predicate& mask, bool merges) {
    if (SelectsAll(mask, dst.Stride())) return Commit(dst, value);
    const Value other = merges ? Value::Of(dst) : Value::Zeros(dst.Bytes());
    Commit(dst, Blended(Thinned(mask, dst.Stride()), dst.LaneBytes(), value, other));
}

}  // namespace opkiln::sim::reg
