// A GlobalTensor as a matrix, and its reads and writes.
#pragma once

#include "instructions/atomic.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {

// Some of a tensor's axes, as one. Those of length 1 are left out.
struct Direction {
    int64_t OffsetOf(int64_t index) const {
        int64_t offset = 0;
        for (int axis = count - 1; axis > 0; index /= extents[axis--]) offset += index % extents[axis] * steps[axis];
        return offset + index * steps[0];
    }
    // Of its last axis.
    int64_t Run() const { return count != 0 ? extents[count - 1] : 1; }
    int64_t Step() const { return count != 0 ? steps[count - 1] : 1; }

    int count = 0;
    int64_t total = 1;
    int64_t extents[5];
    int64_t steps[5] = {1};
};

// A tensor as a matrix.
struct Table {
    GlobalRef At(int64_t offset) const { return {data + offset * BitsOf(dtype) / 8, data}; }

    uint8_t* data;
    DType dtype;
    Direction rows;
    Direction columns;
};

// A bit for each axis that runs along the columns, the first axis highest.
uint32_t ColumnAxes(const TileCall& call, pto::Layout layout, const TileFormat& tile);
Table TableOf(const TileCall& call, const TensorRef& tensor, uint32_t columnAxes);

// What is in global memory may be undefined, and that shows only once it has been read. So a matrix that is read into
// comes from NewForLoads, and goes on through Loaded.
Matrix NewForLoads(const TileCall& call, DType dtype, int64_t rows, int64_t columns);
Matrix Loaded(TileCall& call, Matrix matrix);

// The rows of `part` are runs of neighbours, `rowStep` apart from `offset` on.
void ReadPlane(const TileCall& call, const char* role, const Table& table, int64_t offset, int64_t rowStep,
               const Matrix& part);
void WritePlane(const TileCall& call, const Table& table, int64_t offset, int64_t rowStep, const Matrix& part);
// From the table's first element on.
void ReadTable(const TileCall& call, const char* role, const Table& table, const Matrix& matrix);
void WriteTable(const TileCall& call, const Table& table, const Matrix& matrix);

inline constexpr Support kAtomicTiles{support::kAtomicCopy.on2201, support::kAtomicCopy.on3510 | types::U32};

}  // namespace opkiln::sim::tiles
