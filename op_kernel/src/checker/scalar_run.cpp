#include "checker/scalar_run.h"

#include <utility>

#include "checker/cache_lines.h"
#include "checker/polling.h"
#include "checker/results.h"
#include "checker/watch.h"

namespace opkiln::sim {
namespace {

// Clears the bits of a range in masks that have one for each byte.
template <typename Masks>
void Strike(Masks& masks, uint64_t begin, uint64_t end) {
    for (uint64_t line = begin / kLineBytes; line * kLineBytes < end; ++line)
        masks[line] &= ~BytesOfLine(line, begin, end);
}

}  // namespace

void ScalarRun::Start(Core& core) {
    // Dead stores, access traps and profiles need each access by itself.
    if (core.strict || core.registers.hasTraps || core.profiled != nullptr || core.inThread != nullptr) return;
    // Not make_shared, which would touch every page.
    if (core.scalarRunSpace == nullptr) core.scalarRunSpace.reset(new ScalarRun);
    ScalarRun& run = *(core.scalarRun = core.scalarRunSpace.get());
    run.core_ = &core;
    run.nextLook = std::exchange(core.nextLook, 0);
    run.positions_ = 0;
    if ((core.reach[static_cast<int>(Pipe::S)] >> OPKILN_MEMORY_UB & 1) != 0) {
        for (const Position position : {Position::VECIN, Position::VECOUT, Position::VECCALC})
            run.positions_ |= 1u << static_cast<int>(position);
    }
    run.remembersLocal_ = RemembersScalarAccesses(core);
    run.shared_ = core.machine->HasSeveralCores();
    run.serial_ = static_cast<uint32_t>(core.calls);
}

void ScalarRun::End() {
    core_->scalarRun = nullptr;
    core_->nextLook = nextLook;
    Settle();
    for (Region* region : held_) region->mutex.unlock();
    held_.clear();
}

std::optional<bool> ScalarRun::Definition(const Region& region, const uint8_t* address, uint32_t bytes) const {
    const auto offset = static_cast<uint64_t>(address - region.begin), at = offset % kPageBytes;
    if (!IsWhole(offset, bytes)) return {};
    const Page* page = slots_[SlotOf(&region, offset)];
    if (page == nullptr || (page->tagged >> at / kLineBytes & 1) == 0) return false;
    if ((BitsOf(at, bytes) & ~page->defined[at / kLineBytes]) == 0) return true;
    if ((page->tags[kStored][at / sizeof(uint64_t)] & ElementMask(at, bytes)) != 0) return {};
    return false;
}

ScalarRun::Page* ScalarRun::Survey(Region* region, uint64_t begin) {
    if (region != nullptr && !Hold(*region)) return nullptr;
    if (pageCount_ == kMostPages) Settle();
    Page& page = pages_[pageCount_++];
    page.region = region;
    page.begin = begin;
    slots_[page.slot = SlotOf(region, begin)] = &page;
    page.tagged = 0;
    page.mayLoad.fill(~uint64_t{0});
    page.mayStore = page.mayLoad;
    const auto stands = [&](const Access& earlier) {
        const Epoch epoch = earlier.epoch;
        return !(epoch.core == core_->block && epoch.pipe == Pipe::S) && !core_->order.Follows(Pipe::S, epoch);
    };
    const auto strike = [&](const Access& earlier, uint64_t from, uint64_t to) {
        if (!stands(earlier)) return;
        if (earlier.kind == Access::Kind::Read) return Strike(page.mayStore, from, to);
        Strike(page.mayLoad, from, to);
        // A store through the data cache meets every write to its line.
        const uint64_t unit = region != nullptr ? kLineBytes : 1;
        Strike(page.mayStore, from / unit * unit, (to + unit - 1) / unit * unit);
    };
    LocalMemory& chip = core_->memory;
    if (region == nullptr && !chip.deferred.Empty()) chip.deferred.Settle(chip.history, begin, begin + kPageBytes);
    const AccessHistory& history = region != nullptr ? region->history : chip.history;
    history.Visit(begin, begin + kPageBytes, [&](const AccessRecord& record, uint64_t from, uint64_t to) {
        strike(record.write, from - begin, to - begin);
        for (const Access& other : record.since) strike(other, from - begin, to - begin);
    });
    if (region != nullptr) SurveyGlobal(page);
    return &page;
}

void ScalarRun::SurveyGlobal(Page& page) {
    const Region& region = *page.region;
    const uint64_t end = page.begin + kPageBytes;
    const uint64_t lines =
        LinesWithHazards(*core_, region, page.begin, end) | LinesWithNewFlags(*core_, region, page.begin, end);
    for (uint64_t line = 0; line < kLines; ++line) {
        if ((lines >> line & 1) != 0) page.mayLoad[line] = page.mayStore[line] = 0;
    }
    page.storedLines = {};
    page.flags = {};
    // Where nothing has been stored, only the poison tells, and a raw pointer can change that at any time.
    page.defined.fill(~uint64_t{0});
    ForEachContent(region, region.begin + page.begin, kPageBytes,
                   [&](const Content& content, const uint8_t* from, const uint8_t* to) {
                       if (content.state == Content::State::Defined) return;
                       if (content.state == Content::State::Untouched && !region.startsUndefined) return;
                       const uint8_t* const first = region.begin + page.begin;
                       Strike(page.defined, static_cast<uint64_t>(from - first), static_cast<uint64_t>(to - first));
                   });
}

// Two cores that each waited while they held a region might wait for each other.
bool ScalarRun::Hold(Region& region) {
    if (!shared_ || std::count(held_.begin(), held_.end(), &region) != 0) return true;
    if (held_.empty()) {
        region.mutex.lock();
    } else if (!region.mutex.try_lock()) {
        return false;
    }
    held_.push_back(&region);
    return true;
}

uint8_t ScalarRun::TagOf(const Origin& origin) {
    for (size_t tag = 1; tag <= originCount_; ++tag) {
        if (origins_[tag] == origin) return static_cast<uint8_t>(tag);
    }
    if (originCount_ + 1 == origins_.size()) return 0;
    origins_[++originCount_] = origin;
    return static_cast<uint8_t>(originCount_);
}

void ScalarRun::EnterLine(Page& page, uint64_t line, const ScalarUse& use) {
    constexpr uint64_t kWords = kLineBytes / sizeof(uint64_t);
    page.tagged |= 1u << line;
    for (auto& tags : page.tags) std::fill_n(tags + line * kWords, kWords, 0);
    if (page.region == nullptr) return;
    const bool fromMemory = LoadLine(*core_, *page.region, page.begin / kLineBytes + line);
    if (fromMemory && shared_ && !use.stores) NoteLook(*core_, *page.region, use.address, use.site);
}

void ScalarRun::PrepareStore(Page& page, uint64_t at) {
    const uint64_t offset = page.begin + at;
    if (StoredLine*& stored = page.storedLines[at / kLineBytes]; stored == nullptr) {
        auto& lines = page.region->storedLines;
        stored = &lines.try_emplace(lines.end(), offset / kLineBytes)->second;
        stored->store = AccessFrom({}, true);
    }
    if (shared_) page.flags[at / kBlockBytes] = &NoteFlagWriter(*core_, *page.region, offset, Pipe::S);
}

void ScalarRun::Settle() {
    if (originCount_ != 0) {
        for (const Layer layer : {kStored, kLoaded, kCovered}) Settle(layer);
    }
    while (originCount_ > 0) origins_[originCount_--] = {};
    while (pageCount_ > 0) slots_[pages_[--pageCount_].slot] = nullptr;
}

void ScalarRun::Settle(Layer layer) {
    // Neighbouring bytes with one tag, for the chip and for the last region, since a loop takes their pages in turn.
    struct Stretch {
        Region* region = nullptr;
        uint64_t begin = 0, end = 0;
        uint8_t tag = 0;
    } stretches[2];
    const auto close = [&](const Stretch& stretch) {
        if (stretch.tag != 0) Remember(layer, stretch.region, stretch.begin, stretch.end, origins_[stretch.tag]);
    };
    for (const Page* page = pages_.data(); page != pages_.data() + pageCount_; ++page) {
        Stretch& stretch = stretches[page->region != nullptr];
        const auto add = [&](uint64_t begin, uint64_t bytes, uint8_t tag) {
            if (tag != stretch.tag || begin != stretch.end || page->region != stretch.region)
                close(std::exchange(stretch, {page->region, begin, begin, tag}));
            stretch.end += bytes;
        };
        for (uint32_t lines = page->tagged; lines != 0; lines &= lines - 1) {
            const uint64_t first = static_cast<uint64_t>(__builtin_ctz(lines)) * kLineBytes;
            for (uint64_t at = first; at < first + kLineBytes; at += sizeof(uint64_t)) {
                const uint64_t word = page->tags[layer][at / sizeof(uint64_t)];
                const uint64_t step = word == (word << 8 | word >> 56) ? sizeof(uint64_t) : 1;
                for (uint64_t byte = 0; word != 0 && byte < sizeof(uint64_t); byte += step)
                    add(page->begin + at + byte, step, static_cast<uint8_t>(word >> 8 * byte));
            }
        }
    }
    for (const Stretch& stretch : stretches) close(stretch);
}

void ScalarRun::Remember(Layer layer, Region* region, uint64_t begin, uint64_t end, const Origin& origin) {
    if (layer == kCovered) {
        return region->content.Update(begin, end, [&](Content& content, uint64_t, uint64_t) {
            content = {Content::State::Defined, origin.site};
        });
    }
    Access access = AccessFrom(origin, layer == kStored);
    access.flagSized = region != nullptr && layer == kStored;
    AccessHistory& history = region != nullptr ? region->history : core_->memory.history;
    history.Update(begin, end, [&](AccessRecord& record, uint64_t, uint64_t) { record.Add(access); });
    history.JoinAt(end);
}

Access ScalarRun::AccessFrom(const Origin& origin, bool stores) const {
    return {origin.site, NameOf(stores, origin.byReference), core_->order.Now(Pipe::S), serial_,
            stores ? Access::Kind::Write : Access::Kind::Read};
}

}  // namespace opkiln::sim
