#include "instructions/reduction_tree.h"

#include <cstring>

#include "instructions/control.h"
#include "instructions/flow.h"
#include "instructions/repeated_scalar.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

// Zero for an integer type.
uint64_t InfinityOf(DType dtype) {
    return dtype == DType::F16 ? Half::Format::kInfinity : dtype == DType::F32 ? 0x7F800000 : 0;
}

uint64_t SignBitOf(DType dtype) { return uint64_t{1} << (BitsOf(dtype) - 1); }

bool IsNan(DType dtype, Scalar lane) {
    return InfinityOf(dtype) != 0 && (lane.bits & (SignBitOf(dtype) - 1)) > InfinityOf(dtype);
}

uint64_t PowerOfTwoFor(uint64_t count) { return uint64_t{2} << (63 - __builtin_clzll((count - 1) | 1)); }

template <typename Narrow>
uint8_t* Widened(Core& core, const uint8_t* lanes, uint64_t count) {
    uint8_t* wide = core.Scratch(count * sizeof(int32_t));
    std::copy_n(reinterpret_cast<const Narrow*>(lanes), count, reinterpret_cast<int32_t*>(wide));
    return wide;
}

}  // namespace

Scalar NeutralOf(ReduceType type, DType dtype) {
    if (type == ReduceType::SUM) return {};
    const bool lowest = type == ReduceType::MAX;
    const uint64_t sign = SignBitOf(dtype);
    if (InfinityOf(dtype) != 0) return {InfinityOf(dtype) | (lowest ? sign : 0)};
    if (dtype == DType::I16 || dtype == DType::I32 || dtype == DType::I64) return {lowest ? sign : sign - 1};
    return {lowest ? 0 : sign | (sign - 1)};
}

// Folding does not keep the payload of a NaN.
bool IsExtreme(DType dtype, Scalar extreme, Scalar lane) { return lane.bits == extreme.bits || IsNan(dtype, lane); }

ReductionTree::ReductionTree(Instruction& instruction, ReduceType type, const Lanes& lanes, const VectorRef& src,
                             DType resultType)
    : core_(instruction.core),
      lanes_(lanes),
      dtype_(resultType),
      bytes_(BitsOf(resultType) / 8),
      sourceBytes_(BitsOf(src.tensor->dtype) / 8),
      count_(lanes.Repeats() * lanes.width),
      neutral_(NeutralOf(type, resultType)),
      sums_(type == ReduceType::SUM),
      loop_(OPKILN_BEST_LEVEL(FindFoldLoop)(type, resultType)) {
    const Operand& source = instruction.Read("src", *src.tensor, lanes.Of(instruction, src, 8 * sourceBytes_));
    values_ = AsWholeRepeats(source.data, neutral_);
    if (source.undefined != nullptr) undefined_ = AsWholeRepeats(source.undefined, {});
    if (sourceBytes_ != bytes_) {
        values_ = (resultType == DType::I32 ? Widened<int16_t> : Widened<uint16_t>)(core_, values_, count_);
    }
}

uint8_t* ReductionTree::Filled(uint64_t count, uint32_t laneBytes, Scalar filler) const {
    const uint64_t words = (count * laneBytes + 7) / 8;
    uint8_t* lanes = core_.Scratch(8 * words);
    std::fill_n(reinterpret_cast<uint64_t*>(lanes), words, RepeatedWord(filler, 8 * laneBytes));
    return lanes;
}

uint8_t* ReductionTree::AsWholeRepeats(uint8_t* packed, Scalar filler) const {
    if (lanes_.count == count_ && !lanes_.masked) return packed;
    uint8_t* whole = Filled(count_, sourceBytes_, filler);
    const Footprint rows = Footprint::Pieces(lanes_.count * sourceBytes_, lanes_.perRepeat * sourceBytes_, kRepeatBytes,
                                             kBlockBytes, kBlockBytes);
    (lanes_.masked ? rows.Masked(8 * sourceBytes_, lanes_.mask) : rows).Unpack(packed, whole);
    return whole;
}

