#include "allocation.h"

#include <cstring>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::acl {
namespace {

constexpr size_t kAlignment = 512;
constexpr size_t kMarginBytes = kAlignment;  // watched on either side; the pages beyond them fault

uint64_t allocationCount = 0;
uint32_t accessDepth = 0;

std::vector<std::shared_ptr<Allocation>>& OpenAllocations() {
    static auto* const open = new std::vector<std::shared_ptr<Allocation>>;
    return *open;
}

size_t RoundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
size_t BytesFromData(size_t bytes) { return RoundUp(bytes, kAlignment) + kMarginBytes; }
bool IsPoison(uint8_t byte) { return byte == OPKILN_POISON_BYTE; }

}  // namespace

Allocation::Table& Allocation::All() {
    static Table* const all = new Table;
    return *all;
}

Allocation& Allocation::Create(Kind kind, size_t bytes, int32_t device, bool checked) {
    try {
        if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
        auto allocation = std::make_shared<Allocation>(kind, bytes, device, checked);
        return *(All()[allocation->data] = allocation);
    } catch (const std::bad_alloc&) {
        Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "this machine cannot provide %zu bytes", bytes);
    }
}

std::shared_ptr<Allocation> Allocation::Find(const void* address) {
    auto after = All().upper_bound(static_cast<const uint8_t*>(address));
    if (after == All().begin()) return nullptr;
    const std::shared_ptr<Allocation>& found = (--after)->second;
    return found->OffsetOf(address) <= found->bytes ? found : nullptr;
}

std::shared_ptr<Allocation> Allocation::FindByPage(const void* address) {
    const auto* byte = static_cast<const uint8_t*>(address);
    auto at = All().upper_bound(byte);
    if (at != All().end() && at->second->pages_.Begin() <= byte) return at->second;
    return at != All().begin() && byte < (--at)->second->pages_.End() ? at->second : nullptr;
}

Allocation::Allocation(Kind kind, size_t bytes, int32_t device, bool checked)
    : kind(kind),
      device(device),
      checked(checked && kind != Kind::kPinned),
      bytes(bytes),
      name(Text("allocation %lu", ++allocationCount)),
      pages_(kMarginBytes + BytesFromData(bytes)),
      data(pages_.End() - BytesFromData(bytes)) {
    if (kind == Kind::kDevice) return;
    pages_.Open();
    Initialise(true);
}

Allocation::~Allocation() { sim::AllowAccess(pages_.Begin(), pages_.Bytes()); }

void Allocation::Initialise(bool dataToo) {
    initialised_ = true;
    if (checked || !pages_.AreNew()) {
        const int filler = checked ? OPKILN_POISON_BYTE : 0;
        std::memset(pages_.Begin(), filler, data - pages_.Begin() + (dataToo ? bytes : 0));
        std::memset(data + bytes, filler, BytesFromData(bytes) - bytes);
    }
    sim::ForbidAccess(pages_.Begin(), data - pages_.Begin());
    sim::ForbidAccess(data + bytes, BytesFromData(bytes) - bytes);
}

const char* Allocation::Allocator() const {
    return kind == Kind::kDevice ? "aclrtMalloc" : kind == Kind::kPinned ? "aclrtMallocHost" : "GmAlloc";
}

void Allocation::ReportWaste(const char* is, const char* cure) const {
    if (!CurrentSettings()->options.check || !CurrentSettings()->options.strict) return;
    Report(origin.file != nullptr ? origin : lastLaunch, "unused",
           Text("%s, %lu bytes from %s, is %s", name.c_str(), bytes, Allocator(), is), cure);
}

bool Allocation::IsDefined() const {
    uint64_t defined = 0;
    contents.Visit(0, bytes, [&](const Content& content, uint64_t begin, uint64_t end) {
        if (content.state == Content::State::kDefined) defined += end - begin;
    });
    return defined == bytes;
}

void Allocation::Mark(uint64_t begin, uint64_t end, Content content) {
    if (checked && begin < end) contents.Update(begin, end, [&](Content& old, uint64_t, uint64_t) { old = content; });
}

void Allocation::MarkByPoison() {
    // Data holds the poison byte by chance, but rarely this many in a row.
    const uint64_t shortest = std::min<uint64_t>(16, bytes);
    contents.Clear();
    for (uint8_t *at = data, *const end = data + bytes; checked && at != end;) {
        uint8_t* const poison = std::search_n(at, end, shortest, OPKILN_POISON_BYTE);
        Mark(OffsetOf(at), OffsetOf(poison), {Content::State::kDefined, {}});
        at = std::find_if_not(poison, end, IsPoison);
    }
}

int64_t Allocation::TakeStrayWrite() {
    int64_t offset = 0;
    const auto look = [&](uint8_t* begin, uint8_t* end) {
        if (IsPoison(*begin) && std::memcmp(begin, begin + 1, end - begin - 1) == 0) return;
        for (uint8_t* at = begin; (at = std::find_if_not(at, end, IsPoison)) != end; *at = OPKILN_POISON_BYTE) {
            if (offset == 0) offset = at - data;
        }
    };
    if (!checked) return 0;
    look(data + bytes, data + BytesFromData(bytes));
    look(data - kMarginBytes, data);
    return offset;
}

DeviceAccess::DeviceAccess() { ++accessDepth; }

DeviceAccess::~DeviceAccess() {
    if (--accessDepth > 0) return;
    for (const auto& allocation : OpenAllocations()) allocation->pages_.Close();
    OpenAllocations().clear();
}

void DeviceAccess::Add(const std::shared_ptr<Allocation>& allocation, uint64_t writtenBytes) const {
    if (allocation == nullptr || allocation->pages_.IsOpen()) return;
    try {
        allocation->pages_.Open();
    } catch (const std::bad_alloc&) {
        Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION,
               "this machine cannot provide the %lu bytes of %s, with %zu allocations live; see vm.max_map_count",
               allocation->bytes, allocation->name.c_str(), Allocation::All().size());
    }
    OpenAllocations().push_back(allocation);
    if (!allocation->initialised_) allocation->Initialise(writtenBytes < allocation->bytes);
}

}  // namespace opkiln::acl
