// Between tiles and global memory.
#include <utility>

#include "tiles/moves.h"
#include "tiles/table.h"

namespace opkiln::sim::tiles {
namespace {

using pto::Layout;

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
    call.Store("dst", dst, Loaded(call, matrix));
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
    const AtomicScope scope(call, atomic == pto::AtomicType::AtomicAdd ? Atomic::Add : Atomic::None, dst.dtype,
                            kAtomicTiles);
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
    call.Store("dst", dst, Loaded(call, matrix).Reshaped(1, matrix.Count()));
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

}  // namespace opkiln::sim::tiles
