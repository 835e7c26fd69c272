#include "cases.h"

#include <nlohmann/json.hpp>

#include "base/registry/op_impl_space_registry_v2.h"
#include "op_infer_shape_context_builder.h"
#include "op_tiling_context_builder.h"

static const auto& Functions(const char* type) {
    return *gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl(type);
}

int64_t InferredLength(const char* type, int64_t length) {
    gert::Tensor input;
    input.MutableOriginShape() = {length};
    gert::OpInferShapeContextBuilder builder;
    builder.OpType(type).OpName(type).IONum(1, 1);
    auto holder = builder.InputTensors({&input}).Build();
    Functions(type).infer_shape(holder.GetContext());
    return holder.GetContext()->GetOutputShape(0)->GetDim(0);
}

uint32_t TiledBlocks(const char* type, int64_t length, const char* platform) {
    const int64_t cores = nlohmann::json::parse(platform).at("cores");
    gert::Tensor tensor;
    tensor.MutableStorageShape() = {length};
    gert::OpTilingContextBuilder builder;
    builder.OpType(type).OpName(type).IONum(1, 1);
    auto holder =
        builder.InputTensors({&tensor}).OutputTensors({&tensor}).CompileInfo(&cores).TilingDataSize(64).Build();
    Functions(type).tiling(holder.GetContext());
    return holder.GetContext()->GetBlockDim();
}
