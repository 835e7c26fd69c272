// Gathers, scatters, broadcasts and indices.
#pragma once

#include "opkiln/ascendc/vector_params.h"
#include "opkiln/engine/rearrangement.h"

namespace AscendC {

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            int64_t count, OPKILN_SITE) {
    opkiln::sim::Gather(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, src.OpkilnRef(), offsets.OpkilnRef(), base, site);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            OPKILN_REPEAT_PARAMETERS, uint16_t dstRepeatStride, OPKILN_SITE) {
    opkiln::sim::Gather(OPKILN_REPEAT_LANES(true), {&dst.OpkilnRef(), 1, dstRepeatStride}, src.OpkilnRef(),
                        offsets.OpkilnRef(), base, site);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             int64_t count, OPKILN_SITE) {
    opkiln::sim::Scatter(OPKILN_COUNT_LANES(true), dst.OpkilnRef(), {&src.OpkilnRef()}, offsets.OpkilnRef(), base,
                         site);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
             OPKILN_REPEAT_PARAMETERS, uint8_t srcRepeatStride, OPKILN_SITE) {
    opkiln::sim::Scatter(OPKILN_REPEAT_LANES(true), dst.OpkilnRef(), {&src.OpkilnRef(), 1, srcRepeatStride},
                         offsets.OpkilnRef(), base, site);
}

// Only the strides of dst have an effect. Kernels may still set the other fields.
template <typename Stride>
struct OpkilnBlockParams {
    OpkilnBlockParams() {}
    OpkilnBlockParams(Stride dstBlock, Stride dstRepeat) : dstRepStride(dstRepeat), dstBlkStride(dstBlock) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    Stride dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false;
    bool strideSizeMode = false;
};
using GatherRepeatParams = OpkilnBlockParams<uint8_t>;
using BrcbRepeatParams = OpkilnBlockParams<uint16_t>;

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeatTime, const GatherRepeatParams& params, OPKILN_SITE) {
    opkiln::sim::GatherBlocks(OPKILN_STRIDED(dst), src.OpkilnRef(), offsets.OpkilnRef(), repeatTime, site);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, const BrcbRepeatParams& params,
          OPKILN_SITE) {
    opkiln::sim::BroadcastToBlocks(OPKILN_STRIDED(dst), src.OpkilnRef(), repeatTime, site);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, int64_t count, OPKILN_SITE) {
    opkiln::sim::CreateIndices(OPKILN_COUNT_LANES(true), {&dst.OpkilnRef()}, opkiln::sim::Scalar::Of(first), site);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, OPKILN_REPEAT_PARAMETERS, uint16_t blockStride,
                    uint8_t repeatStride, OPKILN_SITE) {
    opkiln::sim::CreateIndices(OPKILN_REPEAT_LANES(true), {&dst.OpkilnRef(), blockStride, repeatStride},
                               opkiln::sim::Scalar::Of(first), site);
}

}  // namespace AscendC
