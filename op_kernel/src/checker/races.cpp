#include "checker/cache_lines.h"
#include "checker/polling.h"
#include "checker/region_lock.h"
#include "checker/watch.h"

namespace opkiln::sim {
namespace {

using Kind = Access::Kind;

// Whether two accesses of one core are ordered by the hardware, or by what the device compiler inserts.
bool Implied(Core& core, const Access& earlier, const Access& later) {
    const Pipe from = earlier.epoch.pipe;
    const Pipe to = later.epoch.pipe;
    if (earlier.serial == later.serial || (from == Pipe::S && to == Pipe::S)) return true;
    // On arch 3510 each vector call is a function of its own, and the hardware runs those in order.
    if (from == Pipe::V && to == Pipe::V) return core.autoSync || core.arch == 3510;
    if (!core.autoSync) return false;
    const Access& scalar = from == Pipe::S ? earlier : later;
    if (scalar.epoch.pipe != Pipe::S || scalar.kind == Kind::Atomic) return false;
    // The inserted wait stops the scalar pipe, which orders everything that it issues afterwards.
    if (to == Pipe::S) core.order.Acquire(Pipe::S, core.order.Release(from));
    return true;
}

bool IsOrderedAfter(Core& core, const Access& earlier, const Access& later) {
    return core.order.Follows(later.epoch.pipe, earlier.epoch) ||
           (earlier.epoch.core == later.epoch.core && Implied(core, earlier, later));
}

// Whether a map that goes by units of so many bytes has an entry in the range.
template <typename Map>
bool HasAny(const Map& map, uint64_t unit, uint64_t begin, uint64_t end) {
    return map.HasAny(begin / unit, CeilDivide(end, unit));
}

// The accesses of one operand, against the history of the memory that it is in.
class RaceCheck {
public:
    RaceCheck(const Instruction& instruction, const Operand& operand, uint64_t origin)
        : instruction_(instruction),
          operand_(operand),
          core_(instruction.core),
          access_(instruction.AccessBy(operand)),
          origin_(origin) {
        access_.flagSized = instruction.name != kThreadsCall && IsFlagSized(operand);
    }

    void Check(const AccessRecord& record, uint64_t begin, uint64_t end) const {
        if (record.write.epoch.time != 0) CheckAgainst(record.write, begin, end);
        for (const Access& other : record.since) {
            if (other.kind != access_.kind) CheckAgainst(other, begin, end);
        }
    }

    template <typename History>
    void CheckAndRemember(History& history, typename History::Cursor& near, uint64_t begin, uint64_t end) const {
        history.Update(near, begin, end, [&](AccessRecord& record, uint64_t from, uint64_t to) {
            Check(record, from, to);
            if constexpr (std::is_same_v<History, LocalHistory>) {
                if (core_.strict && access_.kind == Kind::Write) CheckDeadStore(history, record, from, to);
            }
            record.Add(access_);
        });
        // A scalar loop leaves the same record in whatever order it takes the elements.
        if (access_.epoch.pipe == Pipe::S) history.JoinAt(end), near = history.NewCursor();
    }

    OPKILN_SIDE_PATH void CheckAndRememberRanges(LocalHistory& history) const {
        auto near = history.NewCursor();
        operand_.footprint.ForEachRange(
            [&](uint64_t begin, uint64_t end) { CheckAndRemember(history, near, origin_ + begin, origin_ + end); });
    }

    // False if the access is still to be checked and remembered, in a history that is now exact under it.
    OPKILN_SIDE_PATH bool Defer(LocalMemory& memory) const {
        // Dead stores go by exact ranges, and the check of a scalar access can order its pipe.
        if (core_.strict || access_.epoch.pipe == Pipe::S || access_.call == kThreadsCall) {
            memory.deferred.Settle(memory.history, origin_, origin_ + operand_.extent);
            return false;
        }
        return memory.deferred.Take(memory.history, access_, origin_, operand_.extent, operand_.footprint,
                                    [&](const Access& earlier) { return Follows(earlier); });
    }

    // The same in global memory, for an operand that is `inside` its buffer or not.
    OPKILN_SIDE_PATH bool Defer(Region& region, bool inside) const {
        const uint64_t end = origin_ + operand_.extent;
        if (!inside || access_.epoch.pipe == Pipe::S) {
            // The data cache goes by whole lines.
            region.log.Settle(region.history, origin_ / kLineBytes * kLineBytes, CeilTo(end, kLineBytes));
            return false;
        }
        return region.log.Take(region.history, {origin_, end, access_, operand_.footprint, {}},
                               [&](const Access& earlier) { return Follows(earlier); });
    }

private:
    bool Follows(const Access& earlier) const { return IsOrderedAfter(core_, earlier, access_); }

