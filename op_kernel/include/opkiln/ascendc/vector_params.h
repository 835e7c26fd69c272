// Masks and strides, which all vector calls share.
#pragma once

#include "opkiln/ascendc/tensor.h"
#include "opkiln/engine/lanes.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint8_t dstRepeat, uint8_t srcRepeat,
                      bool halfBlocks = false)
        : dstBlkStride(dstBlock),
          srcBlkStride(srcBlock),
          dstRepStride(dstRepeat),
          srcRepStride(srcRepeat),
          halfBlock(halfBlocks) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false;  // reserved, as is the next
    bool strideSizeMode = false;
    bool halfBlock = false;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat,
                       uint8_t src1Repeat)
        : dstBlkStride(dstBlock),
          src0BlkStride(src0Block),
          src1BlkStride(src1Block),
          dstRepStride(dstRepeat),
          src0RepStride(src0Repeat),
          src1RepStride(src1Repeat) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false;  // reserved, as is the next
    bool strideSizeMode = false;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount(OPKILN_SITE) { opkiln::sim::SetMaskCounter(true, site); }
inline void SetMaskNorm(OPKILN_SITE) { opkiln::sim::SetMaskCounter(false, site); }
inline void ResetMask(OPKILN_SITE) { opkiln::sim::SetMask({~uint64_t{0}, ~uint64_t{0}}, 16, site); }

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, OPKILN_SITE) {
    opkiln::sim::SetMask({low, high}, opkiln::sim::kBitsOf<T>, site);
}

template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes, OPKILN_SITE) {
    using opkiln::sim::MaskArgument;
    const MaskArgument mask =
        kMode == MaskMode::COUNTER ? MaskArgument(static_cast<uint64_t>(lanes), 0) : MaskArgument(lanes);
    opkiln::sim::SetMask(mask, opkiln::sim::kBitsOf<T>, site);
}

}  // namespace AscendC

// The parameters that every repeat form has, and the lanes that they ask for. One overload takes both kinds of mask.
#define OPKILN_REPEAT_PARAMETERS ::opkiln::sim::MaskArgument mask, int64_t repeatTime
#define OPKILN_REPEAT_LANES(setsMask) ::opkiln::sim::LaneRequest::Repeats(mask, repeatTime, setsMask)
#define OPKILN_COUNT_LANES(setsMask) ::opkiln::sim::LaneRequest::First(count, setsMask)
// The operand called `name`, with its strides from `params`.
#define OPKILN_STRIDED(name) {&name.OpkilnRef(), params.name##BlkStride, params.name##RepStride}
