#include "loops/selection.h"

#include "loops/lane_traits.h"
#include "opkiln/simd/bits.h"

namespace opkiln::sim {
namespace {

// Whole bytes of bits, and never more lanes than may be read past the end of a source.
template <typename T>
constexpr size_t kStepLanes = LanesOf<T>::kCount > 32 ? LanesOf<T>::kCount : 32;

template <size_t kLanes>
OPKILN_INLINE uint64_t LoadBits(const uint8_t* from) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, from, kLanes / 8);
    return bits;
}

OPKILN_INLINE const uint8_t* At(LoopSource source, size_t offset) { return source.data + (offset & source.offsetMask); }

template <typename T, CompareMode kMode>
void CompareLoop(uint8_t* dst, LoopSource a, LoopSource b, size_t bytes, uint64_t flip) {
    using Lanes = LanesOf<T>;
    ForEachStep<kStepLanes<T> / 8>(dst, bytes, [=](uint8_t* to, size_t at) __attribute__((always_inline)) {
        uint64_t bits = 0;
        for (size_t lane = 0; lane < kStepLanes<T>; lane += Lanes::kCount) {
            const size_t offset = (at * 8 + lane) * sizeof(T);
            const auto x = Lanes::Get(At(a, offset)), y = Lanes::Get(At(b, offset));
            bits |= BitsOfLanes(kMode == CompareMode::LT ? x < y : kMode == CompareMode::LE ? x <= y : x == y) << lane;
        }
        bits ^= flip;
        __builtin_memcpy(to, &bits, kStepLanes<T> / 8);
    });
}

template <typename T>
void CompareAs(CompareMode mode, uint8_t* dst, LoopSource a, LoopSource b, size_t bytes) {
    using Mode = CompareMode;
    const bool swaps = mode == Mode::GT || mode == Mode::GE;
    const auto loop = mode == Mode::LT || mode == Mode::GT   ? CompareLoop<T, Mode::LT>
                      : mode == Mode::LE || mode == Mode::GE ? CompareLoop<T, Mode::LE>
                                                             : CompareLoop<T, Mode::EQ>;
    loop(dst, swaps ? b : a, swaps ? a : b, bytes, mode == Mode::NE ? ~uint64_t{0} : 0);
}

template <typename T>
void SelectLoop(uint8_t* dst, const uint8_t* bits, LoopSource set, LoopSource clear, size_t bytes) {
    using Lanes = LanesOf<T>;
    ForEachStep<kStepLanes<T> * sizeof(T)>(dst, bytes, [=](uint8_t* to, size_t at) __attribute__((always_inline)) {
        const uint64_t word = LoadBits<kStepLanes<T>>(bits + at / sizeof(T) / 8);
        for (size_t lane = 0; lane < kStepLanes<T>; lane += Lanes::kCount) {
            const size_t offset = at + lane * sizeof(T);
            Lanes::Put(to + lane * sizeof(T),
                       Blend<T>(word >> lane, Lanes::Get(At(set, offset)), Lanes::Get(At(clear, offset))));
        }
    });
}

template <typename T>
void CompressLoop(uint8_t* dst, const uint8_t* src, LoopSource bits, size_t kept) {
    constexpr size_t kLanes = kCompressLanes<T>;
    size_t lane = 0;
    const auto step = [&](uint8_t* to) __attribute__((always_inline)) {
        const size_t moved = Compress<T>(to, src + lane * sizeof(T), LoadBits<kLanes>(At(bits, lane / 8)));
        lane += kLanes;
        return moved;
    };
    size_t done = 0;
    while (done + kLanes <= kept) done += step(dst + done * sizeof(T));
    // A step stores more than it keeps, so the last ones go by way of a buffer.
    uint8_t tail[2 * kLanes * sizeof(T)];
    for (size_t held = 0; done + held < kept;) held += step(tail + held * sizeof(T));
    __builtin_memcpy(dst + done * sizeof(T), tail, (kept - done) * sizeof(T));
}

}  // namespace

template <>
void CompareLanes<kLevel>(DType dtype, CompareMode mode, uint8_t* bits, LoopSource a, LoopSource b, size_t bytes) {
#define OPKILN_ROW(type) \
    if (dtype == kDTypeOf<type>) return CompareAs<type>(mode, bits, a, b, bytes);
    OPKILN_ROW(Half)
    OPKILN_ROW(float)
    OPKILN_ROW(BFloat16)
    OPKILN_ROW(double)
    OPKILN_ROW(int8_t)
    OPKILN_ROW(uint8_t)
    OPKILN_ROW(int16_t)
    OPKILN_ROW(uint16_t)
    OPKILN_ROW(int32_t)
    OPKILN_ROW(uint32_t)
    OPKILN_ROW(int64_t)
    OPKILN_ROW(uint64_t)
#undef OPKILN_ROW
}

template <>
void SelectLanes<kLevel>(uint32_t laneBytes, uint8_t* dst, const uint8_t* bits, LoopSource set, LoopSource clear,
                         size_t bytes) {
    const auto loop = laneBytes == 1   ? SelectLoop<uint8_t>
                      : laneBytes == 2 ? SelectLoop<uint16_t>
                      : laneBytes == 4 ? SelectLoop<uint32_t>
                                       : SelectLoop<uint64_t>;
    loop(dst, bits, set, clear, bytes);
}

template <>
size_t CountSetBits<kLevel>(LoopSource bits, size_t lanes) {
    const auto count = [=](size_t lane, uint64_t among) {
        return static_cast<size_t>(__builtin_popcountll(LoadBits<64>(At(bits, lane / 8)) & among));
    };
    size_t total = 0, lane = 0;
    for (; lane + 64 <= lanes; lane += 64) total += count(lane, ~uint64_t{0});
    return total + count(lane, (uint64_t{1} << lanes % 64) - 1);
}

template <>
void CompressLanes<kLevel>(uint32_t laneBytes, uint8_t* dst, const uint8_t* src, LoopSource bits, size_t kept) {
    const auto loop = laneBytes == 1   ? CompressLoop<uint8_t>
                      : laneBytes == 2 ? CompressLoop<uint16_t>
                                       : CompressLoop<uint32_t>;
    loop(dst, src, bits, kept);
}

template <>
void RankKeys<kLevel>(const int32_t* keys, int32_t* ranks) {
    Ints places;
    for (size_t lane = 0; lane < kFloatLanes; ++lane) places[lane] = static_cast<int32_t>(lane);
    for (size_t first = 0; first < kRankedKeys; first += kFloatLanes) {
        const auto own = Load<Ints>(keys + first);
        // A comparison gives -1 where it holds.
        Ints before = {};
        for (size_t other = 0; other < first; ++other) before -= keys[other] <= own;
#pragma GCC unroll 16
        for (int lane = 0; lane < static_cast<int>(kFloatLanes); ++lane)
            before -= keys[first + lane] + (lane < places) < own;
        for (size_t other = first + kFloatLanes; other < kRankedKeys; ++other) before -= keys[other] < own;
        Store(ranks + first, before);
    }
}

}  // namespace opkiln::sim
