// The one path that every operator call takes: Prepare, give the new outputs memory, then Run.
#ifndef OPKILN_RUNTIME_CALL_H
#define OPKILN_RUNTIME_CALL_H

#include <functional>
#include <string>
#include <vector>

#include "opkiln/runtime/attributes.h"
#include "opkiln/runtime/kernel_library.h"
#include "opkiln/runtime/operator.h"
#include "opkiln/runtime/tensor.h"

namespace opkiln::runtime {

// Tensors are in OpDef order: none for an absent parameter, any number for a dynamic one.
struct Tensors {
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
};

// What Prepare decides. It refers to no tensor's memory, so it can run again on other tensors of the same shapes and
// dtypes, unless `readValues` is set.
struct Plan {
    struct Output {
        OpkilnOutputUse use;
        int input;  // the index in Tensors::inputs of the tensor that it is, or -1
    };

    uint32_t combination = 0;
    OpkilnTiling tiling = {};  // its `data` is null
    std::vector<char> tilingData;
    std::vector<Output> outputs;  // one per tensor
    bool readValues = false;      // tiling was given the contents of an input
};

// Chooses the dtype combination, sizes the outputs of rank kUnsized and tiles. An in-place output of that rank becomes
// its input, an optional one that nothing sizes is removed, and the others are left Contents::kStale and without
// memory. Only inputs whose values tiling reads need memory.
//
// Tensors that the OpDef rules out still go to the operator if `hearOperatorFirst` is set, so that tests of tiling
// reach the operator's own checks. They are refused afterwards if the operator does not object.
Plan Prepare(const Operator& op, Tensors& tensors, const Attributes& attributes, const Options& options,
             bool hearOperatorFirst = false);

// Prepare without tiling, for when the values that host code reads do not exist yet. The plan cannot be run.
Plan PrepareWithoutValues(const Operator& op, Tensors& tensors, const Attributes& attributes, const Options& options);

// Whether Run would clear this new output. An allocator that has zeros cheaply can then supply Contents::kZeroed.
inline bool StartsAsZeros(const Plan::Output& output, const Options& options) {
    return !options.check && output.use != OPKILN_OUTPUT_WHOLE;
}

// Launches the kernel and returns what it printed. An in-place output's memory is taken from its input.
std::string Run(const Operator& op, const KernelLibrary& kernels, const Plan& plan, const Tensors& tensors,
                const Options& options);

// Run for a kernel that is elsewhere. `launch` gets a buffer for each input, and then for each output that is not in
// place, laid out and initialised as the simulator's would be.
void WithContiguousMemory(const Operator& op, const Plan& plan, const Tensors& tensors, const Options& options,
                          const std::function<void(const std::vector<OpkilnBuffer>&)>& launch);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_CALL_H
