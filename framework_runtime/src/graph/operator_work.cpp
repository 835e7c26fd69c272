#include "opkiln/graph/operator_work.h"

#include <algorithm>

#include "opkiln/runtime/data_types.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

constexpr int64_t kMostRangesOfTensor = 1024;

std::vector<Access> StridedRanges(const Tensor& tensor, bool writes) {
    char* lowest = static_cast<char*>(tensor.data);
    std::vector<std::pair<int64_t, int64_t>> axes;  // stride and length
    int64_t ranges = 1;
    for (int axis = 0; axis < tensor.rank; ++axis) {
        const int64_t stride = tensor.byteStrides[axis];
        if (stride == 0 || tensor.dims[axis] == 1) continue;
        if (stride < 0) lowest += stride * (tensor.dims[axis] - 1);
        axes.emplace_back(std::abs(stride), tensor.dims[axis]);
        ranges *= tensor.dims[axis];
    }
    std::sort(axes.begin(), axes.end());
    int64_t bytes = FindDataType(tensor.dtype)->bits / 8;
    auto axis = axes.begin();
    for (; axis != axes.end() && (axis->first <= bytes || ranges > kMostRangesOfTensor); ++axis) {
        bytes += axis->first * (axis->second - 1);
        ranges /= axis->second;
    }
    std::vector<Access> accesses{{lowest, static_cast<uint64_t>(bytes), writes}};
    for (; axis != axes.end(); ++axis) {
        const size_t inner = accesses.size();
        for (size_t i = inner; i < inner * axis->second; ++i) {
            accesses.push_back({static_cast<char*>(accesses[i - inner].data) + axis->first, accesses[0].bytes, writes});
        }
    }
    return accesses;
}

}  // namespace

void VisitTensor(const Tensor& tensor, bool writes, const OperandVisitor& visit) {
    if (tensor.strided) {
        const std::vector<Access> accesses = StridedRanges(tensor, writes);
        return visit(accesses.data(), accesses.size());
    }
    const Access whole{tensor.data, static_cast<uint64_t>(ByteSize(tensor)), writes};
    visit(&whole, 1);
}

bool Relocate(Tensor& tensor, const Relocation& relocation) {
    ptrdiff_t shift = 0;
    VisitTensor(tensor, false, [&](const Access* some, size_t count) { shift = relocation.Shift(some, count); });
    if (shift == 0) return false;
    tensor.data = static_cast<char*>(tensor.data) + shift;
    if (!tensor.strided) tensor.SetByteStrides(nullptr);  // which notices if it is no longer aligned
    return true;
}

Plan PrepareTask(Orchestrator& graph, const Callee& callee, Tensors& tensors, const Attributes& attributes) {
    std::vector<Access> values;
    for (const Tensor& input : tensors.inputs) {
        if (!callee.op.Definition().inputs[input.param]->tiling_reads_values) continue;
        VisitTensor(input, false, [&](const Access* some, size_t n) { values.insert(values.end(), some, some + n); });
    }
    if (values.empty() || graph.Settle(values)) return Prepare(callee.op, tensors, attributes, callee.options);
    return PrepareWithoutValues(callee.op, tensors, attributes, callee.options);
}

OperatorWork::OperatorWork(std::shared_ptr<const Callee> called, Tensors tensors,
                           std::shared_ptr<const Attributes> attributes, Plan plan)
    : callee(std::move(called)),
      tensors_(std::move(tensors)),
      attributes_(std::move(attributes)),
      plan_(std::move(plan)) {
    placement = callee->host->Place(callee->op, plan_);
}

void OperatorWork::Run(const std::atomic<bool>& cancelled) {
    Options options = callee->options;
    options.cancelled = &cancelled;
    std::string text = callee->host->Launch({callee->op, plan_, tensors_, *attributes_, options});
    if (!text.empty()) printed = std::make_unique<std::string>(std::move(text));
}

void OperatorWork::ForEachOperand(const OperandVisitor& visit) const {
    for (const Tensor& input : tensors_.inputs) VisitTensor(input, false, visit);
    for (size_t i = 0; i < tensors_.outputs.size(); ++i) {
        const Plan::Output& planned = plan_.outputs[i];
        const Tensor& output = planned.input >= 0 ? tensors_.inputs[planned.input] : tensors_.outputs[i];
        // A new output is poisoned or cleared even if the kernel leaves it alone.
        VisitTensor(output, planned.use != OPKILN_OUTPUT_UNTOUCHED || output.contents != Contents::kCallers, visit);
    }
}

std::unique_ptr<Work> OperatorWork::Moved(const Relocation& relocation, Orchestrator& target) const {
    Tensors tensors = tensors_;
    for (Tensor& input : tensors.inputs) Relocate(input, relocation);
    for (Tensor& output : tensors.outputs) {
        Relocate(output, relocation);
        if (output.contents == Contents::kZeroed) output.contents = Contents::kStale;
    }
    Plan plan = plan_.readValues ? PrepareAgain(target, tensors) : plan_;
    return std::make_unique<OperatorWork>(callee, std::move(tensors), attributes_, std::move(plan));
}

// Later tasks were recorded with the outputs' shapes, so new values must not change those.
Plan OperatorWork::PrepareAgain(Orchestrator& target, const Tensors& tensors) const {
    Tensors resized = tensors;
    for (Tensor& output : resized.outputs) {
        if (output.contents != Contents::kCallers) output.rank = kUnsized;
    }
    Plan plan = PrepareTask(target, *callee, resized, *attributes_);
    for (size_t i = 0; i < tensors.outputs.size(); ++i) {
        const Tensor& output = tensors.outputs[i];
        const bool present = i < resized.outputs.size() && resized.outputs[i].param == output.param;
        const std::string shape = present ? ShapeText(resized.outputs[i]) : "none";
        if (shape == ShapeText(output)) continue;
        throw Failure(Failure::Kind::kArgument, callee->name + ": output '" +
                                                    callee->op.Definition().outputs[output.param]->name +
                                                    "' was recorded with shape " + ShapeText(output) +
                                                    ", but these values give it " + shape + "; record it again");
    }
    return plan;
}

}  // namespace opkiln::runtime
