// Atomic copies to global memory, and the scalar unit's atomics.
#pragma once

#include "opkiln/ascendc/language.h"
#include "opkiln/engine/copy.h"

namespace AscendC {

template <typename T>
void SetAtomicType(OPKILN_SITE) {
    opkiln::sim::SetAtomicType(opkiln::sim::kDTypeOf<T>, site);
}

inline void SetAtomicNone(OPKILN_SITE) { opkiln::sim::SetAtomicMode(opkiln::sim::Atomic::None, site); }
inline void DisableDmaAtomic(OPKILN_SITE) { SetAtomicNone(site); }

enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };

// This register steers only the compiler's own atomic store, which no call of the API makes.
template <AtomicDtype kType, AtomicOp>
void SetStoreAtomicConfig(OPKILN_SITE) {
    opkiln::sim::StoreAtomicType(site) = static_cast<uint8_t>(kType);
}

inline void GetStoreAtomicConfig(uint16_t& type, uint16_t& operation, OPKILN_SITE) {
    type = opkiln::sim::StoreAtomicType(site);
    operation = static_cast<uint16_t>(AtomicOp::ATOMIC_SUM);
}

}  // namespace AscendC

namespace opkiln::sim {

template <typename T>
T ScalarAtomicOf(Atomic mode, T* address, T value, T expected, Site site) {
    const Scalar old = ScalarAtomic(mode, kDTypeOf<T>, address, Scalar::Of(value), Scalar::Of(expected), site);
    __builtin_memcpy(&value, &old.bits, sizeof(T));
    return value;
}

}  // namespace opkiln::sim

namespace AscendC {

#define OPKILN_ATOMIC(mode)                                                                       \
    template <typename T>                                                                         \
    void SetAtomic##mode(OPKILN_SITE) {                                                           \
        SetAtomicType<T>(site);                                                                   \
        opkiln::sim::SetAtomicMode(opkiln::sim::Atomic::mode, site);                              \
    }                                                                                             \
    template <typename T>                                                                         \
    T Atomic##mode(T* address, T value, OPKILN_SITE) {                                            \
        return opkiln::sim::ScalarAtomicOf(opkiln::sim::Atomic::mode, address, value, T{}, site); \
    }
OPKILN_ATOMIC(Add)
OPKILN_ATOMIC(Max)
OPKILN_ATOMIC(Min)
#undef OPKILN_ATOMIC

template <typename T>
T AtomicExch(T* address, T value, OPKILN_SITE) {
    return opkiln::sim::ScalarAtomicOf(opkiln::sim::Atomic::Exchange, address, value, T{}, site);
}

template <typename T>
T AtomicCas(T* address, T expected, T value, OPKILN_SITE) {
    return opkiln::sim::ScalarAtomicOf(opkiln::sim::Atomic::CompareAndSwap, address, value, expected, site);
}

}  // namespace AscendC
