// What the tiling functions hand to the kernels. The tiling key of both operators is the element width in bytes.
#ifndef HANS_COMMON_HANS_TILING_DATA_H
#define HANS_COMMON_HANS_TILING_DATA_H

#include <cstdint>

struct HansEncodeTilingData {
    int64_t processCoreDim;       // cores that take part, and blocks launched
    int64_t processLoopPerCore;   // groups of each core but the last
    int64_t processLoopLastCore;  // groups of the last core
    int64_t fixedLengthPerCore;   // slot bytes of each core but the last; with reshuff the kernel ignores both slots
    int64_t fixedLengthLastCore;  // slot bytes of the last core
    int64_t varLength;            // bytes of var
    bool statistic;
    bool reshuff;
    int64_t fixedByteSize;  // bytes of fixed, which the slots do not tell with reshuff
};

struct HansDecodeTilingData {
    int64_t mantissaByteSize;
    int64_t fixedByteSize;
    int64_t recoverExpByteSize;  // bytes of the output; this name and the next are the vendor's
    int64_t recoverByteSize;     // bytes of the output, times the element width
    int64_t varByteSize;
    int64_t outputValueCount;
    int64_t launchCoreDim;  // blocks launched
    bool reshuff;
};

#endif  // HANS_COMMON_HANS_TILING_DATA_H
