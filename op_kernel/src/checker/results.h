// What a launch leaves in global memory.
#pragma once

#include "machine/findings.h"
#include "machine/global_memory.h"

namespace opkiln::sim {

// Reports undefined and unwritten bytes of results. `lastSite` is blamed for an output that no call has touched.
void CheckResults(const GlobalMemory& memory, Site lastSite, Findings& findings);

// Reports a workspace whose own part, after `reservedBytes`, nothing has written.
void CheckWorkspaceUse(const GlobalBuffer& workspace, uint64_t reservedBytes, Site site, Findings& findings);

struct Span {
    const uint8_t* begin;
    const uint8_t* end;
};

// The first stretch of a range that no raw pointer has written, which the checker can tell only by its poison; empty
// and at `end` if there is none. Written data holds the poison byte by chance, so a stretch is at least four bytes
// long, unless it is the `whole` range.
Span FindPoison(const uint8_t* begin, const uint8_t* end, bool whole = true);

// Calls `visit(content, begin, end)` on every part of a range, the untouched ones too.
template <typename Visitor>
void ForEachContent(const Region& region, const uint8_t* data, uint64_t bytes, Visitor visit) {
    const uint8_t* next = data;
    const auto origin = static_cast<uint64_t>(data - region.begin);
    region.content.Visit(origin, origin + bytes, [&](const Content& content, uint64_t begin, uint64_t end) {
        if (next < region.begin + begin) visit(Content{}, next, region.begin + begin);
        next = region.begin + end;
        visit(content, region.begin + begin, next);
    });
    if (next < data + bytes) visit(Content{}, next, data + bytes);
}

}  // namespace opkiln::sim
