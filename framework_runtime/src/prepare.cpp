// The first half of a call: everything that needs only shapes, dtypes and attributes.
#include <algorithm>
#include <utility>

#include "fault_guard.h"
#include "opkiln/runtime/call.h"
#include "opkiln/runtime/data_types.h"
#include "opkiln/runtime/failure.h"
#include "shared_library.h"

namespace opkiln::runtime {
namespace {

constexpr uint32_t kTilingDataCapacity = 64 * 1024;

// Either may be only a shape.
bool MayBeOne(const Tensor& a, const Tensor& b) {
    return std::equal(a.dims, a.dims + a.rank, b.dims, b.dims + b.rank) &&
           (a.data == nullptr || b.data == nullptr || a.data == b.data);
}

// Where the tensors of a parameter begin, or would.
size_t FirstOf(const std::vector<Tensor>& tensors, uint32_t param) {
    const auto isEarlier = [&](const Tensor& tensor) { return tensor.param < param; };
    return std::partition_point(tensors.begin(), tensors.end(), isEarlier) - tensors.begin();
}

class Preparation {
public:
    Preparation(const Operator& op, Tensors& tensors, const Options& options, bool hasValues)
        : op_(op), definition_(op.Definition()), tensors_(tensors), options_(options), hasValues_(hasValues) {}

    Plan Prepare(const Attributes& attributes, bool hearOperatorFirst) {
        RequireSoc();
        call_.attrs = attributes.Values();
        CheckPresence("input", definition_.inputs, definition_.input_count, tensors_.inputs);
        BindInPlaceOutputs();
        CheckPresence("output", definition_.outputs, definition_.output_count, tensors_.outputs);
        ChooseCombination();
        if (!hearOperatorFirst) ThrowObjection();
        DescribeCall();
        SizeOutputs();
        if (hasValues_) Tile();
        ThrowObjection();
        FindOutputUses();
        return std::move(plan_);
    }

private:
    void RequireSoc() const {
        if (definition_.combination_count > 0) return;
        std::string socs;
        for (uint32_t i = 0; i < definition_.soc_count; ++i)
            socs += (i > 0 ? ", " : "") + std::string(definition_.socs[i]);
        throw Failure(Failure::Kind::kUsage, "its OpDef supports " + socs + ", not " + op_.GetSoc()->family);
    }

    void Object(const std::string& reason) {
        if (objection_.empty()) objection_ = reason;
    }

    void ThrowObjection() const {
        if (!objection_.empty()) throw Failure(Failure::Kind::kArgument, objection_);
    }

    // The index among the inputs of the tensor that output `index` is, or -1.
    int InputOf(size_t index) const {
        const uint32_t param = tensors_.outputs[index].param;
        const int input = op_.InPlaceInput(param);
        if (input < 0) return -1;
        const size_t at = FirstOf(tensors_.inputs, input) + index - FirstOf(tensors_.outputs, param);
        return at < FirstOf(tensors_.inputs, input + 1) ? static_cast<int>(at) : -1;
    }

    void BindInPlaceOutputs() {
        for (size_t i = 0; i < tensors_.outputs.size(); ++i) {
            Tensor& output = tensors_.outputs[i];
            const uint32_t param = output.param;
            if (op_.InPlaceInput(param) < 0) continue;
            const int index = InputOf(i);
            if (index >= 0 && output.rank == kUnsized) {
                output = tensors_.inputs[index];
                output.param = param;
            }
            const bool leftOut = output.rank == kUnsized && definition_.outputs[param]->kind == OPKILN_OPTIONAL;
            if (index >= 0 ? !MayBeOne(output, tensors_.inputs[index]) : !leftOut) {
                Object(std::string("output '") + definition_.outputs[param]->name +
                       "' is written in place, so it must be the tensor given as the input of that name");
            }
        }
    }

    void CheckPresence(const char* role, const OpkilnParamDef* const* params, uint32_t count,
                       const std::vector<Tensor>& tensors) {
        for (uint32_t i = 0; i < count; ++i) {
            if (params[i]->kind == OPKILN_REQUIRED &&
                std::none_of(tensors.begin(), tensors.end(), [&](const Tensor& tensor) { return tensor.param == i; })) {
                Object(std::string(role) + " '" + params[i]->name + "' is required");
            }
        }
    }

    // Calls `visit(tensor, its parameter)` for the inputs and then the outputs.
    template <typename Visit>
    void ForEachTensor(Visit visit) const {
        for (Tensor& tensor : tensors_.inputs) visit(tensor, *definition_.inputs[tensor.param]);
        for (Tensor& tensor : tensors_.outputs) visit(tensor, *definition_.outputs[tensor.param]);
    }

