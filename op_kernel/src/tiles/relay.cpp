// From global memory to global memory, a tile at a time.
#include <utility>

#include "opkiln/engine/sync.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

constexpr int kRelayRowAxis = 3, kRelayColumnAxis = 4;

// The rows and columns from (row, column) on of one of a tensor's matrices.
TensorRef PieceOf(const TensorRef& whole, int64_t matrix, int64_t row, int64_t column, const TileRef& tile) {
    TensorRef piece = whole;
    int64_t offset = row * whole.steps[kRelayRowAxis] + column * whole.steps[kRelayColumnAxis];
    for (int axis = kRelayRowAxis - 1; axis >= 0; --axis) {
        offset += matrix % whole.extents[axis] * whole.steps[axis];
        matrix /= whole.extents[axis];
        piece.extents[axis] = 1;
    }
    piece.address = static_cast<uint8_t*>(whole.address) + offset * BitsOf(whole.dtype) / 8;
    piece.extents[kRelayRowAxis] = tile.validRows;
    piece.extents[kRelayColumnAxis] = tile.validColumns;
    return piece;
}

// A flag that is held from when it is set until it is waited for.
class RelayFlag {
public:
    RelayFlag(Pipe from, Pipe to, Site site) : pipes_{from, to}, site_(site) {}

    void Set() { SetFlag(pipes_, id_ = FindEventId(pipes_, true, site_), site_); }
    void WaitIfSet() {
        if (id_ < 0) return;
        WaitFlag(pipes_, id_, site_);
        ReleaseEventId(pipes_, std::exchange(id_, -1), site_);
    }

private:
    Event pipes_;
    Site site_;
    int id_ = -1;
};

void RequireRelayable(const char* name, const TensorRef& dst, const TensorRef& src, const TileRef& tile, Site site) {
    const TileCall call(name, Pipe::S, site);
    call.RequirePlace("staging tile", tile, pto::TileType::Vec);
    call.RequireSameType("staging tile", tile, src.dtype);
    call.RequireSameType("staging tile", tile, dst.dtype);
    call.RequireRange("staging tile's valid rows", tile.validRows, 1, INT32_MAX);
    call.RequireRange("staging tile's valid columns", tile.validColumns, 1, INT32_MAX);
    for (int axis = 0; axis <= kRelayColumnAxis; ++axis)
        call.RequireRange("extent of dst along an axis", dst.extents[axis], src.extents[axis], src.extents[axis]);
    if (src.arrangement != dst.arrangement ||
        (src.arrangement != pto::Layout::ND && src.arrangement != pto::Layout::DN))
        call.core.Fail(rules::kUnsupported, site, "%s is simulated only between two ND or two DN tensors", name);
}

}  // namespace

void Relay(const char* name, const TensorRef& dst, const TensorRef& src, const TileRef& ping, const TileRef* pong,
           pto::AtomicType atomic, Site site) {
    site = site.Named(name);
    const TileRef* const tiles[] = {&ping, pong != nullptr ? pong : &ping};
    for (const TileRef* tile : tiles) RequireRelayable(name, dst, src, *tile, site);
    RelayFlag loaded(Pipe::MTE2, Pipe::MTE3, site);
    RelayFlag stored[] = {{Pipe::MTE3, Pipe::MTE2, site}, {Pipe::MTE3, Pipe::MTE2, site}};
    const int64_t rows = src.extents[kRelayRowAxis], columns = src.extents[kRelayColumnAxis];
    int turn = 0;
    for (int64_t matrix = 0; matrix < src.extents[0] * src.extents[1] * src.extents[2]; ++matrix) {
        for (int64_t row = 0; row < rows; row += ping.validRows) {
            for (int64_t column = 0; column < columns; column += ping.validColumns, turn ^= pong != nullptr) {
                TileRef tile = *tiles[turn];
                tile.validRows = std::min(ping.validRows, rows - row);
                tile.validColumns = std::min(ping.validColumns, columns - column);
                stored[turn].WaitIfSet();
                Load(name, tile, PieceOf(src, matrix, row, column, tile), site);
                loaded.Set();
                loaded.WaitIfSet();
                Store(PieceOf(dst, matrix, row, column, tile), tile, {}, atomic, site);
                stored[turn].Set();
            }
        }
    }
    for (RelayFlag& flag : stored) flag.WaitIfSet();
}

}  // namespace opkiln::sim::tiles
