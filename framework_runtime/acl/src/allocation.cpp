#include "allocation.h"

#include <unistd.h>

#include <cstring>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/address_sanitizer.h"

namespace opkiln::acl {
namespace {

constexpr size_t kAlignment = 512;
constexpr size_t kMarginBytes = kAlignment;  // watched on either side; the pages beyond them fault

uint64_t allocationCount = 0;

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

Allocation::Allocation(Kind kind, size_t bytes, int32_t device, bool checked)
    : kind(kind),
      device(device),
      checked(checked && kind != Kind::kPinned),
      bytes(bytes),
      number(++allocationCount),
      mapping_(RoundUp(kMarginBytes + BytesFromData(bytes), sysconf(_SC_PAGESIZE))),
      data(mapping_.Data() + mapping_.Bytes() - BytesFromData(bytes)) {
    if (this->checked) std::memset(mapping_.Data(), OPKILN_POISON_BYTE, mapping_.Bytes());
    sim::ForbidAccess(mapping_.Data(), data - mapping_.Data());
    sim::ForbidAccess(data + bytes, BytesFromData(bytes) - bytes);
    Protect(PROT_NONE);
}

Allocation::~Allocation() { sim::AllowAccess(mapping_.Data(), mapping_.Bytes()); }

const char* Allocation::Allocator() const {
    return kind == Kind::kDevice ? "aclrtMalloc" : kind == Kind::kPinned ? "aclrtMallocHost" : "GmAlloc";
}

void Allocation::ReportWaste(const char* is, const char* cure) const {
    if (!CurrentSettings()->options.check || !CurrentSettings()->options.strict) return;
    Report(origin.file != nullptr ? origin : lastLaunch, "unused",
           Text("allocation %lu, %lu bytes from %s, is %s", number, bytes, Allocator(), is), cure);
}

void Allocation::Protect(int protection) const {
    if (kind == Kind::kDevice) mprotect(mapping_.Data(), mapping_.Bytes(), protection);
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
        for (uint8_t* at = begin; (at = std::find_if_not(at, end, IsPoison)) != end; *at = OPKILN_POISON_BYTE) {
            if (offset == 0) offset = at - data;
        }
    };
    if (!checked) return 0;
    look(data + bytes, data + BytesFromData(bytes));
    look(data - kMarginBytes, data);
    return offset;
}

DeviceAccess::DeviceAccess(std::initializer_list<std::shared_ptr<Allocation>> allocations) {
    for (const auto& allocation : allocations) Add(allocation);
}

DeviceAccess::~DeviceAccess() {
    for (const auto& allocation : open_) {
        if (--allocation->accesses_ == 0) allocation->Protect(PROT_NONE);
    }
}

void DeviceAccess::Add(const std::shared_ptr<Allocation>& allocation) {
    if (allocation == nullptr) return;
    open_.push_back(allocation);
    if (allocation->accesses_++ == 0) allocation->Protect(PROT_READ | PROT_WRITE);
}

}  // namespace opkiln::acl
