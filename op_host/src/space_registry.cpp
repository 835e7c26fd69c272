#include <dlfcn.h>

#include <list>

#include "base/registry/op_impl_space_registry_v2.h"
#include "opkiln/host_call.h"
#include "opkiln/op_registry.h"

using Functions = gert::OpImplKernelRegistry::OpImplFunctionsV2;

// What a test program asks of a library built with the same SDK. Fills in those of the type's functions that are null.
OPKILN_EXPORT bool opkiln_op_impls(const char* type, Functions* functions, opkiln::HostCall::Slot slot);

namespace {

bool FillIn(const char* type, Functions* functions, opkiln::HostCall::Slot slot) {
    opkiln::HostCall::slot = slot;
    const opkiln::OpImpl* impl = opkiln::FindOpImpl(type);
    opkiln::OpImpl completed;
    for (const opkiln::RegisteredOpDef& definition : opkiln::RegisteredOpDefs()) {
        if (std::strcmp(definition.type, type) != 0) continue;
        completed = opkiln::CompleteOpImpl(type, definition.make(type));
        impl = &completed;
    }
    if (impl == nullptr) return false;
    const auto fill = [](auto& function, auto found) {
        if (function == nullptr) function = found;
    };
    fill(functions->infer_shape, impl->inferShape);
    fill(functions->infer_shape_range, impl->inferShapeRange);
    fill(functions->infer_datatype, impl->inferDataType);
    fill(functions->tiling, impl->tiling);
    fill(functions->tiling_parse, reinterpret_cast<gert::OpImplRegisterV2::KernelFunc>(impl->tilingParse));
    fill(functions->compile_info_creator, impl->createCompileInfo);
    fill(functions->compile_info_deleter, impl->deleteCompileInfo);
    return true;
}

}  // namespace

bool opkiln_op_impls(const char* type, Functions* functions, opkiln::HostCall::Slot slot) {
    return FillIn(type, functions, slot);
}

namespace gert {

struct OpImplSpaceRegistryV2::Spec {
    std::vector<decltype(&FillIn)> sources = {&FillIn};
    std::list<std::pair<std::string, Functions>> found;
};

OPKILN_DEFINE_BOXED(OpImplSpaceRegistryV2);
OpImplSpaceRegistryV2::OpImplSpaceRegistryV2() = default;

ge::graphStatus OpImplSpaceRegistryV2::AddSoToRegistry(const OppSoDesc& libraries) {
    for (const ge::AscendString& path : libraries.GetSoPaths()) {
        void* library = dlopen(path.GetString(), RTLD_NOW | RTLD_LOCAL);
        void* source = library == nullptr ? nullptr : dlsym(library, "opkiln_op_impls");
        if (source == nullptr) {
            opkiln::ReportError("cannot add a library to the registry: %s", dlerror());
            return ge::GRAPH_FAILED;
        }
        // Ahead of the program's own, which are copies where a test includes an operator's source.
        spec_->sources.insert(spec_->sources.end() - 1, reinterpret_cast<decltype(&FillIn)>(source));
    }
    return ge::GRAPH_SUCCESS;
}

const Functions* OpImplSpaceRegistryV2::GetOpImpl(const char* type) const {
    Functions functions = {};
    bool registered = false;
    for (const auto source : spec_->sources) registered |= source(type, &functions, opkiln::HostCall::slot);
    if (!registered) {
        opkiln::ReportError("no host code is registered for the operator type \"%s\"", type);
        return nullptr;
    }
    for (auto& [name, known] : spec_->found) {
        if (name == type) return &(known = functions);
    }
    return &spec_->found.emplace_back(type, functions).second;
}

DefaultOpImplSpaceRegistryV2::DefaultOpImplSpaceRegistryV2() : registry_(new OpImplSpaceRegistryV2) {}

DefaultOpImplSpaceRegistryV2& DefaultOpImplSpaceRegistryV2::GetInstance() {
    static DefaultOpImplSpaceRegistryV2 instance;
    return instance;
}

}  // namespace gert
