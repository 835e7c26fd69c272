#include "simt/watch.h"

#include <cstring>

#include "checker/region_lock.h"
#include "checker/results.h"
#include "machine/code_sites.h"
#include "simt/thread_block.h"

namespace opkiln::sim::simt {
namespace {

constexpr Rule kThreadBounds{"out-of-bounds", "check the index, and let the threads past the end of the data return"};
constexpr Rule kThreadAlignment{"misaligned", "keep the address a multiple of the size of what it points to"};
constexpr Rule kThreadUndefined{"uninitialized", "write those bytes first, and put a barrier after the writes"};
constexpr Rule kThreadRace{"race", "put asc_syncthreads between the two, or make both atomic"};

bool Stores(Touch touch) { return touch == Touch::Write || touch == Touch::VolatileWrite; }

}  // namespace

void Watch::Start(const Grid* grid, const void* frame) {
    grid_ = grid;
    frame_ = static_cast<const uint8_t*>(frame);
    globalBytes = 0;
    store_.reset();
    shadow_.reset();
    if (block_.watched && block_.core.checks) shadow_ = Spares<Shadow>::Borrow();
    for (Origin& origin : origins_) origin.extent = {};
    CloseShortcuts();
}

void Watch::CloseShortcuts() {
    for (const Origin& origin : origins_) shortcuts_[SlotOf(origin.code)].code = nullptr;
}

inline uint16_t Watch::FindOrigin(const void* code, Touch touch) {
    Shortcut& shortcut = shortcuts_[SlotOf(code)];
    if (shortcut.origin < origins_.size() && origins_[shortcut.origin].code == code) return shortcut.origin;
    const auto isIt = [&](const Origin& origin) { return origin.code == code; };
    shortcut.code = nullptr;
    shortcut.origin = static_cast<uint16_t>(std::find_if(origins_.begin(), origins_.end(), isIt) - origins_.begin());
    if (shortcut.origin == origins_.size()) origins_.push_back({code, touch, {}});
    return shortcut.origin;
}

inline void Watch::OpenShortcut(uint16_t origin, size_t bytes, Shadow::Page* page) {
    const auto& [code, touch, extent] = origins_[origin];
    const auto first = reinterpret_cast<uintptr_t>(extent.begin);
    // A shortcut does not count for the profile, and it tests the alignment of the address, not of the offset.
    if (block_.core.profiled != nullptr || (first & (std::min<size_t>(bytes, 8) - 1)) != 0) return;
    const auto lastOffset = static_cast<uintptr_t>(extent.end - extent.begin) - bytes;
    shortcuts_[SlotOf(code)] = {code, first, lastOffset, page, origin};
}

OPKILN_HOT_PATH void Watch::See(uint8_t* address, size_t bytes, Touch touch, uint32_t alignment, const void* code) {
    if (store_) SettleStore();
    const uint16_t origin = FindOrigin(code, touch);
    const Mark mark = block_.MarkFor(origin);
    Extent& extent = origins_[origin].extent;
    if (!extent.Holds(address, bytes)) extent = Admit(address, bytes, mark);
    if (!extent.shadowed) OpenShortcut(origin, bytes, nullptr);
    if (extent.global == nullptr && !extent.shadowed) return;
    ++block_.operations;
    if (extent.global != nullptr) globalBytes += bytes;
    // A device aligns every buffer, so only the offset counts.
    if ((static_cast<size_t>(address - extent.begin) & (alignment - 1)) != 0) {
        if (Finding* finding = Note(kThreadAlignment, address, bytes, mark)) {
            finding->message = Format("%s %zu bytes at byte %ld of %s", Describe(mark).c_str(), bytes,
                                      finding->firstByte, finding->buffer.c_str());
        }
        block_.core.Halt();
    }
    if (!extent.shadowed || !block_.core.checks) return;
    for (size_t done = 0, part; done < bytes; done += part) {
        const size_t room = Shadow::kLineBytes - reinterpret_cast<uintptr_t>(address + done) % Shadow::kLineBytes;
        part = std::min(bytes - done, room);
        Remember(address + done, static_cast<uint32_t>(part), mark);
    }
    OpenShortcut(origin, bytes, shadow_->Find(reinterpret_cast<uintptr_t>(address)));
}

inline void Watch::Remember(uint8_t* address, uint32_t bytes, Mark mark) {
    const auto first = reinterpret_cast<uintptr_t>(address);
    Shadow::Page* const page = shadow_->Find(first);
    const bool swept = page != nullptr ? shadow_->ExtendSweep(*page, first, bytes, mark)
                                       : shadow_->StartSweep(first, bytes, mark, TouchOf(mark));
    swept ? CheckDefined(address, bytes, mark) : Compare(address, bytes, mark);
}

// With the earlier touches of these bytes, which it then joins.
inline void Watch::Compare(uint8_t* address, uint32_t bytes, Mark mark) {
    const auto first = reinterpret_cast<uintptr_t>(address);
    Shadow::Record& record = shadow_->Provide(first, static_cast<uint32_t>(__builtin_ctzll(first | bytes)));
    Shadow::Line& line = record.LineAt(first);
    const Touch touch = TouchOf(mark);
    const uint64_t bits = Shadow::BitsOf(first, bytes), wasRead = line.Read(), wasWritten = line.Written();
    const bool written = (wasWritten & bits) == bits;
    shadow_->touchedLines += (wasRead | wasWritten) == 0;
    line[touch] |= bits;
    Mark rival{};
    for (uintptr_t at = first; at < first + bytes; at += 1u << record.shift) {
        const uint64_t bit = Shadow::BitsOf(at, 1);
        const auto markOf = [&](Role role, uint64_t has) {
            return (has & bit) != 0 ? record.MarkAt(at, role) : Mark{};
        };
        const Mark read = markOf(kReader, wasRead), write = markOf(kWriter, wasWritten);
        for (const Mark earlier : {markOf(kSharer, line.shared), read, write}) {
            if (Conflicts(earlier, mark)) rival = earlier;
        }
        const Mark own = Writes(touch) ? write : read;
        const bool shares = own.time != 0 && TouchOf(own) == touch &&
                            (touch == Touch::Read || touch == Touch::Atomic) &&
                            !block_.order.Follows(mark.thread, own.thread, own.time);
        if (shares) line.shared |= Shadow::BitsOf(at, 1u << record.shift);
        record.MarkAt(at, shares ? kSharer : RoleOf(touch)) = mark;
    }
    if (!written) CheckDefined(address, bytes, mark);
    if (rival.time == 0) return;
    if (!Stores(touch) || !written) return ReportRace(address, bytes, rival, mark);
    store_ = {address, bytes, rival, mark, {}};
    std::memcpy(store_->before.data(), address, bytes);
}

inline bool Watch::Conflicts(Mark earlier, Mark later) const {
    const ThreadOrder& order = block_.order;
    if (earlier.time == 0 || order.Follows(later.thread, earlier.thread, earlier.time)) return false;
    if (order.HasFenced(earlier.thread) || order.HasFenced(later.thread)) return false;
    const Touch first = TouchOf(earlier), second = TouchOf(later);
    if (!Writes(first) && !Writes(second)) return false;
    if (first == Touch::Atomic && second == Touch::Atomic) return false;
    if (first >= Touch::VolatileWrite && second >= Touch::VolatileWrite) return false;
    // Warps may signal to each other that way. The threads of one meet at such accesses, which orders them.
    const bool isVolatile = first >= Touch::VolatileWrite || second >= Touch::VolatileWrite;
    const bool isAtomic = first == Touch::Atomic || second == Touch::Atomic;
    return !isVolatile || (!isAtomic && earlier.thread / kWarpLanes == later.thread / kWarpLanes);
}

OPKILN_SIDE_PATH void Watch::SettleStore() {
    if (std::memcmp(store_->before.data(), store_->address, store_->bytes) != 0)
        ReportRace(store_->address, store_->bytes, store_->earlier, store_->later);
    store_.reset();
}

OPKILN_SIDE_PATH void Watch::ReportRace(uint8_t* address, uint32_t bytes, Mark earlier, Mark later) const {
    Finding* finding = Note(kThreadRace, address, bytes, later, SiteOf(earlier));
    if (finding == nullptr) return;
    finding->related = Describe(earlier);
    finding->message =
        Format("%s bytes that %s, and nothing orders the two", Describe(later).c_str(), finding->related.c_str());
}

// Stores that have no call-out leave the checker's record behind, so the bytes must also hold their poison.
inline void Watch::CheckDefined(uint8_t* address, uint32_t bytes, Mark mark) const {
    if (!Stores(TouchOf(mark)) && *address == OPKILN_POISON_BYTE) CheckPoisoned(address, bytes, mark);
}

OPKILN_SIDE_PATH void Watch::CheckPoisoned(uint8_t* address, uint32_t bytes, Mark mark) const {
    if (std::count(address, address + bytes, OPKILN_POISON_BYTE) != bytes) return;
    const GlobalBuffer* buffer = origins_[mark.origin].extent.global;
    bool undefined = false;
    if (buffer != nullptr) {
        // Another block may have written it and not yet handed that over, which a short value could hide.
        const bool mayBeUnwritten = buffer->Is(OPKILN_BUFFER_UNDEFINED) && bytes >= sizeof(uint32_t);
        const RegionLock lock(block_.core, *buffer->region, address - buffer->region->begin, bytes, false);
        ForEachContent(*buffer->region, address, bytes, [&](const Content& content, const uint8_t*, const uint8_t*) {
            undefined |= content.state == Content::State::Undefined ||
                         (content.state == Content::State::Untouched && mayBeUnwritten);
        });
    } else {
        const LocalMemory& memory = block_.core.memory;
        uint8_t bits[Shadow::kLineBytes];
        memory.definedness.Load(memory.Locate(address), bytes, bits);
        undefined = !AllZero(bits, bytes);
    }
    if (Finding* finding = undefined ? Note(kThreadUndefined, address, bytes, mark) : nullptr) {
        finding->message = Format("%s bytes %ld to %ld of %s, which nothing has written", Describe(mark).c_str(),
                                  finding->firstByte, finding->endByte, finding->buffer.c_str());
    }
    // It would wait for ever for a flag that was never set.
    if (undefined && TouchOf(mark) == Touch::VolatileRead) block_.core.Halt();
}

OPKILN_SIDE_PATH Watch::Extent Watch::Admit(uint8_t* address, size_t bytes, Mark mark) const {
    const bool write = Writes(TouchOf(mark));
    const Extent extent = Locate(address, bytes, write);
    const bool allowed = !write || extent.global == nullptr || extent.global->Is(OPKILN_BUFFER_WRITABLE);
    const bool inside = extent.Holds(address, bytes);
    if (inside && allowed) return extent;
    if (Finding* finding = Note(inside ? rules::kReadOnly : kThreadBounds, address, bytes, mark)) {
        const char* const name = finding->buffer.c_str();
        finding->message = Describe(mark) + (inside ? Format(" to %s, which this launch may only read", name)
                                             : extent.begin == nullptr
                                                 ? Format(" at %p, which is in no buffer of the launch", address)
                                                 : Format(" bytes %ld to %ld of %s, which has %ld", finding->firstByte,
                                                          finding->endByte, name, extent.end - extent.begin));
    }
    block_.core.Halt();
}

OPKILN_SIDE_PATH Finding* Watch::Note(const Rule& rule, uint8_t* address, size_t bytes, Mark mark,
                                      Site relatedSite) const {
    Finding* finding = block_.core.Note(rule, SiteOf(mark), relatedSite);
    if (finding == nullptr) return nullptr;
    finding->pipe = Pipe::V;
    const Extent extent = Locate(address, bytes, Writes(TouchOf(mark)));
    if (extent.begin == nullptr) return finding;
    finding->buffer = extent.global != nullptr       ? extent.global->name
                      : extent.allocation != nullptr ? NameOf(*extent.allocation)
                      : grid_ != nullptr             ? "dynamic UB"
                                                     : "UB in use";
    finding->firstByte = address - extent.begin;
    finding->endByte = finding->firstByte + static_cast<int64_t>(bytes);
    return finding;
}

OPKILN_SIDE_PATH std::string Watch::Describe(Mark mark) const {
    const Touch touch = TouchOf(mark);
    return block_.NameOf(mark.thread) + (touch == Touch::Atomic ? " updates atomically"
                                         : Writes(touch)        ? " writes"
                                                                : " reads");
}

Site Watch::SiteOf(Mark mark) const { return SiteOfCall(origins_[mark.origin].code); }

}  // namespace opkiln::sim::simt
