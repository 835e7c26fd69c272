// Between tiles and global memory.
#include <utility>

#include "opkiln/engine/copy.h"
#include "tiles/moves.h"

namespace opkiln::sim::tiles {
namespace {

using pto::Layout;
using pto::TileType;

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

// All of an image, row after row of its last axis.
Table ImageTable(const TileCall& call, TensorRef tensor) {
    if (tensor.arrangement == Layout::NDC1HWC0) tensor.extents[4] *= std::exchange(tensor.steps[4], 1);
    return TableOf(call, tensor, 0b00001);
}

// The part of a tile's valid region that a tensor has.
Window SharedWindow(const TileCall& call, const TileRef& tile, const Table& table) {
    const Window window{0, 0, std::min(tile.validRows, table.rows.total),
                        std::min(tile.validColumns, table.columns.total)};
    if (window.rows != tile.validRows || window.columns != tile.validColumns) {
        call.core.Report(rules::kTileShape, call.site,
                         "%s's tile has %ld x %ld valid elements, and its GlobalTensor has %ld x %ld", call.name,
                         tile.validRows, tile.validColumns, table.rows.total, table.columns.total);
    }
    return window;
}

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
        const Matrix nibbles = call.New(part.dtype, 1, 2 * footprint.bytes);
        if (nibbles.columns != part.columns) ReadPlane(call, "dst", table, offset / 2 * 2, 0, nibbles);
        nibbles.Part(0, offset % 2, 1, part.columns).Take(part);
        JoinNibbles(bytes = nibbles.bytes, nibbles.bytes, footprint.bytes);
    }
    WriteStep(call, table.At(offset), footprint, bytes);
}

// What is in global memory may be undefined, and that shows only once it has been read.
Matrix NewForLoads(TileCall& call, DType dtype, int64_t rows, int64_t columns) {
    call.doubtful |= call.core.checks;
    return call.New(dtype, rows, columns);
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

// One copy serves if both sides are the same plain rows. Returns whether they are.
OPKILN_HOT_PATH bool CopyPlainRows(TileCall& call, const TileRef& tile, const TensorRef& tensor, bool loads) {
    const TileFormat& format = *tile.format;
    const int64_t *const extents = tensor.extents, *const steps = tensor.steps;
    if (!IsPlain(format) || tensor.arrangement != Layout::ND || tensor.dtype != format.dtype || extents[0] != 1 ||
        extents[1] != 1 || extents[2] != 1 || extents[3] != tile.validRows || extents[4] != tile.validColumns ||
        steps[3] != static_cast<uint32_t>(steps[3]) || steps[4] != 1)
        return false;
    const Cover cover = call.CoverOf(loads ? "dst" : "src", tile, ValidOf(tile));
    if (cover.memory.position == Position::MAX) return false;
    call.NoteUse(tile, !loads);
    const uint32_t size = BitsOf(format.dtype) / 8;
    auto* const data = static_cast<uint8_t*>(tensor.address);
    const GlobalRef global{data, data};
    const Footprint rows = Footprint::Rows(extents[3], extents[4] * size, steps[3] * size);
    const Operand& source =
        loads ? call.Read("src", global, rows, size) : call.Read("src", cover.memory, cover.footprint, 1);
    call.Forward(source, loads ? call.Write("dst", cover.memory, cover.footprint, Overlap::Checked, 1)
                               : call.Write("dst", global, rows, size));
    call.Retire();
    return true;
}

// Makes the core's stores atomic while it lives. Without a mode, they stay as they are.
class AtomicScope {
public:
    AtomicScope(const TileCall& call, Atomic mode, DType dtype)
        : registers_(call.core.registers), mode_(registers_.atomic), dtype_(registers_.atomicType) {
        if (mode == Atomic::None) return;
        RequireType(call, dtype, {support::kAtomicCopy.on2201, support::kAtomicCopy.on3510 | types::U32});
        registers_.atomic = mode;
        registers_.atomicType = dtype;
    }
    ~AtomicScope() { registers_.atomic = mode_, registers_.atomicType = dtype_; }

private:
    Registers& registers_;
    const Atomic mode_;
    const DType dtype_;
};

enum class Outside { Fails, Skips, Clamps, Wraps };

// Calls `visit(offset, part)` for the runs of the table that the rows or elements of `matrix` go with.
template <typename Visitor>
void ForEachIndexed(const TileCall& call, const Table& table, const Matrix& indices, const Matrix& matrix,
                    pto::Coalesce unit, Outside outside, Visitor visit) {
    const bool rows = unit == pto::Coalesce::Row;
    const int64_t width = table.columns.total, count = table.rows.total * (rows ? 1 : width);
    call.RequireTypes(indices.dtype, types::kInt32s, types::kNone);
    call.RequireWidth("GlobalTensor", table.dtype, matrix.dtype);
    call.RequireRange("table's size", count, 1, INT64_MAX);
    if (rows) call.RequireRange("valid columns", matrix.columns, 0, width);
    call.RequireKnown("indexes", indices, "used as indices");
    const Matrix list = Packed(call.core, indices), units = rows ? matrix : matrix.Reshaped(matrix.Count(), 1);
    for (int64_t at = 0; at < units.rows; ++at) {
        const int64_t row = at / list.columns, column = at % list.columns;
        int64_t index = outside == Outside::Fails ? call.IndexAt("indexes", list, row, column, count - 1)
                                                  : static_cast<uint32_t>(static_cast<int64_t>(list.Get(row, column)));
        if (index >= count && outside == Outside::Skips) continue;
        index = outside == Outside::Wraps ? index % count : std::min(index, count - 1);
        const int64_t start = rows ? table.rows.OffsetOf(index)
                                   : table.rows.OffsetOf(index / width) + table.columns.OffsetOf(index % width);
        const int64_t run = table.columns.Step() == 1 ? table.columns.Run() : 1;
        for (int64_t along = 0; along < units.columns; along += run)
            visit(start + table.columns.OffsetOf(along),
                  units.Part(at, along, 1, std::min(run, units.columns - along)));
    }
}

// A row's indices may be a row or a column.
Matrix LoadIndices(TileCall& call, TileOrTensor indices, const TileRef& tile, pto::Coalesce unit) {
    const bool each = unit == pto::Coalesce::Elem;
    const Table table = indices.tensor != nullptr ? TableOf(call, *indices.tensor, 0b00001) : Table{};
    const bool down = each || (indices.tile != nullptr ? indices.tile->validRows : table.rows.total) > 1;
    const int64_t rows = down ? tile.validRows : 1, columns = each ? tile.validColumns : down ? 1 : tile.validRows;
    if (indices.tile != nullptr)
        return call.LoadAs("indexes", *indices.tile, indices.tile->format->dtype, rows, columns);
    if (table.rows.total < rows || table.columns.total < columns) {
        call.core.Fail(rules::kTileShape, call.site, "%s needs %ld x %ld indexes, and their GlobalTensor has %ld x %ld",
                       call.name, rows, columns, table.rows.total, table.columns.total);
    }
    const Matrix matrix = NewForLoads(call, table.dtype, rows, columns);
    ReadTable(call, "indexes", table, matrix);
    return matrix;
}

}  // namespace

