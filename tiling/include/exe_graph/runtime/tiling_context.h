#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"
#include "opkiln/tiling_type.h"
#include "platform/platform_infos_def.h"

// Declares a result of tiling with its setter and getter.
#define OPKILN_TILING_RESULT(Type, Name, member) \
    ge::graphStatus Set##Name(Type value) {      \
        member = value;                          \
        return ge::GRAPH_SUCCESS;                \
    }                                            \
    Type Get##Name() const { return member; }

namespace gert {

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, const void* compileInfo, TilingData& data)
        : ExtendedKernelContext(node), platform_(platform), compileInfo_(compileInfo), data_(&data) {}

    OPKILN_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
    OPKILN_INPUT_GETTERS(const Tensor*, Tensor, AsIs)
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(node_->Outputs().At(index)); }

    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    // What the operator's TilingParse function filled in; null if it has none.
    const void* GetCompileInfo() const { return compileInfo_; }
    template <typename T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compileInfo_);
    }
    // No caller asks for deterministic algorithms, which is also CANN's default.
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    template <typename T>
    T* GetTilingData() {
        return static_cast<T*>(data_->Hold(opkiln::TilingTypeName<T>(), sizeof(T)));
    }
    TilingData* GetRawTilingData() { return data_; }

    // Null if `count` is above 16.
    size_t* GetWorkspaceSizes(size_t count) {
        if (count > kMaxWorkspaces) return nullptr;
        workspaceCount_ = count;
        return workspaceSizes_;
    }
    size_t GetWorkspaceNum() const { return workspaceCount_; }

    OPKILN_TILING_RESULT(uint64_t, TilingKey, key_)
    OPKILN_TILING_RESULT(uint32_t, BlockDim, blocks_)
    OPKILN_TILING_RESULT(uint32_t, SimdNumBlocks, blocks_)
    OPKILN_TILING_RESULT(uint32_t, ScheduleMode, scheduleMode_)
    OPKILN_TILING_RESULT(uint32_t, LocalMemorySize, localMemoryBytes_)
    OPKILN_TILING_RESULT(uint32_t, DynUBufSize, localMemoryBytes_)
    OPKILN_TILING_RESULT(int32_t, TilingCond, condition_)
    OPKILN_TILING_RESULT(bool, NeedAtomic, needsAtomic_)
    bool NeedAtomic() const { return needsAtomic_; }

private:
    enum : size_t { kMaxWorkspaces = 16 };

    static const StorageShape* ShapeOf(const Tensor* tensor) {
        return tensor == nullptr ? nullptr : &tensor->GetShape();
    }

    fe::PlatFormInfos* platform_;
    const void* compileInfo_;
    TilingData* data_;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0;
    uint32_t scheduleMode_ = 0;
    uint32_t localMemoryBytes_ = 0;
    int32_t condition_ = 0;
    bool needsAtomic_ = false;
    size_t workspaceCount_ = 0;
    size_t workspaceSizes_[kMaxWorkspaces] = {};
};

}  // namespace gert

#undef OPKILN_TILING_RESULT
