#include "instructions/control.h"

#include "opkiln/engine/control.h"

namespace opkiln::sim {
namespace {

bool IsSetWhenOff(int bit) { return bit == kFloatOverflowBit || bit == kGlobalSaturationBit; }

bool* ModeOf(Core& core, int first, int last, Site site) {
    Registers& registers = core.registers;
    if (first == last && first == kFloatOverflowBit) return &registers.saturatesFloats;
    if (first == last && first == kCastOverflowBit) return &registers.wrapsCasts;
    if (first == last && first == kIntegerSaturationBit) return &registers.saturatesIntegers;
    if (first == last && first == kNarrowNanBit && core.arch != 2201) return &registers.keepsNarrowNans;
    if (first == last && first == kGlobalSaturationBit && core.arch != 2201) return &registers.saturatesPerCast;
    if (first == last) core.Fail(rules::kUnsupported, site, "bit %d of the control register is not simulated", first);
    core.Fail(rules::kUnsupported, site, "bits %d to %d of the control register are not simulated", first, last);
}

}  // namespace

void SetControlBits(int first, int last, int64_t value, Site site) {
    Core& core = Core::Enter(site);
    bool* mode = ModeOf(core, first, last, site);
    if (value != 0 && value != 1)
        core.Fail(rules::kOutOfRange, site, "bit %d of the control register is given %ld; it takes 0 or 1", first,
                  value);
    *mode = (value == 1) != IsSetWhenOff(first);
}

int64_t ControlBits(int first, int last, Site site) {
    return *ModeOf(Core::Enter(site), first, last, site) != IsSetWhenOff(first);
}

int64_t ControlRegister(Site site) {
    const auto read = [&](int bit) { return ControlBits(bit, bit, site) << bit; };
    const int64_t common = read(kFloatOverflowBit) | read(kIntegerSaturationBit) | read(kCastOverflowBit);
    return Core::Current().arch == 2201 ? common : common | read(kNarrowNanBit) | read(kGlobalSaturationBit);
}

void SetControlRegister(int64_t value, Site site) {
    for (auto changed = static_cast<uint64_t>(value ^ ControlRegister(site)); changed != 0; changed &= changed - 1) {
        const int bit = __builtin_ctzll(changed);
        SetControlBits(bit, bit, value >> bit & 1, site);
    }
}

void Saturate(DType dtype, uint8_t* lanes, uint64_t bytes) {
    if (dtype != DType::F16 && dtype != DType::BF16) return;
    const uint32_t infinity = dtype == DType::F16 ? Half::Format::kInfinity : BFloat16::Format::kInfinity;
    auto* words = reinterpret_cast<uint16_t*>(lanes);
    for (uint64_t i = 0; i < bytes / sizeof(uint16_t); ++i) {
        const uint32_t magnitude = words[i] & ~Half::Format::kSign;
        words[i] = static_cast<uint16_t>(magnitude > infinity ? 0 : words[i] - (magnitude == infinity));
    }
}

}  // namespace opkiln::sim
