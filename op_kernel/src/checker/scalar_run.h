// Scalar loops over tensors: loads and stores that follow each other with no other call between them.
//
// Nothing else changes the checker's records during such a run. So it surveys each page once for the bytes whose
// access can neither be a finding nor order anything, lets those accesses through, and enters them in the records
// when it ends, neighbours as one. It refuses every other access. That one is stated as an instruction, which ends the
// run, as every call does.
//
// Other cores go on meanwhile, and no lock is kept between two accesses. Instead the run has a claim on each page of
// global memory. A core whose access conflicts with a claim recalls it: it enters what the run has done to that page,
// and the run has to survey the page again.
#pragma once

#include <atomic>
#include <thread>

#include "machine/machine.h"

namespace opkiln::sim {

inline const char* CallName(ScalarAccess access) {
    static constexpr const char* kNames[] = {"GetValue", "SetValue", "operator()", "ReadGmByPassDCache",
                                             "WriteGmByPassDCache"};
    return kNames[static_cast<int>(access)];
}

struct ScalarUse {
    uint8_t* address;  // for a load that is admitted, it becomes the place of the value
    uint32_t bytes;
    bool stores;
    bool byReference;
    Site site;
};

class ScalarRun {
public:
    static void Start(Core& core);
    void End();
    // See RecallClaims.
    static void Recall(const Core& core, Region& region, uint64_t begin, uint64_t end, bool writes);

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
        Page* page = slots_[SlotOf(nullptr, place)];
        if (kMaySurvey && page == nullptr) Survey(*(page = &AddPage(nullptr, place)));
        if (page == nullptr || !page->Allows(place, use)) return false;
        if (!use.stores && core.memory.definedness.BitsOf(place, use.bytes) != 0) return false;
        if (remembersLocal_ && !Tag<kMaySurvey>(*page, place % kPageBytes, use)) return false;
        if (use.stores) core.memory.definedness.Define(place, use.bytes);
        return true;
    }

