// The equal elements that one call loads or stores here and there, for moving them with one look by the checker.
#pragma once

#include "regbase/unit.h"

namespace opkiln::sim::reg {

class Elements {
public:
    Elements() { offsets_[0] = 0; }  // GCC cannot tell that a register has a lane

    // One at `offset` from the transfer's base, and at byte `place` of the value.
    void AddIf(bool selected, uint64_t offset, uint32_t place) {
        offsets_[count_] = offset;
        places_[count_] = place;
        count_ += selected;
    }

    // Moves nothing if it is refused.
    Unit::Admission Move(Unit& unit, const Transfer& transfer, Value& value, uint32_t bytes, bool storing) const {
        const Unit::Admission admission = unit.AdmitElements(transfer, offsets_, count_, bytes, storing);
        auto* const base = static_cast<uint8_t*>(const_cast<void*>(transfer.base));
        for (uint32_t index = 0; admission != Unit::Admission::Refused && index < count_; ++index) {
            uint8_t *const inMemory = base + offsets_[index], *const inValue = value.data + places_[index];
            CopyElement(storing ? inMemory : inValue, storing ? inValue : inMemory, bytes);
        }
        return admission;
    }

private:
    uint64_t offsets_[kRegisterBytes];
    uint32_t places_[kRegisterBytes];
    uint32_t count_ = 0;
};

}  // namespace opkiln::sim::reg