void ReductionTree::FoldOnce(uint8_t* results, const uint8_t* lanes, uint64_t count) const {
    loop_(results, lanes, count * bytes_);
    if (sums_) SaturateComputed(core_, dtype_, results, count * bytes_);
}

uint8_t* ReductionTree::FoldLanes(const uint8_t* lanes, uint64_t count, uint64_t span) const {
    uint8_t* results = core_.Scratch(count / 2 * bytes_);
    for (; span > 1; span /= 2, lanes = results) FoldOnce(results, lanes, count /= 2);
    return results;
}

void ReductionTree::Flow(uint8_t* undefined, uint32_t bits, uint32_t span) const {
    FlowLanes(undefined_, 8 * sourceBytes_, undefined, bits, count_ / span, span);
}

Scalar ReductionTree::At(const uint8_t* results, uint64_t index) const {
    Scalar lane;
    std::memcpy(&lane.bits, results + index * bytes_, sizeof(lane.bits));
    return {lane.bits & (~uint64_t{0} >> (64 - 8 * bytes_))};
}

Scalar ReductionTree::FinishAsTree(const uint8_t* perRepeat) const {
    const uint64_t repeats = lanes_.Repeats(), leaves = PowerOfTwoFor(repeats);
    if (repeats == 1) return At(perRepeat, 0);
    uint8_t* padded = Filled(leaves, bytes_, neutral_);
    std::memcpy(padded, perRepeat, repeats * bytes_);
    return At(FoldLanes(padded, leaves, leaves), 0);
}

Scalar ReductionTree::FinishInOrder(const uint8_t* perRepeat) const {
    uint8_t* pair = core_.Scratch(2 * bytes_);
    std::memcpy(pair, perRepeat, bytes_);
    for (uint64_t repeat = 1; repeat < lanes_.Repeats(); ++repeat) {
        std::memcpy(pair + bytes_, perRepeat + repeat * bytes_, bytes_);
        FoldOnce(pair, pair, 1);
    }
    return At(pair, 0);
}

// Transposed, the same lane of all repeats is a subtree.
Scalar ReductionTree::FoldAcrossRepeats() const {
    const uint64_t depth = PowerOfTwoFor(lanes_.Repeats()), leaves = depth * lanes_.width;
    uint8_t* transposed = Filled(leaves, bytes_, neutral_);
    for (uint64_t repeat = 0; repeat < lanes_.Repeats(); ++repeat) {
        Footprint::Rows(lanes_.width, bytes_, depth * bytes_)
            .Unpack(values_ + repeat * kRepeatBytes, transposed + repeat * bytes_);
    }
    return At(FoldLanes(transposed, leaves, leaves), 0);
}

uint64_t ReductionTree::RepeatOf(Scalar extreme, const uint8_t* perRepeat) const {
    uint64_t repeat = 0;
    while (repeat + 1 < lanes_.Repeats() && !IsExtreme(dtype_, extreme, At(perRepeat, repeat))) ++repeat;
    return repeat;
}

uint32_t ReductionTree::LaneOf(Scalar extreme, uint64_t repeat) const {
    const LoopSource lanes = {values_ + repeat * kRepeatBytes, LoopSource::kLanes};
    const RepeatedScalar sought(extreme, 8 * bytes_);
    const bool isNan = IsNan(dtype_, extreme);
    uint64_t found[2] = {};
    OPKILN_BEST_LEVEL(CompareLanes)(isNan ? dtype_ : UnsignedOf(bytes_), isNan ? CompareMode::NE : CompareMode::EQ,
                                    reinterpret_cast<uint8_t*>(found), lanes, isNan ? lanes : sought.Source(),
                                    lanes_.width / 8);
    for (uint32_t word = 0; word < 2; ++word) {
        if (const uint64_t bits = found[word] & (lanes_.masked ? lanes_.mask[word] : ~uint64_t{0}))
            return 64 * word + static_cast<uint32_t>(__builtin_ctzll(bits));
    }
    return lanes_.width - 1;
}

}  // namespace opkiln::sim
