// Comparisons, which give one bit per lane, and the instructions that such bits steer.
#pragma once

#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

// In Ascend C's order and spelling.
enum class CompareMode : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SelectMode : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

// A source that has a value for each lane, or one for all.
struct LaneSource {
    enum class Kind : uint8_t { Vector, FirstElement, Immediate, CompareRegister };

    static LaneSource Of(const VectorRef& vector) { return {Kind::Vector, vector, {}}; }
    static LaneSource Of(Scalar scalar) { return {Kind::Immediate, {}, scalar}; }

    Kind kind;
    VectorRef vector;
    Scalar scalar;
};

// A NaN is unequal to everything. Lanes that the mask leaves out give 0, but arch 2201 ignores the mask.
void Compare(const LaneRequest& lanes, const LocalRef& dst, const LaneSource& src0, const LaneSource& src1,
             CompareMode mode, Site site);
// One repeat, into the 128-bit compare register.
void CompareToRegister(const LaneRequest& lanes, const VectorRef& src0, const VectorRef& src1, CompareMode mode,
                       Site site);
void StoreCompareRegister(const LocalRef& dst, Site site);
void LoadCompareRegister(const LocalRef& src, Site site);

// Takes src0 where a bit is set. Without `bits`, the compare register holds them in mode 0, and their address in
// mode 2.
void Select(const LaneRequest& lanes, const VectorRef& dst, const LocalRef* bits, const LaneSource& src0,
            const LaneSource& src1, SelectMode mode, Site site);

struct GatherMaskRequest {
    const LocalRef* pattern;  // or else
    int64_t builtInPattern;
    int64_t patternRepeatStride;
    bool counts;  // whether a repeat has `count` lanes rather than 256 bytes
    int64_t count;
    int64_t repeats;
};

// Packs together the lanes whose bit is set, and returns how many there are.
uint64_t GatherMask(const LocalRef& dst, const VectorRef& src, const GatherMaskRequest& request, Site site);
// What the last GatherMask returned.
int64_t GatherMaskCount(Site site);

}  // namespace opkiln::sim
