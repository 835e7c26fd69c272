// Transposition, and interleaving, which is the transposition of two rows.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// In Ascend C's order and spelling. The basic API has only the first and the three from TRANSPOSE_ND2ND_B16 on.
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102,
    TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV,
};

struct TransposeShape {
    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

// Of 16 by 16 elements.
void Transpose(const LocalRef& dst, const LocalRef& src, Site site);
// What it uses of `temporary` becomes undefined.
void Transpose(const LocalRef& dst, const LocalRef& src, const LocalRef& temporary, const TransposeShape& shape,
               Site site);

inline constexpr int kListedBlocks = 16;

struct BlockListParams {
    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

// Each repeat transposes the matrix whose rows are the kListedBlocks source blocks. They are given as tensors, as
// addresses, or as a tensor of addresses.
void TransposeBlocks(DType dtype, const LocalRef* dst, const LocalRef* src, const BlockListParams& params, Site site);
void TransposeBlocks(DType dtype, const uint64_t* dst, const uint64_t* src, const BlockListParams& params, Site site);
void TransposeBlocks(DType dtype, const LocalRef& dst, const LocalRef& src, const BlockListParams& params, Site site);

// dst0 and then dst1 take elements of src0 and src1 by turns.
void Interleave(const LocalRef& dst0, const LocalRef& dst1, const LocalRef& src0, const LocalRef& src1, int64_t count,
                Site site);
// Deals out `count` elements of src0, and then of src1 unless that is null, to dst0 and dst1 by turns.
void Deinterleave(const LocalRef& dst0, const LocalRef& dst1, const LocalRef& src0, const LocalRef* src1, int64_t count,
                  Site site);

}  // namespace opkiln::sim
