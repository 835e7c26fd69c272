#include "machine/global_memory.h"

#include <link.h>

#include <algorithm>
#include <numeric>

namespace opkiln::sim {
namespace {

// The read-only segment of the library or program that the kernel is in. Its constant __gm__ tables lie there.
const GlobalBuffer& Constants() {
    static constexpr uint8_t kOwnConstant = 1;
    static const GlobalBuffer constants = [] {
        GlobalBuffer found{nullptr, 0, "the kernel's constants", 0, true, nullptr};
        const auto search = [](dl_phdr_info* image, size_t, void* result) -> int {
            auto& buffer = *static_cast<GlobalBuffer*>(result);
            return std::any_of(image->dlpi_phdr, image->dlpi_phdr + image->dlpi_phnum, [&](const auto& segment) {
                buffer.data = reinterpret_cast<uint8_t*>(image->dlpi_addr + segment.p_vaddr);
                buffer.bytes = segment.p_memsz;
                return segment.p_type == PT_LOAD && buffer.Holds(&kOwnConstant);
            });
        };
        dl_iterate_phdr(search, &found);
        return found;
    }();
    return constants;
}

// Calls `visit(first, last, end)` on each run of buffers that overlaps join, in address order. Their bytes end at
// `end`.
template <typename Visitor>
void ForEachOverlappingGroup(std::vector<GlobalBuffer>& buffers, Visitor visit) {
    std::vector<GlobalBuffer*> sorted(buffers.size());
    std::iota(sorted.begin(), sorted.end(), buffers.data());
    const auto isLower = [](const GlobalBuffer* a, const GlobalBuffer* b) { return a->data < b->data; };
    // A program's launch lists its few arguments, and then thousands of other allocations that are in order already.
    const auto tail =
        std::is_sorted_until(sorted.rbegin(), sorted.rend(), [&](auto* a, auto* b) { return isLower(b, a); }).base();
    std::sort(sorted.begin(), tail, isLower);
    std::inplace_merge(sorted.begin(), tail, sorted.end(), isLower);
    for (GlobalBuffer **first = sorted.data(), **const stop = first + sorted.size(), **last; first != stop;
         first = last) {
        uint8_t* end = (*first)->data + (*first)->bytes;
        for (last = first + 1; last != stop && (*last)->data < end; ++last)
            end = std::max(end, (*last)->data + (*last)->bytes);
        visit(first, last, end);
    }
}

}  // namespace

GlobalMemory::GlobalMemory(const OpkilnLaunch& launch, bool watch) {
    buffers_.reserve(launch.buffer_count);
    for (uint32_t i = 0; i < launch.buffer_count; ++i) {
        const OpkilnBuffer& given = launch.buffers[i];
        buffers_.push_back({static_cast<uint8_t*>(given.data), given.bytes, given.name, given.flags, true, nullptr});
    }
    ForEachOverlappingGroup(buffers_, [&](GlobalBuffer** first, GlobalBuffer** last, uint8_t* end) {
        bool written = false;
        for (GlobalBuffer** writer = first; writer != last; ++writer) {
            if (!(*writer)->Is(OPKILN_BUFFER_WRITABLE)) continue;
            written = true;
            for (GlobalBuffer** other = first; other != last; ++other)
                (*other)->constant &= !(*other)->Holds((*writer)->data) && !(*writer)->Holds((*other)->data);
        }
        if (!watch || !written) return;
        Region& region = AddRegion((*first)->data, end);
        for (GlobalBuffer** other = first; other != last; ++other) {
            (*other)->region = &region;
            region.startsUndefined |= (*other)->Is(OPKILN_BUFFER_UNDEFINED);
        }
    });
    for (const OpkilnContent* given = launch.contents; given != launch.contents + launch.content_count; ++given) {
        const GlobalBuffer& buffer = buffers_[given->buffer];
        if (buffer.region == nullptr) continue;
        const Content content{given->defined ? Content::State::Defined : Content::State::Undefined,
                              Site::Here(given->file, given->line)};
        const auto origin = static_cast<uint64_t>(buffer.data - buffer.region->begin);
        buffer.region->content.Assign(origin + given->first_byte, origin + given->end_byte, content);
    }
}

void GlobalMemory::HandOverContents(const OpkilnLaunch& launch) const {
    for (uint32_t index = 0; launch.keep != nullptr && index < buffers_.size(); ++index) {
        const GlobalBuffer& buffer = buffers_[index];
        if (buffer.region == nullptr) continue;
        const auto origin = static_cast<uint64_t>(buffer.data - buffer.region->begin);
        buffer.region->content.Visit(origin, origin + buffer.bytes,
                                     [&](const Content& content, uint64_t begin, uint64_t end) {
                                         const OpkilnContent kept{index,
                                                                  content.state == Content::State::Defined,
                                                                  begin - origin,
                                                                  end - origin,
                                                                  content.site.file,
                                                                  content.site.line};
                                         launch.keep(launch.keep_context, &kept);
                                     });
    }
}

Region& GlobalMemory::AddRegion(uint8_t* begin, uint8_t* end) {
    const uint64_t firstLine = regions_.empty() ? 0 : regions_.front().firstLine + regions_.front().LineCount();
    Region& region = regions_.emplace_front();
    region.begin = begin;
    region.end = end;
    region.firstLine = firstLine;
    return region;
}

const GlobalBuffer* GlobalMemory::Find(const uint8_t* anchor, const uint8_t* begin, uint64_t bytes, bool write) const {
    // An anchor outside every buffer is legal while the access itself is inside one. Otherwise the buffer that ends
    // nearest below it is the likeliest to be meant.
    for (const uint8_t* at : {anchor, begin}) {
        const GlobalBuffer* found = nullptr;
        for (const GlobalBuffer& buffer : buffers_) {
            if (!buffer.Holds(at)) continue;
            if (buffer.Allows(begin, bytes, write)) return &buffer;
            if (found == nullptr || buffer.Fits(begin, bytes)) found = &buffer;
        }
        if (found != nullptr) return found;
    }
    if (Constants().Holds(anchor)) return &Constants();
    constexpr int64_t kNearBytes = 1 << 20;
    const GlobalBuffer* nearest = nullptr;
    for (const GlobalBuffer& buffer : buffers_) {
        const bool near = buffer.data <= anchor && anchor - (buffer.data + buffer.bytes) < kNearBytes;
        if (near && (nearest == nullptr || buffer.data > nearest->data)) nearest = &buffer;
    }
    return nearest;
}

}  // namespace opkiln::sim
