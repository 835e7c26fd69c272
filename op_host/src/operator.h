#pragma once

#include <optional>
#include <string>
#include <vector>

#include "op_def_spec.h"
#include "opkiln/abi/host.h"
#include "opkiln/op_registry.h"

namespace opkiln {

// The library's one operator, as it applies to one SoC family. It never changes and is never freed.
class Operator {
public:
    struct Param {
        OpkilnParamDef abi;
        bool needsValues;                  // an input that cannot do with a shape alone
        bool shapedByKernel;               // an output
        std::optional<uint32_t> shapedAs;  // the input that an output follows or is
    };

    // Throws a Refusal unless the library holds exactly one well-formed OpDef.
    static const Operator& For(const OpkilnSoc& soc);

    const OpkilnOpDef& Abi() const { return abi_; }
    const OpImpl& Impl() const { return impl_; }
    const std::vector<Param>& Inputs() const { return inputs_; }
    const std::vector<Param>& Outputs() const { return outputs_; }

private:
    Operator(const char* family, const ops::OpDef& def);
    Operator(const Operator&) = delete;

    void DescribeParams(const ops::OpAICoreConfig::Spec& config);
    Param DescribeParam(const ops::OpParamDef::Spec& spec) const;
    void DescribeAttrs();

    std::string family_;
    ops::OpDef def_;
    OpImpl impl_;
    std::vector<ops::OpParamDef::Spec> params_;  // inputs, then outputs
    std::vector<Param> inputs_;
    std::vector<Param> outputs_;
    const Operator* next_ = nullptr;

    // What `abi_` points to.
    std::string kernelFile_;
    std::string kernelFunction_;
    std::vector<const OpkilnParamDef*> paramPointers_;
    std::vector<OpkilnAttrDef> attrs_;
    std::vector<const OpkilnAttrDef*> attrPointers_;
    std::list<std::vector<OpkilnAttr>> nestedDefaults_;
    std::vector<const char*> socs_;
    OpkilnOpDef abi_{};
};

}  // namespace opkiln
