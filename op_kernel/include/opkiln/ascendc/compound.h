// Calls that compute and convert in one step.
#pragma once

#include "opkiln/ascendc/elementwise_forms.h"
#include "opkiln/engine/cast.h"
#include "opkiln/engine/compound.h"

namespace AscendC {

#define OPKILN_CALL(name, ...) opkiln::sim::Compound(opkiln::sim::CompoundCall::name, __VA_ARGS__, site)
#define OPKILN_COUNT_FORM(name, call)                                                                                  \
    template <typename T, typename U>                                                                                  \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int64_t count,        \
              OPKILN_SITE) {                                                                                           \
        OPKILN_CALL(call, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src0.OpkilnRef()}, {&src1.OpkilnRef()}, {}); \
    }
#define OPKILN_EVERY_FORM(name)                                                                      \
    OPKILN_COUNT_FORM(name, name)                                                                    \
    template <typename T, typename U, bool kSetsMask = true>                                         \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
              OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {             \
        OPKILN_CALL(name, OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src0), \
                    OPKILN_STRIDED(src1), {});                                                       \
    }
OPKILN_EVERY_FORM(AddReluCast)
OPKILN_EVERY_FORM(SubReluCast)
OPKILN_EVERY_FORM(MulCast)
OPKILN_EVERY_FORM(AddDeqRelu)

template <bool kSetsMask>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {
    AddDeqRelu<half, int32_t, kSetsMask>(dst, src0, src1, mask, repeatTime, params, site);
}

constexpr int32_t VDEQ_TENSOR_SIZE = opkiln::sim::kQuantisers;

struct VdeqInfo {
    VdeqInfo() {}
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signModes) {
        __builtin_memcpy(vdeqScale, scales, sizeof(vdeqScale));
        __builtin_memcpy(vdeqOffset, offsets, sizeof(vdeqOffset));
        __builtin_memcpy(vdeqSignMode, signModes, sizeof(vdeqSignMode));
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

inline void SetDeqScale(float scale, int16_t offset, bool isSigned, OPKILN_SITE) {
    opkiln::sim::SetQuantiser(opkiln::sim::PackQuantiser(scale, offset, isSigned), site);
}

template <typename T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info, OPKILN_SITE) {
    uint64_t words[VDEQ_TENSOR_SIZE];
    for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
        words[i] = opkiln::sim::PackQuantiser(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]);
    opkiln::sim::SetQuantisers(table.OpkilnRef(), words, site);
}

#define OPKILN_CAST_DEQUANT(name)                                                                                    \
    template <typename T, typename U, bool kByTable = true, bool kSecondHalf = true>                                 \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, OPKILN_SITE) {                    \
        opkiln::sim::CastDequant(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, kByTable,         \
                                 kSecondHalf, site);                                                                 \
    }                                                                                                                \
    template <typename T, typename U, bool kSetsMask = true, bool kByTable = true, bool kSecondHalf = true>          \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKILN_REPEAT_PARAMETERS,                        \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                        \
        opkiln::sim::CastDequant(OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), OPKILN_STRIDED(src), kByTable, \
                                 kSecondHalf, site);                                                                 \
    }
OPKILN_CAST_DEQUANT(CastDequant)
OPKILN_CAST_DEQUANT(CastDeq)

template <typename T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           const LocalTensor<T>& weights, opkiln::sim::MaskArgument mask, int64_t hRepeat,
                           bool repeatMode, uint16_t dstBlkStride, int64_t vROffset, int64_t vRepeat,
                           const LocalTensor<uint8_t>& scratch, OPKILN_SITE) {
    opkiln::sim::Interpolate(dst.OpkilnRef(), src.OpkilnRef(), offsets.OpkilnRef(), weights.OpkilnRef(),
                             scratch.OpkilnRef(), {mask, hRepeat, repeatMode, dstBlkStride, vROffset, vRepeat}, site);
}

#if __NPU_ARCH__ == 3510

OPKILN_COUNT_FORM(ExpSub, ExpSub)
OPKILN_COUNT_FORM(FusedExpSub, ExpSub)

#define OPKILN_MULS_CAST(name)                                                                                      \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType,                                           \
              const BinaryConfig& kConfig = DEFAULT_BINARY_CONFIG, typename Dst, typename Left, typename Right>     \
    void name(const Dst& dst, const Left& left, const Right& right, int64_t count, OPKILN_SITE) {                   \
        const auto sides = opkiln::sim::SidesOf<kConfig.scalarTensorIndex>(#name, left, right, {}, site);           \
        OPKILN_CALL(MulsCast, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, sides.left, sides.right, sides.scalar); \
    }
OPKILN_MULS_CAST(MulsCast)
OPKILN_MULS_CAST(FusedMulsCast)
#undef OPKILN_MULS_CAST

template <typename T, typename U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count, OPKILN_SITE) {
    OPKILN_CALL(Abs, OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, {&src.OpkilnRef()}, {}, {});
}

template <typename T, opkiln::sim::RoundMode kMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, OPKILN_SITE) {
    static_assert(kMode >= opkiln::sim::RoundMode::CAST_RINT && kMode <= opkiln::sim::RoundMode::CAST_TRUNC,
                  "Truncate takes CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND or CAST_TRUNC");
    opkiln::sim::Truncate(count, dst.OpkilnRef(), src.OpkilnRef(), opkiln::sim::RoundingOf(kMode), site);
}

template <typename T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
          int64_t count, OPKILN_SITE) {
    opkiln::sim::Mull(count, low.OpkilnRef(), high.OpkilnRef(), src0.OpkilnRef(), src1.OpkilnRef(), site);
}

#endif

#undef OPKILN_CALL
#undef OPKILN_COUNT_FORM
#undef OPKILN_EVERY_FORM
#undef OPKILN_CAST_DEQUANT

}  // namespace AscendC
