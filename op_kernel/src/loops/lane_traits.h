// How loops hold each element type in registers, and the one routine that handles a loop's tail.
#pragma once

#include <type_traits>
#include <utility>

#include "opkiln/engine/dtype.h"
#include "opkiln/simd/vector.h"

namespace opkiln::sim {
namespace {

using namespace simd;

// `kCount` elements of T, loaded as a `Register`. 16-bit floats are worked on as floats.
template <typename T>
struct LanesOf {
    using Register = Vector<T>;
    static constexpr size_t kCount = kVectorBytes / sizeof(T);
    static OPKILN_INLINE Register Get(const uint8_t* from) { return Load<Register>(from); }
    static OPKILN_INLINE void Put(uint8_t* to, Register lanes) { Store(to, lanes); }
};

template <>
struct LanesOf<Half> {
    using Register = Floats;
    static constexpr size_t kCount = kFloatLanes;
    static OPKILN_INLINE Floats Get(const uint8_t* from) { return HalfToFloat(Load<ShortFloats>(from)); }
    static OPKILN_INLINE void Put(uint8_t* to, Floats lanes) { Store(to, FloatToHalf(lanes)); }
};

template <>
struct LanesOf<BFloat16> {
    using Register = Floats;
    static constexpr size_t kCount = kFloatLanes;
    static OPKILN_INLINE Floats Get(const uint8_t* from) { return BFloatToFloat(Load<ShortFloats>(from)); }
    static OPKILN_INLINE void Put(uint8_t* to, Floats lanes) { Store(to, FloatToBFloat(lanes)); }
};

template <size_t kFirst, size_t kSecond, size_t kStep, typename V, size_t... kLane>
OPKILN_INLINE V Shuffle(V a, V b, std::index_sequence<kLane...>) {
#if defined(__clang__)
    return __builtin_shufflevector(a, b, (kFirst + kLane % 2 * kSecond + kLane / 2 * kStep)...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){(kFirst + kLane % 2 * kSecond + kLane / 2 * kStep)...});
#endif
}

// Pairs from the lanes of `a` and then of `b`: lane kFirst and the one kSecond after it, then both kStep further on.
template <size_t kFirst, size_t kSecond, size_t kStep, typename V>
OPKILN_INLINE V Shuffle(V a, V b) {
    return Shuffle<kFirst, kSecond, kStep>(a, b, std::make_index_sequence<sizeof(V) / sizeof(a[0])>());
}

// A NaN on either side wins, and +0 is above -0.
template <bool kMaximum>
OPKILN_INLINE Floats Extreme(Floats a, Floats b) {
    const Floats tie = As<Floats>(kMaximum ? As<Words>(a) & As<Words>(b) : As<Words>(a) | As<Words>(b));
    const Floats ordered = (kMaximum ? a > b : a < b) ? a : b;
    return a != a ? a : a == b ? tie : ordered;
}

// Calls `step(to, at)` to produce `kStepBytes` of results at a time, `at` being their offset. The last step may read
// up to kSlackBytes past its sources, which the engine's memories allow, but stores only what was asked for.
template <size_t kStepBytes, typename Step>
OPKILN_INLINE void ForEachStep(uint8_t* dst, size_t bytes, Step step) {
    alignas(kVectorBytes) uint8_t tail[kStepBytes];
    size_t at = 0;
    for (; at + kStepBytes <= bytes; at += kStepBytes) step(dst + at, at);
    if (at == bytes) return;
    step(tail, at);
    __builtin_memcpy(dst + at, tail, bytes - at);
}

}  // namespace
}  // namespace opkiln::sim
