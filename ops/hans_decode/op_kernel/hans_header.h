// Reads a stream's header, which nothing vouches for.
#ifndef HANS_DECODE_HANS_HEADER_H
#define HANS_DECODE_HANS_HEADER_H

#include "../../hans_common/hans_copies.h"
#include "../../hans_common/hans_tiling_data.h"

namespace hans {

// One core's part of a stream. It is empty for a block that the stream does not use.
struct Share {
    int64_t firstElement = 0;
    int64_t packedCount = 0;  // the symbols in the payload; the raw ones follow them
    int64_t rawCount = 0;
    int64_t payloadOffset = 0;  // in fixed
    int64_t payloadBytes = 0;
    int64_t rawOffset = 0;  // in var
};

// An even share of `total`; the last core also gets the remainder.
__aicore__ inline int64_t ShareOf(int64_t total, int64_t core, int64_t cores) {
    return total / cores + (core == cores - 1 ? total % cores : 0);
}

__aicore__ inline void CheckSummary(const LocalTensor<int32_t>& header, const HansDecodeTilingData& tiling) {
    const int64_t magic = header.GetValue(kMagicWord);
    const int64_t cores = header.GetValue(kCoresWord);
    const int64_t groups = header.GetValue(kGroupsWord);
    const int64_t mostCores = Smaller(tiling.launchCoreDim, kMaxCores);
    HANS_REQUIRE(magic == MagicFor(cores), "HansDecode: header word 0 is %d; on this SoC it must be %d\n", magic,
                 MagicFor(cores));
    HANS_REQUIRE(cores >= 1 && cores <= mostCores, "HansDecode: the stream has %d cores; it must have 1 to %d\n", cores,
                 mostCores);
    HANS_REQUIRE(groups > 0, "HansDecode: the stream has %d groups; it must have at least 1\n", groups);
    HANS_REQUIRE(groups * kGroupElements == tiling.outputValueCount,
                 "HansDecode: output has %d elements; the stream needs %d\n", tiling.outputValueCount,
                 groups * kGroupElements);
}

__aicore__ inline void CheckShare(const Share& share, int64_t core, int64_t roomBytes) {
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

__aicore__ inline void CheckRawTotal(const LocalTensor<int32_t>& header, int64_t rawTotal, int64_t varBytes) {
    const int64_t varGroups = rawTotal / kGroupElements;
    const int64_t fixedGroups = header.GetValue(kGroupsWord) - varGroups;
    const int64_t statedVar = header.GetValue(kVarGroupsWord);
    const int64_t statedFixed = header.GetValue(kFixedGroupsWord);
    HANS_REQUIRE(statedFixed == fixedGroups && statedVar == varGroups,
                 "HansDecode: header words 3 and 4 are %d and %d; the raw counts make them %d and %d\n", statedFixed,
                 statedVar, fixedGroups, varGroups);
    HANS_REQUIRE(rawTotal <= varBytes, "HansDecode: var has %d bytes; the stream needs %d\n", varBytes, rawTotal);
}

// Returns this block's share, which lies inside fixed, var and the output. Every block checks every core's entries, so
// a bad header fails the launch before any output is written.
__aicore__ inline Share ReadShare(GM_ADDR fixed, const HansDecodeTilingData& tiling, Inlet& inlet) {
    HANS_REQUIRE(tiling.fixedByteSize >= kHeaderBytes, "HansDecode: fixed has %d bytes; the header needs 512\n",
                 tiling.fixedByteSize);
    const auto buffer = inlet.Fetch(fixed, kHeaderBytes);
    const auto header = As<int32_t>(buffer);
    CheckSummary(header, tiling);

    const int64_t cores = header.GetValue(kCoresWord);
    const int64_t groups = header.GetValue(kGroupsWord);
    Share own;
    Share share;
    share.payloadOffset = kHeaderBytes;
    for (int64_t core = 0; core < cores; ++core) {
        const int64_t elements = ShareOf(groups, core, cores) * kGroupElements;
        const int64_t slotBytes = ShareOf(tiling.fixedByteSize - kHeaderBytes, core, cores);
        share.payloadBytes = header.GetValue(kPayloadBytesWord + core);
        share.rawCount = header.GetValue(kRawCountWord + core);
        share.packedCount = elements - share.rawCount;
        CheckShare(share, core, tiling.reshuff ? tiling.fixedByteSize - share.payloadOffset : slotBytes);
        if (core == GetBlockIdx()) own = share;
        share.firstElement += elements;
        share.payloadOffset += tiling.reshuff ? share.payloadBytes : slotBytes;
        share.rawOffset += share.rawCount;
    }
    CheckRawTotal(header, share.rawOffset, tiling.varByteSize);
    inlet.Release(buffer);
    return own;
}

}  // namespace hans

#endif  // HANS_DECODE_HANS_HEADER_H
