// RegBase: making masks, and computing with them. Most calls have an older name too.
#pragma once

#include "opkiln/ascendc/regbase/registers.h"

namespace AscendC::Reg {

enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

template <typename T, MaskPattern kPattern = MaskPattern::ALL, const RegTrait& kTrait = RegTraitNumOne>
inline MaskReg CreateMask() {
    constexpr uint32_t kStride = sizeof(T) / kTrait.REG_NUM, kLanes = engine::kRegisterBytes / kStride;
    constexpr uint32_t kCounts[] = {kLanes, 1,   2,      3,      4,          8,          16, 32,
                                    64,     128, kLanes, kLanes, kLanes / 2, kLanes / 4, 0,  0};
    constexpr uint32_t kCount = kCounts[static_cast<int>(kPattern)];
    if constexpr (kPattern == MaskPattern::ALL) return MaskReg::Repeating(MaskReg::LowestBits(kStride));
    return engine::FirstLanes(kCount, kStride, kPattern == MaskPattern::M3 ? 3 : kPattern == MaskPattern::M4 ? 4 : 1);
}

template <typename T, const RegTrait& kTrait = RegTraitNumOne>
inline MaskReg UpdateMask(uint32_t& count) {
    constexpr uint32_t kStride = sizeof(T) / kTrait.REG_NUM, kLanes = engine::kRegisterBytes / kStride;
    static constexpr MaskReg kWhole = MaskReg::Repeating(MaskReg::LowestBits(kStride));
    const uint32_t wanted = count;
    count = wanted < kLanes ? 0 : wanted - kLanes;
    return unlikely(wanted < kLanes) ? engine::FirstLanes(wanted, kStride) : kWhole;
}

template <typename T>
MaskReg MoveMask() {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes types of 16 and 32 bits");
    return engine::MaskOfRepeats(sizeof(T));
}

template <typename T = DefaultType, int16_t kOffset, typename U>
void MaskGenWithRegTensor(MaskReg& dst, U& srcReg) {
    constexpr int kStride = sizeof(engine::ElementOf<U>);
    static_assert(kStride == 2 || kStride == 4, "MaskGenWithRegTensor takes types of 16 and 32 bits");
    static_assert(kOffset >= 0 && kOffset < 8 * kStride, "the offset must be below 16, or below 32 for 32-bit types");
    dst = engine::MaskOfBits(engine::RefTo(srcReg), kOffset, kStride);
}

#define OPKILN_MASK_CALLS(And_, Or_, Xor_, Not_, Move_, Select_, Interleave_, DeInterleave_, Pack_, UnPack_) \
    OPKILN_MASK_LOGIC(And_, And)                                                                             \
    OPKILN_MASK_LOGIC(Or_, Or)                                                                               \
    OPKILN_MASK_LOGIC(Xor_, Xor)                                                                             \
    inline void Not_(MaskReg& dst, MaskReg& src, MaskReg& mask) {                                            \
        engine::CombineMasks(engine::Logic::Not, dst, src, src, mask);                                       \
    }                                                                                                        \
    inline void Move_(MaskReg& dst, MaskReg& src, MaskReg& mask) {                                           \
        engine::CombineMasks(engine::Logic::Same, dst, src, src, mask);                                      \
    }                                                                                                        \
    inline void Move_(MaskReg& dst, MaskReg& src) { dst = src; }                                             \
    inline void Select_(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) {                         \
        engine::SelectMasks(dst, src0, src1, mask);                                                          \
    }                                                                                                        \
    OPKILN_MASK_SHUFFLE(Interleave_, true)                                                                   \
    OPKILN_MASK_SHUFFLE(DeInterleave_, false)                                                                \
    OPKILN_MASK_RESIZE(Pack_, true)                                                                          \
    OPKILN_MASK_RESIZE(UnPack_, false)
#define OPKILN_MASK_LOGIC(name, logic)                                            \
    inline void name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { \
        engine::CombineMasks(engine::Logic::logic, dst, src0, src1, mask);        \
    }
#define OPKILN_MASK_SHUFFLE(name, zips)                                     \
    template <typename T>                                                   \
    void name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) { \
        engine::ShuffleMasks(zips, sizeof(T), dst0, dst1, src0, src1);      \
    }
#define OPKILN_MASK_RESIZE(name, packs)                             \
    template <HighLowPart kPart = HighLowPart::LOWEST>              \
    void name(MaskReg& dst, MaskReg& src) {                         \
        engine::ResizeMask(packs, engine::IsHigh(kPart), dst, src); \
    }
OPKILN_MASK_CALLS(And, Or, Xor, Not, Move, Select, Interleave, DeInterleave, Pack, UnPack)
OPKILN_MASK_CALLS(MaskAnd, MaskOr, MaskXor, MaskNot, MaskMov, MaskSel, MaskInterleave, MaskDeInterleave, MaskPack,
                  MaskUnPack)
#undef OPKILN_MASK_CALLS
#undef OPKILN_MASK_LOGIC
#undef OPKILN_MASK_SHUFFLE
#undef OPKILN_MASK_RESIZE

}  // namespace AscendC::Reg
