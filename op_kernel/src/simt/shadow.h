// Which thread has touched each byte during one SIMT function.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "machine/mapping.h"
#include "opkiln/engine/simt.h"

namespace opkiln::sim::simt {

// The first three are those of Access::Kind.
enum class Touch : uint8_t { Read, Write, Atomic, VolatileWrite, VolatileRead };

struct alignas(8) Mark {
    OPKILN_IN_THREAD bool operator==(Mark other) const {
        return __builtin_bit_cast(uint64_t, *this) == __builtin_bit_cast(uint64_t, other);
    }
    OPKILN_IN_THREAD Mark InNextThread() const { return {time, static_cast<uint16_t>(thread + 1), origin}; }

    uint32_t time;  // 0: none
    uint16_t thread;
    uint16_t origin;  // the place in the code, which also says what kind of touch it is
};

// The marks that a byte has. Of reads or atomics that nothing orders, the first keeps its role, and the latest is the
// sharer. So whichever thread comes next, one of the two is another's.
enum Role : uint8_t { kReader, kWriter, kSharer, kRoles };

constexpr bool Writes(Touch touch) { return touch != Touch::Read && touch != Touch::VolatileRead; }
constexpr Role RoleOf(Touch touch) { return Writes(touch) ? kWriter : kReader; }

class Shadow {
public:
    static constexpr uint32_t kLineBytes = 64;
    static constexpr uint32_t kPageBytes = 4 * kLineBytes;

    // For each Touch, a bit for each byte.
    struct Line {
        uint64_t& operator[](Touch touch) { return bytes[static_cast<int>(touch)]; }
        uint64_t operator[](Touch touch) const { return bytes[static_cast<int>(touch)]; }
        uint64_t Read() const { return (*this)[Touch::Read] | (*this)[Touch::VolatileRead]; }
        uint64_t Written() const {
            return (*this)[Touch::Write] | (*this)[Touch::Atomic] | (*this)[Touch::VolatileWrite];
        }

        uint64_t bytes[5];
        uint64_t shared;  // those that have a kSharer
    };

    // A mark stands for 1 << `shift` bytes, the page's smallest access. It holds rubbish until the line has its bits,
    // so marks are never cleared, and those of untouched bytes stay out of the host's caches.
    struct Record {
        Line& LineAt(uintptr_t at) { return lines[at % kPageBytes / kLineBytes]; }
        Mark& MarkAt(uintptr_t at, Role role) const { return marks[(at % kPageBytes + role * kPageBytes) >> shift]; }

        Mark* marks;  // role after role
        uint32_t shift;
        Line lines[kPageBytes / kLineBytes];
    };

    // Neighbouring elements that one place in the code has touched, each in the thread after the last.
    struct Sweep {
        Mark next;  // of the touch that would go on with it
        uint16_t begin, end;
        uint16_t elementBytes;
        Touch touch;
    };

    // Most pages are swept once and never touched again, so a page gets its record only when something else happens.
    struct Page {
        bool Holds(const void* at) const { return reinterpret_cast<uintptr_t>(at) - address < kPageBytes; }

        uintptr_t address;
        Record* record;
        Sweep sweep;  // unless it has a record
    };

    static uint64_t BitsOf(uintptr_t address, uint32_t bytes) {
        return UINT64_MAX >> (kLineBytes - bytes) << address % kLineBytes;
    }

    // Null if no thread has touched it.
    Page* Find(uintptr_t address) const { return slots_[SlotOf(address)]; }
    // These two take in a touch that can race with nothing, if it needs no record.
    bool StartSweep(uintptr_t address, uint32_t bytes, Mark mark, Touch touch);
    OPKILN_IN_THREAD bool ExtendSweep(Page& page, uintptr_t address, uint32_t bytes, Mark mark) {
        Sweep& sweep = page.sweep;
        if (address % kPageBytes != sweep.end || !(mark == sweep.next) || bytes != sweep.elementBytes) return false;
        sweep.next = mark.InNextThread();
        sweep.end = static_cast<uint16_t>(sweep.end + bytes);
        touchedLines += address % kLineBytes == 0;
        return true;
    }
    // The record of the page of `address`, with marks for no more than 1 << `shift` bytes each.
    Record& Provide(uintptr_t address, uint32_t shift);
    void Clear();

    std::vector<Page*> pages;
    size_t touchedLines = 0;

private:
    static constexpr size_t kChunkBytes = 1 << 20;

    // Neighbouring pages get neighbouring slots, which share the host's cache lines. A search steps past such a group.
    uint32_t SlotOf(uintptr_t address) const {
        constexpr uint32_t kGroup = 8;
        const uintptr_t number = address / kPageBytes;
        auto at = static_cast<uint32_t>((number / kGroup * 0x9E37'79B9'7F4A'7C15 >> 32) + number) & mask_;
        while (slots_[at] != nullptr && slots_[at]->address != number * kPageBytes) at = (at + kGroup + 1) & mask_;
        return at;
    }

    void* Allocate(size_t bytes);
    Mark* AllocateMarks(uint32_t shift);
    Page& AddPage(uintptr_t address);
    void WriteOutSweep(Page& page);
    void Refine(Record& record, uint32_t shift);

    uint32_t mask_ = 0x3FF;
    std::vector<Page*> slots_ = std::vector<Page*>(mask_ + 1);
    std::deque<Mapping> chunks_;
    size_t allocated_ = 0;
};

}  // namespace opkiln::sim::simt
