#include "simt/shadow.h"

#include <algorithm>
#include <utility>

namespace opkiln::sim::simt {

void Shadow::Clear() {
    // Enough for a function that works on floats. What finer or sparser accesses took goes back.
    constexpr size_t kKeptChunks = 32;
    // The search for a page passes only those that came before it.
    for (auto page = pages.rbegin(); page != pages.rend(); ++page) slots_[SlotOf((*page)->address)] = nullptr;
    pages.clear();
    touchedLines = allocated_ = 0;
    while (chunks_.size() > kKeptChunks) chunks_.pop_back();
}

bool Shadow::StartSweep(uintptr_t address, uint32_t bytes, Mark mark, Touch touch) {
    if (((address | bytes) & (bytes - 1)) != 0) return false;
    const auto begin = static_cast<uint16_t>(address % kPageBytes), size = static_cast<uint16_t>(bytes);
    AddPage(address).sweep = {mark.InNextThread(), begin, static_cast<uint16_t>(begin + size), size, touch};
    ++touchedLines;
    return true;
}

Shadow::Record& Shadow::Provide(uintptr_t address, uint32_t shift) {
    Page* const found = Find(address);
    Page& page = found != nullptr ? *found : AddPage(address);
    if (page.record == nullptr) {
        if (found != nullptr) shift = std::min<uint32_t>(shift, __builtin_ctz(page.sweep.elementBytes));
        page.record = new (Allocate(sizeof(Record))) Record;
        page.record->marks = AllocateMarks(page.record->shift = shift);
        for (Line& line : page.record->lines) line = {};
        WriteOutSweep(page);
    }
    if (shift < page.record->shift) Refine(*page.record, shift);
    return *page.record;
}

Shadow::Page& Shadow::AddPage(uintptr_t address) {
    Page* const page = new (Allocate(sizeof(Page))) Page{address - address % kPageBytes, nullptr, {}};
    pages.push_back(slots_[SlotOf(address)] = page);
    if (pages.size() * 4 > slots_.size()) {
        slots_.assign(slots_.size() * 2, nullptr);
        mask_ = mask_ * 2 + 1;
        for (Page* each : pages) slots_[SlotOf(each->address)] = each;
    }
    return *page;
}

void Shadow::WriteOutSweep(Page& page) {
    const Sweep sweep = std::exchange(page.sweep, {});
    Record& record = *page.record;
    Mark mark = sweep.next;
    for (uint32_t at = sweep.end; at > sweep.begin;) {
        at -= sweep.elementBytes;
        --mark.thread;
        record.LineAt(at)[sweep.touch] |= BitsOf(at, sweep.elementBytes);
        std::fill_n(&record.MarkAt(at, RoleOf(sweep.touch)), sweep.elementBytes >> record.shift, mark);
    }
}

void* Shadow::Allocate(size_t bytes) {
    const size_t room = kChunkBytes - allocated_ % kChunkBytes;
    const size_t first = bytes <= room ? allocated_ : allocated_ + room;
    if (first / kChunkBytes == chunks_.size()) chunks_.emplace_back(kChunkBytes);
    allocated_ = first + bytes;
    return chunks_[first / kChunkBytes].Data() + first % kChunkBytes;
}

Mark* Shadow::AllocateMarks(uint32_t shift) {
    return static_cast<Mark*>(Allocate(kRoles * (kPageBytes >> shift) * sizeof(Mark)));
}

void Shadow::Refine(Record& record, uint32_t shift) {
    Mark* const marks = AllocateMarks(shift);
    for (uint32_t index = 0; index < kRoles * kPageBytes >> shift; ++index)
        marks[index] = record.marks[index << shift >> record.shift];
    record.marks = marks;
    record.shift = shift;
}

}  // namespace opkiln::sim::simt
