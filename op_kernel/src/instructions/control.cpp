#include "instructions/control.h"

#include "opkiln/engine/control.h"

namespace opkiln::sim {
namespace {

int64_t BitOf(Core& core, int first, int last, Site site) {
    if (first == last && first == kFloatOverflowBit) return !core.registers.saturatesFloats;
    if (first == last && first == kCastOverflowBit) return 0;
    if (first == last && first == kGlobalSaturationBit && core.arch != 2201) return 1;
    core.Fail(rules::kUnsupported, site, "bits %d to %d of the control register are not simulated", first, last);
}

}  // namespace

void SetControlBits(int first, int last, int64_t value, Site site) {
    Core& core = Core::Enter(site);
    const int64_t now = BitOf(core, first, last, site);
    if (value != 0 && value != 1)
        core.Fail(rules::kOutOfRange, site, "bit %d of the control register is given %ld; it takes 0 or 1", first,
                  value);
    if (first == kFloatOverflowBit) {
        core.registers.saturatesFloats = value == 0;
    } else if (value != now) {
        core.Fail(rules::kUnsupported, site, "bit %d of the control register is simulated only as %ld", first, now);
    }
}

int64_t ControlBits(int first, int last, Site site) { return BitOf(Core::Enter(site), first, last, site); }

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
