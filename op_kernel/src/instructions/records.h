// Sorts and merges of packed records, from the highest score to the lowest. Equal scores keep their order.
//
// An undefined score leaves the whole order in doubt. Other undefined bits travel with their records. A result has room
// for undefined bits if any source has some.
#pragma once

#include "instructions/fractals.h"
#include "opkiln/engine/sort.h"

namespace opkiln::sim {

// A score in its first word, and an index in its second.
inline constexpr uint32_t kRecordBytes = 8, kIndexBytes = 4;
inline constexpr uint32_t kRunLength = 32;

// Makes records of up to kRunLength scores and indices.
void SortRun(const Bytes& records, const Bytes& scores, const Bytes& indices, uint32_t count, uint32_t scoreBytes);

struct RecordList {
    Bytes records;
    uint64_t length;
    uint64_t taken = 0;
};

// Takes the best of the lists' first records, over and over, so a list that is out of order leaves the result so.
// Returns how many it took.
uint64_t MergeRecords(const Bytes& merged, RecordList* lists, int count, bool stopsWhenOneEnds, uint32_t scoreBytes);

// The place of the first record whose score is above the one before, or 0 if none is or any is undefined.
uint64_t FindRise(const RecordList& list, uint32_t scoreBytes);

}  // namespace opkiln::sim
