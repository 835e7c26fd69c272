// How a stream is divided among its cores, and the checks of its header. The device and host kernels both use this.
//
// The including file first defines HANS_FUNCTION, which qualifies a function, and HANS_REQUIRE(condition, format, ...).
#ifndef HANS_COMMON_HANS_SHARES_H
#define HANS_COMMON_HANS_SHARES_H

#include "hans_format.h"
#include "hans_tiling_data.h"

namespace hans {

HANS_FUNCTION int64_t Smaller(int64_t a, int64_t b) { return a < b ? a : b; }

HANS_FUNCTION int64_t CountPieces(int64_t total, int64_t piece) { return (total + piece - 1) / piece; }

// An even share of `total`; the last core also gets the remainder.
HANS_FUNCTION int64_t ShareOf(int64_t total, int64_t core, int64_t cores) {
    return total / cores + (core == cores - 1 ? total % cores : 0);
}

HANS_FUNCTION int64_t MagicFor(Dialect dialect, int64_t cores) {
    return dialect.magicTimesCores ? kMagic * cores : kMagic;
}

// What one core encodes, and where its payload goes.
struct Assignment {
    int64_t firstElement;
    int64_t elements;
    int64_t slotOffset;  // in fixed or, with reshuff, in the workspace
    int64_t slotBytes;
    int32_t marginBytes;
};

HANS_FUNCTION Assignment AssignmentOf(const HansEncodeTilingData& tiling, Dialect dialect, int64_t core) {
    const bool last = core == tiling.processCoreDim - 1;
    const int64_t first = core * tiling.processLoopPerCore * kGroupElements;
    const int64_t longest = tiling.processLoopLastCore * kGroupElements;
    const int64_t elements = last ? longest : tiling.processLoopPerCore * kGroupElements;
    if (!tiling.reshuff) {
        return {first, elements, kHeaderBytes + core * tiling.fixedLengthPerCore,
                last ? tiling.fixedLengthLastCore : tiling.fixedLengthPerCore, dialect.stopMarginBytes};
    }
    // Nothing may go to var, so payloads are staged in slots that hold even the longest core's worst case.
    const int64_t slotBytes = longest + CountPieces(longest, kTileElements) * kWidthsBytes + kTailBytes;
    return {first, elements, core * slotBytes, slotBytes, 0};
}

// The 910B's host rules admit buffers that are too small for data that does not compress.
HANS_FUNCTION void CheckStreamFits(const HansEncodeTilingData& tiling, int64_t payloadTotal, int64_t rawTotal) {
    HANS_REQUIRE(rawTotal <= tiling.varLength, "HansEncode: var has %d bytes; this input needs %d\n", tiling.varLength,
                 rawTotal);
    HANS_REQUIRE(kHeaderBytes + payloadTotal <= tiling.fixedByteSize,
                 "HansEncode: fixed has %d bytes; with reshuff this input needs %d\n", tiling.fixedByteSize,
                 kHeaderBytes + payloadTotal);
}

// Sets the header's words before the per-core lists. A `Header` has the GetValue and SetValue of a tensor of int32.
template <typename Header>
HANS_FUNCTION void SetSummary(Header& header, const HansEncodeTilingData& tiling, Dialect dialect, int64_t rawTotal) {
    const int64_t cores = tiling.processCoreDim;
    const int64_t groups = (cores - 1) * tiling.processLoopPerCore + tiling.processLoopLastCore;
    const int64_t varGroups = rawTotal / kGroupElements;
    header.SetValue(kMagicWord, static_cast<int32_t>(MagicFor(dialect, cores)));
    header.SetValue(kCoresWord, static_cast<int32_t>(cores));
    header.SetValue(kGroupsWord, static_cast<int32_t>(groups));
    header.SetValue(kFixedGroupsWord, static_cast<int32_t>(groups - varGroups));
    header.SetValue(kVarGroupsWord, static_cast<int32_t>(varGroups));
}

// One core's part of a stream.
struct Share {
    int64_t firstElement = 0;
    int64_t packedCount = 0;  // the symbols in the payload; the raw ones follow them
    int64_t rawCount = 0;
    int64_t payloadOffset = 0;  // in fixed
    int64_t payloadBytes = 0;
    int64_t rawOffset = 0;  // in var
};

template <typename Header>
HANS_FUNCTION void CheckSummary(const Header& header, const HansDecodeTilingData& tiling, Dialect dialect) {
    const int64_t magic = header.GetValue(kMagicWord);
    const int64_t cores = header.GetValue(kCoresWord);
    const int64_t groups = header.GetValue(kGroupsWord);
    const int64_t mostCores = Smaller(tiling.launchCoreDim, kMaxCores);
    HANS_REQUIRE(magic == MagicFor(dialect, cores), "HansDecode: header word 0 is %d; on this SoC it must be %d\n",
                 magic, MagicFor(dialect, cores));
    HANS_REQUIRE(cores >= 1 && cores <= mostCores, "HansDecode: the stream has %d cores; it must have 1 to %d\n", cores,
                 mostCores);
    HANS_REQUIRE(groups > 0, "HansDecode: the stream has %d groups; it must have at least 1\n", groups);
    HANS_REQUIRE(groups * kGroupElements == tiling.outputValueCount,
                 "HansDecode: output has %d elements; the stream needs %d\n", tiling.outputValueCount,
                 groups * kGroupElements);
}

HANS_FUNCTION void CheckShare(const Share& share, int64_t core, int64_t roomBytes) {
    HANS_REQUIRE(share.rawCount >= 0 && share.packedCount >= 0 && share.rawCount % kGroupElements == 0,
                 "HansDecode: core %d has %d raw symbols; it must have a multiple of 64 from 0 to %d\n", core,
                 share.rawCount, share.packedCount + share.rawCount);
    if (share.payloadBytes == 0 && share.packedCount == 0) return;
    HANS_REQUIRE(share.payloadBytes >= kTailBytes && share.payloadBytes % kSpillBytes == 0,
                 "HansDecode: core %d has a payload of %d bytes; it must be a multiple of 128, at least 8448\n", core,
                 share.payloadBytes);
    HANS_REQUIRE(share.payloadBytes <= roomBytes, "HansDecode: core %d has room for %d bytes in fixed; it needs %d\n",
                 core, roomBytes, share.payloadBytes);
}

template <typename Header>
HANS_FUNCTION void CheckRawTotal(const Header& header, int64_t rawTotal, int64_t varBytes) {
    const int64_t varGroups = rawTotal / kGroupElements;
    const int64_t fixedGroups = header.GetValue(kGroupsWord) - varGroups;
    const int64_t statedVar = header.GetValue(kVarGroupsWord);
    const int64_t statedFixed = header.GetValue(kFixedGroupsWord);
    HANS_REQUIRE(statedFixed == fixedGroups && statedVar == varGroups,
                 "HansDecode: header words 3 and 4 are %d and %d; the raw counts make them %d and %d\n", statedFixed,
                 statedVar, fixedGroups, varGroups);
    HANS_REQUIRE(rawTotal <= varBytes, "HansDecode: var has %d bytes; the stream needs %d\n", varBytes, rawTotal);
}

HANS_FUNCTION void CheckHeaderFits(const HansDecodeTilingData& tiling) {
    HANS_REQUIRE(tiling.fixedByteSize >= kHeaderBytes, "HansDecode: fixed has %d bytes; the header needs 512\n",
                 tiling.fixedByteSize);
}

// Checks the whole header, which nothing vouches for, and stores the shares of `wanted` cores from `firstCore` on, as
// far as the stream has them. They lie inside fixed, var and the output.
template <typename Header>
HANS_FUNCTION void ReadShares(const Header& header, const HansDecodeTilingData& tiling, Dialect dialect,
                              int64_t firstCore, int64_t wanted, Share* shares) {
    CheckSummary(header, tiling, dialect);
    const int64_t cores = header.GetValue(kCoresWord);
    const int64_t groups = header.GetValue(kGroupsWord);
    Share share;
    share.payloadOffset = kHeaderBytes;
    for (int64_t core = 0; core < cores; ++core) {
        const int64_t elements = ShareOf(groups, core, cores) * kGroupElements;
        const int64_t slotBytes = ShareOf(tiling.fixedByteSize - kHeaderBytes, core, cores);
        share.payloadBytes = header.GetValue(kPayloadBytesWord + core);
        share.rawCount = header.GetValue(kRawCountWord + core);
        share.packedCount = elements - share.rawCount;
        CheckShare(share, core, tiling.reshuff ? tiling.fixedByteSize - share.payloadOffset : slotBytes);
        if (core >= firstCore && core < firstCore + wanted) shares[core - firstCore] = share;
        share.firstElement += elements;
        share.payloadOffset += tiling.reshuff ? share.payloadBytes : slotBytes;
        share.rawOffset += share.rawCount;
    }
    CheckRawTotal(header, share.rawOffset, tiling.varByteSize);
}

}  // namespace hans

#endif  // HANS_COMMON_HANS_SHARES_H
