#include "exe_graph/runtime/tiling_data.h"

#include <cxxabi.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <new>
#include <string_view>

#include "opkiln/host_call.h"
#include "register/tilingdata_base.h"

namespace gert {

opkiln::OwnedBytes TilingData::CreateCap(size_t capacity) {
    opkiln::OwnedBytes bytes(sizeof(TilingData), capacity, 1);
    if (bytes) new (bytes.get()) TilingData(bytes.get() + sizeof(TilingData), capacity);
    return bytes;
}

void TilingData::Declare(size_t end) {
    declaredBytes_ = std::max(declaredBytes_, end);
    if (end <= cleanBytes_) return;
    std::memset(data_ + cleanBytes_, 0, end - cleanBytes_);
    cleanBytes_ = end;
}

void* TilingData::Hold(const char* typeName, size_t bytes) {
    if (bytes > capacity_) {
        opkiln::FailCall("the tiling data %s has %zu bytes; at most %zu fit", typeName, bytes, capacity_);
        return nullptr;
    }
    Declare(bytes);
    size_ = bytes;
    typeName_ = typeName;
    return data_;
}

void TilingData::NoteSaved(const void* destination, const char* typeName, size_t bytes) {
    const size_t offset = reinterpret_cast<uintptr_t>(destination) - reinterpret_cast<uintptr_t>(data_);
    if (offset >= capacity_) return;
    declaredBytes_ = std::max(declaredBytes_, offset + bytes);
    if (offset == 0) typeName_ = typeName;
}

void* TilingData::Expand(size_t bytes) {
    if (size_ > capacity_ || bytes > capacity_ - size_) return nullptr;
    size_ += bytes;
    Declare(size_);
    return data_ + size_ - bytes;
}

ge::graphStatus TilingData::AppendBytes(const void* values, size_t itemBytes, size_t count) {
    size_t bytes = 0;
    void* destination = __builtin_mul_overflow(itemBytes, count, &bytes) ? nullptr : Expand(bytes);
    if (destination == nullptr) {
        opkiln::FailCall("appending %zu values of %zu bytes to %zu bytes of tiling data passes its capacity of %zu",
                         count, itemBytes, size_, capacity_);
        return ge::GRAPH_FAILED;
    }
    if (bytes != 0) std::memcpy(destination, values, bytes);
    return ge::GRAPH_SUCCESS;
}

}  // namespace gert

