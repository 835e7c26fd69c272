// Instructions that move elements between lanes, or make them from a lane's position.
#pragma once

#include "opkiln/engine/lanes.h"

namespace opkiln::sim {

// Offsets and `base` count bytes, and must stay within the tensor that they index.
void Gather(const LaneRequest& lanes, const VectorRef& dst, const LocalRef& src, const LocalRef& offsets, uint32_t base,
            Site site);
void GatherBlocks(const VectorRef& dst, const LocalRef& src, const LocalRef& offsets, int64_t repeats, Site site);
void Scatter(const LaneRequest& lanes, const LocalRef& dst, const VectorRef& src, const LocalRef& offsets,
             uint32_t base, Site site);

// Fills a block with each element, eight to a repeat.
void BroadcastToBlocks(const VectorRef& dst, const LocalRef& src, int64_t repeats, Site site);
// Lane i gets first + i, counting the lanes that the mask leaves out. Integers wrap, and floats are rounded once.
void CreateIndices(const LaneRequest& lanes, const VectorRef& dst, Scalar first, Site site);

}  // namespace opkiln::sim
