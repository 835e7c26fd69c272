#include "tiles/table.h"

#include <utility>

namespace opkiln::sim::tiles {
namespace {

using pto::Layout;

// Calls `visit(offset, rowStep, part)` for parts of the matrix whose rows are runs of neighbours in the table.
template <typename Visitor>
void ForEachPlane(const Table& table, const Matrix& matrix, Visitor visit) {
    const int64_t height = table.rows.Run(), width = table.columns.Run();
    for (int64_t row = 0; row < matrix.rows; row += height) {
        for (int64_t column = 0; column < matrix.columns; column += width) {
            Matrix part =
                matrix.Part(row, column, std::min(height, matrix.rows - row), std::min(width, matrix.columns - column));
            int64_t rowStep = table.rows.Step(), columnStep = table.columns.Step();
            if (rowStep == 1 && (columnStep != 1 || part.columns == 1))
                part = part.Transposed(), std::swap(rowStep, columnStep);
            const int64_t offset = table.rows.OffsetOf(row) + table.columns.OffsetOf(column);
            if (BitsOf(table.dtype) != 4 && (columnStep == 1 || part.columns == 1)) {
                visit(offset, rowStep, part);
                continue;
            }
            for (int64_t line = 0; line < part.rows; ++line)
                visit(offset + line * rowStep, columnStep, part.Row(line).TransposedIf(columnStep != 1));
        }
    }
}

// Elements of 4 bits come one run at a time, in the bytes that hold them.
Footprint FootprintOf(const TileCall& call, int64_t offset, int64_t rowStep, const Matrix& part) {
    if (BitsOf(part.dtype) != 4) return Footprint::Rows(part.rows, part.columns * part.Size(), rowStep * part.Size());
    if (part.rows != 1)
        call.core.Fail(rules::kUnsupported, call.site, "%s needs a stride of 1 for elements of 4 bits", call.name);
    return Footprint::Contiguous(CeilDivide(offset % 2 + part.columns, 2));
}

}  // namespace

uint32_t ColumnAxes(const TileCall& call, Layout layout, const TileFormat& tile) {
    switch (layout) {
        case Layout::ND:
        case Layout::DN:
            // The leading axes count the lines of a plain tile.
            return (tile.depth == 1 ? tile.rowMajor : layout == Layout::ND) ? 0b00001 : 0b11101;
        case Layout::NHWC:
            return 0b00001;
        case Layout::NZ:
            return 0b11001;
        case Layout::MX_A_ZZ:
        case Layout::MX_A_DN:
            return 0b00101;
        case Layout::MX_A_ND:
            return 0b00011;
        case Layout::MX_B_NN:
            return 0b01010;
        case Layout::MX_B_ND:
            return 0b00010;
        case Layout::MX_B_DN:
        case Layout::NCHW:
            return 0b00100;
        case Layout::NCDHW:
            return 0b01000;
        case Layout::NC1HWC0:
            return 0b01001;
        default:
            call.core.Fail(rules::kUnsupported, call.site, "%s is simulated for this layout only with a ConvTile",
                           call.name);
    }
}

Table TableOf(const TileCall& call, const TensorRef& tensor, uint32_t columnAxes) {
    Table table{static_cast<uint8_t*>(tensor.address), tensor.dtype, {}, {}};
    for (int axis = 0; axis < 5; ++axis) {
        const int64_t extent = tensor.extents[axis];
        if (extent == 1) continue;
        call.RequireRange("GlobalTensor's shape", extent, 0, INT32_MAX);
        call.RequireRange("GlobalTensor's stride", tensor.steps[axis], 0, int64_t{1} << 40);
        Direction& direction = columnAxes >> (4 - axis) & 1 ? table.columns : table.rows;
        direction.extents[direction.count] = extent;
        direction.steps[direction.count++] = tensor.steps[axis];
        if (__builtin_mul_overflow(direction.total, extent, &direction.total)) direction.total = INT64_MAX;
    }
    return table;
}

void ReadPlane(const TileCall& call, const char* role, const Table& table, int64_t offset, int64_t rowStep,
               const Matrix& part) {
    const ScratchScope scope{call.core};
    const Footprint footprint = FootprintOf(call, offset, rowStep, part);
    Bytes bytes = ReadStep(call, role, table.At(offset), footprint);
    if (BitsOf(part.dtype) == 4) bytes = SplitNibbles(call.core, bytes, footprint.bytes) + offset % 2;
    part.Take(Matrix::Packed(bytes, part.dtype, part.rows, part.columns));
}

void WritePlane(const TileCall& call, const Table& table, int64_t offset, int64_t rowStep, const Matrix& part) {
    const ScratchScope scope{call.core};
    const Footprint footprint = FootprintOf(call, offset, rowStep, part);
    Bytes bytes = Packed(call.core, part).bytes;
    if (BitsOf(part.dtype) == 4) {
        const Matrix nibbles = NewForLoads(call, part.dtype, 1, 2 * footprint.bytes);
        if (nibbles.columns != part.columns) ReadPlane(call, "dst", table, offset / 2 * 2, 0, nibbles);
        nibbles.Part(0, offset % 2, 1, part.columns).Take(part);
        JoinNibbles(bytes = nibbles.bytes, nibbles.bytes, footprint.bytes);
    }
    WriteStep(call, table.At(offset), footprint, bytes);
}

Matrix NewForLoads(const TileCall& call, DType dtype, int64_t rows, int64_t columns) {
    return NewMatrix(call.core, dtype, rows, columns, call.core.checks);
}

Matrix Loaded(TileCall& call, Matrix matrix) {
    if (!matrix.AnyUndefined()) matrix.bytes.undefined = nullptr;
    call.doubtful |= matrix.bytes.undefined != nullptr;
    return matrix;
}

void ReadTable(const TileCall& call, const char* role, const Table& table, const Matrix& matrix) {
    ForEachPlane(table, matrix, [&](int64_t offset, int64_t rowStep, const Matrix& part) {
        ReadPlane(call, role, table, offset, rowStep, part);
    });
}

void WriteTable(const TileCall& call, const Table& table, const Matrix& matrix) {
    ForEachPlane(table, matrix, [&](int64_t offset, int64_t rowStep, const Matrix& part) {
        WritePlane(call, table, offset, rowStep, part);
    });
}

}  // namespace opkiln::sim::tiles
