#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/stride.h"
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
    // Any of the pointers may be null. `workspaces` holds size_t values.
    TilingContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, const void* compileInfo, TilingData* data,
                  ContinuousVector* workspaces, int32_t deterministic = 0, int32_t deterministicLevel = 0)
        : ExtendedKernelContext(node),
          platform_(platform),
          compileInfo_(compileInfo),
          data_(data),
          workspaces_(workspaces),
          deterministic_(deterministic),
          deterministicLevel_(deterministicLevel) {}

    OPKILN_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
    OPKILN_INPUT_GETTERS(const Tensor*, Tensor, AsIs)
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(node_->Outputs().At(index)); }

    // Every tensor is contiguous, so none is a view and none has strides.
    OPKILN_INPUT_GETTERS(const Stride*, Stride, StrideOf)
    const Stride* GetOutputStride(size_t) const { return nullptr; }
    bool InputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }

    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    // What the operator's TilingParse function filled in; null if it has none.
    const void* GetCompileInfo() const { return compileInfo_; }
    template <typename T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compileInfo_);
    }
    // 0, which is also CANN's default, unless a context builder was told otherwise.
    int32_t GetDeterministic() const { return deterministic_; }
    int32_t GetDeterministicLevel() const { return deterministicLevel_; }

    template <typename T>
    T* GetTilingData() {
        return data_ == nullptr ? nullptr : static_cast<T*>(data_->Hold(opkiln::TilingTypeName<T>(), sizeof(T)));
    }
    TilingData* GetRawTilingData() { return data_; }

    // Null if there is no room for `count` sizes.
    size_t* GetWorkspaceSizes(size_t count) {
        if (workspaces_ == nullptr || workspaces_->SetSize(count) != ge::GRAPH_SUCCESS) return nullptr;
        return static_cast<size_t*>(workspaces_->MutableData());
    }
    size_t GetWorkspaceNum() const { return workspaces_ == nullptr ? 0 : workspaces_->GetSize(); }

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
    static const Stride* StrideOf(const Tensor*) { return nullptr; }
    static const StorageShape* ShapeOf(const Tensor* tensor) {
        return tensor == nullptr ? nullptr : &tensor->GetShape();
    }

    fe::PlatFormInfos* platform_;
    const void* compileInfo_;
    TilingData* data_;
    ContinuousVector* workspaces_;
    int32_t deterministic_;
    int32_t deterministicLevel_;
    uint64_t key_ = 0;
    uint32_t blocks_ = 0;
    uint32_t scheduleMode_ = 0;
    uint32_t localMemoryBytes_ = 0;
    int32_t condition_ = 0;
    bool needsAtomic_ = false;
};

}  // namespace gert

#undef OPKILN_TILING_RESULT
