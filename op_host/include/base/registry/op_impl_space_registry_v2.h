// How a test finds an operator's functions.
#pragma once

#include "opkiln/boxed.h"
#include "opkiln/inherited_names.h"
#include "register/op_impl_kernel_registry.h"

namespace gert {

class OppSoDesc {
public:
    OppSoDesc(const std::vector<ge::AscendString>& paths, const ge::AscendString& packageName)
        : paths_(paths), packageName_(packageName) {}

    std::vector<ge::AscendString> GetSoPaths() const { return paths_; }
    ge::AscendString GetPackageName() const { return packageName_; }

private:
    std::vector<ge::AscendString> paths_;
    ge::AscendString packageName_;
};

// The operators linked into the program, and those of the libraries added.
class OpImplSpaceRegistryV2 {
public:
    OpImplSpaceRegistryV2();

    // Fails, with a message, unless each library loads and exports opkiln_op_impls. They stay loaded.
    ge::graphStatus AddSoToRegistry(const OppSoDesc& libraries);
    // Null, with a message, for a type that nothing registers.
    const OpImplKernelRegistry::OpImplFunctionsV2* GetOpImpl(const char* type) const;

    OPKILN_DECLARE_BOXED(OpImplSpaceRegistryV2);
};

class DefaultOpImplSpaceRegistryV2 {
public:
    static DefaultOpImplSpaceRegistryV2& GetInstance();

    // Until one is set, a registry without added libraries.
    std::shared_ptr<OpImplSpaceRegistryV2> GetSpaceRegistry() const { return registry_; }
    ge::graphStatus SetSpaceRegistry(const std::shared_ptr<OpImplSpaceRegistryV2>& registry) {
        registry_ = registry;
        return ge::GRAPH_SUCCESS;
    }

private:
    DefaultOpImplSpaceRegistryV2();

    std::shared_ptr<OpImplSpaceRegistryV2> registry_;
};

}  // namespace gert
