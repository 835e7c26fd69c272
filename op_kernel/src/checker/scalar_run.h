// Scalar loops over tensors: loads and stores that follow each other with no other call between them.
//
// Nothing else changes the checker's records during such a run. So it surveys each page once for the bytes whose
// access can neither be a finding nor order anything, lets those accesses through, and enters them in the records
// when it ends, neighbours as one. It refuses every other access. That one is stated as an instruction, which ends the
// run, as every call does. A run holds the lock of each region that it has surveyed, so other cores see all of it or
// none.
#pragma once

#include "machine/machine.h"

namespace opkiln::sim {

inline const char* CallName(ScalarAccess access) {
    static constexpr const char* kNames[] = {"GetValue", "SetValue", "operator()", "ReadGmByPassDCache",
                                             "WriteGmByPassDCache"};
    return kNames[static_cast<int>(access)];
}

struct ScalarUse {
    uint8_t* address;
    uint32_t bytes;
    bool stores;
    bool byReference;
    Site site;
};

class ScalarRun {
public:
    static void Start(Core& core);
    void End();

    // Whether the element is in order as far as its tensor goes: in a buffer that the kernel holds, and aligned.
    bool Reaches(const Core& core, const LocalRef& tensor, const uint8_t* address, uint32_t bytes) const {
        if ((positions_ >> static_cast<int>(tensor.position) & 1) == 0) return false;
        if (!IsWhole(reinterpret_cast<uintptr_t>(address), bytes)) return false;
        const Allocation& allocation = core.buffers.allocations[tensor.allocation];
        return !core.checks || tensor.serial == 0 ||
               (allocation.tensor.serial == tensor.serial && allocation.IsUsable());
    }

    // These check and remember an access, or refuse it. Unless `kMaySurvey`, they call nothing, and also refuse what
    // they have yet to look into.
    template <bool kMaySurvey>
    bool Admit(Core& core, const LocalRef& tensor, const ScalarUse& use) {
        if (!Reaches(core, tensor, use.address, use.bytes)) return false;
        if (!core.checks) return true;
        const size_t place = core.memory.Locate(use.address);
        Page* const page = Allowing<kMaySurvey>(nullptr, place, use);
        if (page == nullptr || (!use.stores && core.memory.definedness.BitsOf(place, use.bytes) != 0)) return false;
        if (remembersLocal_ && !Tag<kMaySurvey>(*page, place % kPageBytes, use)) return false;
        if (use.stores) core.memory.definedness.Define(place, use.bytes);
        return true;
    }

    template <bool kMaySurvey>
    bool Admit(Core& core, const GlobalRef& tensor, const ScalarUse& use) {
        const GlobalBuffer* buffer = Holder(core, tensor, use);
        if (buffer == nullptr || (!use.stores && core.PollMakesWay(use.address))) return false;
        if (buffer->region != nullptr && !AdmitWatched<kMaySurvey>(core, *buffer->region, use)) return false;
        if (use.stores) core.wroteGlobal = true;
        if (!use.stores) core.CountPoll(use.address);
        return true;
    }

    // The buffer that the access is held to, if it is within that and aligned.
    static const GlobalBuffer* Holder(const Core& core, const GlobalRef& tensor, const ScalarUse& use) {
        for (const GlobalBuffer& buffer : core.machine->global.Buffers()) {
            if (!buffer.Holds(tensor.anchor) || !buffer.Allows(use.address, use.bytes, use.stores)) continue;
            return IsWhole(static_cast<uint64_t>(use.address - buffer.data), use.bytes) ? &buffer : nullptr;
        }
        return nullptr;
    }

    // True if the run knows the element to be defined, and false if the region's record must be asked. Nothing if that
    // record may be behind.
    std::optional<bool> Definition(const Region& region, const uint8_t* address, uint32_t bytes) const;

    uint64_t nextLook = 0;  // the core's, whose own is 0 so that its next call ends the run

private:
    static constexpr uint64_t kPageBytes = 512;
    static constexpr uint64_t kLines = kPageBytes / kLineBytes;
    static constexpr size_t kMostPages = 512;
    static constexpr uint32_t kGlobalSlots = 4 * kMostPages;
    static constexpr uint32_t kLocalSlots = LocalMemory::kWindowBytes / 2 / kPageBytes;

    // The calls that a byte's last store, its last load since, and the last that may have given it its value came from.
    enum Layer { kStored, kLoaded, kCovered, kLayers };

    struct Origin {
        bool operator==(const Origin& other) const { return site == other.site && byReference == other.byReference; }

        Site site;
        bool byReference;
    };

    struct Page {
        Region* region;  // null on chip
        uint64_t begin;  // in the history of its memory
        uint32_t slot;
        uint32_t tagged;  // a bit for each line whose tags have been cleared
        // A bit for each byte.
        std::array<uint64_t, kLines> mayLoad, mayStore, defined;
        std::array<StoredLine*, kLines> storedLines;
        std::array<WrittenFlag*, kPageBytes / kBlockBytes> flags;
        // A byte for each byte: an index into `origins_`, or 0.
        uint64_t tags[kLayers][kPageBytes / sizeof(uint64_t)];
    };

    // Whether it is 1, 2, 4 or 8 bytes on their own boundary.
    static bool IsWhole(uint64_t offset, uint32_t bytes) { return bytes <= 8 && ((offset | bytes) & (bytes - 1)) == 0; }
    static uint64_t BitsOf(uint64_t offset, uint32_t bytes) {
        return ((uint64_t{1} << bytes) - 1) << offset % kLineBytes;
    }