    void CheckAgainst(const Access& earlier, uint64_t begin, uint64_t end) const {
        if (!Follows(earlier)) Report(earlier, earlier.epoch.core == access_.epoch.core, begin, end);
    }

    __attribute__((cold, noinline)) void Report(const Access& earlier, bool sameCore, uint64_t begin,
                                                uint64_t end) const {
        const bool polled =
            (earlier.flagSized && access_.kind == Kind::Read) || (access_.flagSized && earlier.kind == Kind::Read);
        const Rule& rule = !sameCore                                  ? (polled ? rules::kFlagRace : rules::kCoreRace)
                           : earlier.epoch.pipe == access_.epoch.pipe ? rules::kSamePipeRace
                                                                      : rules::kPipeRace;
        Finding* finding = instruction_.Note(rule, operand_, static_cast<int64_t>(begin - origin_),
                                             static_cast<int64_t>(end - origin_), earlier.site);
        if (finding == nullptr) return;
        finding->related = Describe(earlier, core_);
        finding->message = Format("%s bytes that %s, and nothing orders the two", Describe(access_, core_).c_str(),
                                  finding->related.c_str());
    }

    // Padding is never read, and a fill is there to be written over in part. So it counts only if the operand covers
    // just what is left of the earlier write, and none of that was read.
    __attribute__((cold, noinline)) void CheckDeadStore(const LocalHistory& history, const AccessRecord& record,
                                                        uint64_t begin, uint64_t end) const {
        const Access& earlier = record.write;
        if (earlier.epoch.time == 0 || !record.since.empty()) return;
        if (earlier.serial == access_.serial || end - begin != operand_.extent) return;
        // How many elements of a fill are set one by one depends on the data.
        if (access_.epoch.pipe == Pipe::S && earlier.epoch.pipe != Pipe::S) return;
        bool reachesFurther = false;
        history.Visit(begin - 1, end + 1, [&](const AccessRecord& other, uint64_t from, uint64_t to) {
            reachesFurther |= other.write == earlier && (from < begin || to > end);
        });
        if (reachesFurther) return;
        Finding* finding =
            instruction_.Note(rules::kDeadStore, operand_, 0, static_cast<int64_t>(operand_.extent), earlier.site);
        if (finding == nullptr) return;
        finding->related = Describe(earlier, core_);
        finding->message =
            Format("%s overwrites bytes that nothing has read since %s wrote them", access_.call, earlier.call);
    }

