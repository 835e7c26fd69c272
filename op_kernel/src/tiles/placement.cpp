// Where tiles lie.
#include "tiles/automatic.h"

namespace opkiln::sim::tiles {
namespace {

using pto::TileType;

struct PlaceRow {
    const char* name;
    Position position;
};

constexpr PlaceRow kPlaces[] = {
    {"Vec", Position::VECCALC},       {"Mat", Position::A1},       {"Left", Position::A2},
    {"Right", Position::B2},          {"Acc", Position::CO1},      {"Bias", Position::C2},
    {"Scaling", Position::C2PIPE2GM}, {"ScaleLeft", Position::A2}, {"ScaleRight", Position::B2}};
constexpr size_t kWindow = LocalMemory::kWindowBytes, kAnnex = kWindow / 2;

bool HoldsScales(TileType place) { return place >= TileType::ScaleLeft; }

int64_t CapacityOf(const Core& core, OpkilnMemory memory, bool annex) {
    return static_cast<int64_t>(core.memory.Capacity(memory) / (annex ? kScaleRatio : 1));
}

// Automatic placement may go past the SoC's capacity.
int64_t RoomOf(const Core& core, OpkilnMemory memory, bool annex) {
    if (core.registers.automaticTiles == nullptr) return CapacityOf(core, memory, annex);
    return kAnnex / (annex ? kScaleRatio : 1);
}

// Its offset in the memory or annex that it lies in.
int64_t OffsetOf(const Core& core, const void* address) {
    return static_cast<int64_t>(core.memory.Locate(static_cast<const uint8_t*>(address)) % kAnnex);
}

// A tile may be a window of a larger one, so only its valid region need fit.
void Place(const char* call, TileRef& tile, uint64_t address, Site site) {
    Core& core = Core::Enter(site);
    const TileFormat& format = *tile.format;
    const OpkilnMemory memory = MemoryOf(PositionOf(format.place));
    const bool annex = HoldsScales(format.place);
    const auto capacity = static_cast<uint64_t>(RoomOf(core, memory, annex));
    const int64_t last = format.OffsetOf(std::clamp<int64_t>(tile.validRows, 1, format.rows) - 1,
                                         std::clamp<int64_t>(tile.validColumns, 1, format.columns) - 1);
    const uint64_t needed = CeilDivide((last + 1) * BitsOf(format.dtype), 8);
    if (address > capacity || needed > capacity - address) {
        core.Fail(rules::kCapacity, site, "%s puts %lu bytes of a %s tile at %lu, and %s%s has %lu bytes", call, needed,
                  NameOf(format.place), address, NameOf(memory), annex ? "_MX" : "", capacity);
    }
    if (address % kBlockBytes != 0)
        core.Report(rules::kTileAddress, site, "%s puts a tile at %lu, which is not a multiple of 32", call, address);
    if (!annex) core.memory.Claim(memory, std::min(address + format.bytes, capacity));
    tile.address = (annex ? core.memory.Annex(memory) : core.memory.Base(memory)) + address;
}

void Share(const char* call, TileRef& dst, const TileRef& src, int64_t bytes, Site site) {
    const TileCall share(call, Pipe::S, site);
    share.CoverOf("src", src, {});
    share.RequirePlace("dst", dst, src.format->place);
    Place(call, dst, OffsetOf(share.core, src.address) + bytes, site);
    if (src.held == nullptr || dst.format->place != src.format->place) return;
    CountHolder(src, 1);
    CountHolder(dst, -1);
    dst.held = src.held;
}

}  // namespace

const char* NameOf(TileType place) { return kPlaces[static_cast<int>(place)].name; }
Position PositionOf(TileType place) { return kPlaces[static_cast<int>(place)].position; }

LocalRef MemoryOf(const Core& core, const TileRef& tile) {
    auto* const data = static_cast<uint8_t*>(tile.address);
    if (!IsOnChip(core, data)) return {data, tile.format->bytes};
    const size_t at = core.memory.Locate(data);
    const auto memory = static_cast<OpkilnMemory>(at / kWindow);
    const int64_t room = RoomOf(core, memory, at % kWindow >= kAnnex) - OffsetOf(core, data);
    // The places are in the order of their memories.
    return {data, std::min(room, tile.format->bytes),          0,
            0,    kPlaces[memory - OPKILN_MEMORY_UB].position, tile.format->dtype};
}

void Assign(TileRef& tile, uint64_t address, Site site) {
    const Core& core = Core::Current();
    const auto* const pointer = reinterpret_cast<const void*>(address);
    Place("TASSIGN", tile, IsOnChip(core, pointer) ? OffsetOf(core, pointer) : address, site);
}

void Allocate(TileRef& tile, Site site) {
    Core& core = Core::Enter(site);
    const TileFormat& format = *tile.format;
    const OpkilnMemory memory = MemoryOf(PositionOf(format.place));
    const int64_t capacity = CapacityOf(core, memory, HoldsScales(format.place));
    if (format.bytes > capacity) {
        core.Fail(rules::kCapacity, site, "this %s tile has %ld bytes, and its memory has %ld", NameOf(format.place),
                  format.bytes, capacity);
    }
    std::shared_ptr<AutomaticTiles>& tiles = core.registers.automaticTiles;
    if (tiles == nullptr) tiles = std::make_shared<AutomaticTiles>();
    const int64_t offset = tiles->Add(format), room = RoomOf(core, memory, HoldsScales(format.place));
    if (offset + format.bytes > room) {
        core.Fail(rules::kTilesInScope, site, "the %s tiles in scope take %ld bytes; the simulator holds %ld",
                  NameOf(format.place), offset + format.bytes, room);
    }
    Place("automatic placement", tile, offset, site);
    tile.held = tile.address;
}

void CountHolder(const TileRef& tile, int change) {
    Core* const core = Core::CurrentOrNull();
    if (core != nullptr && core->registers.automaticTiles != nullptr)
        core->registers.automaticTiles->CountHolder(*tile.format, OffsetOf(*core, tile.held), change);
}

void TileCall::NoteAutomaticUse(const TileRef& tile, bool reads) const {
    const TileType place = tile.format->place;
    const int64_t needed = core.registers.automaticTiles->Use(place, OffsetOf(core, tile.address), reads);
    const int64_t capacity = CapacityOf(core, MemoryOf(PositionOf(place)), HoldsScales(place));
    if (needed <= capacity) return;
    core.Report(rules::kTilesAtOnce, site,
                "%s reads a %s tile that has held its value beside others, %ld bytes in all; their memory has %ld",
                name, NameOf(place), needed, capacity);
}

void Reshape(TileRef& dst, const TileRef& src, Site site) {
    if (dst.format->bytes != src.format->bytes) {
        Core::Enter(site).Report(rules::kTileShape, site, "TRESHAPE's dst has %ld bytes; it needs %ld, as src has",
                                 dst.format->bytes, src.format->bytes);
    }
    Share("TRESHAPE", dst, src, 0, site);
}

void View(TileRef& dst, const TileRef& src, int64_t row, int64_t column, Site site) {
    const TileFormat &to = *dst.format, &from = *src.format;
    const TileCall view("TSUBVIEW", Pipe::S, site);
    view.CoverOf("src", src, {row, column, dst.validRows, dst.validColumns});
    const int64_t lastRow = dst.validRows - 1, lastColumn = dst.validColumns - 1, start = from.OffsetOf(row, column);
    if (to.OffsetOf(lastRow, lastColumn) != from.OffsetOf(row + lastRow, column + lastColumn) - start)
        view.core.Fail(rules::kTileShape, site, "TSUBVIEW's dst must have the layout and the strides of src");
    Share(view.name, dst, src, start * BitsOf(from.dtype) / 8, site);
}

uint64_t ScaleAddress(const void* data) { return OffsetOf(Core::Current(), data) / kScaleRatio; }

void AssignScales(TileRef& dst, const TileRef& src, Site site) {
    if (HoldsScales(dst.format->place)) return Place("TGET_SCALE_ADDR", dst, ScaleAddress(src.address), site);
    // Only the buffers of scales have addresses of their own.
    TileCall("TGET_SCALE_ADDR", Pipe::S, site).RequirePlace("dst", dst, TileType::ScaleLeft);
    dst.address = src.address;
}

void ExposeTile(const TileRef& tile) {
    if (tile.address == nullptr) return;
    const LocalRef memory = MemoryOf(Core::Current(), tile);
    if (memory.position != Position::MAX) Expose(memory);
}

void* AccessElement(const TileRef& tile, int64_t offset, ScalarAccess access, Site site) {
    const TileCall call(access == ScalarAccess::Load ? "GetValue" : "SetValue", Pipe::S, site);
    const Alias flat = Alias::Flat(tile);
    const LocalRef element = call.CoverOf("tile", flat, {0, offset, 1, 1}).memory;
    if (element.position == Position::MAX) return element.data;
    return AccessScalar(element, 0, CeilDivide(BitsOf(tile.format->dtype), 8), access, site);
}

}  // namespace opkiln::sim::tiles
