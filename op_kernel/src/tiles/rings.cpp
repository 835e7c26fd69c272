// A ring is made of the loads, stores, moves and cross-core flags that a kernel could have written itself.
#include "instructions/matrix.h"
#include "opkiln/engine/tile_rings.h"
#include "tiles/moves.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;
using pto::TileSplitAxis;
using pto::TileType;

bool IsThroughGlobal(const Core& core, const Ring& ring) { return core.arch == 2201 || ring.direction > pto::DIR_BOTH; }

// The slots of one direction, as one core uses them.
class Passage {
public:
    Passage(Ring& ring, bool toVectors, TileSplitAxis split, Site site)
        : core_(Core::Enter(site)), ring_(ring), toVectors_(toVectors), split_(split), site_(site) {}

    // The direction in which this core produces, or consumes.
    static Passage Of(Ring& ring, bool produces, TileSplitAxis split, Site site) {
        const Core& core = Core::Enter(site);
        return {ring, IsDirect(core) ? (ring.direction & pto::DIR_C2V) != 0 : core.cube == produces, split, site};
    }

    bool Exists() const { return (ring_.direction & (toVectors_ ? pto::DIR_C2V : pto::DIR_V2C)) != 0; }
    bool IsGlobal() const { return IsThroughGlobal(core_, ring_); }
    Pipe Filler() const { return toVectors_ ? Pipe::FIX : Pipe::MTE3; }
    Pipe Emptier() const { return IsGlobal() ? Pipe::MTE2 : toVectors_ ? Pipe::V : Pipe::MTE1; }

    // False on the other kind of core, which skips the call.
    bool Takes(const char* call, const TileRef& tile, bool produces) const {
        const TileCall step(core_, call, Pipe::S, site_);
        const bool onCube = produces == toVectors_;
        if (!Exists())
            core_.Fail(rules::kUnsupported, site_, "%s of a %s tile goes against the TPipe's direction", call,
                       NameOf(tile.format->place));
        step.RequirePlace("tile", tile, !onCube ? TileType::Vec : produces ? TileType::Acc : TileType::Mat);
        return step.Runs(onCube ? CoreKind::Cube : CoreKind::Vector);
    }

    // Each returns its slot's number.
    int64_t AwaitRoom() const {
        const int64_t count = ring_.pushed[toVectors_]++;
        ring_.lastSplit = split_;
        if (count >= ring_.slots) AwaitFree();
        return count;
    }
    int64_t AwaitData() const {
        if (IsDirect(core_) && ring_.popped[toVectors_] == ring_.pushed[toVectors_])
            core_.Fail(rules::kCoreDeadlock, site_, "TPOP waits for a TPUSH, and a direct call has no other core");
        Signal(CrossCoreWaitFlag, Emptier(), 0);
        return ring_.popped[toVectors_]++;
    }
    void AwaitFree() const { Signal(CrossCoreWaitFlag, Filler(), 1); }
    void AnnounceData() const { Signal(CrossCoreSetFlag, Filler(), 0); }
    void AnnounceRoom() const { Signal(CrossCoreSetFlag, Emptier(), 1); }

    // Where a vector core's half starts in the whole, and the whole's size. A cube core has the whole.
    Window Share(int64_t rows, int64_t columns, bool onVectors) const {
        const bool down = onVectors && split_ == pto::TILE_UP_DOWN, along = onVectors && split_ == pto::TILE_LEFT_RIGHT;
        return {down * rows * core_.subBlock, along * columns * core_.subBlock, rows << down, columns << along};
    }

    uint8_t* GlobalSlot(int64_t number) const {
        return static_cast<uint8_t*>(ring_.global) +
               (IsSecond() * ring_.slots + number % ring_.slots) * ring_.slotBytes;
    }

    // The part of a slot that a tile goes with. A slot holds the valid region alone.
    TensorRef GlobalPart(int64_t number, const TileRef& tile, DType dtype) const {
        const Window share = Share(tile.validRows, tile.validColumns, tile.format->place == TileType::Vec);
        RequireRoom(share.rows * share.columns * BitsOf(dtype) / 8);
        return {GlobalSlot(number) + (share.row * share.columns + share.column) * BitsOf(dtype) / 8,
                dtype,
                pto::Layout::ND,
                {1, 1, 1, tile.validRows, tile.validColumns},
                {1, 1, 1, share.columns, 1}};
    }

