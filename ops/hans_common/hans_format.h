// The numbers of the HANS stream, which docs/hans.md describes. Constants only, so host and device code share them.
#ifndef HANS_COMMON_HANS_FORMAT_H
#define HANS_COMMON_HANS_FORMAT_H

#include <cstdint>

namespace hans {

constexpr int32_t kSymbols = 256;
constexpr int32_t kGroupElements = 64;  // elements that share a width
constexpr int32_t kTileGroups = 64;
constexpr int32_t kTileElements = kTileGroups * kGroupElements;
constexpr int32_t kMaxWidth = 8;   // bits of the largest rank
constexpr int32_t kWordBits = 16;  // bits that a state holds between tiles, and that a spill removes

// A payload is one record per tile (the spilled words of some groups, then the widths) and a tail (states, then fills).
constexpr int32_t kSpillBytes = kGroupElements * 2;
constexpr int32_t kWidthsBytes = kTileGroups * 2;
constexpr int32_t kTailStatesBytes = kTileElements * 2;
constexpr int32_t kTailBytes = kTailStatesBytes + kTileGroups * 4;

// The header, in int32 words.
constexpr int32_t kHeaderWords = 128;
constexpr int32_t kHeaderBytes = kHeaderWords * 4;
constexpr int32_t kMagicWord = 0;
constexpr int32_t kCoresWord = 1;
constexpr int32_t kGroupsWord = 2;
constexpr int32_t kFixedGroupsWord = 3;
constexpr int32_t kVarGroupsWord = 4;
constexpr int32_t kPayloadBytesWord = 8;  // one per core
constexpr int32_t kRawCountWord = 64;     // one per core
constexpr int32_t kMaxCores = kRawCountWord - kPayloadBytesWord;
constexpr int32_t kMagic = 12138;

// Where the streams of the two chip generations differ.
struct Dialect {
    int32_t stopMarginBytes;  // what a slot must have to spare for a tile to be packed
    bool magicTimesCores;     // header word 0 is kMagic times the core count
};
constexpr Dialect kDialect950 = {0, false};
constexpr Dialect kDialect910B = {128, true};

}  // namespace hans

#endif  // HANS_COMMON_HANS_FORMAT_H
