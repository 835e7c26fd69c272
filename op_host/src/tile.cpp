#include <algorithm>
#include <memory>

#include "call_node.h"
#include "refusal.h"
#include "register/tilingdata_base.h"
#include "steps.h"

namespace opkiln {
namespace {

constexpr size_t kMaxWorkspaces = 16;

using CompileInfo = std::unique_ptr<void, void (*)(void*)>;

// Parsed afresh for every call, since each may have other resources. That takes a few platform queries.
CompileInfo ParseCompileInfo(const OpImpl& impl, CallNode& node, fe::PlatFormInfos* platform) {
    if (impl.tilingParse == nullptr) return {nullptr, nullptr};
    CompileInfo info(impl.createCompileInfo(), impl.deleteCompileInfo);
    gert::TilingParseContext context(node.Info(), platform, info.get());
    Require(impl.tilingParse(&context), "TilingParse");
    return info;
}

// Returns the name of the data's type, if it is known.
const char* CheckData(const Operator& op, const gert::TilingData& data, uint64_t key) {
    const size_t bytes = data.GetDataSize();
    if (bytes > data.GetCapacity()) Refuse("the tiling data has %zu bytes; at most %zu fit", bytes, data.GetCapacity());
    const size_t limit = op.Impl().maxTilingDataBytes;
    if (limit != 0 && bytes > limit)
        Refuse("the tiling data has %zu bytes; Tiling() declares at most %zu", bytes, limit);

    const char* type = data.TypeName();
    size_t declared = data.DeclaredBytes();
    if (type != nullptr && bytes == 0 && declared != 0) {
        Refuse("tiling saved %s but left the data's size 0; call SetDataSize(%zu)", type, declared);
    }
    if (type == nullptr) {
        const TilingClass* registered = TilingClass::Find(op.Abi().type, key);
        if (registered == nullptr || bytes == 0) return nullptr;
        type = registered->TypeName();
        declared = registered->Bytes();
    }
    if (bytes > declared) Refuse("the tiling data has %zu bytes; %s declares %zu", bytes, type, declared);
    return type;
}

uint64_t WorkspaceBytes(gert::TilingContext& context) {
    const size_t count = context.GetWorkspaceNum();
    const size_t* sizes = context.GetWorkspaceSizes(count);
    int64_t total = 0;
    for (size_t index = 0; index < count; ++index) {
        if (ge::AddOverflow(total, sizes[index], total)) {
            Refuse("workspace %zu has %zu bytes, which takes the total past 2^63 - 1", index, sizes[index]);
        }
    }
    return static_cast<uint64_t>(total);
}

}  // namespace

void Tile(const Operator& op, const OpkilnCall& call, OpkilnTiling& result) {
    const OpImpl& impl = op.Impl();
    if (impl.tiling == nullptr) {
        Refuse("%s has no tiling function; it needs IMPL_OP_OPTILING or AICore().SetTiling", op.Abi().type);
    }
    if (impl.hasRivalTilings) Refuse("the host code registers more than one tiling function for %s", op.Abi().type);

    HostCall& current = *HostCall::Current();
    CallNode node(op, call);
    const CompileInfo compileInfo = ParseCompileInfo(impl, node, current.platformInfo);
    gert::TilingData data(result.data, result.data_capacity);
    size_t workspaceSizes[kMaxWorkspaces] = {};
    gert::ContinuousVector workspaces(workspaceSizes, kMaxWorkspaces);
    workspaces.SetSize(0);
    gert::TilingContext context(node.Info(), current.platformInfo, compileInfo.get(), &data, &workspaces);
    current.tilingData = &data;
    Require(impl.tiling(&context), "tiling");

    result.data_type = CheckData(op, data, context.GetTilingKey());
    result.data_bytes = data.GetDataSize();
    result.workspace_bytes = WorkspaceBytes(context);
    result.key = context.GetTilingKey();
    result.blocks = context.GetBlockDim();
    result.local_memory_bytes = context.GetLocalMemorySize();
    result.schedule_mode = context.GetScheduleMode();
}

}  // namespace opkiln