    void PlaceSlot(int64_t number, TensorRef& slot, bool produces) const {
        if (!Exists() || !IsGlobal())
            core_.Fail(rules::kUnsupported, site_, "this core has no such end of a TPipe through global memory");
        const Window share = Share(slot.extents[3], slot.extents[4], produces != toVectors_);
        slot.address = GlobalSlot(number) + (share.row * slot.extents[4] + share.column) * BitsOf(slot.dtype) / 8;
    }

    void PlaceLocal(int64_t number, TileRef& tile) const {
        if (!IsGlobal()) RequireRoom(tile.format->bytes);
        // Arch 3510 packs the tiles that it loads from global slots.
        const int64_t pitch = IsGlobal() && core_.arch != 2201 ? tile.format->bytes : ring_.slotBytes;
        Assign(tile, ring_.local[toVectors_] + number % (IsGlobal() ? ring_.localSlots : ring_.slots) * pitch, site_);
    }

private:
    bool IsSecond() const { return !toVectors_ && (ring_.direction & pto::DIR_C2V) != 0; }

    void RequireRoom(int64_t bytes) const {
        if (bytes > ring_.slotBytes)
            core_.Fail(rules::kTileBounds, site_, "this tile takes %ld bytes of a slot, and the TPipe's have %ld",
                       bytes, ring_.slotBytes);
    }

    // On arch 3510 only the first vector core takes part without a split.
    void Signal(void (*use)(int, Pipe, int64_t, Site), Pipe pipe, int64_t offset) const {
        if (IsDirect(core_)) return PipeBarrier(Pipe::All, site_);
        const bool alone = core_.arch != 2201 && split_ == pto::TILE_NO_SPLIT && core_.machine->type.vector == 2;
        use(alone ? 4 : 2, pipe, ring_.flag + 2 * IsSecond() + offset, site_);
    }

    Core& core_;
    Ring& ring_;
    const bool toVectors_;
    const TileSplitAxis split_;
    const Site site_;
};

// On chip, a slot in UB holds rows, and one in L1 holds fractals.
TileFormat LocalFormat(TileType place, DType dtype, int64_t rows, int64_t columns) {
    if (place == TileType::Vec) return {place, dtype, rows, columns};
    return {place, dtype, rows, columns, false, 8 * kBlockBytes / BitsOf(dtype), 1};
}

void PushAs(Ring& ring, const TileRef& src, TileSplitAxis split, DType dtype, Outflow outflow, Site site) {
    site = site.Named("TPUSH");
    const TileFormat& from = *src.format;
    const bool toVectors = from.place != TileType::Vec;
    const Passage passage(ring, toVectors, split, site);
    if (!passage.Takes("TPUSH", src, true)) return;
    const int64_t number = passage.AwaitRoom();
    if (passage.IsGlobal()) {
        Store(passage.GlobalPart(number, src, dtype), src, outflow, pto::AtomicType::AtomicNone, site);
    } else if (toVectors) {
        const bool down = split == pto::TILE_UP_DOWN, along = split == pto::TILE_LEFT_RIGHT;
        const TileFormat format = LocalFormat(TileType::Vec, dtype, from.rows >> down, from.columns >> along);
        TileRef slot{nullptr, &format, src.validRows >> down, src.validColumns >> along};
        passage.PlaceLocal(number, slot);
        if (down || along) outflow.cores = down ? pto::AccToVecMode::DualModeSplitM : pto::AccToVecMode::DualModeSplitN;
        Move(MoveCall::TMOV, slot, src, 0, 0, outflow, site);
    } else {
        const Window share = passage.Share(from.rows, from.columns, true);
        const TileFormat format = LocalFormat(TileType::Mat, dtype, share.rows, share.columns);
        TileRef slot{nullptr, &format, share.rows, share.columns};
        passage.PlaceLocal(number, slot);
        Move(MoveCall::TINSERT, slot, src, share.row, share.column, outflow, site);
    }
    passage.AnnounceData();
}

}  // namespace

void Push(Ring& ring, const TileRef& src, TileSplitAxis split, Site site) {
    Outflow outflow;
    if (ring.unitFlags && src.format->place == TileType::Acc && IsThroughGlobal(Core::Current(), ring))
        outflow.phase = pto::STPhase::Final;
    PushAs(ring, src, split, src.format->dtype, outflow, site);
}

