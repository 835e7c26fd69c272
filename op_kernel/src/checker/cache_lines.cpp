#include "checker/cache_lines.h"

#include "checker/region_lock.h"
#include "checker/watch.h"

namespace opkiln::sim {
namespace {

template <typename Visitor>
void ForEachOutsideWrite(const Core& core, const Region& region, uint64_t begin, uint64_t end, Visitor visit) {
    const auto consider = [&](const Access& write) {
        if (IsOutsideWrite(core, write)) visit(write);
    };
    region.history.Visit(begin, end, [&](const AccessRecord& record, uint64_t, uint64_t) {
        consider(record.write);
        for (const Access& other : record.since) consider(other);
    });
}

// A line is stale for bytes whose last write it has not seen.
bool HasSeen(const CachedLine& line, const Access& write) {
    return std::find(line.writes.begin(), line.writes.end(), write) != line.writes.end();
}

bool MayBeWrittenBackByOther(const Core& core, const StoredLine& stored) {
    return stored.store.epoch.time != 0 && stored.store.epoch.core != core.block &&
           (stored.dirtyBytes != 0 || !core.order.Follows(Pipe::S, stored.flush));
}

void Report(const Instruction& instruction, const Operand& operand, const Rule& rule, uint64_t line,
            const Access& other, const char* format) {
    const int64_t begin = operand.global->region->begin + line * kLineBytes - operand.address;
    if (Finding* finding =
            instruction.Note(rule, operand, begin, begin + static_cast<int64_t>(kLineBytes), other.site)) {
        finding->related = Describe(other, instruction.core);
        finding->message = Describe(instruction.AccessBy(operand), instruction.core) + format;
    }
}

// Writing a line back overwrites all of it, so nothing else may write there meanwhile.
void StoreThroughCache(const Instruction& instruction, const Operand& operand, Region& region, uint64_t line,
                       uint64_t bytes) {
    Core& core = instruction.core;
    const char* const shared = " to a 64-byte line that another core writes too, so one of them is lost";
    StoredLine& stored = region.storedLines.Provide(line);
    if (MayBeWrittenBackByOther(core, stored)) {
        Report(instruction, operand, rules::kSharedLine, line, stored.store, shared);
        stored.dirtyBytes = 0;
    }
    region.history.Visit(line * kLineBytes, (line + 1) * kLineBytes,
                         [&](const AccessRecord& record, uint64_t, uint64_t) {
                             const Epoch epoch = record.write.epoch;
                             if (epoch.time != 0 && epoch.core != core.block && epoch.pipe != Pipe::S &&
                                 !core.order.Follows(Pipe::S, epoch)) {
                                 Report(instruction, operand, rules::kSharedLine, line, record.write, shared);
                             }
                         });
    stored.store = instruction.AccessBy(operand);
    stored.dirtyBytes |= bytes;
}

// `index` is that of the core's cache.
void Flush(Core& core, uint64_t index, const CachedLine& cached) {
    Region& region = *cached.region;
    const RegionLock lock(region);
    StoredLine* const stored = region.storedLines.Find(index - region.firstLine);
    if (stored == nullptr || stored->store.epoch.core != core.block) return;
    stored->dirtyBytes = 0;
    stored->flush = core.order.Now(Pipe::S);
}

}  // namespace

void CheckCacheLines(const Instruction& instruction, const Operand& operand, Region& region, uint64_t begin,
                     uint64_t end) {
    Core& core = instruction.core;
    const bool reads = operand.kind == Access::Kind::Read;
    const uint64_t firstLine = begin / kLineBytes, lastLine = (end - 1) / kLineBytes;
    if (instruction.cached && !reads) {
        for (uint64_t line = firstLine; line <= lastLine; ++line)
            StoreThroughCache(instruction, operand, region, line, BytesOfLine(line, begin, end));
    } else {
        region.storedLines.Visit(firstLine, lastLine + 1, [&](uint64_t line, const StoredLine& stored) {
            const bool otherCore = stored.store.epoch.core != core.block, ownCache = instruction.cached && !otherCore;
            if (ownCache || (reads ? stored.dirtyBytes & BytesOfLine(line, begin, end) : stored.dirtyBytes) == 0)
                return;
            // With nothing to order the two, it is a race, or a poll that will look again.
            if (reads && otherCore && !core.order.Follows(instruction.pipe, stored.store.epoch)) return;
            Report(instruction, operand, otherCore && !reads ? rules::kSharedLine : rules::kUnflushedLine, line,
                   stored.store, " memory for which a scalar store is still in the data cache");
        });
    }
    if (!instruction.cached || LoadLine(core, region, firstLine) || !reads) return;
    const CachedLine& cached = *core.cachedLines.Find(region.firstLine + firstLine);
    ForEachOutsideWrite(core, region, begin, end, [&](const Access& write) {
        if (HasSeen(cached, write)) return;
        Report(instruction, operand, rules::kStaleLine, firstLine, write,
               " from a line that was cached before memory changed");
    });
}

bool LoadLine(Core& core, Region& region, uint64_t line, bool mayBeWritten) {
    if (HoldsLine(core, region, line * kLineBytes)) return false;
    CachedLine& cached = core.cachedLines.Provide(region.firstLine + line, {&region, {}});
    if (!mayBeWritten) return true;
    ForEachOutsideWrite(core, region, line * kLineBytes, (line + 1) * kLineBytes, [&](const Access& write) {
        if (!HasSeen(cached, write)) cached.writes.push_back(write);
    });
    return true;
}

uint64_t LinesWithHazards(const Core& core, const Region& region, uint64_t begin, uint64_t end) {
    uint64_t lines = 0;
    const uint64_t first = begin / kLineBytes, last = std::min(end / kLineBytes, region.LineCount());
    region.storedLines.Visit(first, last, [&](uint64_t line, const StoredLine& stored) {
        if (MayBeWrittenBackByOther(core, stored)) lines |= uint64_t{1} << (line - first);
    });
    core.cachedLines.Visit(
        region.firstLine + first, region.firstLine + last, [&](uint64_t index, const CachedLine& cached) {
            const uint64_t line = index - region.firstLine;
            ForEachOutsideWrite(core, region, line * kLineBytes, (line + 1) * kLineBytes, [&](const Access& write) {
                if (!HasSeen(cached, write)) lines |= uint64_t{1} << (line - first);
            });
        });
    return lines;
}

bool HoldsLine(const Core& core, const Region& region, uint64_t offset) {
    return core.cachedLines.Find(region.firstLine + offset / kLineBytes) != nullptr;
}

bool AwaitsFlush(const Region& region, uint64_t offset) {
    const StoredLine* const stored = region.storedLines.Find(offset / kLineBytes);
    return stored != nullptr && stored->dirtyBytes != 0;
}

void FlushDataCache(const void* address, Site site) {
    Core& core = Core::Enter(site);
    core.NotePoll(address);
    SparseArray<CachedLine>& lines = core.cachedLines;
    if (lines.Empty()) return;
    if (address == nullptr) {
        lines.Visit(0, UINT64_MAX, [&](uint64_t index, const CachedLine& cached) { Flush(core, index, cached); });
        return lines.Clear();
    }
    const auto* const at = static_cast<const uint8_t*>(address);
    const GlobalBuffer* const buffer = core.machine->global.Find(at, at, 1, false);
    if (buffer == nullptr || buffer->region == nullptr) return;
    const Region& region = *buffer->region;
    const uint64_t line = static_cast<uint64_t>(at - region.begin) / kLineBytes, index = region.firstLine + line;
    if (line >= region.LineCount() || lines.Find(index) == nullptr) return;
    Flush(core, index, *lines.Find(index));
    lines.Erase(index);
}

}  // namespace opkiln::sim
