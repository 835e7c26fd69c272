// What both kernels build on: the chip's dialect, failure, scratch memory and a few vector idioms.
#ifndef HANS_COMMON_HANS_KERNEL_H
#define HANS_COMMON_HANS_KERNEL_H

#include "kernel_operator.h"

// Fails the launch with a message unless the condition holds. The device's %d takes any signed integer.
#define HANS_REQUIRE(condition, ...)      \
    do {                                  \
        if (!(condition)) {               \
            AscendC::printf(__VA_ARGS__); \
            AscendC::Trap();              \
        }                                 \
    } while (false)
#define HANS_FUNCTION __aicore__ inline

#include "hans_shares.h"

namespace hans {

using namespace AscendC;

#if __NPU_ARCH__ == 2201
constexpr Dialect kDialect = kDialect910B;
#else
constexpr Dialect kDialect = kDialect950;
#endif

constexpr int32_t kKiB = 1024;
constexpr int32_t kBlockBytes = 32;
constexpr int32_t kRepeatBlocks = 8;
constexpr int32_t kRepeatBytes = kRepeatBlocks * kBlockBytes;
constexpr int32_t kRepeatHalves = kRepeatBytes / 2;
constexpr int32_t kPdfBytes = kSymbols * 4;

// GatherMask's built-in patterns.
constexpr uint8_t kEvenLanes = 1;
constexpr uint8_t kOddLanes = 2;
constexpr uint8_t kLastOfFourLanes = 6;

template <typename T, typename U>
__aicore__ inline LocalTensor<T> As(const LocalTensor<U>& tensor) {
    return tensor.template ReinterpretCast<T>();
}

// Hands out pieces of a buffer that only the vector and scalar units touch. The compiler orders those two, so reuse
// needs no wait. What is taken from a copy is free again once the copy is gone: pass it by value for temporaries, and
// by reference for what must last.
class Scratch {
public:
    __aicore__ inline explicit Scratch(TBuf<TPosition::VECCALC>& buffer) : buffer_(&buffer) {}

    // Pieces are whole repeats, as are all other buffers, because Sort32 wants its operands aligned to one.
    template <typename T>
    __aicore__ inline LocalTensor<T> Take(uint32_t count) {
        const uint32_t offset = used_;
        used_ += CountPieces(count * sizeof(T), kRepeatBytes) * kRepeatBytes;
        return buffer_->GetWithOffset<T>(count, offset);
    }

private:
    TBuf<TPosition::VECCALC>* buffer_;
    uint32_t used_ = 0;
};

// Packs together the lanes of whole repeats that `pattern` selects, and returns how many there are. The pattern is a
// built-in one or a tensor of bits, which moves on by `patternStride` blocks with each repeat.
template <typename T, typename Pattern>
__aicore__ inline int32_t PickLanes(const LocalTensor<T>& picked, const LocalTensor<T>& lanes, const Pattern& pattern,
                                    int32_t count, uint8_t patternStride = 0) {
    const auto repeats = static_cast<uint16_t>(count * sizeof(T) / kRepeatBytes);
    uint64_t kept = 0;
    GatherMask(picked, lanes, pattern, false, 0, GatherMaskParams(1, repeats, kRepeatBlocks, patternStride), kept);
    return static_cast<int32_t>(kept);
}

// A group of 32-bit lanes is exactly one repeat. So one instruction can apply a different value to each group of a
// tile: Spread gives each value a block, and with PerGroup's strides a repeat reads its block eight times.
template <typename T>
__aicore__ inline LocalTensor<T> Spread(const LocalTensor<T>& perGroup, Scratch& scratch) {
    const auto blocks = scratch.Take<T>(kTileGroups * kBlockBytes / sizeof(T));
    Brcb(blocks, perGroup, kTileGroups / kRepeatBlocks, BrcbRepeatParams(1, kRepeatBlocks));
    return blocks;
}

__aicore__ inline BinaryRepeatParams PerGroup() { return BinaryRepeatParams(1, 1, 0, kRepeatBlocks, kRepeatBlocks, 1); }

template <typename T>
__aicore__ inline void MultiplyGroups(const LocalTensor<T>& tile, const LocalTensor<T>& factors, int32_t groups,
                                      Scratch scratch) {
    Mul(tile, tile, Spread(factors, scratch), uint64_t{kGroupElements}, static_cast<uint8_t>(groups), PerGroup());
}

// One bit for each group of a tile: whether its value compares to `limit` as `mode` asks.
template <typename T>
__aicore__ inline uint64_t GroupsWhere(const LocalTensor<T>& perGroup, CMPMODE mode, T limit, Scratch scratch) {
    const auto bits = scratch.Take<uint8_t>(kBlockBytes);
    Compares(bits, perGroup, limit, mode, kTileGroups);
    return As<uint64_t>(bits).GetValue(0);
}

}  // namespace hans

#endif  // HANS_COMMON_HANS_KERNEL_H
