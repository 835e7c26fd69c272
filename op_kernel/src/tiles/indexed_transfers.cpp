// Rows or elements of global memory, chosen by indices.
#include "checker/watch.h"
#include "tiles/moves.h"
#include "tiles/table.h"

namespace opkiln::sim::tiles {
namespace {

enum class Outside { Fails, Skips, Clamps, Wraps };

int64_t UnitCount(const Table& table, pto::Coalesce unit) {
    return table.rows.total * (unit == pto::Coalesce::Row ? 1 : table.columns.total);
}

// One for each row or element of `matrix`.
const uint32_t* CheckedIndices(const TileCall& call, const Table& table, const Matrix& indices, const Matrix& matrix,
                               pto::Coalesce unit, Outside outside) {
    const int64_t count = UnitCount(table, unit);
    call.RequireTypes(indices.dtype, types::kInt32s, types::kNone);
    call.RequireWidth("GlobalTensor", table.dtype, matrix.dtype);
    call.RequireRange("table's size", count, 1, INT64_MAX);
    if (unit == pto::Coalesce::Row) call.RequireRange("valid columns", matrix.columns, 0, table.columns.total);
    call.RequireKnown("indexes", indices, "used as indices");
    call.RequireWidth("indexes", indices.dtype, DType::U32);
    return outside == Outside::Fails ? call.Indices("indexes", indices, count - 1)
                                     : reinterpret_cast<const uint32_t*>(Packed(call.core, indices).bytes.data);
}

// Calls `visit(offset, part)` for the runs of the table that the rows or elements of `matrix` go with.
template <typename Visitor>
void ForEachIndexed(const Table& table, const uint32_t* list, const Matrix& matrix, pto::Coalesce unit, Outside outside,
                    Visitor visit) {
    const bool rows = unit == pto::Coalesce::Row;
    const int64_t width = table.columns.total, count = UnitCount(table, unit);
    const Matrix units = rows ? matrix : matrix.Reshaped(matrix.Count(), 1);
    const bool dense =
        table.rows.count <= 1 && table.columns.count <= 1 && table.columns.Step() == 1 && table.rows.Step() == width;
    const int64_t run = table.columns.Step() == 1 ? table.columns.Run() : 1;
    for (int64_t at = 0; at < units.rows; ++at) {
        int64_t index = list[at];
        if (index >= count && outside == Outside::Skips) continue;
        if (index >= count) index = outside == Outside::Wraps ? index % count : count - 1;
        if (!rows) {
            visit(dense ? index : table.rows.OffsetOf(index / width) + table.columns.OffsetOf(index % width),
                  units.Part(at, 0, 1, 1));
            continue;
        }
        const int64_t start = table.rows.OffsetOf(index);
        for (int64_t along = 0; along < units.columns; along += run)
            visit(start + table.columns.OffsetOf(along),
                  units.Part(at, along, 1, std::min(run, units.columns - along)));
    }
}

// Gathers with no operand for each run. False if those are needed, as they are for a profile or for any finding.
OPKILN_HOT_PATH bool GatherAtOnce(const TileCall& call, const Table& table, const uint32_t* list, const Matrix& matrix,
                                  pto::Coalesce unit, Outside outside) {
    const GlobalBuffer* const buffer = call.core.machine->global.Find(table.data, table.data, 1, false);
    if (buffer == nullptr || call.core.profiled != nullptr || BitsOf(table.dtype) == 4) return false;
    const bool watched = buffer->region != nullptr;
    std::vector<uint32_t> places;
    if (watched) places.reserve(static_cast<size_t>(unit == pto::Coalesce::Row ? matrix.rows : matrix.Count()));
    uint64_t each = 0;
    bool plain = true;
    ForEachIndexed(table, list, matrix, unit, outside, [&](int64_t offset, const Matrix& part) {
        const uint8_t* const from = table.At(offset).data;
        const auto bytes = static_cast<uint64_t>(part.columns * part.Size());
        const auto place = static_cast<uint64_t>(from - table.data);
        if (each == 0) each = bytes;
        plain = plain && buffer->Fits(from, bytes) && (!watched || (bytes == each && place <= UINT32_MAX));
        if (plain) CopyElement(part.bytes.data, from, bytes);
        if (watched) places.push_back(static_cast<uint32_t>(place));
    });
    return plain && (!watched || WatchScatteredRead(call, *buffer, table.data, std::move(places), each));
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
    return Loaded(call, matrix);
}

}  // namespace

void GatherFromTable(const TileRef& dst, const TensorRef& src, TileOrTensor indices, pto::Coalesce unit,
                     pto::GatherOOB outside, Site site) {
    static constexpr Outside kOutside[] = {Outside::Fails, Outside::Clamps, Outside::Wraps, Outside::Skips};
    const bool onCube = dst.format->place == pto::TileType::Mat;
    TileCall call("MGATHER", onCube ? Pipe::MTE2 : Pipe::V, site);
    if (!Carries(call, OPKILN_MEMORY_GM, MemoryOf(dst))) return;
    const Table table = TableOf(call, src, ColumnAxes(call, src.arrangement, *dst.format));
    const Matrix list = LoadIndices(call, indices, dst, unit);
    const Matrix matrix = NewForLoads(call, dst.format->dtype, dst.validRows, dst.validColumns);
    matrix.Fill({});
    const Outside rule = kOutside[static_cast<int>(outside)];
    const uint32_t* const checked = CheckedIndices(call, table, list, matrix, unit, rule);
    if (!GatherAtOnce(call, table, checked, matrix, unit, rule)) {
        ForEachIndexed(table, checked, matrix, unit, rule,
                       [&](int64_t offset, const Matrix& part) { ReadPlane(call, "src", table, offset, 0, part); });
    }
    call.Store("dst", dst, Loaded(call, matrix));
    call.Finish();
}

void ScatterToTable(const TensorRef& dst, const TileRef& src, const TileRef& indices, pto::Coalesce unit,
                    pto::ScatterAtomicOp atomic, pto::ScatterOOB outside, Site site) {
    TileCall call("MSCATTER", Pipe::V, site);
    if (!Carries(call, MemoryOf(src), OPKILN_MEMORY_GM)) return;
    const Table table = TableOf(call, dst, ColumnAxes(call, dst.arrangement, *src.format));
    const Matrix list = LoadIndices(call, indices, src, unit), matrix = call.Load("src", src);
    const AtomicScope scope(call, static_cast<Atomic>(atomic), dst.dtype, kAtomicTiles);
    const auto rule = static_cast<Outside>(outside);
    ForEachIndexed(table, CheckedIndices(call, table, list, matrix, unit, rule), matrix, unit, rule,
                   [&](int64_t offset, const Matrix& part) { WritePlane(call, table, offset, 0, part); });
}

}  // namespace opkiln::sim::tiles
