// An operator call as a task.
#ifndef OPKILN_GRAPH_OPERATOR_WORK_H
#define OPKILN_GRAPH_OPERATOR_WORK_H

#include "opkiln/graph/orchestrator.h"
#include "opkiln/runtime/host.h"

// An operator with all that its calls need.
struct OpkilnOperator : std::enable_shared_from_this<OpkilnOperator> {
    OpkilnOperator(const opkiln::runtime::Operator& op, const opkiln::runtime::Options& options,
                   std::shared_ptr<const opkiln::runtime::Host> host, std::string name, std::string sources)
        : op(op), options(options), host(std::move(host)), name(std::move(name)), sources(std::move(sources)) {}

    opkiln::runtime::Operator op;
    opkiln::runtime::Options options;
    std::shared_ptr<const opkiln::runtime::Host> host;
    std::string name;
    std::string sources;  // the operator's folder, for messages; may be empty
};

namespace opkiln::runtime {

using Callee = OpkilnOperator;

// Gives the bytes of a tensor. Where its strides cut them into too many ranges, the narrowest gaps are included.
void VisitTensor(const Tensor& tensor, bool writes, const OperandVisitor& visit);
// Returns whether the tensor has moved.
bool Relocate(Tensor& tensor, const Relocation& relocation);

// Prepare, after the tasks that produce values which tiling reads. If they are only recorded, tiling is left for
// replay.
Plan PrepareTask(Orchestrator& graph, const Callee& callee, Tensors& tensors, const Attributes& attributes);

class OperatorWork final : public Work {
public:
    OperatorWork(std::shared_ptr<const Callee> callee, Tensors tensors, std::shared_ptr<const Attributes> attributes,
                 Plan plan);

    void Run(const std::atomic<bool>& cancelled) override;
    void ForEachOperand(const OperandVisitor& visit) const override;
    std::unique_ptr<Work> Moved(const Relocation& relocation, Orchestrator& target) const override;
    std::string Name() const override { return callee->name; }

    const std::shared_ptr<const Callee> callee;

private:
    Plan PrepareAgain(Orchestrator& target, const Tensors& tensors) const;

    Tensors tensors_;
    std::shared_ptr<const Attributes> attributes_;
    Plan plan_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_GRAPH_OPERATOR_WORK_H
