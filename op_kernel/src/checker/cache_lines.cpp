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
    StoredLine& stored = region.storedLines[line];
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

void Flush(Core& core, const uint8_t* address, Region& region) {
    const RegionLock lock(region);
    const auto stored = region.storedLines.find(static_cast<uint64_t>(address - region.begin) / kLineBytes);
    if (stored == region.storedLines.end() || stored->second.store.epoch.core != core.block) return;
    stored->second.dirtyBytes = 0;
    stored->second.flush = core.order.Now(Pipe::S);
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
        for (auto at = region.storedLines.lower_bound(firstLine);
             at != region.storedLines.end() && at->first <= lastLine; ++at) {
            const StoredLine& stored = at->second;
            const bool ownCache = instruction.cached && stored.store.epoch.core == core.block;
            if (ownCache || (reads ? stored.dirtyBytes & BytesOfLine(at->first, begin, end) : stored.dirtyBytes) == 0)
                continue;
            const bool otherCore = stored.store.epoch.core != core.block;
            // With nothing to order the two, it is a race, or a poll that will look again.
            if (reads && otherCore && !core.order.Follows(instruction.pipe, stored.store.epoch)) continue;
            Report(instruction, operand, otherCore && !reads ? rules::kSharedLine : rules::kUnflushedLine, at->first,
                   stored.store, " memory for which a scalar store is still in the data cache");
        }
    }
    if (!instruction.cached || LoadLine(core, region, firstLine) || !reads) return;
    const CachedLine& cached = core.cachedLines.at(region.begin + firstLine * kLineBytes);
    ForEachOutsideWrite(core, region, begin, end, [&](const Access& write) {
        if (HasSeen(cached, write)) return;
        Report(instruction, operand, rules::kStaleLine, firstLine, write,
               " from a line that was cached before memory changed");
    });
}

bool LoadLine(Core& core, Region& region, uint64_t line, bool mayBeWritten) {
    auto& lines = core.cachedLines;
    const size_t held = lines.size();
    CachedLine& cached =
        lines.try_emplace(lines.end(), region.begin + line * kLineBytes, CachedLine{&region, {}})->second;
    if (lines.size() == held) return false;
    if (!mayBeWritten) return true;
    ForEachOutsideWrite(core, region, line * kLineBytes, (line + 1) * kLineBytes, [&](const Access& write) {
        if (!HasSeen(cached, write)) cached.writes.push_back(write);
    });
    return true;
}

uint64_t LinesWithHazards(const Core& core, const Region& region, uint64_t begin, uint64_t end) {
    uint64_t lines = 0;
    for (auto at = region.storedLines.lower_bound(begin / kLineBytes);
         at != region.storedLines.end() && at->first * kLineBytes < end; ++at) {
        if (MayBeWrittenBackByOther(core, at->second)) lines |= uint64_t{1} << (at->first - begin / kLineBytes);
    }
    for (auto at = core.cachedLines.lower_bound(region.begin + begin);
         at != core.cachedLines.end() && at->first < region.begin + end; ++at) {
        const auto first = static_cast<uint64_t>(at->first - region.begin);
        ForEachOutsideWrite(core, region, first, first + kLineBytes, [&](const Access& write) {
            if (!HasSeen(at->second, write)) lines |= uint64_t{1} << (first - begin) / kLineBytes;
        });
    }
    return lines;
}

bool HoldsLine(const Core& core, const Region& region, uint64_t offset) {
    return core.cachedLines.count(region.begin + offset / kLineBytes * kLineBytes) != 0;
}

bool AwaitsFlush(const Region& region, uint64_t offset) {
    const auto stored = region.storedLines.find(offset / kLineBytes);
    return stored != region.storedLines.end() && stored->second.dirtyBytes != 0;
}

void FlushDataCache(const void* address, Site site) {
    Core& core = Core::Enter(site);
    core.NotePoll(address);
    auto& lines = core.cachedLines;
    if (address == nullptr) {
        for (const auto& [line, cached] : lines) Flush(core, line, *cached.region);
        return lines.clear();
    }
    const auto* at = static_cast<const uint8_t*>(address);
    auto line = lines.upper_bound(at);
    if (line == lines.begin() || at >= (--line)->first + kLineBytes) return;
    Flush(core, line->first, *line->second.region);
    lines.erase(line);
}

}  // namespace opkiln::sim
