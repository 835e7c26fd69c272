#include "tiles/tile_call.h"

#include <utility>

#include "checker/watch.h"
#include "loops/rearrangement.h"

namespace opkiln::sim::tiles {
namespace {

// Calls `visit(inBoxes, inMatrix)` for each part of the window that has regular steps in the boxes.
template <typename Visitor>
void ForEachPart(const TileFormat& format, const Window& window, const Cover& cover, const Matrix& boxes,
                 const Matrix& matrix, Visitor visit) {
    const Matrix lines = matrix.TransposedIf(!format.rowMajor);
    const int64_t top = (format.rowMajor ? window.row : window.column) - cover.firstLine;
    const int64_t left = (format.rowMajor ? window.column : window.row) - cover.firstAlong;
    const int64_t depth = format.depth, width = format.width;
    if (depth == 1)
        return visit(boxes.Reshaped(lines.rows, cover.length).Part(0, left, lines.rows, lines.columns), lines);
    for (int64_t line = top, height; line < top + lines.rows; line += height) {
        height = std::min(depth - line % depth, top + lines.rows - line);
        for (int64_t along = left, run; along < left + lines.columns; along += run) {
            run = std::min(width == 1 ? INT64_MAX : width - along % width, left + lines.columns - along);
            const int64_t offset =
                (line / depth * cover.length + along / width * width) * depth + line % depth * width + along % width;
            visit(Matrix{boxes.At(0, offset), boxes.dtype, height, run, width, width == 1 ? depth : 1},
                  lines.Part(line - top, along - left, height, run));
        }
    }
}

}  // namespace

Cover TileCall::CoverOf(const char* role, const TileRef& tile, const Window& window) const {
    const TileFormat& format = *tile.format;
    if ((window.row | window.column | window.rows | window.columns) < 0 || window.rows > format.rows - window.row ||
        window.columns > format.columns - window.column) {
        core.Fail(rules::kTileBounds, site,
                  "%s uses %ld x %ld elements of %s from (%ld, %ld) on, and the tile is %ld x %ld", name, window.rows,
                  window.columns, role, window.row, window.column, format.rows, format.columns);
    }
    const int64_t bits = BitsOf(format.dtype);
    int64_t line = window.row, lines = window.rows, along = window.column, length = window.columns,
            stride = format.columns;
    bool exact = true;
    if (!IsPlain(format)) {
        if (!format.rowMajor) std::swap(line, along), std::swap(lines, length);
        const int64_t unit = format.depth == 1 && bits == 4 ? 2 : format.width;
        const int64_t endLine = CeilTo(line + lines, format.depth), endAlong = CeilTo(along + length, unit);
        line -= line % format.depth;
        along -= along % unit;
        exact = endLine - line == lines && endAlong - along == length;
        lines = (endLine - line) / format.depth;
        length = endAlong - along;
        stride = CeilTo(format.Length(), unit);
    }
    const int64_t offset = (line * stride + along * format.depth) * bits / 8, bandBits = format.depth * bits;
    Cover cover{line,
                along,
                length,
                exact,
                MemoryOf(core, tile),
                Footprint::Rows(lines, length * bandBits / 8, stride * bandBits / 8)};
    if (cover.memory.position == Position::MAX) {
        if (tile.address == nullptr || !IsDirect(core))
            core.Fail(rules::kNoTileMemory, site, "%s's %s is a tile with no memory on chip", name, role);
        core.Report(rules::kNoTileMemory, site, "%s's %s is a tile in the host's memory", name, role);
    }
    if (offset != 0) cover.memory.data += offset, cover.memory.bytes -= offset;
    return cover;
}

Matrix TileCall::BoxesOf(const Cover& cover, DType dtype, const Bytes& packed) const {
    const auto bytes = static_cast<int64_t>(cover.footprint.bytes);
    return Matrix::Packed(BitsOf(dtype) == 4 ? SplitNibbles(core, packed, bytes) : packed, dtype, 1,
                          bytes * 8 / BitsOf(dtype));
}

Matrix TileCall::Load(const char* role, const TileRef& tile, const Window& window) {
    const TileFormat& format = *tile.format;
    const Cover cover = CoverOf(role, tile, window);
    NoteUse(tile, true);
    Bytes packed{};
    if (cover.memory.position == Position::MAX) {
        cover.footprint.Pack(cover.memory.data, packed.data = core.Scratch(cover.footprint.bytes));
    } else {
        const Operand& source = Read(role, Kept(cover.memory), cover.footprint, 1);
        packed = {source.data, source.undefined};
    }
    doubtful |= packed.undefined != nullptr;
    if (IsPlain(format)) return Matrix::Packed(packed, format.dtype, window.rows, window.columns);
    const Matrix matrix = NewMatrix(core, format.dtype, window.rows, window.columns, packed.undefined != nullptr);
    ForEachPart(format, window, cover, BoxesOf(cover, format.dtype, packed), matrix,
                [](const Matrix& inBoxes, const Matrix& inMatrix) { inMatrix.Take(inBoxes); });
    return matrix;
}

Matrix TileCall::LoadAs(const char* role, const TileRef& tile, DType dtype, int64_t rows, int64_t columns) {
    if (core.checks) {
        RequireVector(role, tile);
        RequireSameType(role, tile, dtype);
        RequireValid(role, tile, rows, columns);
    }
    const Matrix matrix = Load(role, tile, {0, 0, rows, columns});
    return matrix.dtype == dtype ? matrix : ConvertedTo(core, dtype, matrix);
}

void TileCall::RequireWidth(const char* role, DType found, DType needed) const {
    if (BitsOf(found) == BitsOf(needed)) return;
    core.Fail(rules::kUnsupported, site, "%s's %s holds %s; its elements must be as wide as %s", name, role,
              NameOf(found), NameOf(needed));
}

Matrix TileCall::LoadBits(const char* role, const TileRef& tile, const Window& window, DType dtype) {
    RequireWidth(role, tile.format->dtype, dtype);
    Matrix matrix = Load(role, tile, window);
    matrix.dtype = dtype;
    return matrix;
}

Matrix TileCall::Result(const char* role, const TileRef& tile, const Window& window, Overlap overlap) {
    const TileFormat& format = *tile.format;
    Cover cover = CoverOf(role, tile, window);
    NoteUse(tile, false);
    Bytes packed{};
    if (cover.memory.position != Position::MAX) {
        if (owner != nullptr) cover.memory = CrossTo(*owner, cover.memory);
        if (!cover.exact)
            (owner != nullptr ? *owner : core).memory.loans.End(cover.memory.data, cover.footprint.Extent(), false);
        Operand& result = Write(role, Kept(cover.memory), cover.footprint, overlap, 1);
        if (!cover.exact && core.checks) result.undefined = LoadUndefined(core, result);
        if (doubtful) UndefinedBits(result);
        packed = {result.data, result.undefined};
        if (IsPlain(format)) return Matrix::Packed(packed, format.dtype, window.rows, window.columns);
    } else {
        packed.data = core.Scratch(cover.footprint.bytes);
    }
    if (!cover.exact && packed.data != cover.memory.data) cover.footprint.Pack(cover.memory.data, packed.data);
    const Matrix matrix = New(format.dtype, window.rows, window.columns);
    pending_[pendingCount_++] = {format, window, cover, packed, matrix};
    return matrix;
}

void TileCall::Store(const char* role, const TileRef& tile, const Matrix& matrix, Overlap overlap, int64_t row,
                     int64_t column) {
    const Matrix converted =
        matrix.dtype == tile.format->dtype ? matrix : ConvertedTo(core, tile.format->dtype, matrix);
    const int before = pendingCount_;
    const Matrix result = Result(role, tile, {row, column, matrix.rows, matrix.columns}, overlap);
    // Scratch memory lasts until the call finishes, and a tile's own might be overwritten first.
    if (pendingCount_ == before || IsOnChip(core, converted.bytes.data)) return result.Take(converted);
    pending_[before].matrix = converted;
}

void TileCall::Finish() {
    for (const Pending* each = pending_; each != pending_ + pendingCount_; ++each) {
        const Cover& cover = each->cover;
        const Matrix boxes = BoxesOf(cover, each->format.dtype, each->packed);
        ForEachPart(each->format, each->window, cover, boxes, each->matrix,
                    [](const Matrix& inBoxes, const Matrix& inMatrix) { inBoxes.Take(inMatrix); });
        if (BitsOf(boxes.dtype) == 4) JoinNibbles(each->packed, boxes.bytes, boxes.columns / 2);
        if (cover.memory.position == Position::MAX) cover.footprint.Unpack(each->packed.data, cover.memory.data);
    }
    Retire();
}

void TileCall::Spoil(const TileRef* tmp) const {
    if (tmp == nullptr || core.arch != 2201 || !core.checks) return;
    const Cover cover = CoverOf("tmp", *tmp, ValidOf(*tmp));
    if (cover.memory.position == Position::MAX) return;
    // This is only a check, so a profile must not see it.
    void* const profiled = std::exchange(core.profiled, nullptr);
    {
        Instruction step(core, name, pipe, site);
        step.Spoil("tmp", cover.memory, cover.footprint, Overlap::Checked, 1);
        step.Retire();
    }
    core.profiled = profiled;
}

void TileCall::RequireSameType(const char* role, const TileRef& tile, DType dtype) const {
    if (tile.format->dtype == dtype) return;
    core.Report(rules::kUnsupported, site, "%s's %s holds %s; it must hold %s", name, role, NameOf(tile.format->dtype),
                NameOf(dtype));
}

void TileCall::RequirePlace(const char* role, const TileRef& tile, pto::TileType place) const {
    if (tile.format->place == place) return;
    core.Report(rules::kUnsupported, site, "%s's %s is a %s tile; it must be a %s tile", name, role,
                NameOf(tile.format->place), NameOf(place));
}

void TileCall::RequireVector(const char* role, const TileRef& tile) const {
    const TileFormat& format = *tile.format;
    RequirePlace(role, tile, pto::TileType::Vec);
    if (format.depth != 1 || !(format.rowMajor || tile.validColumns == 1))
        core.Report(rules::kUnsupported, site, "%s's %s must be row-major and without boxes, or a single column", name,
                    role);
}

void TileCall::RequireValid(const char* role, const TileRef& tile, int64_t rows, int64_t columns) const {
    if (tile.validRows >= rows && tile.validColumns >= columns) return;
    core.Report(rules::kTileShape, site, "%s needs %ld x %ld elements of %s, whose valid region is %ld x %ld", name,
                rows, columns, role, tile.validRows, tile.validColumns);
}

void TileCall::RequireKnown(const char* role, const Matrix& matrix, const char* use) const {
    if (matrix.AnyUndefined())
        core.Report(rules::kUndefinedUse, site, "%s's %s is %s, and it is undefined", name, role, use);
}

int64_t TileCall::IndexAt(const char* role, const Matrix& matrix, int64_t row, int64_t column, int64_t most) const {
    RequireKnown(role, matrix.Lane(row, column), "used as an index");
    const Number index = matrix.Get(row, column);
    if (!(index >= 0 && index <= most)) {
        core.Fail(rules::kTileIndex, site, "%s's %s holds %.0Lf at (%ld, %ld); it must be 0 to %ld", name, role, index,
                  row, column, most);
    }
    return static_cast<int64_t>(index);
}

const uint32_t* TileCall::Indices(const char* role, const Matrix& matrix, int64_t most) const {
    RequireKnown(role, matrix, "used as an index");
    const uint8_t* const words =
        ConvertedTo(core, IsAmong(matrix.dtype, types::kSigned) ? DType::I32 : DType::U32, matrix).bytes.data;
    if (OPKILN_BEST_LEVEL(SummariseOffsets)(words, matrix.Count()).most > std::min<int64_t>(most, INT32_MAX)) {
        for (int64_t at = 0; at < matrix.Count(); ++at)
            IndexAt(role, matrix, at / matrix.columns, at % matrix.columns, most);
    }
    return reinterpret_cast<const uint32_t*>(words);
}

}  // namespace opkiln::sim::tiles
