#include "checker/scalar_run.h"

#include <utility>

#include "checker/cache_lines.h"
#include "checker/polling.h"
#include "checker/region_lock.h"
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
    run.threaded_ = run.shared_ && core.machine->launch.threads.count > 1;
    run.epoch_ = core.order.Now(Pipe::S);
    run.serial_ = static_cast<uint32_t>(run.emptyAt_ = core.calls);
}

void ScalarRun::End() {
    core_->scalarRun = nullptr;
    core_->nextLook = nextLook;
    Settle();
    progress_.reset();
}

void RecallClaims(const Core& core, Region& region, uint64_t begin, uint64_t end, bool writes) {
    ScalarRun::Recall(core, region, begin, end, writes);
}

void ScalarRun::Recall(const Core& core, Region& region, uint64_t begin, uint64_t end, bool writes) {
    for (auto next = region.claims.lower_bound(begin / kPageBytes * kPageBytes);
         next != region.claims.end() && next->first < end;) {
        const auto [run, index] = next++->second;
        Page& page = run->pages_[index];
        if (run == core.scalarRun || (!writes && page.claim == Claim::Loads)) continue;
        const PageLock lock(page, true);
        run->Settle(&page, &page + 1, &region);
    }
}

std::optional<bool> ScalarRun::Definition(const Region& region, const uint8_t* address, uint32_t bytes) {
    const auto offset = static_cast<uint64_t>(address - region.begin), at = offset % kPageBytes;
    if (!IsWhole(offset, bytes)) return {};
    Page* const page = slots_[SlotOf(&region, offset)];
    if (page == nullptr) return false;
    const PageLock lock(*page, threaded_);
    if ((page->tagged >> at / kLineBytes & 1) == 0) return false;
    if ((BitsOf(at, bytes) & ~page->defined[at / kLineBytes]) == 0) return true;
    if ((page->tags[kStored][at / sizeof(uint64_t)] & ElementMask(at, bytes)) != 0) return {};
    return false;
}

bool ScalarRun::AdmitUnderLock(Region& region, uint64_t offset, ScalarUse& use) {
    Page* const known = slots_[SlotOf(&region, offset)];
    Page& page = known != nullptr ? *known : AddPage(&region, offset);
    const RegionLock lock(*core_, region, page.begin, kPageBytes, use.stores);
    if (const Claim needed = use.stores ? Claim::LoadsAndStores : Claim::Loads; page.claim < needed) {
        Settle(&page, &page + 1, &region);
        page.claim = needed;
        if (shared_) region.claims.insert({page.begin, {this, static_cast<uint32_t>(&page - pages_.data())}});
        if (shared_ && use.stores && !progress_) progress_ = core_->order.ProgressOf(Pipe::S);
        Survey(page);
    }
    return AdmitTo<true>(page, offset % kPageBytes, use);
}

ScalarRun::Page& ScalarRun::AddPage(Region* region, uint64_t offset) {
    if (pageCount_ == kMostPages) {
        // A page costs as much as several accesses that are stated one by one.
        constexpr uint64_t kLeastCalls = 6 * kMostPages, kPauseCalls = 32 * kLeastCalls;
        if (core_->calls - emptyAt_ < kLeastCalls) core_->noRunBefore = core_->calls + kPauseCalls;
        Settle();
        emptyAt_ = core_->calls;
    }
    if (region != nullptr && std::count(regions_.begin(), regions_.end(), region) == 0) regions_.push_back(region);
    Page& page = pages_[pageCount_++];
    page.region = region;
    page.begin = offset / kPageBytes * kPageBytes;
    slots_[page.slot = SlotOf(region, offset)] = &page;
    page.tagged = page.written = 0;
    page.claim = Claim::None;
    page.busy.store(false, std::memory_order_relaxed);
    return page;
}

void ScalarRun::Survey(Page& page) {
    Region* const region = page.region;
    const uint64_t begin = page.begin;
    page.mayLoad.fill(~uint64_t{0});
    page.mayStore.fill(page.claim == Claim::Loads ? 0 : ~uint64_t{0});
    const auto stands = [&](const Access& earlier) {
        const Epoch epoch = earlier.epoch;
        return !(epoch.core == core_->block && epoch.pipe == Pipe::S) && !core_->order.Follows(Pipe::S, epoch);
    };
    const auto strike = [&](const Access& earlier, uint64_t from, uint64_t to) {
        if (region != nullptr && IsOutsideWrite(*core_, earlier))
            page.written |= (2u << (to - 1) / kLineBytes) - (1u << from / kLineBytes);
        if (!stands(earlier)) return;
        if (earlier.kind == Access::Kind::Read) return Strike(page.mayStore, from, to);
        Strike(page.mayLoad, from, to);
        // A store through the data cache meets every write to its line.
        const uint64_t unit = region != nullptr ? kLineBytes : 1;
        Strike(page.mayStore, from / unit * unit, (to + unit - 1) / unit * unit);
    };
    LocalMemory& chip = core_->memory;
    if (region == nullptr && !chip.deferred.Empty()) chip.deferred.Settle(chip.history, begin, begin + kPageBytes);
    if (region != nullptr) region->log.Settle(region->history, begin, begin + kPageBytes);
    const auto strikeAll = [&](const AccessRecord& record, uint64_t from, uint64_t to) {
        strike(record.write, from - begin, to - begin);
        for (const Access& other : record.since) strike(other, from - begin, to - begin);
    };
    if (region == nullptr) return chip.history.Visit(begin, begin + kPageBytes, strikeAll);
    region->history.Visit(begin, begin + kPageBytes, strikeAll);
    SurveyGlobal(page);
}

