// The instructions that move or combine lanes: reductions, histograms and rearrangements.
#include <numeric>

#include "instructions/control.h"
#include "instructions/reduction_tree.h"
#include "loops/selection.h"
#include "regbase/unit.h"

namespace opkiln::sim::reg {
namespace {

// Integers, in lanes of twice the width.
Value Extended(const Value& lanes, DType dtype) {
    const uint32_t laneBytes = BitsOf(dtype) / 8;
    if (!IsAmong(dtype, types::kSigned)) return Spaced(lanes, laneBytes, 2);
    const auto signs = [&](uint8_t* to, const uint8_t* from) {
        for (uint32_t at = 0; at < lanes.bytes; ++at) to[at] = from[at | (laneBytes - 1)] >= 0x80 ? 0xFF : 0;
    };
    return Zipped(lanes, Moved(lanes.bytes, signs, lanes), laneBytes);
}

// `part` from `first` on, among zeros.
Value Placed(const Value& part, uint32_t first, uint32_t bytes) {
    const auto place = [&](uint8_t* to, const uint8_t* from) {
        std::memset(to, 0, bytes);
        std::memcpy(to + first, from, part.bytes);
    };
    return Moved(bytes, place, part);
}

// The lanes up to the first whose bit is undefined.
uint32_t KnownLanes(const Predicate& lanes, uint32_t count) {
    return lanes.doubt != kNoDoubt ? FindBit(lanes.undefined, true, 0, count) : count;
}

}  // namespace

void Fold(ReduceType type, ReduceSpan span, Ref dst, Ref src, const Predicate& mask) {
    const uint32_t laneBytes = dst.LaneBytes(), count = src.Lanes();
    const uint32_t group = span == ReduceSpan::Pair    ? 2
                           : span == ReduceSpan::Block ? kBlockBytes / src.LaneBytes()
                                                       : count;
    const Predicate lanes = Thinned(mask, src.Stride());
    const Value selected =
        Blended(lanes, src.LaneBytes(), Value::Of(src), Value::Of({nullptr, NeutralOf(type, src.dtype)}, src));
    const Value source =
        laneBytes == src.LaneBytes() ? Part(selected, 0, selected.bytes) : Extended(selected, src.dtype);

    Value folded(source.bytes);
    const FoldLoop loop = OPKILN_BEST_LEVEL(FindFoldLoop)(type, dst.dtype);
    for (uint32_t left = group; left > 1; left /= 2) {
        loop(folded.data, left == group ? source.data : folded.data, folded.bytes /= 2);
        if (type == ReduceType::SUM) SaturateComputed(dst.parts->unit->core, dst.dtype, folded.data, folded.bytes);
    }
    folded.Inherit(source, laneBytes, laneBytes, count / group, group);
    Value result = Placed(folded, 0, dst.Bytes());
    if (span == ReduceSpan::Repeat && type != ReduceType::SUM) {
        const Scalar extreme{result.Lane(0, laneBytes)};
        uint32_t lane = 0;
        while (lane < count &&
               !(IsSet(lanes.bits, lane) && IsExtreme(dst.dtype, extreme, {source.Lane(lane, laneBytes)})))
            ++lane;
        result.SetLane(1, laneBytes, lane % count);
        if (!result.IsDefined(0, laneBytes)) result.Spoil(result.doubt, laneBytes, laneBytes);
    }
    Commit(dst, result);
}

void AddHistogram(Ref dst, Ref src, const Predicate& mask, bool upperBins, bool accumulates) {
    const Value samples = Blended(mask, 1, Value::Of(src), Value::Zeros(kRegisterBytes));
    uint16_t bins[UINT8_MAX + 1] = {};
    for (uint32_t lane = 0; lane < kRegisterBytes; ++lane) bins[samples.data[lane]] += IsSet(mask.bits, lane);
    if (accumulates) std::partial_sum(bins, std::end(bins), bins);
    Value counts;
    std::memcpy(counts.data, bins + upperBins * dst.Lanes(), kRegisterBytes);
    if (!samples.IsDefined(0, kRegisterBytes)) counts.Spoil(samples.doubt, 0, kRegisterBytes);
    Commit(dst, Computed(Arithmetic::Add, dst, Value::Of(dst), counts, false));
}

// The halves of wide lanes lie in a register each, and move alike.
void Shuffle(bool zips, Ref low, Ref high, Ref a, Ref b) {
    const uint32_t laneBytes = a.Stride();
    for (uint32_t part = 0; part < a.count; ++part) {
        const auto one = [=](Ref whole) { return Ref{whole.parts + part, UnsignedOf(laneBytes), 1}; };
        const auto shuffle = [=](uint8_t* to, const uint8_t* x, const uint8_t* y) {
            constexpr uint32_t kHalf = kRegisterBytes / 2;
            if (zips) return Moves(laneBytes).zip(to, x, y, kRegisterBytes / laneBytes);
            Moves(laneBytes).unzip(to, to + kRegisterBytes, x, kHalf / laneBytes);
            Moves(laneBytes).unzip(to + kHalf, to + kRegisterBytes + kHalf, y, kHalf / laneBytes);
        };
        const Value both = Moved(kMostBytes, shuffle, Value::Of(one(a)), Value::Of(one(b)));
        Assign(one(low), both);
        Commit(one(high), Part(both, kRegisterBytes, kRegisterBytes));
    }
}

void PackHalves(Ref dst, Ref src, bool high) {
    const Value halves = Thinned(Value::Of(src), dst.LaneBytes(), 2);
    Commit(dst, Placed(halves, high ? kRegisterBytes - halves.bytes : 0, kRegisterBytes));
}

void UnpackHalves(Ref dst, Ref src, bool high) {
    const uint32_t bytes = dst.Bytes() / 2;
    Commit(dst, Extended(Part(Value::Of(src), high ? kRegisterBytes - bytes : 0, bytes), src.dtype));
}

void Permute(Ref dst, Ref src, Ref index) {
    const uint32_t laneBytes = src.LaneBytes(), count = src.Lanes();
    const Value indices = Value::Of(index);
    uint32_t offsets[kRegisterBytes];
    for (uint32_t lane = 0; lane < count; ++lane)
        offsets[lane] = static_cast<uint32_t>(indices.Lane(lane, laneBytes) & (count - 1)) * laneBytes;
    const auto gather = [&](uint8_t* to, const uint8_t* from) {
        Moves(laneBytes).gather(to, from, reinterpret_cast<const uint8_t*>(offsets), 0, count);
    };
    Value result = Moved(kRegisterBytes, gather, Value::Of(src));
    result.Inherit(indices, laneBytes, laneBytes, count);
    Commit(dst, result);
}

void Compact(Ref dst, Ref src, const Predicate& mask, const Call* counted) {
    const uint32_t laneBytes = src.LaneBytes();
    const Predicate lanes = Thinned(mask, laneBytes);
    const LoopSource bits = AsLanes(reinterpret_cast<const uint8_t*>(lanes.bits));
    const auto keptAmong = [&](uint32_t count) {
        return static_cast<uint32_t>(OPKILN_BEST_LEVEL(CountSetBits)(bits, count));
    };
    const uint32_t kept = keptAmong(src.Lanes());
    const auto compress = [&](uint8_t* to, const uint8_t* from) {
        std::memset(to, 0, kRegisterBytes);
        OPKILN_BEST_LEVEL(CompressLanes)(laneBytes, to, from, bits, kept);
    };
    Value result = Moved(kRegisterBytes, compress, Value::Of(src));
    if (const uint32_t known = KnownLanes(lanes, src.Lanes()); known < src.Lanes()) {
        const uint32_t sure = keptAmong(known) * laneBytes;
        result.Spoil(lanes.doubt, sure, kRegisterBytes - sure);
    }
    Commit(dst, result);
    if (counted != nullptr) dst.parts->unit->CountSqueezed(*counted, kept * laneBytes);
}

void CountBefore(Ref dst, const Predicate& mask) {
    const uint32_t laneBytes = dst.LaneBytes();
    const Predicate lanes = Thinned(mask, laneBytes);
    Value counts;
    for (uint32_t lane = 0, count = 0; lane < dst.Lanes(); count += IsSet(lanes.bits, lane++))
        counts.SetLane(lane, laneBytes, count);
    const uint32_t sure = (KnownLanes(lanes, dst.Lanes()) + 1) * laneBytes;
    if (sure < kRegisterBytes) counts.Spoil(lanes.doubt, sure, kRegisterBytes - sure);
    Commit(dst, counts);
}

}  // namespace opkiln::sim::reg
