// One call of a Matmul, as the cube core carries it out.
//
// The blocks do not pass through the core's own L1 and L0. A call reads the kernel's operands and writes its results,
// which the checker sees, and keeps what lies between in Workings.
#pragma once

#include <unordered_map>

#include "instructions/cube_service.h"
#include "instructions/results.h"
#include "opkiln/engine/matmul.h"

namespace opkiln::sim {

struct alignas(kResultRowBytes) PanelRow {
    uint8_t bytes[kResultRowBytes];
};

// Lines of an input, as accumulators, over a stretch of K. A line is a row of A or a column of B.
struct Band {
    uint8_t* Data() { return reinterpret_cast<uint8_t*>(values.data()); }

    std::vector<PanelRow> values;    // A row by row, and B in panels
    uint64_t stride = 0;             // in elements, from one row or panel to the next
    std::vector<uint8_t> undefined;  // for each line
    int64_t firstLine = -1;
    uint64_t firstK = 0;
};

// A base block of the result.
struct Block {
    uint64_t row, column;  // of its first element, in the core's share
    uint64_t m, n;
    uint64_t firstK, endK;
    bool skipped;  // by a triangular policy
};

struct Workings {
    Band a, b;
    Block block{};
    std::vector<PanelRow> sums;  // in panels of baseM rows
    std::vector<uint8_t> undefinedRows, undefinedColumns;
    CubeReply reply;
};

struct MatmulStore {
    std::unordered_map<const MatmulState*, Workings> byObject;
};

Workings& WorkingsOf(Core& cube, const MatmulState& state);

inline OpkilnMemory MemoryOf(const MatrixPlace& place) {
    return place.IsLocal() ? MemoryOf(place.local.position) : OPKILN_MEMORY_GM;
}

// Which matrix of a batch is meant.
struct BatchPlace {
    uint64_t index = 0;
    uint64_t extra = 0;  // elements to go on from there
};

class MatmulCall {
public:
    // `caller` is the core whose memory the state's tensors name.
    MatmulCall(MatmulState& object, Core& cube, Core& asker, const char* call, Site at);

    // Fails or reports what the reference forbids.
    void Check() const;
    void CheckBatch(const MatmulBatch& batch) const;

    int64_t BlockCount() const;
    // The first block starts a product, and forgets the bands of the last one. A partial sum goes on from `l0c`,
    // the kernel's own place for the block, or without one from the last block.
    void Compute(int64_t index, bool partialSum, const LocalRef* l0c = nullptr);
    void Store(const MatmulOutput& output);
    void StoreInL0c(const LocalRef& l0c);

    // Whether both vector cores make each call, for one product between them.
    static bool IsJoint(const MatmulKind& kind) {
        return (kind.a.shared && kind.b.shared) || kind.config.enableMixDualMaster;
    }

    MatmulState& state;
    Workings& workings;
    bool batched = false;
    BatchPlace placeA, placeB, placeC;
    uint64_t firstBias = 0;

private:
    // A matrix in memory: rows that are `pitch` elements apart, or columns of fractals that are `pitch` rows high.
    struct Stored {
        const char* role;
        const MatrixPlace& place;
        uint32_t bits;
        uint64_t offset;  // in elements
        uint64_t pitch;
        uint64_t fractalWidth;  // 0 for rows
    };
    struct Range {
        uint64_t first, count;
    };
    struct Wide;
    struct Side;
    // A batch's axes, as the tiling has them.
    struct Layout {
        LayoutMode mode;
        uint64_t b, s, heads, d;
    };

    void CheckPitch(bool right) const;
    void CheckRoom(OpkilnMemory memory, int64_t bytes, const char* what) const;

    // Where a callback finds its block: at the top of a memory, clear of the kernel's own buffers.
    LocalRef TopOf(Position position, uint64_t bytes) const {
        return PlaceLocal(position, core.memory.Capacity(MemoryOf(position)) - bytes, bytes, site);
    }

    Layout LayoutOf(const MatrixKind& matrix) const;
    // Moves on to a matrix of a batch. It has `packed` elements if the matrices lie back to back.
    void Aim(Stored& stored, const MatrixKind& matrix, const BatchPlace& place, uint64_t packed) const;

    Side SideOf(bool right) const;
    Bytes Read(const Stored& stored, uint64_t offsetBytes, const Footprint& footprint) const;
    Bytes ReadRows(const Stored& stored, Range rows, Range columns) const;
    Wide ReadWide(const Side& side, Range lines, Range k) const;
    Bytes LoadByCallback(const Side& side, Range lines, Range k) const;
    void Scale(const Side& side, Range lines, Range k, Wide& wide) const;
    void Spread(Range lines, Range k, Wide& wide) const;
    void Load(bool right, Range lines, Range k);

    void ClearSums();
    void StartSums();
    void ResumeSums(const LocalRef& l0c);
    Panels Sums(uint64_t n) const;
    Quantisation HowToConvert() const;
    Stored Target(const MatmulOutput& output, uint64_t m, uint64_t n, uint32_t half) const;
    void StorePart(const Instruction& call, const MatmulOutput& output, Rows rows, Core* owner, uint32_t half) const;
    Bytes ReadQuantisers() const;
    uint64_t StageQuantisers() const;
    void StoreByCallback(const GlobalRef& place, uint64_t pitch);
    void Follow(Pipe pipe, Pipe leader) const;

    const MatmulKind& kind;
    const AscendC::tiling::TCubeTiling& tiling;
    Core& core;
    Core& caller;
    const char* const name;
    const Site site;
    const DType accumulator;
    const uint64_t baseM, baseN, baseK, shareM, shareN, shareK;
};

}  // namespace opkiln::sim
