#include "instructions/lanes.h"

namespace opkiln::sim {
namespace {

constexpr int64_t kMaxCount = UINT32_MAX;

using Mask = std::array<uint64_t, 2>;
constexpr Mask kAllLanes = {~uint64_t{0}, ~uint64_t{0}};

Mask Leading(uint64_t lanes) {
    const auto word = [](uint64_t bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; };
    return {word(lanes), word(lanes > 64 ? lanes - 64 : 0)};
}

// The mask register has 128 bits, so a repeat of 8-bit lanes is wider than it can describe.
uint32_t MaskWidth(uint32_t laneBits) { return std::min(kRepeatBytes * 8 / laneBits, 128u); }

void LoadMask(Instruction& instruction, MaskArgument mask, uint32_t laneBits) {
    Registers& registers = instruction.core.registers;
    const bool leading = !mask.bitwise && !registers.maskCounts;
    if (leading) instruction.RequireRange("mask", static_cast<int64_t>(mask.low), 0, kRepeatBytes * 8 / laneBits);
    registers.mask = leading ? Leading(mask.low) : Mask{mask.low, mask.high};
    registers.maskSite = Site();
}

}  // namespace

Lanes Lanes::Resolve(Instruction& instruction, const LaneRequest& request, uint32_t widestBits) {
    Registers& registers = instruction.core.registers;
    const uint32_t width = kRepeatBytes * 8 / widestBits;
    if (request.countForm && request.setsMask) {
        instruction.RequireRange("count", static_cast<int64_t>(request.mask.low), 0, kMaxCount);
        registers.mask = kAllLanes;
        registers.maskSite = Site();
        registers.maskCounts = false;
        return {request.mask.low, width, width, true, false, {}};
    }
    if (request.setsMask) LoadMask(instruction, request.mask, widestBits);
    if (registers.maskCounts) {
        instruction.RequireRange("count, from the mask register,", static_cast<int64_t>(registers.mask[0]), 0,
                                 kMaxCount);
        return {registers.mask[0], width, width, request.countForm, false, {}};
    }
    instruction.RequireRange("repeat count", request.repeats, 0, kMaxRepeats);
    const auto repeats = static_cast<uint64_t>(request.repeats);
    const Mask room = Leading(MaskWidth(widestBits));
    const Mask mask = {registers.mask[0] & room[0], registers.mask[1] & room[1]};
    auto selected = static_cast<uint32_t>(__builtin_popcountll(mask[0]) + __builtin_popcountll(mask[1]));
    if (mask != Leading(selected)) return {repeats * width, width, width, request.countForm, true, mask};
    if (request.setsMask && !request.mask.bitwise) selected = static_cast<uint32_t>(request.mask.low);
    return {repeats * selected, selected != 0 ? selected : width, width, request.countForm, false, {}};
}

Lanes Lanes::WholeRepeats(const Instruction& instruction, int64_t repeats, uint32_t laneBits) {
    instruction.RequireRange("repeat count", repeats, 0, kMaxRepeats);
    const uint32_t width = kRepeatBytes * 8 / laneBits;
    return {static_cast<uint64_t>(repeats) * width, width, width, false, false, {}};
}

Footprint Lanes::Of(const Instruction& instruction, const VectorRef& operand, uint32_t laneBits) const {
    const uint64_t bytes = (count * laneBits + 7) / 8;
    const uint64_t rowBytes = (uint64_t{perRepeat} * laneBits + 7) / 8;
    if (countForm && !masked) return Footprint::Pieces(bytes, rowBytes, rowBytes, rowBytes, rowBytes);
    const VectorRef& strides = countForm ? VectorRef{} : operand;
    instruction.RequireRange("block stride", strides.blockStride, 0, kMaxStride);
    instruction.RequireRange("repeat stride", strides.repeatStride, 0, kMaxStride);
    const uint64_t rowStride = countForm ? rowBytes : static_cast<uint64_t>(strides.repeatStride) * kBlockBytes;
    const uint64_t blockStride = static_cast<uint64_t>(strides.blockStride) * kBlockBytes;
    if (!masked) return Footprint::Pieces(bytes, rowBytes, rowStride, kBlockBytes, blockStride);
    return Footprint::Pieces(bytes, rowBytes, rowStride, kBlockBytes, blockStride).Masked(laneBits, mask);
}

Lanes Lanes::AtFullWidth() const {
    if (perRepeat == width) return *this;
    return {Repeats() * width, width, width, countForm, true, Leading(perRepeat)};
}

void SetMaskCounter(bool counter, Site site) {
    Registers& registers = Core::Enter(site).registers;
    registers.maskCounts = counter;
    registers.maskModeSite = site;
}

void SetMask(MaskArgument mask, uint32_t laneBits, Site site) {
    Instruction instruction("SetVectorMask", Pipe::V, site);
    LoadMask(instruction, mask, laneBits);
    Registers& registers = instruction.core.registers;
    const Mask room = Leading(MaskWidth(laneBits));
    const bool narrows = (registers.mask[0] & room[0]) != room[0] || (registers.mask[1] & room[1]) != room[1];
    // The documented end of counter mode is SetMaskNorm alone.
    if (narrows && !registers.maskCounts) registers.maskSite = site;
}

}  // namespace opkiln::sim
