// Fixpipe, and DataCopy from L0C. A matrix is read into rows, converted, and written in the layout asked for.
#include "instructions/flow.h"
#include "instructions/results.h"

namespace opkiln::sim {
namespace {

// Fills in what the call does not bring itself.
void TakeFromRegisters(const Instruction& call, ResultMove& move, const Quantisation& how) {
    const CubeRegisters& registers = call.core.cubeRegisters;
    const auto require = [&](const auto& value, const char* setter) -> const auto& {
        if (!value)
            call.core.Fail(rules::kUnsetRegister, call.site, "this %s needs a call of %s before it", call.name, setter);
        return *value;
    };
    if (how.IsPerColumn() && move.quantisers == nullptr)
        move.quantisers = &require(registers.quantisers, "SetFixPipeConfig");
    if (!move.usesRegisters) return;
    if (move.layout == ResultLayout::ROW_MAJOR) move.batch = require(registers.resultBatch, "SetFixpipeNz2ndFlag");
    if (how.IsScaled() && !how.IsPerColumn()) move.quantiser = require(registers.quantiser, "SetFixpipePreQuantFlag");
}

void RequireShape(const Instruction& call, const ResultMove& move, const Quantisation& how, OpkilnMemory to) {
    Core& core = call.core;
    const bool fractal = move.layout == ResultLayout::NZ;
    const auto refuse = [&](const char* why) { core.Fail(rules::kUnsupported, call.site, "%s %s", call.name, why); };
    const auto requireMultiple = [&](const char* parameter, uint32_t value, uint32_t unit) {
        if (value % unit != 0)
            core.Fail(rules::kOffFractal, call.site, "%s's %s is %u; here it must be a multiple of %u", call.name,
                      parameter, value, unit);
    };
    call.RequireRange("nSize", move.n, 0, 4095);
    call.RequireRange("mSize", move.m, 0, core.arch == 2201 && !fractal ? 8192 : UINT16_MAX);
    call.RequireRange("dstStride", move.dstStride, 1, UINT32_MAX);
    if (move.layout == ResultLayout::COLUMN_MAJOR)
        call.RequireRange("srcNzC0Stride", move.batch.srcRowStride, 1, UINT16_MAX);
    if (core.arch == 2201 && move.batch.count > 1) call.RequireRange("srcNdStride", move.batch.srcStride / 16, 0, 512);
    if (core.arch == 2201 && move.layout == ResultLayout::COLUMN_MAJOR) refuse("has no CFG_COLUMN_MAJOR on this SoC");
    if (core.arch == 2201 && to == OPKILN_MEMORY_L1 && how.to == DType::F32)
        refuse("does not write float to L1 on this SoC");
    if (move.splitsChannels && (!fractal || how.to != DType::F32 || to != OPKILN_MEMORY_GM))
        refuse("splits channels only for fractals of float in global memory");
    if (fractal) requireMultiple("nSize", move.n, move.splitsChannels ? 8 : 16);
    if (to != OPKILN_MEMORY_UB || move.halves == 0) return;
    call.RequireRange("dualDstCtl", move.halves, 0, 2);
    if (how.mode != NoQuant || how.relu || move.layout == ResultLayout::COLUMN_MAJOR)
        refuse("with dualDstCtl does not convert, apply ReLU or write columns");
    move.halves == 1 ? requireMultiple("mSize", move.m, 2) : requireMultiple("nSize", move.n, fractal ? 32 : 2);
}

Rows ReadRows(const Instruction& call, const LocalRef& src, const ResultMove& move, const Quantisation& how,
              const uint8_t* undefinedQuantisers) {
    const uint64_t m = move.m, n = move.n, rowStride = move.batch.srcRowStride * kResultRowBytes;
    const uint64_t panelBytes = (m - 1) * rowStride + kResultRowBytes;
    const Footprint footprint =
        Footprint::Rows(CeilDivide(n, kPanelColumns), panelBytes, move.srcStride * kResultRowBytes);
    PassUnitFlags(call, move.unitFlag, src, footprint);
    const Panels panels{ReadStep(call, "src", src, footprint), m, n, rowStride, panelBytes};
    return ConvertPanels(call.core, panels, how, undefinedQuantisers);
}

OpkilnMemory MemoryFor(const Instruction&, const GlobalRef&) { return OPKILN_MEMORY_GM; }

OpkilnMemory MemoryFor(const Instruction& call, const LocalRef& dst) {
    RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1, OPKILN_MEMORY_UB});
    return MemoryOf(dst.position);
}

}  // namespace

Rows ConvertPanels(Core& core, const Panels& panels, const Quantisation& how, const uint8_t* undefinedQuantisers) {
    const uint64_t m = panels.m, n = panels.n, count = m * n;
    const Bytes accumulators = ScratchLike(core, panels.bytes, 4 * count);
    MoveBoth(accumulators, panels.bytes, [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t at = 0; at < 4 * n; at += kResultRowBytes, from += panels.panelStride)
            CopyRows(to + at, 4 * n, from, panels.rowStride, m, std::min(kResultRowBytes, 4 * n - at));
    });
    const uint32_t bits = BitsOf(how.to);
    Bytes converted{bits == 32 ? accumulators.data : core.Scratch(count * bits / 8), nullptr};
    Quantise(core, how, accumulators.data, m, n, converted.data);
    if (accumulators.undefined != nullptr || undefinedQuantisers != nullptr) {
        converted.undefined = static_cast<uint8_t*>(std::memset(core.Scratch(count * bits / 8), 0, count * bits / 8));
        FlowLanes(accumulators.undefined, 32, converted.undefined, bits, count);
        for (uint64_t row = 0; row < m; ++row)
            FlowLanes(undefinedQuantisers, 64, converted.undefined + row * n * bits / 8, bits, n);
    }
    return {converted, m, n, n * bits / 8};
}

