// The control register and its saturation modes.
#pragma once

#include "opkiln/ascendc/language.h"
#include "opkiln/engine/control.h"

namespace AscendC {

template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value, OPKILN_SITE) {
    opkiln::sim::SetControlBits(kFirst, kLast, value, site);
}

template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr(OPKILN_SITE) {
    return opkiln::sim::ControlBits(kFirst, kLast, site);
}

template <int8_t kFirst, int8_t kLast>
void ResetCtrlSpr(OPKILN_SITE) {
    SetCtrlSpr<kFirst, kLast>(kFirst == opkiln::sim::kGlobalSaturationBit, site);
}

#if __NPU_ARCH__ == 2201
enum class SaturationMode : uint8_t { FLOAT = opkiln::sim::kFloatOverflowBit, CAST = opkiln::sim::kCastOverflowBit };

template <SaturationMode kMode>
void SetSaturationFlag(bool saturates, OPKILN_SITE) {
    SetCtrlSpr<static_cast<int8_t>(kMode), static_cast<int8_t>(kMode)>(!saturates, site);
}

template <SaturationMode kMode>
bool GetSaturationFlag(OPKILN_SITE) {
    return GetCtrlSpr<static_cast<int8_t>(kMode), static_cast<int8_t>(kMode)>(site) == 0;
}
#endif

}  // namespace AscendC