    const Instruction& instruction_;
    const Operand& operand_;
    Core& core_;
    Access access_;
    const uint64_t origin_;  // the operand's address in the history
};

__attribute__((cold, noinline)) void ReportUnheld(const Instruction& instruction, const Operand& operand,
                                                  const Allocation* allocation) {
    const Rule& rule = allocation != nullptr ? rules::kQueueOrder : rules::kQueueSetUp;
    Finding* finding = instruction.Note(rule, operand, 0, static_cast<int64_t>(operand.extent),
                                        allocation != nullptr ? allocation->changed : Site());
    if (finding == nullptr) return;
    const bool freed = allocation != nullptr && allocation->state == Allocation::State::Free;
    const char* when = allocation == nullptr ? "after its TPipe or pool was reset"
                       : freed               ? "after FreeTensor"
                                             : "between EnQue and DeQue";
    finding->message = Format("%s uses %s %s", instruction.name, operand.role, when);
    if (allocation != nullptr) finding->related = freed ? "freed" : "enqueued";
}

}  // namespace

std::string Describe(const Access& access, const Core& from) {
    static constexpr const char* kVerbs[] = {"reads", "writes", "updates atomically"};
    const std::string core =
        access.epoch.core != from.block ? " of " + from.machine->NameOfCore(access.epoch.core) : "";
    return Format("%s on pipe %s%s %s", access.call, NameOf(access.epoch.pipe), core.c_str(),
                  kVerbs[static_cast<int>(access.kind)]);
}

OPKILN_HOT_PATH void WatchLocal(const Instruction& instruction, const Operand& operand) {
    Core& core = instruction.core;
    if (core.cube && instruction.pipe == Pipe::V) return;
    if (core.registers.hasTraps) SpringAccessTraps(instruction, operand);
    if (operand.local->serial != 0) {
        const Allocation* allocation = core.buffers.Find(*operand.local);
        if (allocation == nullptr || !allocation->IsUsable()) ReportUnheld(instruction, operand, allocation);
    }
    const uint64_t origin = operand.memory->Locate(operand.address);
    const RaceCheck check(instruction, operand, origin);
    if ((!operand.footprint.contiguous || !operand.memory->deferred.Empty()) && check.Defer(*operand.memory)) return;
    LocalHistory& history = operand.memory->history;
    if (instruction.pipe == Pipe::S && !RemembersScalarAccesses(core)) {
        return history.Visit(
            origin, origin + operand.extent,
            [&](const AccessRecord& record, uint64_t begin, uint64_t end) { check.Check(record, begin, end); });
    }
    if (!operand.footprint.contiguous) return check.CheckAndRememberRanges(history);
    auto near = history.NewCursor();
    check.CheckAndRemember(history, near, origin, origin + operand.extent);
}

void WatchGlobal(const Instruction& instruction, Operand& operand) {
    Region& region = *operand.global->region;
    const auto origin = static_cast<uint64_t>(operand.address - region.begin);
    const auto limit = static_cast<uint64_t>(operand.global->data + operand.global->bytes - region.begin);
    const RaceCheck check(instruction, operand, origin);
    const RegionLock lock(instruction.core, region, origin, operand.extent, operand.kind != Kind::Read);
    if (instruction.core.machine->HasSeveralCores() && instruction.name != kThreadsCall) {
        operand.kind == Kind::Read ? NoteGlobalRead(instruction, operand) : NoteGlobalWrite(instruction, operand);
    }
    const bool deferred =
        (!operand.footprint.contiguous || !region.log.Empty()) && check.Defer(region, origin + operand.extent <= limit);
    const bool meetsCache =
        instruction.cached || HasAny(region.storedLines, kLineBytes, origin, origin + operand.extent);
    if (deferred && !meetsCache) return;
    auto near = region.history.NewCursor();
    operand.footprint.ForEachRun([&](uint64_t, uint64_t offset, uint64_t bytes) {
        const uint64_t begin = origin + offset, end = std::min(begin + bytes, limit);
        if (begin >= end) return;
        if (meetsCache) CheckCacheLines(instruction, operand, region, begin, end);
        if (!deferred) check.CheckAndRemember(region.history, near, begin, end);
    });
}

bool WatchScatteredRead(const Instruction& instruction, const GlobalBuffer& buffer, const uint8_t* address,
                        std::vector<uint32_t> places, uint64_t bytes) {
    if (places.empty()) return true;
    Core& core = instruction.core;
    Region& region = *buffer.region;
    uint32_t least = UINT32_MAX, most = 0;
    for (const uint32_t place : places) least = std::min(least, place), most = std::max(most, place);
    for (uint32_t& place : places) place -= least;
    const uint64_t begin = static_cast<uint64_t>(address - region.begin) + least;
    const uint64_t end = begin + (most - least) + bytes;
    const RegionLock lock(core, region, begin, end - begin, false);
    if (HasAny(region.storedLines, kLineBytes, begin, end) || HasAny(region.flags, kBlockBytes, begin, end) ||
        !IsPlainlyDefined(buffer, begin, end, places.size()))
        return false;
    const Access access = instruction.AccessOfKind(Kind::Read);
    return region.log.Take(region.history, {begin, end, access, Footprint::Contiguous(bytes), std::move(places)},
                           [&](const Access& earlier) { return IsOrderedAfter(core, earlier, access); });
}

void WatchScatteredStore(const Instruction& threads, const Operand& whole, const std::vector<Piece>& pieces,
                         bool ordered) {
    constexpr size_t kAhead = 16;
    Region& region = *whole.global->region;
    const auto origin = static_cast<uint64_t>(whole.address - region.begin);
    const RaceCheck check(threads, whole, origin);
    const RegionLock lock(threads.core, region, origin, whole.extent, true);
    region.log.Settle(region.history, origin, origin + whole.extent);
    auto nearRecord = region.history.NewCursor();
    auto nearContent = region.content.NewCursor();
    for (size_t index = 0; index < pieces.size(); ++index) {
        const uint64_t ahead = origin + pieces[std::min(index + kAhead, pieces.size() - 1)].begin;
        region.history.Prefetch(ahead), region.content.Prefetch(ahead);
        const uint64_t begin = origin + pieces[index].begin, end = origin + pieces[index].end;
        if (ordered && !region.storedLines.Empty()) CheckCacheLines(threads, whole, region, begin, end);
        if (ordered) check.CheckAndRemember(region.history, nearRecord, begin, end);
        region.content.Assign(nearContent, begin, end, {Content::State::Defined, threads.site});
    }
}

}  // namespace opkiln::sim
