// Transposition and interleaving.
#pragma once

#include "opkiln/ascendc/tensor.h"
#include "opkiln/engine/transpose.h"

namespace AscendC {

using opkiln::sim::TransposeType;

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = opkiln::sim::kListedBlocks;

struct TransposeParamsExt : opkiln::sim::TransposeShape {
    constexpr TransposeParamsExt() {}
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : TransposeShape{n, c, h, w, type} {}
};

struct TransDataTo5HDParams : opkiln::sim::BlockListParams {
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRepeat, uint16_t srcRepeat)
        : BlockListParams{dstHigh, srcHigh, repeats, dstRepeat, srcRepeat} {}
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_SITE) {
    opkiln::sim::Transpose(dst.OpkilnRef(), src.OpkilnRef(), site);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& temporary,
               const TransposeParamsExt& params, OPKILN_SITE) {
    opkiln::sim::Transpose(dst.OpkilnRef(), src.OpkilnRef(), temporary.OpkilnRef(), params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    OPKILN_SITE) {
    opkiln::sim::LocalRef to[NCHW_CONV_ADDR_LIST_SIZE], from[NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        to[i] = dst[i].OpkilnRef();
        from[i] = src[i].OpkilnRef();
    }
    opkiln::sim::TransposeBlocks(opkiln::sim::kDTypeOf<T>, to, from, params, site);
}

template <typename T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params, OPKILN_SITE) {
    opkiln::sim::TransposeBlocks(opkiln::sim::kDTypeOf<T>, dst, src, params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, OPKILN_SITE) {
    opkiln::sim::TransposeBlocks(opkiln::sim::kDTypeOf<T>, dst.OpkilnRef(), src.OpkilnRef(), params, site);
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int64_t count, OPKILN_SITE) {
    opkiln::sim::Interleave(dst0.OpkilnRef(), dst1.OpkilnRef(), src0.OpkilnRef(), src1.OpkilnRef(), count, site);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int64_t count, OPKILN_SITE) {
    opkiln::sim::Deinterleave(dst0.OpkilnRef(), dst1.OpkilnRef(), src0.OpkilnRef(), &src1.OpkilnRef(), count, site);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int64_t count,
                  OPKILN_SITE) {
    opkiln::sim::Deinterleave(dst0.OpkilnRef(), dst1.OpkilnRef(), src.OpkilnRef(), nullptr, count, site);
}

}  // namespace AscendC
