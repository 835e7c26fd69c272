// A source of a comparison or selection, as loops take it.
#pragma once

#include "instructions/lanes.h"
#include "instructions/repeated_scalar.h"
#include "opkiln/engine/selection.h"

namespace opkiln::sim {

class SourceLanes {
public:
    SourceLanes(Instruction& instruction, const char* role, const LaneSource& source, const Lanes& lanes,
                uint32_t laneBits);

    LoopSource Data() const {
        return vector_ != nullptr ? LoopSource{vector_->data, LoopSource::kLanes} : value_.Source();
    }
    LoopSource Undefined() const {
        return vector_ != nullptr && anyUndefined_ ? LoopSource{vector_->undefined, LoopSource::kLanes}
                                                   : undefined_.Source();
    }
    bool AnyUndefined() const { return anyUndefined_; }

private:
    const Operand* vector_ = nullptr;
    RepeatedScalar value_;
    RepeatedScalar undefined_;
    bool anyUndefined_ = false;
};

}  // namespace opkiln::sim