    template <bool kMaySurvey>
    bool Admit(Core& core, const GlobalRef& tensor, ScalarUse& use) {
        const uint8_t* const address = use.address;
        const GlobalBuffer* buffer = Holder(core, tensor, use);
        if (buffer == nullptr || (!use.stores && core.PollMakesWay(address))) return false;
        if (buffer->region != nullptr && !AdmitWatched<kMaySurvey>(*buffer->region, use)) return false;
        if (use.stores) core.wroteGlobal = true;
        if (!use.stores) core.CountPoll(address);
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
    std::optional<bool> Definition(const Region& region, const uint8_t* address, uint32_t bytes);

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

    enum class Claim : uint8_t { None, Loads, LoadsAndStores };

    // The last store to a block, which may be a flag.
    struct BlockStore {
        uint8_t at;     // in the block
        uint8_t bytes;  // 0: none
        uint8_t before[sizeof(uint64_t)];
    };

    struct Page {
        bool Allows(uint64_t offset, const ScalarUse& use) const {
            return (BitsOf(offset, use.bytes) & ~(use.stores ? mayStore : mayLoad)[offset / kLineBytes % kLines]) == 0;
        }

        Region* region;  // null on chip
        uint64_t begin;  // in the history of its memory
        uint32_t slot;
        uint32_t tagged;   // a bit for each line whose tags have been cleared
        uint32_t written;  // and for each that has writes from outside the core's cache
        Claim claim;
        std::atomic<bool> busy;
        // A bit for each byte.
        std::array<uint64_t, kLines> mayLoad, mayStore, defined, dirty;
        std::array<uint8_t, kLines> lastStores;  // their tags
        std::array<BlockStore, kPageBytes / kBlockBytes> blockStores;
        // A byte for each byte: an index into `origins_`, or 0.
        uint64_t tags[kLayers][kPageBytes / sizeof(uint64_t)];
    };

    // A run needs this or the region's lock to use a page of global memory, and a recall needs both, that one first.
    class PageLock {
    public:
        PageLock(Page& page, bool needed) : busy_(page.busy) {
            while (needed && busy_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
        }
        ~PageLock() { busy_.store(false, std::memory_order_release); }

    private:
        std::atomic<bool>& busy_;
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

    uint8_t& LikelyTag(const ScalarUse& use) {
        return likelyTags_[(use.site.line * 2 + use.byReference) % likelyTags_.size()];
    }

    template <bool kMaySurvey>
    bool Tag(Page& page, uint64_t at, const ScalarUse& use) {
        uint8_t& tag = LikelyTag(use);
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

    template <bool kMaySurvey>
    bool AdmitWatched(Region& region, ScalarUse& use) {
        const auto offset = static_cast<uint64_t>(use.address - region.begin), at = offset % kPageBytes;
        if (!IsWhole(offset, use.bytes)) return false;
        if (Page* const page = slots_[SlotOf(&region, offset)]) {
            const PageLock lock(*page, threaded_);
            // To cache a line that has been written, the core must look at its history.
            const bool needsRegion = kMaySurvey && ((page->written & ~page->tagged) >> at / kLineBytes & 1) != 0;
            if (!needsRegion && AdmitTo<kMaySurvey>(*page, at, use)) return true;
        }
        return kMaySurvey && AdmitUnderLock(region, offset, use);
    }

    template <bool kMaySurvey>
    bool AdmitTo(Page& page, uint64_t at, ScalarUse& use) {
        const uint64_t line = at / kLineBytes, bits = BitsOf(at, use.bytes);
        if (!page.Allows(at, use) || (!use.stores && (bits & ~page.defined[line]) != 0)) return false;
        if (!Tag<kMaySurvey>(page, at, use)) return false;
        if (!use.stores) {
            // A flag's new value must not be seen without the record of its writer.
            if (threaded_) CopyElement(loaded_, use.address, use.bytes), use.address = loaded_;
            return true;
        }
        page.defined[line] |= bits;
        page.dirty[line] |= bits;
        page.lastStores[line] = LikelyTag(use);
        if (!shared_) return true;
        core_->looks.clear();
        BlockStore& last = page.blockStores[at / kBlockBytes];
        last.at = at % kBlockBytes;
        last.bytes = static_cast<uint8_t>(use.bytes);
        CopyElement(last.before, use.address, use.bytes);
        return true;
    }

    static const char* NameOf(bool stores, bool byReference) {
        return CallName(byReference ? ScalarAccess::Either : stores ? ScalarAccess::Store : ScalarAccess::Load);
    }

    bool AdmitUnderLock(Region& region, uint64_t offset, ScalarUse& use);
    Page& AddPage(Region* region, uint64_t offset);
    void Survey(Page& page);
    void SurveyGlobal(Page& page);
    // 0 if there is none left.
    uint8_t TagOf(const Origin& origin);
    void EnterLine(Page& page, uint64_t line, const ScalarUse& use);
    void Settle();
    // Those of the pages that are in `region`, which is locked, or on chip. Their claims end.
    void Settle(Page* first, Page* last, Region* region);
    void Settle(const Page* first, const Page* last, Region* region, Layer layer);
    void SettleStores(const Page& page);
    void Remember(Layer layer, Region* region, uint64_t begin, uint64_t end, const Origin& origin);
    Access AccessFrom(const Origin& origin, bool stores) const;

    Core* core_ = nullptr;
    uint32_t positions_ = 0;  // a bit for each that the scalar unit reaches
    bool remembersLocal_ = false;
    bool shared_ = false;    // whether the launch has other cores
    bool threaded_ = false;  // whether they may run at the same time
    uint32_t serial_ = 0;
    Epoch epoch_;
    std::optional<Progress> progress_;  // from its first store that other cores can see
    alignas(uint64_t) uint8_t loaded_[sizeof(uint64_t)];
    std::vector<Region*> regions_;  // of its pages
    size_t pageCount_ = 0;
    uint64_t emptyAt_ = 0;  // the core's calls when it last had no page
    size_t originCount_ = 0;
    std::array<uint8_t, 256> likelyTags_{};
    std::array<Origin, 256> origins_{};
    std::array<Page*, kGlobalSlots + kLocalSlots> slots_{};
    std::array<Page, kMostPages> pages_;
};

}  // namespace opkiln::sim