void ScalarRun::SurveyGlobal(Page& page) {
    const Region& region = *page.region;
    const uint64_t end = page.begin + kPageBytes;
    const uint64_t lines =
        LinesWithHazards(*core_, region, page.begin, end) | LinesWithNewFlags(*core_, region, page.begin, end);
    for (uint64_t line = 0; line < kLines; ++line) {
        if ((lines >> line & 1) != 0) page.mayLoad[line] = page.mayStore[line] = 0;
    }
    page.dirty = {};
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
    constexpr uint64_t kBlocks = kLineBytes / kBlockBytes;
    std::fill_n(page.blockStores.begin() + line * kBlocks, kBlocks, BlockStore{});
    const bool fromMemory =
        LoadLine(*core_, *page.region, page.begin / kLineBytes + line, (page.written >> line & 1) != 0);
    if (fromMemory && shared_ && !use.stores) NoteLook(*core_, *page.region, use.address, use.site);
}

void ScalarRun::Settle() {
    Page *const first = pages_.data(), *const last = first + pageCount_;
    if (remembersLocal_) Settle(first, last, nullptr);
    for (Region* region : regions_) {
        const RegionLock lock(*region);
        Settle(first, last, region);
    }
    regions_.clear();
    while (originCount_ > 0) origins_[originCount_--] = {};
    while (pageCount_ > 0) slots_[pages_[--pageCount_].slot] = nullptr;
}

void ScalarRun::Settle(Page* first, Page* last, Region* region) {
    for (const Layer layer : {kStored, kLoaded}) Settle(first, last, region, layer);
    if (region == nullptr) return;
    Settle(first, last, region, kCovered);
    for (Page* page = first; page != last; ++page) {
        if (page->region != region || page->claim == Claim::None) continue;
        if (page->claim == Claim::LoadsAndStores) SettleStores(*page);
        if (shared_) {
            auto claim = region->claims.lower_bound(page->begin);
            while (claim->second.run != this) ++claim;
            region->claims.erase(claim);
        }
        page->claim = Claim::None;
        page->tagged = page->written = 0;
        page->mayLoad = page->mayStore = {};
    }
}

// What the data cache and the polls need to know.
void ScalarRun::SettleStores(const Page& page) {
    for (uint64_t line = 0; line < kLines; ++line) {
        if (page.dirty[line] == 0) continue;
        StoredLine& stored = page.region->storedLines.Provide(page.begin / kLineBytes + line);
        stored.store = AccessFrom(origins_[page.lastStores[line]], true);
        stored.dirtyBytes |= page.dirty[line];
        for (uint64_t at = line * kLineBytes; shared_ && at < (line + 1) * kLineBytes; at += kBlockBytes) {
            const BlockStore& last = page.blockStores[at / kBlockBytes];
            const uint64_t offset = page.begin + at + last.at;
            if (last.bytes != 0)
                NoteFlagWriter(*page.region, offset, *progress_).NoteWrite(offset, last.before, last.bytes);
        }
    }
}

void ScalarRun::Settle(const Page* first, const Page* last, Region* region, Layer layer) {
    // Neighbouring bytes with one tag.
    struct Stretch {
        uint64_t begin = 0, end = 0;
        uint8_t tag = 0;
    } stretch;
    const auto close = [&] {
        if (stretch.tag != 0) Remember(layer, region, stretch.begin, stretch.end, origins_[stretch.tag]);
    };
    const auto add = [&](uint64_t begin, uint64_t bytes, uint8_t tag) {
        if (tag != stretch.tag || begin != stretch.end) close(), stretch = {begin, begin, tag};
        stretch.end += bytes;
    };
    for (const Page* page = first; page != last; ++page) {
        if (page->region != region) continue;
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
    close();
}

void ScalarRun::Remember(Layer layer, Region* region, uint64_t begin, uint64_t end, const Origin& origin) {
    if (layer == kCovered) return void(region->content.Assign(begin, end, {Content::State::Defined, origin.site}));
    Access access = AccessFrom(origin, layer == kStored);
    access.flagSized = region != nullptr && layer == kStored;
    const auto enterIn = [&](auto& history) {
        history.Update(begin, end, [&](AccessRecord& record, uint64_t, uint64_t) { record.Add(access); });
        history.JoinAt(end);
    };
    region != nullptr ? enterIn(region->history) : enterIn(core_->memory.history);
}

Access ScalarRun::AccessFrom(const Origin& origin, bool stores) const {
    return {origin.site, NameOf(stores, origin.byReference), epoch_, serial_,
            stores ? Access::Kind::Write : Access::Kind::Read};
}

}  // namespace opkiln::sim
