// What the cube core's instructions share. One call reads and writes in many steps, and rearranges bytes in between.
#pragma once

#include <cstring>

#include "instructions/paths.h"
#include "instructions/places.h"
#include "instructions/rows.h"
#include "instructions/support.h"

namespace opkiln::sim {

// A fractal is 16 rows of one block each. In L0C a row is 16 accumulators.
inline constexpr uint64_t kFractalRows = 16;
inline constexpr uint64_t kFractalBytes = kFractalRows * kBlockBytes;
inline constexpr uint64_t kResultRowBytes = 64;

// Packed data, and its undefined bits unless it has none.
struct Bytes {
    Bytes operator+(uint64_t offset) const {
        return {data + offset, undefined != nullptr ? undefined + offset : nullptr};
    }

    uint8_t* data;
    uint8_t* undefined;
};

// Calls `move(to, from)` on the data, and on the undefined bits if `from` has any.
template <typename Mover>
void MoveBoth(const Bytes& to, const Bytes& from, Mover move) {
    move(to.data, from.data);
    if (from.undefined != nullptr) move(to.undefined, from.undefined);
}

// Scratch memory, with room for undefined bits if `like` has any.
inline Bytes ScratchLike(Core& core, const Bytes& like, uint64_t bytes) {
    return {core.Scratch(bytes), like.undefined != nullptr ? core.Scratch(bytes) : nullptr};
}

// One step of `call`. What they read lasts as long as the scratch memory around it.
Bytes ReadStep(const Instruction& call, const char* role, const LocalRef& tensor, const Footprint& footprint);
Bytes ReadStep(const Instruction& call, const char* role, const GlobalRef& tensor, const Footprint& footprint);
// `owner` is the core of the block whose memory is meant, if it is another.
void WriteStep(const Instruction& call, const LocalRef& dst, const Footprint& footprint, const Bytes& bytes,
               Core* owner = nullptr);
void WriteStep(const Instruction& call, const GlobalRef& dst, const Footprint& footprint, const Bytes& bytes,
               Core* = nullptr);

// Fails the launch unless the tensor is in one of the memories, and starts on that memory's boundary.
void RequirePlace(const Instruction& call, const char* role, const LocalRef& tensor,
                  std::initializer_list<OpkilnMemory> memories);

// The vector core of the block that a cube core's call writes to.
Core& VectorCoreFor(const Instruction& call, uint32_t subBlock);
// `count` elements as accumulators, in scratch memory.
Bytes Widened(Core& core, DType dtype, const Bytes& elements, uint64_t count);

// The scales or indices that go with a matrix in L0A or L0B. They have a buffer that is `ratio` times smaller.
LocalRef AnnexOf(Core& core, const LocalRef& matrix, uint64_t ratio);
inline constexpr uint64_t kScaleRatio = 16, kIndexRatio = 4;
// Of an MX matrix, along K.
inline constexpr int64_t kElementsPerScale = 32;

// For the checker, the core's next instruction on `pipe` follows all the earlier ones there.
inline void KeepInOrder(Core& core, Pipe pipe) {
    if (core.checks) core.order.Acquire(pipe, core.order.Release(pipe));
}

// Orders Mmad and Fixpipe as the flags of the fractals under `footprint` do.
void PassUnitFlags(const Instruction& call, uint32_t unitFlag, const LocalRef& tensor, const Footprint& footprint);
// After the call's accesses.
void ReleaseUnitFlags(const Instruction& call, uint32_t unitFlag);

}  // namespace opkiln::sim
