// An operator's host library, opened for one SoC.
#ifndef OPKILN_RUNTIME_OPERATOR_H
#define OPKILN_RUNTIME_OPERATOR_H

#include <string>
#include <vector>

#include "opkiln/abi/host.h"
#include "opkiln/runtime/options.h"

namespace opkiln::runtime {

// Immutable, so any number of threads may share one.
class Operator {
public:
    Operator(std::string hostLibrary, const Soc& soc);

    const std::string& Library() const { return library_; }
    const OpkilnSoc* GetSoc() const { return soc_.Get(); }
    const OpkilnOpDef& Definition() const { return *definition_; }
    const OpkilnHost& Host() const { return *host_; }
    // Null without capacity rules.
    const OpkilnRules* Rules() const { return rules_; }
    // The input that an output is named after, or -1.
    int InPlaceInput(uint32_t output) const { return inPlaceInputs_[output]; }

private:
    std::string library_;
    Soc soc_;
    const OpkilnHost* host_;
    const OpkilnRules* rules_;
    const OpkilnOpDef* definition_;
    std::vector<int> inPlaceInputs_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_OPERATOR_H