    // Takes the first combination that fits, or else the nearest. Returns how many fit.
    uint32_t MatchCombination() {
        size_t fewest = SIZE_MAX;
        uint32_t fitting = 0;
        for (uint32_t combination = 0; combination < definition_.combination_count; ++combination) {
            size_t misfits = 0;
            ForEachTensor([&](const Tensor& tensor, const OpkilnParamDef& param) {
                misfits += tensor.dtype != kAnyDataType && tensor.dtype != param.dtypes[combination];
            });
            fitting += misfits == 0;
            if (misfits < fewest) {
                fewest = misfits;
                plan_.combination = combination;
            }
        }
        if (fitting == 0) Object(CombinationMismatch());
        return fitting;
    }

    // Where the inputs leave several combinations open, as a cast's do, the operator's dtype inference decides.
    void ChooseCombination() {
        if (MatchCombination() > 1 && objection_.empty()) {
            DescribeCall();
            AskOperator("dtype inference", [&] { return op_.Host().infer_dtypes(&call_); });
            for (uint32_t i = 0; i < call_.output_count; ++i) tensors_.outputs[i].dtype = call_.outputs[i].dtype;
            MatchCombination();
        }
        ForEachTensor([&](Tensor& tensor, const OpkilnParamDef& param) {
            if (tensor.dtype == kAnyDataType) tensor.dtype = param.dtypes[plan_.combination];
        });
    }

    std::string CombinationMismatch() const {
        const auto row = [&](int64_t combination) {
            std::string text;
            std::vector<std::string> seen;  // in-place outputs and the members of a list would repeat themselves
            ForEachTensor([&](const Tensor& tensor, const OpkilnParamDef& param) {
                if (tensor.dtype == kAnyDataType) return;
                const int32_t dtype = combination < 0 ? tensor.dtype : param.dtypes[combination];
                const std::string entry = std::string(param.name) + ": " + DataTypeName(dtype);
                if (std::find(seen.begin(), seen.end(), entry) != seen.end()) return;
                text += (seen.empty() ? "" : ", ") + entry;
                seen.push_back(entry);
            });
            return "(" + text + ")";
        };
        std::string accepted;
        for (uint32_t combination = 0; combination < definition_.combination_count; ++combination) {
            const std::string line = "\n  " + row(combination);
            if (accepted.find(line) == std::string::npos) accepted += line;
        }
        return "the dtypes are " + row(-1) + ", but they must be one of" + accepted;
    }

    // As on a device, host code sees the contents only of the inputs that the OpDef says it reads.
    void DescribeCall() {
        shapes_.clear();
        shapes_.reserve(tensors_.inputs.size() + tensors_.outputs.size());
        ForEachTensor([&](const Tensor& tensor, const OpkilnParamDef& param) {
            OpkilnTensor& shape = shapes_.emplace_back(tensor);
            shape.data = nullptr;
            shape.format = param.formats[plan_.combination];
            if (shape.dtype == kAnyDataType) shape.dtype = param.dtypes[plan_.combination];
            if (!param.tiling_reads_values || shapes_.size() > tensors_.inputs.size()) return;
            plan_.readValues = true;
            if (!hasValues_) return;
            if (tensor.data == nullptr && ByteSize(tensor) != 0) {
                throw Failure(Failure::Kind::kArgument, std::string("tiling reads the values of input '") + param.name +
                                                            "', so it needs a tensor with memory");
            }
            shape.data = tensor.strided ? staged_.emplace_back(tensor).Data() : tensor.data;
        });
        call_.size = sizeof call_;
        call_.input_count = static_cast<uint32_t>(tensors_.inputs.size());
        call_.output_count = static_cast<uint32_t>(tensors_.outputs.size());
        call_.attr_count = definition_.attr_count;
        call_.inputs = shapes_.data();
        call_.outputs = shapes_.data() + call_.input_count;
        call_.soc = op_.GetSoc();
        call_.errors = AppendLinesTo(messages_);
    }

    template <typename Step>
    void AskOperator(const char* purpose, Step step) {
        OpkilnStatus status = OPKILN_FAILED;
        messages_.clear();
        HostCode{op_.Library(), &op_.Host(), purpose, options_.timeLimitSeconds}.Run([&] { status = step(); });
        if (status == OPKILN_OK) return;
        throw Failure(Failure::Kind::kTiling,
                      messages_.empty() ? std::string(purpose) + " failed without a message" : messages_);
    }