    // The slot that has the page, or the empty one that is to. Each page of the unified buffer has its own.
    uint32_t SlotOf(const Region* region, uint64_t offset) const {
        if (region == nullptr) return kGlobalSlots + offset / kPageBytes % kLocalSlots;
        constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
        const uint64_t hash = (offset / kPageBytes + reinterpret_cast<uintptr_t>(region)) * kGoldenRatio;
        for (auto slot = static_cast<uint32_t>(hash / (UINT64_MAX / kGlobalSlots + 1));;
             slot = (slot + 1) % kGlobalSlots) {
            const Page* page = slots_[slot];
            if (page == nullptr || (page->begin == offset / kPageBytes * kPageBytes && page->region == region))
                return slot;
        }
    }

    // The page, if nothing that came before stands in the way of the access.
    template <bool kMaySurvey>
    Page* Allowing(Region* region, uint64_t offset, const ScalarUse& use) {
        Page* page = slots_[SlotOf(region, offset)];
        if (kMaySurvey && page == nullptr) page = Survey(region, offset / kPageBytes * kPageBytes);
        if (page == nullptr) return nullptr;
        const uint64_t allowed = (use.stores ? page->mayStore : page->mayLoad)[offset / kLineBytes % kLines];
        return (BitsOf(offset, use.bytes) & ~allowed) == 0 ? page : nullptr;
    }

    template <bool kMaySurvey>
    bool Tag(Page& page, uint64_t at, const ScalarUse& use) {
        uint8_t& tag = likelyTags_[(use.site.line * 2 + use.byReference) % likelyTags_.size()];
        const Origin& origin = origins_[tag];
        if (!(origin == Origin{use.site, use.byReference})) {
            if (!kMaySurvey || (tag = TagOf({use.site, use.byReference})) == 0) return false;
        }
        if ((page.tagged >> at / kLineBytes & 1) == 0) {
            if (!kMaySurvey) return false;
            EnterLine(page, at / kLineBytes, use);
        }
        const uint64_t mask = ElementMask(at, use.bytes), tags = tag * uint64_t{0x0101010101010101} & mask;
        const auto put = [&](Layer layer, uint64_t value) {
            uint64_t& word = page.tags[layer][at / sizeof(uint64_t)];
            word = (word & ~mask) | value;
        };
        put(kLoaded, use.stores ? 0 : tags);
        if (use.stores) put(kStored, tags);
        if (page.region != nullptr && (use.stores || use.byReference)) put(kCovered, tags);
        return true;
    }

    // What the data cache and the polls need is not put off, but their entries are looked up only once.
    template <bool kMaySurvey>
    bool AdmitWatched(Core& core, Region& region, const ScalarUse& use) {
        const auto offset = static_cast<uint64_t>(use.address - region.begin);
        Page* const page = IsWhole(offset, use.bytes) ? Allowing<kMaySurvey>(&region, offset, use) : nullptr;
        if (page == nullptr) return false;
        const uint64_t at = offset % kPageBytes, line = at / kLineBytes, bits = BitsOf(at, use.bytes);
        if (!use.stores) return (bits & ~page->defined[line]) == 0 && Tag<kMaySurvey>(*page, at, use);
        StoredLine*& stored = page->storedLines[line];
        WrittenFlag*& flag = page->flags[at / kBlockBytes];
        const bool prepared = stored != nullptr && (flag != nullptr || !shared_);
        if (!(prepared || kMaySurvey) || !Tag<kMaySurvey>(*page, at, use)) return false;
        if (kMaySurvey && !prepared) PrepareStore(*page, at);
        page->defined[line] |= bits;
        stored->store.site = use.site;
        stored->store.call = NameOf(use.stores, use.byReference);
        stored->dirtyBytes |= bits;
        if (!shared_) return true;
        core.looks.clear();
        flag->NoteWrite(offset, use.address, use.bytes);
        return true;
    }

    static const char* NameOf(bool stores, bool byReference) {
        return CallName(byReference ? ScalarAccess::Either : stores ? ScalarAccess::Store : ScalarAccess::Load);
    }

    // Null if the region cannot be had without waiting.
    Page* Survey(Region* region, uint64_t begin);
    void SurveyGlobal(Page& page);
    bool Hold(Region& region);
    // 0 if there is none left.
    uint8_t TagOf(const Origin& origin);
    void EnterLine(Page& page, uint64_t line, const ScalarUse& use);
    void PrepareStore(Page& page, uint64_t at);
    void Settle();
    void Settle(Layer layer);
    void Remember(Layer layer, Region* region, uint64_t begin, uint64_t end, const Origin& origin);
    Access AccessFrom(const Origin& origin, bool stores) const;

    Core* core_ = nullptr;
    uint32_t positions_ = 0;  // a bit for each that the scalar unit reaches
    bool remembersLocal_ = false;
    bool shared_ = false;  // whether the launch has other cores
    uint32_t serial_ = 0;
    std::vector<Region*> held_;
    size_t pageCount_ = 0;
    size_t originCount_ = 0;
    std::array<uint8_t, 256> likelyTags_{};
    std::array<Origin, 256> origins_{};
    std::array<Page*, kGlobalSlots + kLocalSlots> slots_{};
    std::array<Page, kMostPages> pages_;
};

}  // namespace opkiln::sim