void PushConverted(Ring& ring, const TileRef& src, QuantMode_t mode, pto::ReluPreMode relu, pto::STPhase phase,
                   Site site) {
    Core& core = Core::Enter(site);
    if (!core.cube && !IsDirect(core)) return Push(ring, src, pto::TILE_NO_SPLIT, site);
    const Quantisation how{mode, src.format->dtype, DType::Other, false, nullptr};
    const CubeRegisters& registers = core.cubeRegisters;
    if (how.IsScaled() && (how.IsPerColumn() ? !registers.quantisers : !registers.quantiser))
        core.Fail(rules::kUndefinedUse, site, "this TPUSH needs SET_QUANT_%s first",
                  how.IsPerColumn() ? "VECTOR" : "SCALAR");
    Outflow outflow{{}, relu, phase};
    uint64_t first = registers.quantiser.value_or(0);
    TileFormat format{TileType::Scaling, DType::U64, 1, 0};
    TileRef quantisers{nullptr, &format, 1, 0};
    if (how.IsPerColumn()) {
        format = {TileType::Scaling, DType::U64, 1, static_cast<int64_t>(registers.quantisers->bytes / sizeof(first))};
        std::memcpy(&first, quantisers.address = registers.quantisers->data, sizeof(first));
        outflow.quantiser = quantisers;
    } else if (how.IsScaled()) {
        outflow.quantiser = first;
    }
    PushAs(ring, src, pto::TILE_NO_SPLIT, ResultOf(mode, how.from, first), outflow, site);
}

void Pop(Ring& ring, TileRef& dst, TileSplitAxis split, Site site) {
    const TileFormat& format = *dst.format;
    const Passage passage(ring, format.place == TileType::Vec, split, site);
    if (!passage.Takes("TPOP", dst, false)) return;
    const int64_t number = passage.AwaitData();
    passage.PlaceLocal(number, dst);
    if (passage.IsGlobal()) {
        Load("TPOP", dst, passage.GlobalPart(number, dst, format.dtype), site);
        return passage.AnnounceRoom();
    }
    const TileFormat given = LocalFormat(format.place, format.dtype, format.rows, format.columns);
    if (format.rowMajor != given.rowMajor || format.depth != given.depth || format.width != given.width)
        Core::Current().Fail(rules::kUnsupported, site, "TPOP is simulated on chip for row-major Vec and NZ Mat tiles");
}

void AllocateSlot(Ring& ring, TensorRef& slot, TileSplitAxis split, Site site) {
    const Passage passage = Passage::Of(ring, true, split, site);
    passage.PlaceSlot(passage.AwaitRoom(), slot, true);
}

void PushSlot(Ring& ring, TileSplitAxis split, Site site) { Passage::Of(ring, true, split, site).AnnounceData(); }

void PopSlot(Ring& ring, TensorRef& slot, TileSplitAxis split, Site site) {
    const Passage passage = Passage::Of(ring, false, split, site);
    passage.PlaceSlot(passage.AwaitData(), slot, false);
}

void Free(Ring& ring, bool asTensor, TileSplitAxis split, Site site) {
    // A tile that came through global memory left its slot free as it was popped.
    const Passage passage = Passage::Of(ring, false, split, site);
    if (passage.Exists() && (asTensor || !passage.IsGlobal())) passage.AnnounceRoom();
}

void Close(Ring& ring) {
    for (const bool toVectors : {false, true}) {
        for (int64_t left = std::min(ring.pushed[toVectors], ring.slots); left > 0; --left)
            Passage(ring, toVectors, ring.lastSplit, ring.site).AwaitFree();
    }
}

void SetScale(float scale, bool toSigned, Site site) {
    SetResultQuantiser(__builtin_bit_cast(uint32_t, scale) | uint64_t{toSigned} << 46, site);
}

void SetScales(const TileRef& quantisers, Site site) {
    const TileCall call("SET_QUANT_VECTOR", Pipe::S, site);
    if (!call.Runs(CoreKind::Cube)) return;
    call.RequirePlace("fp", quantisers, TileType::Scaling);
    SetResultQuantisers(call.CoverOf("fp", quantisers, ValidOf(quantisers)).memory, false, site);
}

}  // namespace opkiln::sim::tiles
