#include "opkiln/runtime/operator.h"

#include <cstring>

#include "fault_guard.h"
#include "opkiln/runtime/failure.h"
#include "shared_library.h"

namespace opkiln::runtime {

Operator::Operator(std::string hostLibrary, const Soc& soc) : library_(std::move(hostLibrary)), soc_(soc) {
    constexpr double kTimeLimitSeconds = 60;
    const SharedLibrary library(library_);
    host_ = library.RequireTable<OpkilnHost>("opkiln_host");
    rules_ = library.FindTable<OpkilnRules>("opkiln_rules");
    std::string errors;
    HostCode{library_, host_, "the OpDef", kTimeLimitSeconds}.Run(
        [&] { definition_ = host_->definition(soc_.Get(), AppendLinesTo(errors)); });
    if (definition_ == nullptr) throw Failure(Failure::Kind::kPackage, errors);

    inPlaceInputs_.assign(definition_->output_count, -1);
    for (uint32_t output = 0; output < definition_->output_count; ++output) {
        for (uint32_t input = 0; input < definition_->input_count; ++input) {
            if (std::strcmp(definition_->outputs[output]->name, definition_->inputs[input]->name) == 0) {
                inPlaceInputs_[output] = static_cast<int>(input);
            }
        }
    }
}

}  // namespace opkiln::runtime
