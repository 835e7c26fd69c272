#include "machine/event_flags.h"

#include "machine/machine.h"

namespace opkiln::sim {
namespace {

int Index(Event event) { return static_cast<int>(event.from) * kPipeCount + static_cast<int>(event.to); }

uint8_t BitOf(Core& core, int64_t id, Site site) {
    if (id < 0 || id >= kEventIds)
        core.Fail(rules::kOutOfRange, site, "the event id is %ld; it must be 0 to %d", id, kEventIds - 1);
    return static_cast<uint8_t>(1 << id);
}

}  // namespace

void EventFlags::Reset() {
    set_ = {};
    held_ = {};
}

void EventFlags::ReleaseAllIds() { held_ = {}; }

void EventFlags::Set(Core& core, Event event, int64_t id, Site site) {
    const uint8_t bit = BitOf(core, id, site);
    Flag& flag = flags_[Index(event)][id];
    if ((set_[Index(event)] & bit) != 0) {
        if (Finding* finding = core.Note(rules::kDoubleSet, site, flag.site)) {
            finding->message = Format("flag %s_%s %ld is set again before anything has waited for it",
                                      NameOf(event.from), NameOf(event.to), id);
            finding->related = "first set";
        }
        core.Halt();
    }
    set_[Index(event)] |= bit;
    flag.site = site;
    if (core.checks) flag.clock = core.order.Release(event.from);
}

void EventFlags::Wait(Core& core, Event event, int64_t id, Site site) {
    const uint8_t bit = BitOf(core, id, site);
    if ((set_[Index(event)] & bit) == 0) {
        core.Fail(rules::kLostWait, site, "pipe %s waits for flag %s_%s %ld, which nothing has set", NameOf(event.to),
                  NameOf(event.from), NameOf(event.to), id);
    }
    set_[Index(event)] &= ~bit;
    if (core.checks) core.order.Acquire(event.to, flags_[Index(event)][id].clock);
}

int EventFlags::FindId(Core& core, Event event, bool hold, Site site) {
    const int id = __builtin_ctz(~uint32_t{held_[Index(event)]});
    if (id == kEventIds) {
        core.Fail(rules::kCapacity, site, "all %d ids of event %s_%s are taken; each queue buffer in flight holds one",
                  kEventIds, NameOf(event.from), NameOf(event.to));
    }
    if (hold) held_[Index(event)] |= 1 << id;
    return id;
}

void EventFlags::ReleaseId(Core& core, Event event, int64_t id, Site site) {
    const uint8_t bit = BitOf(core, id, site);
    if ((held_[Index(event)] & bit) == 0) {
        core.Report(rules::kEventId, site, "id %ld of event %s_%s is released, but it is not allocated", id,
                    NameOf(event.from), NameOf(event.to));
    }
    held_[Index(event)] &= ~bit;
}

void EventFlags::ReportLeftovers(Core& core) const {
    for (int index = 0; index < kEvents; ++index) {
        for (uint32_t ids = set_[index]; ids != 0; ids &= ids - 1) {
            const int id = __builtin_ctz(ids);
            core.Report(rules::kLeftoverSet, flags_[index][id].site, "flag %s_%s %d is set, and nothing waits for it",
                        NameOf(static_cast<Pipe>(index / kPipeCount)), NameOf(static_cast<Pipe>(index % kPipeCount)),
                        id);
        }
    }
}

void SetFlag(Event event, int64_t id, Site site) {
    Core& core = Core::Enter(site);
    core.events.Set(core, event, id, site);
}

void WaitFlag(Event event, int64_t id, Site site) {
    Core& core = Core::Enter(site);
    core.events.Wait(core, event, id, site);
}

int FindEventId(Event event, bool hold, Site site) {
    Core& core = Core::Enter(site);
    return core.events.FindId(core, event, hold, site);
}

void ReleaseEventId(Event event, int64_t id, Site site) {
    Core& core = Core::Enter(site);
    core.events.ReleaseId(core, event, id, site);
}

void PipeBarrier(Pipe pipe, Site site) {
    Core& core = Core::Enter(site);
    if (pipe == Pipe::S)
        core.Fail(rules::kUnsupported, site, "PipeBarrier does not take PIPE_S; the scalar pipe keeps its own order");
    if (core.checks) core.order.Acquire(pipe, core.order.Release(pipe));
}

}  // namespace opkiln::sim
