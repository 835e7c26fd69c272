#include "instructions/lane_source.h"

#include <cstring>

namespace opkiln::sim {

SourceLanes::SourceLanes(Instruction& instruction, const char* role, const LaneSource& source, const Lanes& lanes,
                         uint32_t laneBits) {
    if (source.kind == LaneSource::Kind::Vector) {
        vector_ = &instruction.Read(role, *source.vector.tensor, lanes.Of(instruction, source.vector, laneBits));
        anyUndefined_ = vector_->undefined != nullptr;
        return;
    }
    const uint32_t bytes = laneBits / 8;
    uint64_t value = source.scalar.bits, undefined = 0;
    const auto take = [&](const uint8_t* data, const uint8_t* shadow) {
        std::memcpy(&value, data, bytes);
        if (shadow != nullptr && instruction.core.checks) std::memcpy(&undefined, shadow, bytes);
    };
    if (source.kind == LaneSource::Kind::FirstElement) {
        const Operand& element = instruction.Read(role, *source.vector.tensor, Footprint::Contiguous(bytes), bytes);
        take(element.data, element.undefined);
    } else if (source.kind == LaneSource::Kind::CompareRegister) {
        const CompareRegister& held = instruction.core.registers.compare;
        take(held.data.data(), held.undefined.data());
    }
    value_ = {{value}, laneBits};
    anyUndefined_ = undefined != 0;
    if (anyUndefined_) undefined_ = {{undefined}, laneBits};
}

}  // namespace opkiln::sim