template <typename Destination>
void WriteRows(const Instruction& call, const Destination& dst, const Rows& rows, const ResultMove& move, uint64_t each,
               Core* owner) {
    const uint64_t rowBytes = rows.n * each;
    if (move.layout == ResultLayout::ROW_MAJOR && rows.stride == rowBytes)
        return WriteStep(call, dst, Footprint::Rows(rows.m, rowBytes, move.dstStride * each), rows.bytes, owner);
    const Bytes packed = ScratchLike(call.core, rows.bytes, rows.m * rowBytes);
    if (move.layout != ResultLayout::NZ) {
        const bool turned = move.layout == ResultLayout::COLUMN_MAJOR;
        MoveBoth(packed, rows.bytes, [&](uint8_t* to, const uint8_t* from) {
            turned ? TransposeElements(to, rows.m * each, from, rows.stride, rows.m, rows.n,
                                       static_cast<uint32_t>(8 * each))
                   : CopyRows(to, rowBytes, from, rows.stride, rows.m, rowBytes);
        });
        return WriteStep(
            call, dst,
            Footprint::Rows(turned ? rows.n : rows.m, turned ? rows.m * each : rowBytes, move.dstStride * each), packed,
            owner);
    }
    // Two columns of bytes merge into one, except for an odd last one.
    const uint64_t width = move.splitsChannels || each == 1 ? kBlockBytes : kPanelColumns * each;
    MoveBoth(packed, rows.bytes, [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t at = 0; at < rowBytes; at += width) {
            const uint64_t bytes = std::min(width, rowBytes - at);
            CopyRows(to + at * rows.m, bytes, from + at, rows.stride, rows.m, bytes);
        }
    });
    const uint64_t columnBytes = rows.m * width, stride = move.dstStride * (move.stridesBlocks ? kBlockBytes : each);
    WriteStep(call, dst, Footprint::Pieces(rows.m * rowBytes, columnBytes, stride, columnBytes, columnBytes), packed,
              owner);
}

template void WriteRows(const Instruction&, const GlobalRef&, const Rows&, const ResultMove&, uint64_t, Core*);
template void WriteRows(const Instruction&, const LocalRef&, const Rows&, const ResultMove&, uint64_t, Core*);

template <typename Destination>
void MoveResult(const Destination& dst, DType dtype, const LocalRef& src, const ResultMove& asked, Site site) {
    const Instruction call(asked.usesRegisters ? "DataCopy" : "Fixpipe", Pipe::FIX, site);
    if (!call.IsFor(CoreKind::Cube)) return;
    RequirePlace(call, "src", src, {OPKILN_MEMORY_L0C});
    const OpkilnMemory to = MemoryFor(call, dst);
    TakesPath(call, OPKILN_MEMORY_L0C, to);
    ResultMove move = asked;
    Quantisation how{move.quantMode, src.dtype, dtype, move.relu, &move.quantiser};
    RequireQuantisation(call, how);
    TakeFromRegisters(call, move, how);
    if (move.layout == ResultLayout::NZ) move.batch = {};
    if (move.m == 0 || move.n == 0 || move.batch.count == 0) return;
    RequireShape(call, move, how, to);
    Bytes quantisers{};
    if (how.IsPerColumn()) {
        RequirePlace(call, "cbufWorkspace", *move.quantisers,
                     {asked.quantisers == nullptr ? OPKILN_MEMORY_FB : OPKILN_MEMORY_L1});
        quantisers =
            ReadStep(call, "cbufWorkspace", *move.quantisers, Footprint::Contiguous(move.n * sizeof(uint64_t)));
        how.quantisers = reinterpret_cast<const uint64_t*>(quantisers.data);
    }
    const uint64_t each = BitsOf(dtype) / 8;
    for (uint64_t matrix = 0; matrix < move.batch.count; ++matrix) {
        const ScratchScope scope{call.core};
        Rows rows =
            ReadRows(call, From(src, matrix * move.batch.srcStride * kResultRowBytes), move, how, quantisers.undefined);
        const Destination place = From(dst, matrix * move.batch.dstStride * each);
        if (to != OPKILN_MEMORY_UB || move.halves == 0) {
            WriteRows(call, place, rows, move, each,
                      to == OPKILN_MEMORY_UB ? &VectorCoreFor(call, move.subBlock) : nullptr);
            continue;
        }
        (move.halves == 1 ? rows.m : rows.n) /= 2;
        for (const uint32_t subBlock : {0, 1}) {
            WriteRows(call, place, rows, move, each, &VectorCoreFor(call, subBlock));
            rows.bytes = rows.bytes + (move.halves == 1 ? rows.m * rows.stride : rows.n * each);
        }
    }
    ReleaseUnitFlags(call, move.unitFlag);
}

template void MoveResult(const GlobalRef&, DType, const LocalRef&, const ResultMove&, Site);
template void MoveResult(const LocalRef&, DType, const LocalRef&, const ResultMove&, Site);

void SetResultBatch(const ResultBatch& batch, Site site) { Core::Enter(site).cubeRegisters.resultBatch = batch; }
void SetResultQuantiser(uint64_t quantiser, Site site) { Core::Enter(site).cubeRegisters.quantiser = quantiser; }

void SetResultQuantisers(const LocalRef& quantisers, bool clearsUnitFlags, Site site) {
    CubeRegisters& registers = Core::Enter(site).cubeRegisters;
    registers.quantisers = quantisers;
    if (clearsUnitFlags) registers.unitFlags.ready.reset();
}

}  // namespace opkiln::sim
