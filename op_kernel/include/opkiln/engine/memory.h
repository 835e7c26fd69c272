// How front ends refer to memory, and the scalar unit's access to it.
#pragma once

#include <cstdint>

#include "opkiln/engine/dtype.h"
#include "opkiln/engine/site.h"

namespace opkiln::sim {

inline constexpr uint32_t kBlockBytes = 32;
inline constexpr uint32_t kBlocksPerRepeat = 8;
inline constexpr uint32_t kRepeatBytes = kBlockBytes * kBlocksPerRepeat;

// The logical places of Ascend C, in its order. Each lies in one physical memory.
enum class Position : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};

// On-chip memory from `data` to the end of its tensor.
struct LocalRef {
    uint8_t* data = nullptr;
    int64_t bytes = 0;    // negative once indexing has passed the end
    uint32_t serial = 0;  // of its allocation; 0 for a tensor that was placed by address
    uint8_t allocation = 0;
    Position position = Position::MAX;
    DType dtype = DType::Other;
};

// Global memory at `data`. Bounds are those of the buffer that holds `anchor`, so no index reaches a neighbour.
struct GlobalRef {
    uint8_t* data = nullptr;
    const uint8_t* anchor = nullptr;
};

// A tensor at a fixed address of the memory that holds `position`.
LocalRef PlaceLocal(Position position, uint64_t address, uint64_t bytes, Site site);
// Changes the size of a tensor, within its buffer.
void Resize(LocalRef& tensor, int64_t bytes, Site site);
// The offset of a tensor in its memory.
uint32_t AddressOf(const LocalRef& tensor);
// Hands a tensor to raw pointers, whose stores the checker cannot see: from here on its bytes count as defined.
uint8_t* Expose(const LocalRef& tensor);

enum class ScalarAccess : uint8_t {
    Load,
    Store,
    Either,  // through a reference
    LoadUncached,
    StoreUncached,
};

// Check an access to `bytes` at `offset`, and return the address for the caller to make it.
void* AccessScalar(const LocalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site);
void* AccessScalar(const GlobalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site);
// The same, and faster, for a Load or a Store of 1, 2, 4 or 8 bytes.
template <ScalarAccess kAccess, uint32_t kBytes, typename Ref>
void* AccessNumber(const Ref& tensor, int64_t offset, Site site);

template <typename T, ScalarAccess kAccess, typename Ref>
T& ElementAt(const Ref& tensor, uint64_t index, Site site) {
    const auto offset = static_cast<int64_t>(index * sizeof(T));
    if constexpr (kAccess < ScalarAccess::Either && 8 % sizeof(T) == 0) {
        return *static_cast<T*>(AccessNumber<kAccess, sizeof(T)>(tensor, offset, site));
    } else {
        return *static_cast<T*>(AccessScalar(tensor, offset, sizeof(T), kAccess, site));
    }
}

// Writes back and drops the data cache's line at `address`, or every line for null.
void FlushDataCache(const void* address, Site site);
// Says whether this block's reads (bit 0 of `accesses`) and writes (bit 1) of a buffer use the L2 cache.
void HintL2Cache(const GlobalRef& tensor, uint32_t accesses, bool cached);

}  // namespace opkiln::sim
