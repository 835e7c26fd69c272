#include "loops/folding.h"

#include "loops/lane_traits.h"

namespace opkiln::sim {
namespace {

template <ReduceType kType, typename T>
void Fold(uint8_t* dst, const uint8_t* src, size_t bytes) {
    using Lanes = LanesOf<T>;
    constexpr size_t kStepBytes = Lanes::kCount * sizeof(T);
    ForEachStep<kStepBytes>(dst, bytes, [=](uint8_t* to, size_t at) __attribute__((always_inline)) {
        const auto first = Lanes::Get(src + 2 * at), second = Lanes::Get(src + 2 * at + kStepBytes);
        const auto a = Shuffle<0, 2, 4>(first, second), b = Shuffle<1, 2, 4>(first, second);
        if constexpr (std::is_integral_v<T>) {
            Lanes::Put(to, kType == ReduceType::SUM ? a + b : (kType == ReduceType::MAX ? a > b : a < b) ? a : b);
        } else {
            Lanes::Put(to, WithOneNan(kType == ReduceType::SUM ? a + b : Extreme<(kType == ReduceType::MAX)>(a, b)));
        }
    });
}

// Integer sums wrap, so they are done on unsigned lanes.
template <typename T, typename Summand = T>
FoldLoop LoopFor(ReduceType type) {
    return type == ReduceType::SUM   ? Fold<ReduceType::SUM, Summand>
           : type == ReduceType::MAX ? Fold<ReduceType::MAX, T>
                                     : Fold<ReduceType::MIN, T>;
}

}  // namespace

template <>
FoldLoop FindFoldLoop<kLevel>(ReduceType type, DType dtype) {
    switch (dtype) {
        case DType::I16:
            return LoopFor<int16_t, uint16_t>(type);
        case DType::U16:
            return LoopFor<uint16_t>(type);
        case DType::I32:
            return LoopFor<int32_t, uint32_t>(type);
        case DType::U32:
            return LoopFor<uint32_t>(type);
        case DType::I64:
            return LoopFor<int64_t, uint64_t>(type);
        case DType::U64:
            return LoopFor<uint64_t>(type);
        case DType::F16:
            return LoopFor<Half>(type);
        case DType::F32:
            return LoopFor<float>(type);
        default:
            return nullptr;
    }
}

}  // namespace opkiln::sim
