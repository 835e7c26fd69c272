// DataCopy by slices, between ND and NZ, along several axes, and in loops.
#pragma once

#include "opkiln/ascendc/copy.h"
#include "opkiln/engine/cube_loads.h"

namespace opkiln::sim {

// An axis whose slice gives no size takes it from the tensor's ShapeInfo.
struct SizedSlices {
    SizedSlices(const SliceInfo* given, uint32_t rank, const Shaped& tensor, Site site) {
        RequireRange("DataCopy", "dimValue", rank, 1, kMaxSliceAxes, site);
        for (uint32_t axis = 0; axis < rank; ++axis) {
            axes[axis] = given[axis];
            if (given[axis].shapeValue == 0) axes[axis].shapeValue = tensor.GetShapeInfo().shape[axis];
        }
    }

    SliceInfo axes[kMaxSliceAxes];
};

}  // namespace opkiln::sim

namespace AscendC {

using opkiln::sim::Nd2NzParams;
using opkiln::sim::Nz2NdParamsFull;
using opkiln::sim::SliceInfo;

#define OPKILN_SLICE_COPY(Dst, Src)                                                                             \
    template <typename T>                                                                                       \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo* dstSlices, const SliceInfo* srcSlices, \
                  uint32_t rank = 1, OPKILN_SITE) {                                                             \
        const opkiln::sim::SizedSlices to(dstSlices, rank, dst, site), from(srcSlices, rank, src, site);        \
        opkiln::sim::CopySlices(dst.OpkilnRef(), src.OpkilnRef(), to.axes, from.axes, rank, site);              \
    }
OPKILN_SLICE_COPY(LocalTensor, GlobalTensor)
OPKILN_SLICE_COPY(GlobalTensor, LocalTensor)
#undef OPKILN_SLICE_COPY

template <typename T, bool kSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params, OPKILN_SITE) {
    opkiln::sim::CopyToFractals(dst.OpkilnRef(), src.OpkilnRef(), params, kSmallC0, site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params, OPKILN_SITE) {
    opkiln::sim::CopyFromFractals(dst.OpkilnRef(), src.OpkilnRef(), params, site);
}

#if __NPU_ARCH__ == 3510

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};

inline constexpr NdDmaConfig kDefaultNdDmaConfig = {};

template <uint8_t kRank>
struct NdDmaLoopInfo {
    static_assert(kRank >= 1 && kRank <= opkiln::sim::kMaxDmaAxes, "a copy has 1 to 5 axes");

    uint64_t loopSrcStride[kRank] = {};
    uint32_t loopDstStride[kRank] = {};
    uint32_t loopSize[kRank] = {};
    uint8_t loopLpSize[kRank] = {};
    uint8_t loopRpSize[kRank] = {};
};

template <typename T, uint8_t kRank>
struct NdDmaParams {
    NdDmaLoopInfo<kRank> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
inline constexpr const NdDmaConfig& kDefaultMultiCopyConfig = kDefaultNdDmaConfig;
template <uint8_t kRank>
using MultiCopyLoopInfo = NdDmaLoopInfo<kRank>;
template <typename T, uint8_t kRank>
using MultiCopyParams = NdDmaParams<T, kRank>;

template <typename T, uint8_t kRank, const NdDmaConfig& kConfig = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, kRank>& params, OPKILN_SITE) {
    const auto padding = [](uint16_t common, uint8_t own) -> uint32_t {
        return common != NdDmaConfig::unsetPad ? common : own;
    };
    const NdDmaLoopInfo<kRank>& info = params.loopInfo;
    opkiln::sim::DmaAxis axes[opkiln::sim::kMaxDmaAxes];
    for (int i = 0; i < kRank; ++i) {
        axes[i] = {info.loopSrcStride[i], info.loopDstStride[i], info.loopSize[i],
                   padding(kConfig.loopLpSize, info.loopLpSize[i]), padding(kConfig.loopRpSize, info.loopRpSize[i])};
    }
    opkiln::sim::CopyAxes(dst.OpkilnRef(), src.OpkilnRef(), axes, kConfig.isNearestValueMode,
                          opkiln::sim::Scalar::Of(params.constantValue), site);
}

// The simulator's copies have no cache that could be stale.
inline void NdDmaDci() {}

using opkiln::sim::LoopModeParams;

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType path, OPKILN_SITE) {
    opkiln::sim::SetCopyLoops(path == DataCopyMVType::OUT_TO_UB, &params, site);
}

inline void ResetLoopModePara(DataCopyMVType path, OPKILN_SITE) {
    opkiln::sim::SetCopyLoops(path == DataCopyMVType::OUT_TO_UB, nullptr, site);
}

#endif

}  // namespace AscendC
