#include "instructions/rendezvous.h"

namespace opkiln::sim {

uint64_t Send(Core& core, uint64_t channel, CoreRange senders, CoreRange receivers, Pipe pipe, Site site) {
    Signals& signals = core.machine->signals;
    Rendezvous& rendezvous = signals.rendezvous[{channel, senders.first, senders.count, receivers.first}];
    rendezvous.senders.resize(senders.count);
    Rendezvous::Sender& sender = rendezvous.senders[core.block - senders.first];
    const uint64_t index = sender.sets++ - rendezvous.fired;
    sender.site = site;
    if (index == rendezvous.rounds.size())
        rendezvous.rounds.emplace_back().point = signals.NewPoint(senders.count, receivers.count);
    Rendezvous::Round& round = rendezvous.rounds[index];
    if (core.checks) core.order.ReleaseTo(round.clock, pipe);
    const MeetingPoint point = round.point;
    Arrive(core, pipe, point);
    if (++round.arrived < senders.count) return index + 1;
    const auto clock = std::make_shared<const LaunchClock>(std::move(round.clock));
    rendezvous.rounds.pop_front();
    ++rendezvous.fired;
    uint64_t most = 0;
    for (uint32_t id = receivers.first; id < receivers.first + receivers.count; ++id) {
        Counter& counter = signals.counters[{channel, id}];
        counter.pending.push_back({clock, site, point});
        most = std::max<uint64_t>(most, counter.pending.size());
    }
    return most;
}

bool Receive(Core& core, uint64_t channel, Pipe pipe) {
    Counter& counter = core.machine->signals.counters[{channel, core.block}];
    if (counter.pending.empty()) return false;
    if (core.checks) core.order.AcquireFrom(counter.pending.front().clock, pipe);
    Await(core, pipe, counter.pending.front().point);
    counter.pending.pop_front();
    ++counter.waits;
    return true;
}

void Signals::ReportLeftovers(Findings& findings) const {
    const auto report = [&](uint64_t channel, uint64_t core, Site site, const char* what, uint64_t sets,
                            uint64_t uses) {
        if (Finding* finding = findings.Open(rules::kLeftoverSet, site, Site(), static_cast<int32_t>(core))) {
            finding->message = Format("cross-core flag %lu is set %lu time(s) and %s %lu time(s)",
                                      channel < kPairFlags ? channel : channel - kPairFlags, sets, what, uses);
        }
    };
    for (const auto& [key, counter] : counters) {
        if (counter.pending.empty()) continue;
        report(key[0], key[1], counter.pending.back().site, "waited for", counter.waits + counter.pending.size(),
               counter.waits);
    }
    for (const auto& [key, flag] : rendezvous) {
        for (size_t place = 0; place < flag.senders.size(); ++place) {
            const Rendezvous::Sender& sender = flag.senders[place];
            if (sender.sets > flag.fired)
                report(key[0], key[1] + place, sender.site, "by all the other cores", sender.sets, flag.fired);
        }
    }
}

}  // namespace opkiln::sim
