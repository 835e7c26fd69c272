#include "shapes.h"

#include "base/registry/op_impl_space_registry_v2.h"
#include "op_infer_shape_context_builder.h"

#define QUOTE(word) #word
#define TEXT_OF(macro) QUOTE(macro)

int64_t InferredLength(const char* type, int64_t length) {
    gert::Tensor input;
    input.MutableOriginShape() = {length};
    gert::OpInferShapeContextBuilder builder;
    builder.OpType(type).OpName(type).IONum(1, 1);
    auto holder = builder.InputTensors({&input}).Build();
    const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
    registry->GetOpImpl(type)->infer_shape(holder.GetContext());
    return holder.GetContext()->GetOutputShape(0)->GetDim(0);
}

const char* BuiltFor() { return TEXT_OF(BUILD_SOC_VERSION); }
