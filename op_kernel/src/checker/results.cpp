#include "checker/results.h"

#include "machine/rules.h"

namespace opkiln::sim {
namespace {

void CheckResult(const GlobalBuffer& buffer, Site lastSite, Findings& findings) {
    // Blame for a hole goes to the store nearest before it, or else the first after it.
    Site store;
    const auto origin = static_cast<uint64_t>(buffer.data - buffer.region->begin);
    buffer.region->content.Visit(origin, origin + buffer.bytes, [&](const Content& content, uint64_t, uint64_t) {
        if (store.file == nullptr) store = content.site;
    });
    // The caller's memory holds no poison, so a hole shows only beside stores that the checker saw.
    const bool seesHoles =
        buffer.Is(OPKILN_BUFFER_WHOLE) && (buffer.Is(OPKILN_BUFFER_UNDEFINED) || store.file != nullptr);
    ForEachContent(*buffer.region, buffer.data, buffer.bytes,
                   [&](const Content& content, const uint8_t* begin, const uint8_t* end) {
                       const bool untouched = content.state == Content::State::Untouched;
                       if (!untouched) store = content.site;
                       if (content.state == Content::State::Defined || (untouched && !seesHoles)) return;
                       const Span span =
                           untouched && buffer.Is(OPKILN_BUFFER_UNDEFINED) ? FindPoison(begin, end) : Span{begin, end};
                       if (span.begin == span.end) return;
                       const Rule& rule = untouched ? rules::kUnwrittenResult : rules::kUndefinedResult;
                       Finding* finding = findings.Open(rule, store.file != nullptr ? store : lastSite, Site(), -1);
                       if (finding == nullptr) return;
                       finding->buffer = buffer.name;
                       finding->firstByte = span.begin - buffer.data;
                       finding->endByte = span.end - buffer.data;
                       finding->message =
                           Format(untouched ? "nothing writes bytes %ld to %ld of %s, which has %lu"
                                            : "this stores undefined data to bytes %ld to %ld of %s, which has %lu",
                                  finding->firstByte, finding->endByte, buffer.name, buffer.bytes);
                   });
}

}  // namespace

Span FindPoison(const uint8_t* begin, const uint8_t* end, bool whole) {
    constexpr ptrdiff_t kShortestStretch = 4;
    for (const uint8_t* at = begin; at != end;) {
        const uint8_t* first = std::find(at, end, OPKILN_POISON_BYTE);
        at = std::find_if(first, end, [](uint8_t byte) { return byte != OPKILN_POISON_BYTE; });
        if (at - first >= kShortestStretch || (whole && first == begin && at == end)) return {first, at};
    }
    return {end, end};
}

void CheckWorkspaceUse(const GlobalBuffer& workspace, uint64_t reservedBytes, Site site, Findings& findings) {
    if (workspace.bytes <= reservedBytes || workspace.region == nullptr || !workspace.region->content.Empty()) return;
    const uint8_t *begin = workspace.data + reservedBytes, *end = workspace.data + workspace.bytes;
    if (const Span span = FindPoison(begin, end); span.begin != begin || span.end != end) return;
    findings.Open(rules::kUnusedMemory, site, Site(), -1)->message =
        Format("tiling asks for %lu bytes of workspace besides the system's, and the kernel writes none of them",
               workspace.bytes - reservedBytes);
}

void CheckResults(const GlobalMemory& memory, Site lastSite, Findings& findings) {
    for (const GlobalBuffer& buffer : memory.Buffers()) {
        if (buffer.region != nullptr && buffer.Is(OPKILN_BUFFER_RESULT)) CheckResult(buffer, lastSite, findings);
    }
}

}  // namespace opkiln::sim
