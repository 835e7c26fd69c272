// The steps of a call that run operator code. Each throws a Refusal, or an OperatorFailure if that code fails.
#pragma once

#include "operator.h"
#include "opkiln/host_call.h"

namespace opkiln {

struct OperatorFailure {
    const char* function;
    ge::graphStatus status;
};

inline void Require(ge::graphStatus status, const char* function) {
    if (status != ge::GRAPH_SUCCESS || HostCall::Current()->failed) throw OperatorFailure{function, status};
}

void InferShapes(const Operator& op, OpkilnCall& call);
void InferDataTypes(const Operator& op, OpkilnCall& call);
void Tile(const Operator& op, const OpkilnCall& call, OpkilnTiling& result);

}  // namespace opkiln
