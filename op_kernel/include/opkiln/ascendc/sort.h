// Sorting and merging.
#pragma once

#include "opkiln/ascendc/tensor.h"
#include "opkiln/engine/sort.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = opkiln::sim::kMergeLists;

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t* lengths, bool stopsWhenOneEnds, uint16_t validBits, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsWhenOneEnds),
          validBit(validBits),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;  // wider than the vendor's, so that a count which would wrap there is seen
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int64_t repeatTime, OPKILN_SITE) {
    opkiln::sim::SortRuns(dst.OpkilnRef(), src0.OpkilnRef(), src1.OpkilnRef(), repeatTime, site);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, OPKILN_SITE) {
    opkiln::sim::MergeRuns(
        dst.OpkilnRef(),
        {{&src.src1.OpkilnRef(), &src.src2.OpkilnRef(), &src.src3.OpkilnRef(), &src.src4.OpkilnRef()},
         params.elementLengths,
         params.ifExhaustedSuspension,
         params.validBit,
         params.repeatTimes},
        site);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth, OPKILN_SITE) {
    const uint16_t* counts = opkiln::sim::MergedCounts(site);
    first = counts[0];
    second = counts[1];
    third = counts[2];
    fourth = counts[3];
}

}  // namespace AscendC
