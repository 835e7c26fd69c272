#include "operator.h"

#include <strings.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstring>
#include <functional>

#include "combinations.h"
#include "refusal.h"

namespace opkiln {
namespace {

using ParamSpec = ops::OpParamDef::Spec;

// "AddV2" gives "add_v2", and "STFTGrad" gives "stft_grad".
std::string SnakeCase(const std::string& type) {
    const auto at = [&](size_t index) { return static_cast<unsigned char>(type[index]); };
    std::string name;
    for (size_t index = 0; index < type.size(); ++index) {
        const bool startsWord = index > 0 && std::isupper(at(index)) && at(index - 1) != '_' &&
                                (!std::isupper(at(index - 1)) || std::islower(at(index + 1)));
        if (startsWord) name += '_';
        name += static_cast<char>(std::tolower(at(index)));
    }
    return name;
}

ops::OpDef MakeOpDef() {
    const std::vector<RegisteredOpDef>& defs = RegisteredOpDefs();
    if (defs.empty()) Refuse("the host code registers no OpDef; it needs one OP_ADD");
    if (defs.size() > 1) {
        Refuse("the host code registers %zu OpDefs, among them %s and %s; an operator has one", defs.size(),
               defs[0].type, defs[1].type);
    }
    ops::OpDef def = defs[0].make(defs[0].type);
    for (const RegisteredSocConfig& config : RegisteredSocConfigs()) {
        if (std::strcmp(config.type, defs[0].type) == 0) def.AICore().AddConfig(config.soc, config.make());
    }
    return def;
}

void Override(ParamSpec& spec, const ParamSpec& change) {
    if (change.kind) spec.kind = change.kind;
    for (const auto choices : {&ParamSpec::dtypes, &ParamSpec::formats, &ParamSpec::scalarDtype}) {
        if ((change.*choices).kind != Choices::Kind::kUnset) spec.*choices = change.*choices;
    }
    if (change.shapeFollows) spec.shapeFollows = change.shapeFollows;
    if (change.valueDepend) spec.valueDepend = change.valueDepend;
    if (change.initialValues) spec.initialValues = change.initialValues;
    spec.shapeDependsOnCompute |= change.shapeDependsOnCompute;
}

// Appends the parameters with a SoC's changes. A name that only the SoC's configuration has comes last.
void AppendMerged(std::vector<ParamSpec>& params, const std::list<ops::OpParamDef>& common,
                  const std::list<ops::OpParamDef>& changes) {
    const size_t first = params.size();
    for (const ops::OpParamDef& param : common) params.push_back(param.GetSpec());
    for (const ops::OpParamDef& change : changes) {
        const auto found = std::find_if(params.begin() + first, params.end(),
                                        [&](const ParamSpec& spec) { return spec.name == change.GetSpec().name; });
        if (found == params.end()) {
            params.push_back(change.GetSpec());
        } else {
            Override(*found, change.GetSpec());
        }
    }
}

OpkilnParamKind KindOf(const ParamSpec& spec) {
    const ops::Option kind = spec.kind.value_or(ops::REQUIRED);
    return kind == ops::REQUIRED ? OPKILN_REQUIRED : kind == ops::DYNAMIC ? OPKILN_DYNAMIC : OPKILN_OPTIONAL;
}

bool Contains(const std::vector<int32_t>& indexes, size_t index) {
    return std::find(indexes.begin(), indexes.end(), static_cast<int32_t>(index)) != indexes.end();
}

}  // namespace

const Operator& Operator::For(const OpkilnSoc& soc) {
    // No lock: making an OpDef runs operator code, which may crash and be jumped out of. Racing threads each add one.
    static std::atomic<const Operator*> newest{nullptr};
    const Operator* head = newest.load(std::memory_order_acquire);
    for (const Operator* known = head; known != nullptr; known = known->next_) {
        if (known->family_ == soc.family) return *known;
    }
    const ops::OpDef def = MakeOpDef();
    Operator* made = nullptr;
    try {
        made = new Operator(soc.family, def);
    } catch (const Refusal& refusal) {
        Refuse("the OpDef of %s is malformed: %s", def.GetSpec().type.c_str(), refusal.what());
    }
    do {
        made->next_ = head;
    } while (!newest.compare_exchange_weak(head, made, std::memory_order_acq_rel));
    return *made;
}

Operator::Operator(const char* family, const ops::OpDef& def) : family_(family), def_(def) {
    const ops::OpDef::Spec& spec = def_.GetSpec();
    const ops::OpAICoreConfig noChanges;
    const ops::OpAICoreConfig* config = &noChanges;
    for (const auto& [soc, socConfig] : spec.aiCore.GetSpec().configs) {
        socs_.push_back(soc.c_str());
        if (strcasecmp(soc.c_str(), family) == 0) config = &socConfig;
    }
    const auto setting = [&](const char* key) {
        const auto found = config->GetSpec().extended.find(key);
        return found == config->GetSpec().extended.end() ? SnakeCase(spec.type) : found->second;
    };
    kernelFile_ = setting("opFile.value");
    kernelFunction_ = setting("opInterface.value");

    impl_ = CompleteOpImpl(def_.GetSpec().type.c_str(), def_);
    DescribeParams(config->GetSpec());
    DescribeAttrs();
    if (config == &noChanges) abi_.combination_count = 0;
    abi_.size = sizeof(abi_);
    abi_.type = spec.type.c_str();
    abi_.kernel_file = kernelFile_.c_str();
    abi_.kernel_function = kernelFunction_.c_str();
    abi_.socs = socs_.data();
    abi_.soc_count = static_cast<uint32_t>(socs_.size());
}

Operator::Param Operator::DescribeParam(const ParamSpec& spec) const {
    Param param{};
    param.abi.size = sizeof(param.abi);
    param.abi.kind = KindOf(spec);
    param.abi.name = spec.name.c_str();
    param.abi.dtypes = spec.dtypes.values.data();
    param.abi.formats = spec.formats.values.data();
    if (spec.initialValues && !spec.initialValues->empty()) {
        const std::vector<double>& values = *spec.initialValues;
        if (std::adjacent_find(values.begin(), values.end(), std::not_equal_to<>()) != values.end()) {
            Refuse("'%s' has an InitValue that differs between combinations; opkiln supports one value",
                   spec.name.c_str());
        }
        param.abi.has_initial_value = 1;
        param.abi.initial_value = values.front();
    }
    return param;
}

void Operator::DescribeParams(const ops::OpAICoreConfig::Spec& config) {
    AppendMerged(params_, def_.GetSpec().inputs, config.inputs);
    const size_t inputCount = params_.size();
    AppendMerged(params_, def_.GetSpec().outputs, config.outputs);
    abi_.combination_count = static_cast<uint32_t>(ExpandCombinations(params_, inputCount));

    for (size_t index = 0; index < inputCount; ++index) {
        const ops::Option depend = params_[index].valueDepend.value_or(ops::IGNORE);
        Param& input = inputs_.emplace_back(DescribeParam(params_[index]));
        input.needsValues = depend == ops::REQUIRED || Contains(impl_.inputsRead, index);
        input.abi.tiling_reads_values = input.needsValues || depend == ops::OPTIONAL;
        const bool isArray = depend == ops::REQUIRED || depend == ops::OPTIONAL;
        input.abi.aclnn_form = isArray ? OPKILN_ACLNN_ARRAY : params_[index].aclnnForm;
    }
    for (size_t index = inputCount; index < params_.size(); ++index) {
        const ParamSpec& spec = params_[index];
        Param& output = outputs_.emplace_back(DescribeParam(spec));
        output.shapedByKernel = spec.shapeDependsOnCompute || Contains(impl_.outputsShapedByKernel, index - inputCount);
        for (uint32_t input = 0; input < inputCount; ++input) {
            if (params_[input].name == spec.shapeFollows.value_or(spec.name)) output.shapedAs = input;
        }
        if (spec.shapeFollows && !output.shapedAs) {
            Refuse("'%s' follows '%s', which is not an input", spec.name.c_str(), spec.shapeFollows->c_str());
        }
    }

    for (const ParamSpec& spec : params_) abi_.aclnn_version = std::max(abi_.aclnn_version, spec.version);
    for (const auto* list : {&inputs_, &outputs_}) {
        for (const Param& param : *list) paramPointers_.push_back(&param.abi);
    }
    abi_.inputs = paramPointers_.data();
    abi_.outputs = paramPointers_.data() + inputCount;
    abi_.input_count = static_cast<uint32_t>(inputs_.size());
    abi_.output_count = static_cast<uint32_t>(outputs_.size());
}

void Operator::DescribeAttrs() {
    for (const ops::OpAttrDef& def : def_.GetSpec().attrs) {
        const ops::OpAttrDef::Spec& spec = def.GetSpec();
        if (!spec.kind) Refuse("the attribute '%s' has no type, such as Int() or Bool()", spec.name.c_str());
        OpkilnAttr value{*spec.kind, spec.count, spec.bytes.data()};
        if (*spec.kind == OPKILN_ATTR_LIST_LIST_INT) {
            std::vector<OpkilnAttr>& lists = nestedDefaults_.emplace_back();
            for (const std::vector<int64_t>& list : spec.lists) {
                lists.push_back({OPKILN_ATTR_LIST_INT, static_cast<uint32_t>(list.size()), list.data()});
            }
            value.values = lists.data();
        }
        abi_.aclnn_version = std::max(abi_.aclnn_version, spec.version);
        attrs_.push_back({sizeof(OpkilnAttrDef), spec.required, spec.name.c_str(), value});
    }
    for (const OpkilnAttrDef& attr : attrs_) attrPointers_.push_back(&attr);
    abi_.attrs = attrPointers_.data();
    abi_.attr_count = static_cast<uint32_t>(attrs_.size());
}

}  // namespace opkiln
