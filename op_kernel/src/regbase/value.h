// What instructions on registers compute with: lanes in the order that they have in memory, with their undefined bits.
#pragma once

#include <algorithm>
#include <cstring>

#include "instructions/bit_runs.h"
#include "loops/arithmetic.h"
#include "loops/rearrangement.h"
#include "loops/selection.h"
#include "opkiln/engine/regbase.h"

namespace opkiln::sim::reg {

inline constexpr uint32_t kMostBytes = 2 * kRegisterBytes;
alignas(64) inline constexpr uint8_t kZeros[kMostBytes] = {};

inline LoopSource AsLanes(const uint8_t* data) { return {data, LoopSource::kLanes}; }
inline const MoveLoops& Moves(uint32_t laneBytes) { return OPKILN_BEST_LEVEL(FindMoveLoops)(laneBytes); }
inline void CopyRegisterBytes(uint8_t* to, const uint8_t* from) { OPKILN_BEST_LEVEL(CopyRepeat)(to, from); }

struct Value {
    // Its data is not set.
    explicit Value(uint32_t size = kRegisterBytes) : bytes(size) {}
    static Value Of(Ref from);
    static Value Of(Source from, Ref like);
    static Value Zeros(uint32_t size);

    template <typename T>
    T* As() {
        return reinterpret_cast<T*>(data);
    }
    template <typename T>
    const T* As() const {
        return reinterpret_cast<const T*>(data);
    }
    uint64_t Lane(uint32_t index, uint32_t laneBytes) const;
    void SetLane(uint32_t index, uint32_t laneBytes, uint64_t bits) {
        std::memcpy(data + index * laneBytes, &bits, laneBytes);
    }

    const uint8_t* Undefined() const { return doubt != kNoDoubt ? undefined : kZeros; }
    bool IsDefined(uint32_t first, uint32_t size) const;
    // The undefined bits, for adding some that have this cause.
    uint8_t* Doubting(Doubt cause);
    void Spoil(Doubt cause, uint32_t first, uint32_t size) { std::memset(Doubting(cause) + first, 0xFF, size); }
    // Spoils each of the first `lanes` that one of its `group` lanes of `source` has an undefined bit in.
    void Inherit(const Value& source, uint32_t sourceLaneBytes, uint32_t laneBytes, uint32_t lanes, uint32_t group = 1);

    alignas(64) uint8_t data[kMostBytes];
    uint8_t undefined[kMostBytes];
    uint32_t bytes;
    Doubt doubt = kNoDoubt;
};

// Runs `move(to, from...)`, which only moves bytes, on the data and then on the undefined bits.
template <typename Move, typename... Values>
Value Moved(uint32_t bytes, Move move, const Values&... sources) {
    Value result(bytes);
    move(result.data, sources.data...);
    result.doubt = std::max({sources.doubt...});
    if (result.doubt != kNoDoubt) move(result.undefined, sources.Undefined()...);
    return result;
}

Value Part(const Value& whole, uint32_t first, uint32_t bytes);
Value Zipped(const Value& even, const Value& odd, uint32_t laneBytes);
// The even lanes, then the odd ones.
Value Unzipped(const Value& whole, uint32_t laneBytes);
// Lane `place` of each `step`; and the reverse, with zeros between.
Value Thinned(const Value& whole, uint32_t laneBytes, uint32_t step, uint32_t place = 0);
Value Spaced(const Value& lanes, uint32_t laneBytes, uint32_t step, uint32_t place = 0);
// The first `laneBytes` over and over.
Value Repeated(const Value& lane, uint32_t laneBytes, uint32_t bytes);

// The same for the bits of masks. One that has been thinned by its stride has a bit per lane.
Predicate Thinned(const Predicate& mask, uint32_t stride, uint32_t place = 0);
Predicate Spaced(const Predicate& lanes, uint32_t stride, bool fills = false);
Predicate BitsOfValue(const Value& value);
Value ValueOfBits(const Predicate& mask, uint32_t bytes);

inline bool IsSet(const uint64_t* words, uint32_t bit) { return (words[bit / 64] >> bit % 64 & 1) != 0; }

// Zero if the mask is defined, and has these bits in each of its words.
inline uint64_t MissingFrom(const Predicate& mask, uint64_t bits) {
    return (~(mask.bits[0] & mask.bits[1] & mask.bits[2] & mask.bits[3]) & bits) | mask.doubt;
}

// Without a division.
inline uint64_t LowestBitsOf(uint32_t stride) {
    static constexpr uint64_t kLowest[] = {Predicate::LowestBits(1), Predicate::LowestBits(2), Predicate::LowestBits(4),
                                           Predicate::LowestBits(8)};
    return kLowest[__builtin_ctz(stride)];
}

inline bool SelectsAll(const Predicate& mask, uint32_t stride) { return MissingFrom(mask, LowestBitsOf(stride)) == 0; }

// A lane whose bit of `lanes` is undefined becomes so itself.
Value Blended(const Predicate& lanes, uint32_t laneBytes, const Value& set, const Value& clear);
// A bit for each lane that has undefined bits.
void MarkUndefinedLanes(Predicate& lanes, const Value& value, uint32_t laneBytes);

// A mask from a bit per lane, with those cleared that `mask` leaves out.
Predicate Masked(const Predicate& lanes, uint32_t stride, const Predicate& mask);
Value Computed(Arithmetic arithmetic, Ref like, const Value& a, const Value& b, bool flushes);

void Assign(Ref dst, const Value& value);
// These also count an operation.
void Commit(Ref dst, const Value& value);
void Commit(Ref dst, const Value& value, const Predicate& mask, bool merges = false);

}  // namespace opkiln::sim::reg
