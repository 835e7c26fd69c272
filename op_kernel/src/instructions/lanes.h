// The lanes of one vector instruction, once the mask register has had its say.
#pragma once

#include "instructions/instruction.h"
#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

inline constexpr int64_t kMaxRepeats = 255;
inline constexpr int64_t kMaxStride = 65535;

struct Lanes {
    // Checks the request and updates the mask register as the call does. `widestBits` is the widest lane of any
    // operand.
    static Lanes Resolve(Instruction& instruction, const LaneRequest& request, uint32_t widestBits);
    // For an instruction that pays no heed to the mask register.
    static Lanes WholeRepeats(const Instruction& instruction, int64_t repeats, uint32_t laneBits);

    // Where an operand with lanes of `laneBits` keeps them.
    Footprint Of(const Instruction& instruction, const VectorRef& operand, uint32_t laneBits) const;
    // The same lanes, with each repeat packed at its full width. Operands of one bit per lane need that.
    Lanes AtFullWidth() const;

    uint64_t Repeats() const { return count == 0 ? 0 : CeilDivide(count, perRepeat); }
    // Whether a lane of a repeat takes part.
    bool Selects(uint32_t lane) const { return !masked || (mask[lane / 64] >> lane % 64 & 1) != 0; }

    uint64_t count;      // packed lanes, over all repeats
    uint32_t perRepeat;  // packed lanes of one repeat: its leading ones, unless `masked`
    uint32_t width;      // the lanes that a repeat has room for
    bool countForm;
    bool masked;  // some packed lanes are left out. As sources they read as zero.
    std::array<uint64_t, 2> mask;
};

}  // namespace opkiln::sim