    bool AnyUnsized() const {
        return std::any_of(call_.outputs, call_.outputs + call_.output_count,
                           [](const OpkilnTensor& output) { return output.rank == kUnsized; });
    }

    void SizeByRules() {
        if (op_.Rules() == nullptr || !AnyUnsized()) return;
        AskOperator("sizing by the capacity rules", [&] { return op_.Rules()->size_outputs(&call_); });
    }

    // The rules go first because they win, and last because a default may depend on an inferred shape.
    void SizeOutputs() {
        SizeByRules();
        if (AnyUnsized()) AskOperator("shape inference", [&] { return op_.Host().infer_shapes(&call_); });
        SizeByRules();
        uint32_t kept = 0;
        for (uint32_t i = 0; i < call_.output_count; ++i) {
            const OpkilnTensor sized = call_.outputs[i];
            const OpkilnParamDef& param = *definition_.outputs[sized.param];
            if (sized.rank == kUnsized && param.kind == OPKILN_OPTIONAL) continue;
            Tensor& output = tensors_.outputs[kept] = tensors_.outputs[i];
            if (output.rank == kUnsized) {
                RequireUsableShape(sized, param.name);
                static_cast<OpkilnTensor&>(output) = sized;
                output.contents = Contents::kStale;
            }
            call_.outputs[kept++] = sized;
        }
        call_.output_count = kept;
        tensors_.outputs.resize(kept, Tensor(0));
    }

    void RequireUsableShape(const OpkilnTensor& output, const char* name) const {
        if (output.rank != kUnsized && ByteSize(output) >= 0) return;
        ThrowObjection();
        throw Failure(
            Failure::Kind::kArgument,
            std::string("output '") + name + "' must be supplied, because " +
                (output.rank == kUnsized ? "neither capacity rules nor shape inference size it"
                                         : "its default shape " + ShapeText(output) + " cannot be allocated"));
    }

    void Tile() {
        thread_local std::vector<char> scratch(kTilingDataCapacity);
        thread_local size_t usedBytes = 0;  // all of them after a call that failed
        std::fill_n(scratch.data(), std::exchange(usedBytes, kTilingDataCapacity), 0);
        OpkilnTiling& tiling = plan_.tiling;
        tiling.size = sizeof tiling;
        tiling.data_capacity = kTilingDataCapacity;
        tiling.data = scratch.data();
        AskOperator("tiling", [&] { return op_.Host().tile(&call_, &tiling); });
        if (tiling.data_bytes > kTilingDataCapacity) {
            throw Failure(Failure::Kind::kTiling, "the tiling data has " + std::to_string(tiling.data_bytes) +
                                                      " bytes; the limit is " + std::to_string(kTilingDataCapacity));
        }
        plan_.tilingData.assign(scratch.data(), scratch.data() + tiling.data_bytes);
        tiling.data = nullptr;
        usedBytes = tiling.data_bytes;
    }

    void FindOutputUses() {
        std::vector<uint32_t> uses(call_.output_count, OPKILN_OUTPUT_WHOLE);
        if (op_.Rules() != nullptr) {
            AskOperator("the capacity rules", [&] { return op_.Rules()->output_uses(&call_, uses.data()); });
        }
        plan_.outputs.reserve(uses.size());
        for (size_t i = 0; i < uses.size(); ++i) {
            const int input = InputOf(i);
            // An output that starts with defined contents may keep some of them.
            const bool startsDefined = input >= 0 || definition_.outputs[tensors_.outputs[i].param]->has_initial_value;
            if (startsDefined && uses[i] == OPKILN_OUTPUT_WHOLE) uses[i] = OPKILN_OUTPUT_CONTAINER;
            plan_.outputs.push_back({static_cast<OpkilnOutputUse>(uses[i]), input});
        }
    }

    const Operator& op_;
    const OpkilnOpDef& definition_;
    Tensors& tensors_;
    const Options& options_;
    const bool hasValues_;
    Plan plan_;
    OpkilnCall call_ = {};
    std::vector<OpkilnTensor> shapes_;
    std::vector<StagedTensor> staged_;
    std::string messages_;   // the operator's
    std::string objection_;  // the runtime's
};

}  // namespace

Plan Prepare(const Operator& op, Tensors& tensors, const Attributes& attributes, const Options& options,
             bool hearOperatorFirst) {
    return Preparation(op, tensors, options, true).Prepare(attributes, hearOperatorFirst);
}

Plan PrepareWithoutValues(const Operator& op, Tensors& tensors, const Attributes& attributes, const Options& options) {
    return Preparation(op, tensors, options, false).Prepare(attributes, false);
}

}  // namespace opkiln::runtime
