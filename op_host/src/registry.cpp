#include <map>
#include <string>

#include "op_def_spec.h"
#include "opkiln/op_registry.h"
#include "register/op_def_registry.h"

namespace opkiln {
namespace {

struct Registry {
    std::map<std::string, OpImpl> impls;
    std::vector<RegisteredOpDef> opDefs;
    std::vector<RegisteredSocConfig> socConfigs;
};

Registry& TheRegistry() {
    static Registry registry;
    return registry;
}

}  // namespace

bool RegisterOpDef(const char* type, ops::OpDef (*make)(const char*)) {
    TheRegistry().opDefs.push_back({type, make});
    return true;
}

bool RegisterSocConfig(const char* type, const char* soc, ops::OpAICoreConfig (*make)()) {
    TheRegistry().socConfigs.push_back({type, soc, make});
    return true;
}

const OpImpl* FindOpImpl(const char* type) {
    const auto found = TheRegistry().impls.find(type);
    return found == TheRegistry().impls.end() ? nullptr : &found->second;
}

OpImpl CompleteOpImpl(const char* type, const ops::OpDef& definition) {
    const OpImpl* registered = FindOpImpl(type);
    OpImpl impl = registered == nullptr ? OpImpl() : *registered;
    const ops::OpDef::Spec& spec = definition.GetSpec();
    if (impl.tiling == nullptr) impl.tiling = spec.aiCore.GetSpec().tiling;
    if (impl.inferShape == nullptr) impl.inferShape = spec.inferShape;
    if (impl.inferShapeRange == nullptr) impl.inferShapeRange = spec.inferShapeRange;
    if (impl.inferDataType == nullptr) impl.inferDataType = spec.inferDataType;
    return impl;
}

const std::vector<RegisteredOpDef>& RegisteredOpDefs() { return TheRegistry().opDefs; }
const std::vector<RegisteredSocConfig>& RegisteredSocConfigs() { return TheRegistry().socConfigs; }

}  // namespace opkiln

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* opType) : impl_(&opkiln::TheRegistry().impls[opType]) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
    impl_->inferShape = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferShapeRange(InferShapeRangeKernelFunc function) {
    impl_->inferShapeRange = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
    impl_->inferDataType = function;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
    return InferDataType([](InferDataTypeContext* context) {
        for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
            context->SetOutputDataType(index, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    });
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t maxDataBytes) {
    impl_->hasRivalTilings |= impl_->tiling != nullptr && impl_->tiling != function;
    impl_->tiling = function;
    impl_->maxTilingDataBytes = maxDataBytes;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingParse(TilingParseFunc function, void* (*create)(), void (*destroy)(void*)) {
    impl_->tilingParse = function;
    impl_->createCompileInfo = create;
    impl_->deleteCompileInfo = destroy;
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
    impl_->inputsRead.insert(impl_->inputsRead.end(), inputs);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                               std::initializer_list<TilingPlacement>) {
    return InputsDataDependency(inputs);
}

OpImplRegisterV2& OpImplRegisterV2::OutputShapeDependOnCompute(std::initializer_list<int32_t> outputs) {
    impl_->outputsShapedByKernel.insert(impl_->outputsShapedByKernel.end(), outputs);
    return *this;
}

#define OPKILN_PRIVATE_ATTR(Type, setter)                                           \
    OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, Type value) { \
        impl_->privateAttrs.emplace_back(name).setter(value);                       \
        return *this;                                                               \
    }
OPKILN_PRIVATE_ATTR(int64_t, Int)
OPKILN_PRIVATE_ATTR(bool, Bool)
OPKILN_PRIVATE_ATTR(float, Float)
OPKILN_PRIVATE_ATTR(const char*, String)
OPKILN_PRIVATE_ATTR(const std::vector<int64_t>&, ListInt)
OPKILN_PRIVATE_ATTR(const std::vector<float>&, ListFloat)

}  // namespace gert
