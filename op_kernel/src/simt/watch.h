// Checks each load, store and atomic of a SIMT function as it happens: its bounds, and races with the other threads.
// When the function ends, what it touched goes to the rest of the checker as the work of the vector pipe.
#pragma once

#include <optional>

#include "instructions/instruction.h"
#include "opkiln/engine/simt.h"
#include "simt/shadow.h"
#include "simt/spares.h"

namespace opkiln::sim::simt {

// Neighbouring bytes that one place in the code has touched.
struct Run {
    uintptr_t begin, end;
    uint16_t origin;
};

inline constexpr uint64_t kPoisonWord = UINT64_MAX / 0xFF * OPKILN_POISON_BYTE;

// Whether an address was meant for the unified buffer, even if it is outside.
inline bool IsInUnifiedWindow(const Core& core, const void* address) {
    const uint8_t* const first = core.memory.Base(OPKILN_MEMORY_UB) - LocalMemory::kWindowBytes;
    return static_cast<size_t>(static_cast<const uint8_t*>(address) - first) < 2 * LocalMemory::kWindowBytes;
}

// What the call-outs know of a load or store in the code, whose size never changes.
struct Shortcut {
    const void* code;  // null: closed
    uintptr_t first;
    uintptr_t lastOffset;
    Shadow::Page* page;  // the last that it went to; null if the memory has no shadow
    uint16_t origin;
};

class Watch {
public:
    explicit Watch(ThreadBlock& block) : block_(block) {}

    // The core's own stack lies above `frame`.
    void Start(const Grid* grid, const void* frame);
    // `code` is where the call-out returns to. Each such place makes one kind of touch.
    void See(uint8_t* address, size_t bytes, Touch touch, uint32_t alignment, const void* code);
    // Null unless the bytes are aligned, and within the memory that this place in the code went to last.
    template <uint32_t kBytes>
    Shortcut* FindShortcut(const void* address, const void* code);
    // These record an access that races with nothing and reads nothing undefined. If in doubt, they only return false.
    template <uint32_t kBytes, bool kWrite>
    bool SweepOn(const ThreadBlock& block, const void* address, const Shortcut& shortcut);
    template <uint32_t kBytes, bool kWrite>
    bool RememberIfHarmless(const ThreadBlock& block, const void* address, const Shortcut& shortcut);
    // Whether a thread has touched the page of `address`, in which case the shortcut now has that.
    bool TurnPage(Shortcut& shortcut, const void* address) const;
    // Hands over early, and forgets, once the threads have touched a great deal.
    void Relieve();
    void Finish(Site site);

    uint64_t globalBytes = 0;

private:
    // Bytes that threads may use: a buffer of the launch, an array or buffer of UB, or the kernel's own variables.
    struct Extent {
        bool Holds(const uint8_t* address, size_t bytes) const { return address >= begin && address + bytes <= end; }

        uint8_t* begin = nullptr;
        uint8_t* end = nullptr;
        const GlobalBuffer* global = nullptr;
        const Allocation* allocation = nullptr;
        bool shadowed = false;
    };

    // A load or store in the code, with the memory that it went to last.
    struct Origin {
        const void* code;
        Touch touch;
        Extent extent;
    };

    struct Conflict {
        uint8_t* address;
        uint32_t bytes;
        Mark earlier, later;
        std::array<uint8_t, Shadow::kLineBytes> before;
    };

    static constexpr size_t kOriginSlots = 512;

    static size_t SlotOf(const void* code) { return reinterpret_cast<uintptr_t>(code) / 4 % kOriginSlots; }
    uint16_t FindOrigin(const void* code, Touch touch);
    void OpenShortcut(uint16_t origin, size_t bytes, Shadow::Page* page);
    void CloseShortcuts();
    Touch TouchOf(Mark mark) const { return origins_[mark.origin].touch; }
    Extent Locate(uint8_t* address, size_t bytes, bool write) const;
    bool IsOwn(const uint8_t* address) const;
    Extent OwnExtent(uint8_t* address, size_t bytes) const;
    Extent LocateOnChip(uint8_t* address, size_t bytes) const;
    Extent Admit(uint8_t* address, size_t bytes, Mark mark) const;
    void Remember(uint8_t* address, uint32_t bytes, Mark mark);
    void Compare(uint8_t* address, uint32_t bytes, Mark mark);
    bool Conflicts(Mark earlier, Mark later) const;
    void CheckDefined(uint8_t* address, uint32_t bytes, Mark mark) const;
    void CheckPoisoned(uint8_t* address, uint32_t bytes, Mark mark) const;
    void SettleStore();
    void ReportRace(uint8_t* address, uint32_t bytes, Mark earlier, Mark later) const;
    Finding* Note(const Rule& rule, uint8_t* address, size_t bytes, Mark mark, Site relatedSite = Site()) const;
    std::string Describe(Mark mark) const;
    Site SiteOf(Mark mark) const;

    void CheckCapacity(Site site) const;
    void HandOver(bool isLast);
    void HandOverScattered(Touch touch, std::vector<Run>& runs);
    bool IsOrdered(Touch touch) const;
    void HandOver(Touch touch, uint8_t* begin, uint8_t* end, Site site);

    ThreadBlock& block_;
    const Grid* grid_ = nullptr;
    const uint8_t* frame_ = nullptr;
    Spares<Shadow>::Loan shadow_;
    std::vector<Origin> origins_;
    // A store that races unless it leaves the bytes as they are, which shows only at the next call-out.
    std::optional<Conflict> store_;
    Shortcut shortcuts_[kOriginSlots]{};
};

}  // namespace opkiln::sim::simt
