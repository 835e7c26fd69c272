// From a Matmul's sums to its result.
#include "instructions/atomic.h"
#include "matmul/call.h"

namespace opkiln::sim {
namespace {

// The columns that a result's rows are filled up to.
uint64_t WidthUnit(const MatmulKind& kind) {
    const uint64_t perBlock = 8 * kBlockBytes / BitsOf(kind.c.dtype);
    if (kind.c.format != CubeFormat::NZ) return kind.c.format == CubeFormat::ND_ALIGN ? perBlock : 1;
    return kind.config.isEnableChannelSplit ? perBlock : std::max(perBlock, kPanelColumns);
}

constexpr uint32_t kUnsplit = 2;

AtomicScope AtomicsOf(const Instruction& call, const MatmulOutput& output, DType dtype) {
    static constexpr Atomic kModes[] = {Atomic::None, Atomic::Add, Atomic::Max, Atomic::Min};
    call.RequireRange("enAtomic", output.atomic, 0, output.place.IsLocal() ? 0 : std::size(kModes) - 1);
    return {call, kModes[output.atomic], dtype};
}

}  // namespace

Quantisation MatmulCall::HowToConvert() const {
    const bool perColumn = state.quantisers.IsSet(), scaled = perColumn || state.hasQuantiser;
    const DType to = kind.c.dtype;
    const std::optional<QuantMode_t> mode = FindQuantMode(core.arch, accumulator, to, scaled, perColumn);
    if (!mode) {
        const bool needsScale = !scaled && FindQuantMode(core.arch, accumulator, to, true, false);
        core.Fail(rules::kUnsupported, site, "%s does not turn %s into %s %s", name, NameOf(accumulator), NameOf(to),
                  needsScale ? "without SetQuantScalar or SetQuantVector"
                  : scaled   ? "with a scale"
                             : "on this SoC");
    }
    return {*mode, accumulator, to, kind.config.enableRelu, &state.quantiser};
}

void MatmulCall::StoreInL0c(const LocalRef& l0c) {
    const Block& block = workings.block;
    const Instruction call(core, name, Pipe::M, site);
    RequirePlace(call, "localCmatrix", l0c, {OPKILN_MEMORY_L0C});
    if (block.skipped) return;
    const uint64_t panels = CeilDivide(block.n, kPanelColumns), each = CeilTo(block.m, kFractalRows) * kResultRowBytes;
    const Panels sums = Sums(block.n);
    const Bytes packed = ScratchLike(core, sums.bytes, panels * each);
    MoveBoth(packed, sums.bytes,
             [&](uint8_t* to, const uint8_t* from) { CopyRows(to, each, from, sums.panelStride, panels, each); });
    KeepInOrder(core, Pipe::M);
    WriteStep(call, Rebased(l0c, caller, core), Footprint::Contiguous(panels * each), packed);
}

Bytes MatmulCall::ReadQuantisers() const {
    return ReadRows({"quantTensor", state.quantisers, 64, 0, 0, 0}, {0, 1}, {workings.block.column, workings.block.n});
}

// Returns the address in L1 of the block's quantisers, or 0 if there are none for each column.
uint64_t MatmulCall::StageQuantisers() const {
    if (!state.quantisers.IsSet()) return 0;
    PipeBarrier(Pipe::All, site);
    const Instruction call(core, name, Pipe::MTE2, site);
    const LocalRef l1 = TopOf(Position::A1, sizeof(uint64_t) * baseN);
    WriteStep(call, l1, Footprint::Contiguous(sizeof(uint64_t) * workings.block.n), ReadQuantisers());
    return AddressOf(l1);
}

void MatmulCall::StoreByCallback(const GlobalRef& place, uint64_t pitch) {
    const Block& block = workings.block;
    const uint64_t blocksPerRow = kResultRowBytes / kBlockBytes;
    const LocalRef l0c = TopOf(Position::CO1, 4 * baseM * baseN);
    // The gap from one column of fractals to the next, or the pitch of rows.
    const uint64_t stride = kind.c.format == CubeFormat::NZ ? (pitch - block.m) * BitsOf(kind.c.dtype) / 16 : pitch;
    const DataCopyOutParams params{static_cast<uint16_t>(CeilDivide(block.n, kPanelColumns)),
                                   static_cast<uint16_t>(block.m * blocksPerRow),
                                   0,
                                   static_cast<uint32_t>(stride),
                                   static_cast<uint16_t>(block.n),
                                   false,
                                   state.quantiser,
                                   StageQuantisers()};
    PipeBarrier(Pipe::All, site);
    StoreInL0c(Rebased(l0c, core, caller));
    PipeBarrier(Pipe::All, site);
    kind.store(place.data, l0c, params, state.userInfo, state.userData);
}

// Where the block goes in a result, or one half of it in a vector core's half of the result.
MatmulCall::Stored MatmulCall::Target(const MatmulOutput& output, uint64_t m, uint64_t n, uint32_t half) const {
    const Block& block = workings.block;
    const uint64_t unit = WidthUnit(kind);
    const bool splitsN = half != kUnsplit && kind.shape == MatmulShape::SplitN, splitsM = half != kUnsplit && !splitsN;
    uint64_t row = 0, column = 0;
    if (!output.sequential || batched) {
        const bool whole = !batched && !output.place.IsLocal();
        m = whole ? static_cast<uint64_t>(tiling.M) : CeilDivide(shareM, splitsM ? 2 : 1);
        n = whole ? static_cast<uint64_t>(state.resultPitch > 0 ? state.resultPitch : tiling.N)
                  : CeilDivide(shareN, splitsN ? 2 : 1);
        row = block.row / (splitsM ? 2 : 1), column = block.column / (splitsN ? 2 : 1);
    }
    n = CeilTo(n, unit);
    const bool fractal = kind.c.format == CubeFormat::NZ, turned = kind.c.format == CubeFormat::COLUMN_MAJOR;
    if (fractal) m = CeilTo(m, kFractalRows);
    if (fractal && column % unit != 0)
        core.Fail(rules::kOffFractal, site, "%s's baseN is %lu; for this result it must be a multiple of %lu", name,
                  baseN, unit);
    Stored stored{"C", output.place, BitsOf(kind.c.dtype), 0, fractal || turned ? m : n, fractal ? unit : 0};
    Aim(stored, kind.c, placeC, m * n);
    stored.offset += fractal  ? column * stored.pitch + row * unit
                     : turned ? column * stored.pitch + row
                              : row * stored.pitch + column;
    return stored;
}

void MatmulCall::StorePart(const Instruction& call, const MatmulOutput& output, Rows rows, Core* owner,
                           uint32_t half) const {
    const uint64_t each = BitsOf(kind.c.dtype) / 8;
    if (half != kUnsplit) {
        const bool splitsN = kind.shape == MatmulShape::SplitN;
        uint64_t& length = splitsN ? rows.n : rows.m;
        const uint64_t first = std::min(length, CeilTo(CeilDivide(length, 2), splitsN ? WidthUnit(kind) : 1));
        length = half == 0 ? first : length - first;
        rows.bytes = rows.bytes + half * first * (splitsN ? each : rows.stride);
        if (length == 0) return;
    }
    const Stored target = Target(output, rows.m, rows.n, half);
    ResultMove move{};
    move.layout = target.fractalWidth != 0                    ? ResultLayout::NZ
                  : kind.c.format == CubeFormat::COLUMN_MAJOR ? ResultLayout::COLUMN_MAJOR
                                                              : ResultLayout::ROW_MAJOR;
    move.dstStride = static_cast<uint32_t>(target.pitch * std::max<uint64_t>(target.fractalWidth, 1));
    move.splitsChannels = kind.config.isEnableChannelSplit && each == 4;
    const MatrixPlace& place = output.place;
    place.IsLocal()
        ? WriteRows(call, From(Rebased(place.local, caller, core), target.offset * each), rows, move, each, owner)
        : WriteRows(call, From(place.global, target.offset * each), rows, move, each, nullptr);
}

void MatmulCall::Store(const MatmulOutput& output) {
    const Block& block = workings.block;
    const MatrixPlace& place = output.place;
    const bool inUb = MemoryOf(place) == OPKILN_MEMORY_UB;
    const bool joint = IsJoint(kind) && core.machine->type.vector == 2;
    if (block.skipped || (joint && !inUb && caller.subBlock != 0)) return;
    if (kind.store != nullptr && !place.IsLocal()) {
        const AtomicScope atomic = AtomicsOf(Instruction(core, name, Pipe::S, site), output, kind.c.dtype);
        const Stored target = Target(output, block.m, block.n, kUnsplit);
        return StoreByCallback(From(place.global, target.offset * target.bits / 8), target.pitch);
    }
    const Instruction call(core, name, Pipe::FIX, site);
    const AtomicScope atomic = AtomicsOf(call, output, kind.c.dtype);
    if (inUb && &caller == &core) TakesPath(call, OPKILN_MEMORY_L0C, OPKILN_MEMORY_UB);
    Quantisation how = HowToConvert();
    // Only the end of a row is padded, and a block that is written on its own has whole rows.
    const bool alone = output.sequential && !batched, endsRows = alone || block.column + block.n >= shareN;
    const uint64_t column = alone ? 0 : block.column;
    const uint64_t n = endsRows ? CeilTo(column + block.n, WidthUnit(kind)) - column : block.n;
    Bytes quantisers{};
    if (how.IsPerColumn()) {
        const Bytes read = ReadQuantisers();
        quantisers = ScratchLike(core, read, 8 * n);
        MoveBoth(quantisers, read,
                 [&](uint8_t* to, const uint8_t* from) { std::memcpy(std::memset(to, 0, 8 * n), from, 8 * block.n); });
        how.quantisers = reinterpret_cast<const uint64_t*>(quantisers.data);
    }
    // One result follows another, as they share L0C.
    KeepInOrder(core, Pipe::FIX);
    Follow(Pipe::FIX, Pipe::M);
    const Rows rows = ConvertPanels(core, Sums(n), how, quantisers.undefined);
    if (inUb) {
        for (uint32_t half = 0; half < 2; ++half) {
            const uint32_t wanted = &caller != &core ? caller.subBlock : joint ? half : state.subBlock;
            if (half == wanted) StorePart(call, output, rows, &VectorCoreFor(call, half), joint ? half : kUnsplit);
        }
        return;
    }
    StorePart(call, output, rows, nullptr, kUnsplit);
}

}  // namespace opkiln::sim
