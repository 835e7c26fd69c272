// The end of a SIMT function, where the checker of pipes and cores learns which bytes its threads have touched.
#include <numeric>

#include "checker/watch.h"
#include "machine/arrays.h"
#include "machine/code_sites.h"
#include "simt/thread_block.h"

namespace opkiln::sim::simt {
namespace {

// Joins neighbouring bytes. A run ends where a line starts with the work of another place in the code.
OPKILN_IN_THREAD void AddRun(Run run, std::vector<Run>& runs) {
    if (runs.empty() || runs.back().end != run.begin || runs.back().origin != run.origin) return runs.push_back(run);
    runs.back().end = run.end;
}

OPKILN_IN_THREAD void AddRuns(const Shadow::Page& page, Touch touch, std::vector<Run>& runs) {
    uintptr_t address = page.address;
    if (const Shadow::Sweep& sweep = page.sweep; page.record == nullptr) {
        if (sweep.touch == touch) AddRun({address + sweep.begin, address + sweep.end, sweep.next.origin}, runs);
        return;
    }
    for (const Shadow::Line& line : page.record->lines) {
        // A write conflicts with all that a read does.
        for (uint64_t bytes = line[touch] & ~(touch == Touch::Read ? line[Touch::Write] : 0); bytes != 0;) {
            const uint64_t past = bytes + (bytes & -bytes);
            const uintptr_t begin = address + __builtin_ctzll(bytes);
            const uintptr_t end = address + (past != 0 ? __builtin_ctzll(past) : Shadow::kLineBytes);
            AddRun({begin, end, page.record->MarkAt(begin, RoleOf(touch)).origin}, runs);
            bytes &= past;
        }
        address += Shadow::kLineBytes;
    }
}

// States the runs as one read of many equal pieces, if that pays and the checker takes it.
bool ReadAsPieces(const Instruction& threads, const GlobalBuffer& buffer, const Run* first, const Run* last) {
    constexpr uint64_t kMostPiecesPerRun = 8;
    uint64_t piece = 0, total = 0;
    for (const Run* run = first; run != last; total += run->end - run->begin, ++run)
        piece = std::gcd(piece, run->end - run->begin);
    if (total / piece > kMostPiecesPerRun * static_cast<uint64_t>(last - first)) return false;
    std::vector<uint32_t> places;
    places.reserve(total / piece);
    for (const Run* run = first; run != last; ++run) {
        for (uintptr_t at = run->begin; at < run->end; at += piece)
            places.push_back(static_cast<uint32_t>(at - first->begin));
    }
    return WatchScatteredRead(threads, buffer, reinterpret_cast<uint8_t*>(first->begin), std::move(places), piece);
}

Operand OperandOf(Core& core, Touch touch, uint8_t* begin, uint64_t bytes, const GlobalBuffer* buffer) {
    Operand operand{};
    operand.data = operand.address = begin;
    operand.role = "a pointer";
    operand.footprint = Footprint::Contiguous(operand.extent = bytes);
    operand.memory = &core.memory;
    operand.global = buffer;
    operand.kind = touch == Touch::VolatileWrite ? Access::Kind::Write : static_cast<Access::Kind>(touch);
    return operand;
}

void StoreAsPieces(const Instruction& threads, Touch touch, bool ordered, const GlobalBuffer& buffer, const Run* first,
                   const Run* last) {
    std::vector<Piece> pieces;
    pieces.reserve(static_cast<size_t>(last - first));
    for (const Run* run = first; run != last; ++run)
        pieces.push_back({run->begin - first->begin, run->end - first->begin});
    auto* const begin = reinterpret_cast<uint8_t*>(first->begin);
    WatchScatteredStore(threads, OperandOf(threads.core, touch, begin, pieces.back().end, &buffer), pieces, ordered);
}

}  // namespace

void Watch::Finish(Site site) {
    if (block_.core.checks) CheckCapacity(site);
    if (shadow_ != nullptr) HandOver(true);
    shadow_.reset();
}

void Watch::Relieve() {
    constexpr size_t kMostLines = (4 << 20) / Shadow::kLineBytes;
    if (shadow_ == nullptr || shadow_->touchedLines <= kMostLines) return;
    HandOver(false);
    shadow_->Clear();
    CloseShortcuts();
}

void Watch::HandOver(bool isLast) {
    if (store_) SettleStore();
    // The pages are large and far apart, so each is visited once, and the runs of all kinds grow side by side.
    std::vector<std::pair<uintptr_t, const Shadow::Page*>> pages;
    pages.reserve(shadow_->pages.size());
    for (const Shadow::Page* page : shadow_->pages) {
        // Nothing outlives the threads in the unified buffer of a SIMT kernel.
        if (!isLast || grid_ == nullptr || !IsInUnifiedWindow(block_.core, reinterpret_cast<void*>(page->address)))
            pages.emplace_back(page->address, page);
    }
    std::sort(pages.begin(), pages.end());
    constexpr Touch kTouches[] = {Touch::Read, Touch::Atomic, Touch::Write, Touch::VolatileWrite};
    std::vector<Run> runs[std::size(kTouches)];
    for (const auto& [address, page] : pages) {
        for (size_t kind = 0; kind < std::size(kTouches); ++kind) AddRuns(*page, kTouches[kind], runs[kind]);
    }
    for (size_t kind = 0; kind < std::size(kTouches); ++kind) {
        HandOverScattered(kTouches[kind], runs[kind]);
        for (const Run& run : runs[kind]) {
            HandOver(kTouches[kind], reinterpret_cast<uint8_t*>(run.begin), reinterpret_cast<uint8_t*>(run.end),
                     SiteOfCall(origins_[run.origin].code));
        }
    }
}

// States many runs of one place in the code and one buffer at once, and removes them.
void Watch::HandOverScattered(Touch touch, std::vector<Run>& runs) {
    constexpr ptrdiff_t kLeastRuns = 16;
    const bool reads = touch == Touch::Read, ordered = IsOrdered(touch);
    if (static_cast<ptrdiff_t>(runs.size()) < kLeastRuns || (reads && !ordered)) return;
    const auto byOrigin = [](const Run& a, const Run& b) { return a.origin < b.origin; };
    if (!std::is_sorted(runs.begin(), runs.end(), byOrigin)) std::stable_sort(runs.begin(), runs.end(), byOrigin);
    std::vector<Run> left;
    for (const Run *first = runs.data(), *const end = first + runs.size(), *last; first != end; first = last) {
        const Extent extent = Locate(reinterpret_cast<uint8_t*>(first->begin), 1, !reads);
        const uintptr_t limit = std::min(reinterpret_cast<uintptr_t>(extent.end), first->begin + UINT32_MAX);
        last = std::find_if(first + 1, end,
                            [&](const Run& run) { return run.origin != first->origin || run.end > limit; });
        const Instruction threads(block_.core, kThreadsCall, Pipe::V, SiteOfCall(origins_[first->origin].code));
        const bool many = extent.global != nullptr && last - first >= kLeastRuns;
        if (many && !reads) {
            StoreAsPieces(threads, touch, ordered, *extent.global, first, last);
        } else if (!many || !ReadAsPieces(threads, *extent.global, first, last)) {
            left.insert(left.end(), first, last);
        }
    }
    runs = std::move(left);
}

// Otherwise the blocks may have arranged an order among themselves.
bool Watch::IsOrdered(Touch touch) const { return touch != Touch::VolatileWrite && !block_.order.fencedAcrossBlocks; }

void Watch::CheckCapacity(Site site) const {
    constexpr uint64_t kLeastCacheBytes = 32 << 10;
    Core& core = block_.core;
    const uint64_t used = ArrayBytes(core) + (grid_ != nullptr ? grid_->dynamicBytes : 0);
    const uint64_t most = core.machine->ubBytes - kLeastCacheBytes;
    if (used > most) {
        core.Report(rules::kCapacity, site,
                    "arrays and dynamic memory take %lu bytes of UB; beside the data cache of SIMT threads it has %lu",
                    used, most);
    }
}

void Watch::HandOver(Touch touch, uint8_t* begin, uint8_t* end, Site site) {
    Core& core = block_.core;
    const Instruction instruction(core, kThreadsCall, Pipe::V, site);
    while (begin < end) {
        const Extent extent = Locate(begin, 1, touch != Touch::Read);
        const auto bytes = static_cast<uint64_t>(std::min(end, extent.end) - begin);
        const LocalRef placed{begin, static_cast<int64_t>(bytes), 0, 0, Position::VECCALC};
        Operand operand = OperandOf(core, touch, begin, bytes, extent.global);
        if (extent.global == nullptr) {
            operand.local = extent.allocation != nullptr ? &extent.allocation->tensor : &placed;
            WatchLocal(instruction, operand);
        } else if (IsOrdered(touch)) {
            WatchGlobal(instruction, operand);
        }
        if (touch != Touch::Read) StoreUndefined(instruction, operand);
        begin += bytes;
    }
}

}  // namespace opkiln::sim::simt
