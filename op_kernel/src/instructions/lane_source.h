// A source of a comparison or selection, as loops take it.
#pragma once

#include "instructions/lanes.h"
#include "loops/arithmetic.h"
#include "opkiln/engine/selection.h"

namespace opkiln::sim {

// One value in every lane.
class Repeated {
public:
    Repeated() {}
    Repeated(uint64_t value, uint32_t laneBits) {
        for (uint32_t bits = laneBits; bits < 64; bits *= 2)
            value = (value & ((uint64_t{1} << bits) - 1)) | value << bits;
        words_.fill(value);
    }

    operator LoopSource() const { return {reinterpret_cast<const uint8_t*>(words_.data()), LoopSource::kRepeated}; }

private:
    std::array<uint64_t, 8> words_{};
};

class SourceLanes {
public:
    SourceLanes(Instruction& instruction, const char* role, const LaneSource& source, const Lanes& lanes,
                uint32_t laneBits);

    LoopSource Data() const { return vector_ != nullptr ? LoopSource{vector_->data, LoopSource::kLanes} : value_; }
    LoopSource Undefined() const {
        return vector_ != nullptr && anyUndefined_ ? LoopSource{vector_->undefined, LoopSource::kLanes} : undefined_;
    }
    bool AnyUndefined() const { return anyUndefined_; }

private:
    const Operand* vector_ = nullptr;
    Repeated value_;
    Repeated undefined_;
    bool anyUndefined_ = false;
};

}  // namespace opkiln::sim
