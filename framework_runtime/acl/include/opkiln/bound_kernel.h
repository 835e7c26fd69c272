#pragma once

#include <initializer_list>

#include "opkiln/entry.h"
#include "opkiln/simulated_acl.h"

namespace opkiln::sim {

// A kernel together with copies of its arguments.
struct BoundKernel {
    virtual ~BoundKernel() = default;
    virtual void Run() const = 0;

    Site site;
};

// Takes over `kernel`, and fills in the parts of `launch` that say what to run.
void Submit(BoundKernel* kernel, OpkilnProgramLaunch launch, std::initializer_list<OpkilnArgument> arguments);

}  // namespace opkiln::sim
