// Compare, Select and GatherMask.
#pragma once

#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/selection.h"

namespace AscendC {

using CMPMODE = opkiln::sim::CompareMode;
using SELMODE = opkiln::sim::SelectMode;

#define OPKILN_WHOLE(name) opkiln::sim::LaneSource::Of(opkiln::sim::VectorRef{&name.OpkilnRef()})
#define OPKILN_LANES(name) opkiln::sim::LaneSource::Of(opkiln::sim::VectorRef OPKILN_STRIDED(name))
#define OPKILN_SCALAR(name) opkiln::sim::LaneSource::Of(opkiln::sim::Scalar::Of(name))

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count, OPKILN_SITE) {
    opkiln::sim::Compare(OPKILN_COUNT_LANES(true), dst.OpkilnRef(), OPKILN_WHOLE(src0), OPKILN_WHOLE(src1), mode, site);
}

template <typename T, typename U, bool kSetsMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::Compare(OPKILN_REPEAT_LANES(kSetsMask), dst.OpkilnRef(), OPKILN_LANES(src0), OPKILN_LANES(src1), mode,
                         site);
}

template <typename T, bool kSetsMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, opkiln::sim::MaskArgument mask,
             const BinaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::CompareToRegister(opkiln::sim::LaneRequest::Repeats(mask, 1, kSetsMask), OPKILN_STRIDED(src0),
                                   OPKILN_STRIDED(src1), mode, site);
}

#define OPKILN_COMPARE_WITH_SCALAR(name)                                                                              \
    template <typename T, typename U>                                                                                 \
    void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, int64_t count,            \
              OPKILN_SITE) {                                                                                          \
        opkiln::sim::Compare(OPKILN_COUNT_LANES(true), dst.OpkilnRef(), OPKILN_WHOLE(src), OPKILN_SCALAR(scalar),     \
                             mode, site);                                                                             \
    }                                                                                                                 \
    template <typename T, typename U, bool kSetsMask = true>                                                          \
    void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, OPKILN_REPEAT_PARAMETERS, \
              const UnaryRepeatParams& params, OPKILN_SITE) {                                                         \
        opkiln::sim::Compare(OPKILN_REPEAT_LANES(kSetsMask), dst.OpkilnRef(), OPKILN_LANES(src),                      \
                             OPKILN_SCALAR(scalar), mode, site);                                                      \
    }
OPKILN_COMPARE_WITH_SCALAR(Compares)
OPKILN_COMPARE_WITH_SCALAR(CompareScalar)
#undef OPKILN_COMPARE_WITH_SCALAR

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, OPKILN_SITE) {
    opkiln::sim::StoreCompareRegister(dst.OpkilnRef(), site);
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, OPKILN_SITE) {
    opkiln::sim::LoadCompareRegister(src.OpkilnRef(), site);
}

#define OPKILN_SELECT(Second, inCountForm, inRepeatForm)                                                         \
    template <typename T, typename U>                                                                            \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, Second src1,  \
                SELMODE mode, int64_t count, OPKILN_SITE) {                                                      \
        opkiln::sim::Select(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, &bits.OpkilnRef(), OPKILN_WHOLE(src0), \
                            inCountForm(src1), mode, site);                                                      \
    }                                                                                                            \
    template <typename T, typename U, bool kSetsMask = true>                                                     \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, Second src1,  \
                SELMODE mode, OPKILN_REPEAT_PARAMETERS, const BinaryRepeatParams& params, OPKILN_SITE) {         \
        opkiln::sim::Select(OPKILN_REPEAT_LANES(kSetsMask), OPKILN_STRIDED(dst), &bits.OpkilnRef(),              \
                            OPKILN_LANES(src0), inRepeatForm(src1), mode, site);                                 \
    }
OPKILN_SELECT(const LocalTensor<T>&, OPKILN_WHOLE, OPKILN_LANES)
OPKILN_SELECT(T, OPKILN_SCALAR, OPKILN_SCALAR)
#undef OPKILN_SELECT

// These two take their lanes from SetVectorMask, and the operand that they lack from SetCmpMask.
template <typename T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeatTime,
            const BinaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::Select(opkiln::sim::LaneRequest::Repeats(MASK_PLACEHOLDER, repeatTime, false), OPKILN_STRIDED(dst),
                        nullptr, OPKILN_LANES(src0), OPKILN_LANES(src1), kMode, site);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, int64_t repeatTime,
            const BinaryRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::Select(opkiln::sim::LaneRequest::Repeats(MASK_PLACEHOLDER, repeatTime, false), OPKILN_STRIDED(dst),
                        &bits.OpkilnRef(), OPKILN_LANES(src0), {opkiln::sim::LaneSource::Kind::CompareRegister, {}, {}},
                        SELMODE::VSEL_TENSOR_SCALAR_MODE, site);
}

#undef OPKILN_WHOLE
#undef OPKILN_LANES
#undef OPKILN_SCALAR

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
    GatherMaskParams() {}
    GatherMaskParams(uint8_t src0Block, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(src0Block),
          repeatTimes(repeats),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

template <typename T, typename U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counts,
                int64_t count, const GatherMaskParams& params, uint64_t& kept, OPKILN_SITE) {
    kept = opkiln::sim::GatherMask(
        dst.OpkilnRef(), {&src.OpkilnRef(), params.src0BlockStride, params.src0RepeatStride},
        {&pattern.OpkilnRef(), 0, params.src1RepeatStride, counts, count, params.repeatTimes}, site);
}

template <typename T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t pattern, bool counts, int64_t count,
                const GatherMaskParams& params, uint64_t& kept, OPKILN_SITE) {
    kept = opkiln::sim::GatherMask(dst.OpkilnRef(), {&src.OpkilnRef(), params.src0BlockStride, params.src0RepeatStride},
                                   {nullptr, pattern, 0, counts, count, params.repeatTimes}, site);
}

inline int64_t GetGatherMaskRemainCount(OPKILN_SITE) { return opkiln::sim::GatherMaskCount(site); }

}  // namespace AscendC