void Load(const char* name, const TileRef& dst, const TensorRef& src, Site site) {
    TileCall call(name, Pipe::MTE2, site);
    const TileFormat& format = *dst.format;
    if (!Carries(call, OPKILN_MEMORY_GM, MemoryOf(dst))) return;
    if (format.pad == pto::PadValue::Null && CopyPlainRows(call, dst, src, true)) return;
    call.RequireWidth("GlobalTensor", src.dtype, format.dtype);
    const Table table = TableOf(call, src, ColumnAxes(call, src.arrangement, format));
    Window window = SharedWindow(call, dst, table);
    const Window loaded = window;
    if (format.pad != pto::PadValue::Null && format.depth == 1) {
        int64_t& length = format.rowMajor ? window.columns : window.rows;
        length = std::min<int64_t>(CeilTo(length, 8 * kBlockBytes / BitsOf(format.dtype)), format.Length());
    }
    const Matrix matrix = NewForLoads(call, format.dtype, window.rows, window.columns);
    if (matrix.Count() != loaded.rows * loaded.columns) matrix.Fill(PaddingOf(format));
    ReadTable(call, "src", table, matrix.Part(0, 0, loaded.rows, loaded.columns));
    call.Store("dst", dst, matrix);
    call.Finish();
}

void Store(const TensorRef& dst, const TileRef& src, const Outflow& outflow, pto::AtomicType atomic, Site site) {
    const OpkilnMemory from = MemoryOf(src);
    TileCall call("TSTORE", PipeBetween(from, OPKILN_MEMORY_GM), site);
    if (!Carries(call, from, OPKILN_MEMORY_GM)) return;
    const bool converts = from == OPKILN_MEMORY_L0C || outflow.quantiser.given;
    const bool plain = !converts && outflow.relu == pto::ReluPreMode::NoRelu && atomic == pto::AtomicType::AtomicNone &&
                       call.core.registers.atomic == Atomic::None;
    if (plain && CopyPlainRows(call, src, dst, false)) return;
    const Table table = TableOf(call, dst, ColumnAxes(call, dst.arrangement, *src.format));
    if (!converts) call.RequireWidth("GlobalTensor", dst.dtype, src.format->dtype);
    const AtomicScope scope(call, atomic == pto::AtomicType::AtomicAdd ? Atomic::Add : Atomic::None, dst.dtype);
    WriteTable(call, table,
               Drain(call, src, SharedWindow(call, src, table), converts ? dst.dtype : src.format->dtype, outflow));
}

void LoadImage(const ImageRef& dst, const TensorRef& src, Site site) {
    TileCall call("TLOAD", Pipe::MTE2, site);
    if (!Carries(call, OPKILN_MEMORY_GM, MemoryOf(dst))) return;
    call.RequireWidth("GlobalTensor", src.dtype, dst.format->dtype);
    const Table table = ImageTable(call, src);
    call.RequireRange("GlobalTensor's rows", table.rows.total, 0, dst.validColumns);
    const Matrix matrix = NewForLoads(call, dst.format->dtype, table.rows.total, table.columns.total);
    ReadTable(call, "src", table, matrix);
    call.Store("dst", dst, matrix.Reshaped(1, matrix.Count()));
    call.Finish();
}