namespace opkiln {
namespace {
// Written only while the library loads.
const TilingClass* lastClass = nullptr;

bool Holds(const void* start, size_t bytes, const void* place) {
    return reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(start) < bytes;
}

using Mirrors = std::vector<HostCall::Mirror>;

// Never destroyed, since static tiling objects outlive a thread's variables.
Mirrors& MirrorsOutsideCalls() {
    alignas(Mirrors) thread_local unsigned char memory[sizeof(Mirrors)];
    thread_local Mirrors* const mirrors = new (memory) Mirrors;
    return *mirrors;
}

// A call's own end with it, even if it crashes.
Mirrors& CurrentMirrors() {
    HostCall* call = HostCall::Current();
    return call == nullptr ? MirrorsOutsideCalls() : call->mirrors;
}

bool Overlap(const void* first, size_t firstBytes, const void* second, size_t secondBytes) {
    return Holds(first, firstBytes, second) || Holds(second, secondBytes, first);
}

// Gives `to` the bytes that `from` has changed since the two last agreed, and says whether there were any.
bool Carry(const void* from, const void* to, std::vector<unsigned char>& agreed) {
    const auto* source = static_cast<const unsigned char*>(from);
    auto* destination = static_cast<unsigned char*>(const_cast<void*>(to));
    if (std::memcmp(source, agreed.data(), agreed.size()) == 0) return false;
    for (size_t index = 0; index < agreed.size(); ++index) {
        if (source[index] != agreed[index]) destination[index] = agreed[index] = source[index];
    }
    return true;
}

// It goes on only from a place whose bytes it has changed, so it cannot go round in a circle.
void Propagate(Mirrors& mirrors, const void* start, size_t bytes) {
    for (HostCall::Mirror& mirror : mirrors) {
        const void *near = mirror.object, *far = mirror.destination;
        const bool bothWays = !mirror.agreed.empty();
        if (bothWays && !Overlap(start, bytes, near, mirror.bytes)) std::swap(near, far);
        if (!Overlap(start, bytes, near, mirror.bytes)) continue;
        if (bothWays) {
            if (Carry(near, far, mirror.agreed)) Propagate(mirrors, far, mirror.bytes);
            // What was written through a pointer to an array has not been noted.
            if (Carry(far, near, mirror.agreed)) Propagate(mirrors, near, mirror.bytes);
        } else {
            const bool differs = std::memcmp(near, far, mirror.bytes) != 0;
            SaveTilingData(mirror.destination, mirror.bytes, mirror.object, mirror.bytes, mirror.typeName);
            if (differs) Propagate(mirrors, far, mirror.bytes);
        }
    }
}

template <typename Predicate>
void DropMirrors(Mirrors& mirrors, Predicate predicate) {
    mirrors.erase(std::remove_if(mirrors.begin(), mirrors.end(), predicate), mirrors.end());
}

void AddMirror(const HostCall::Mirror& added) {
    DropMirrors(CurrentMirrors(),
                [&](const HostCall::Mirror& old) { return old.object == added.object && old.bytes == added.bytes; });
    CurrentMirrors().push_back(added);
}
}  // namespace

const char* Demangle(const char* mangledName) {
    const char* name = abi::__cxa_demangle(mangledName, nullptr, nullptr, nullptr);
    return name != nullptr ? name : mangledName;
}

void SaveTilingData(void* destination, size_t capacity, const void* source, size_t bytes, const char* typeName) {
    if (destination == nullptr) capacity = 0;
    if (bytes > capacity) {
        FailCall("the tiling data %s has %zu bytes; SaveToBuffer was given room for %zu", typeName, bytes, capacity);
        return;
    }
    if (bytes != 0) std::memmove(destination, source, bytes);
    const HostCall* call = HostCall::Current();
    if (call != nullptr && call->tilingData != nullptr) call->tilingData->NoteSaved(destination, typeName, bytes);
}

void MirrorTilingData(const void* object, size_t bytes, void* destination, const char* typeName) {
    HostCall* call = HostCall::Current();
    size_t room = bytes;
    gert::TilingData* data = call == nullptr ? nullptr : call->tilingData;
    if (data != nullptr && Holds(data->GetData(), data->GetCapacity(), destination)) {
        room = data->GetCapacity() - (static_cast<char*>(destination) - static_cast<char*>(data->GetData()));
    }
    if (destination == nullptr || room < bytes) {
        return FailCall("the tiling data %s has %zu bytes; SetDataPtr was given room for %zu", typeName, bytes,
                        destination == nullptr ? 0 : room);
    }
    AddMirror({object, bytes, destination, typeName, {}});
    NoteTilingChange(object);
}

void AssignTilingData(void* object, size_t bytes, const void* source) {
    if (object == source || bytes == 0) return;
    std::memmove(object, source, bytes);
    // Those that were assigned from the object keep the buffer that it leaves.
    DropMirrors(CurrentMirrors(), [&](const HostCall::Mirror& old) {
        return !old.agreed.empty() && old.destination == object && old.bytes == bytes;
    });
    const auto* first = static_cast<const unsigned char*>(source);
    AddMirror({object, bytes, const_cast<void*>(source), nullptr, {first, first + bytes}});
}

void OpenTilingData(void* object, size_t bytes, void* buffer) {
    if (buffer != nullptr) AssignTilingData(object, bytes, buffer);
}

void NoteTilingChange(const void* part) { Propagate(CurrentMirrors(), part, 1); }

void ForgetTilingData(const void* object, size_t bytes) {
    const auto involved = [&](const HostCall::Mirror& mirror) {
        return Holds(object, bytes, mirror.object) || Holds(object, bytes, mirror.destination);
    };
    DropMirrors(CurrentMirrors(), involved);
    DropMirrors(MirrorsOutsideCalls(), involved);
}

TilingClass::TilingClass(const char* key, const char* (*typeName)(), size_t bytes)
    : key_(key), typeName_(typeName), bytes_(bytes), next_(lastClass) {
    lastClass = this;
}

const TilingClass* TilingClass::Find(const char* opType, uint64_t tilingKey) {
    char digits[24] = {'_'};
    const std::string_view suffix(digits, std::to_chars(digits + 1, std::end(digits), tilingKey).ptr - digits);
    const size_t typeLength = std::strlen(opType);
    const TilingClass* byDefault = nullptr;
    for (const TilingClass* entry = lastClass; entry != nullptr; entry = entry->next_) {
        if (std::strncmp(entry->key_, opType, typeLength) != 0) continue;
        if (entry->key_ + typeLength == suffix) return entry;
        if (entry->key_[typeLength] == '\0') byDefault = entry;
    }
    return byDefault;
}

}  // namespace opkiln
