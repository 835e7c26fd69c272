// Sorting by falling score, with equals kept in order. Results are 8-byte records: a score, then a 32-bit index.
#pragma once

#include "opkiln/engine/memory.h"

namespace opkiln::sim {

inline constexpr int kMergeLists = 4;

// Sorts each 32 scores by themselves.
void SortRuns(const LocalRef& dst, const LocalRef& scores, const LocalRef& indices, int64_t repeats, Site site);

struct Merge {
    const LocalRef* lists[kMergeLists];
    const uint16_t* lengths;  // in records
    bool stopsWhenOneEnds;
    uint32_t validBits;
    int64_t repeats;
};

void MergeRuns(const LocalRef& dst, const Merge& merge, Site site);
// How many records of each list the last merge took before it stopped.
const uint16_t* MergedCounts(Site site);

}  // namespace opkiln::sim