void StoreImage(const TensorRef& dst, const ImageRef& src, Site site) {
    TileCall call("TSTORE", Pipe::MTE3, site);
    if (!Carries(call, MemoryOf(src), OPKILN_MEMORY_GM)) return;
    const Table table = ImageTable(call, dst);
    const int64_t rows = table.rows.total, columns = table.columns.total;
    call.RequireRange("GlobalTensor's rows", rows, 0, src.validColumns);
    WriteTable(call, table, call.LoadBits("src", src, {0, 0, 1, rows * columns}, dst.dtype).Reshaped(rows, columns));
}

void GatherFromTable(const TileRef& dst, const TensorRef& src, TileOrTensor indices, pto::Coalesce unit,
                     pto::GatherOOB outside, Site site) {
    static constexpr Outside kOutside[] = {Outside::Fails, Outside::Clamps, Outside::Wraps, Outside::Skips};
    const bool onCube = dst.format->place == TileType::Mat;
    TileCall call("MGATHER", onCube ? Pipe::MTE2 : Pipe::V, site);
    if (!Carries(call, OPKILN_MEMORY_GM, MemoryOf(dst))) return;
    const Table table = TableOf(call, src, ColumnAxes(call, src.arrangement, *dst.format));
    const Matrix list = LoadIndices(call, indices, dst, unit);
    const Matrix matrix = NewForLoads(call, dst.format->dtype, dst.validRows, dst.validColumns);
    matrix.Fill({});
    ForEachIndexed(call, table, list, matrix, unit, kOutside[static_cast<int>(outside)],
                   [&](int64_t offset, const Matrix& part) { ReadPlane(call, "src", table, offset, 0, part); });
    call.Store("dst", dst, matrix);
    call.Finish();
}

void ScatterToTable(const TensorRef& dst, const TileRef& src, const TileRef& indices, pto::Coalesce unit,
                    pto::ScatterAtomicOp atomic, pto::ScatterOOB outside, Site site) {
    TileCall call("MSCATTER", Pipe::V, site);
    if (!Carries(call, MemoryOf(src), OPKILN_MEMORY_GM)) return;
    const Table table = TableOf(call, dst, ColumnAxes(call, dst.arrangement, *src.format));
    const Matrix list = LoadIndices(call, indices, src, unit), matrix = call.Load("src", src);
    const AtomicScope scope(call, static_cast<Atomic>(atomic), dst.dtype);
    ForEachIndexed(call, table, list, matrix, unit, static_cast<Outside>(outside),
                   [&](int64_t offset, const Matrix& part) { WritePlane(call, table, offset, 0, part); });
}

void PrintTile(TileOrTensor src, pto::PrintFormat format, void (*sink)(const char*), Site site) {
    PipeBarrier(Pipe::All, site);
    TileCall call("TPRINT", Pipe::S, site);
    call.reachesAll = true;
    if (src.tile != nullptr && !call.Runs(MemoryOf(*src.tile) == OPKILN_MEMORY_UB ? CoreKind::Vector : CoreKind::Cube))
        return;
    Matrix matrix;
    if (src.tile != nullptr) {
        matrix = call.Load("src", *src.tile);
    } else {
        const Layout layout = src.tensor->arrangement;
        const Table table = TableOf(call, *src.tensor,
                                    ColumnAxes(call, layout, {TileType::Vec, DType::U8, 1, 1, layout != Layout::DN}));
        call.RequireRange("GlobalTensor's rows or columns", std::max(table.rows.total, table.columns.total), 0,
                          UINT16_MAX);
        ReadTable(call, "src", table, matrix = NewForLoads(call, table.dtype, table.rows.total, table.columns.total));
    }
    const bool wide = format == pto::PrintFormat::Width10_Precision6;
    const int places = IsAmong(matrix.dtype, types::kIntegers)         ? 0
                       : wide                                          ? 6
                       : format == pto::PrintFormat::Width8_Precision2 ? 2
                                                                       : 4;
    std::string text = Format("TPRINT %ldx%ld %s\n", matrix.rows, matrix.columns, NameOf(matrix.dtype));
    for (int64_t row = 0; row < matrix.rows; ++row) {
        for (int64_t column = 0; column < matrix.columns; ++column) {
            text += matrix.Lane(row, column).AnyUndefined()
                        ? Format("%*s", wide ? 10 : 8, "?")
                        : Format("%*.*Lf", wide ? 10 : 8, places, matrix.Get(row, column));
            text += column + 1 < matrix.columns ? ' ' : '\n';
        }
    }
    sink != nullptr ? sink(text.c_str()) : call.core.Print(text);
    PipeBarrier(Pipe::All, site);
}

}  // namespace opkiln::sim::tiles
