// Copies that lay a matrix out in fractals, copies between on-chip memories, and fills.
#include "instructions/cube_service.h"
#include "instructions/fractals.h"
#include "instructions/matrix.h"
#include "opkiln/engine/cube_loads.h"

namespace opkiln::sim {
namespace {

// Null unless a vector core writes its cube core's L1.
Core* OwnerOfL1(const Instruction& call, const LocalRef& dst) {
    Core& core = call.core;
    if (core.cube || MemoryOf(dst.position) != OPKILN_MEMORY_L1) return nullptr;
    if (!core.machine->type.IsMixed()) call.IsFor(CoreKind::Cube);
    return &core.machine->CubeCoreOf(core);
}

void RequireRanges(const Instruction& call, const Nd2NzParams& params) {
    const bool wide = call.core.arch != 2201;
    const int64_t mostStride = wide ? (int64_t{1} << 40) - 1 : UINT16_MAX;
    call.RequireRange("ndNum", params.ndNum, 0, 4095);
    call.RequireRange("nValue", params.nValue, 0, 16384);
    call.RequireRange("dValue", params.dValue, 0, wide ? (1 << 21) - 1 : UINT16_MAX);
    call.RequireRange("srcNdMatrixStride", static_cast<int64_t>(params.srcNdMatrixStride), 0, mostStride);
    call.RequireRange("srcDValue", static_cast<int64_t>(params.srcDValue), 1, mostStride);
    call.RequireRange("dstNzMatrixStride", params.dstNzMatrixStride, 0, wide ? UINT32_MAX : UINT16_MAX);
}

// Cuts packed rows into columns of one block. The last column is filled up with zeros.
void WriteColumns(const Instruction& call, const LocalRef& dst, const Bytes& rows, const Nd2NzParams& params,
                  bool smallC0, Core* owner) {
    const uint64_t n = params.nValue, rowBytes = uint64_t{params.dValue} * ElementBytes(dst);
    smallC0 &= params.dValue <= 4;
    const uint64_t width = smallC0 ? 4 * ElementBytes(dst) : kBlockBytes;
    const uint64_t count = CeilDivide(rowBytes, width), columnBytes = CeilTo(n * width, kBlockBytes);
    const Bytes columns = ScratchLike(call.core, rows, count * columnBytes);
    MoveBoth(columns, rows, [&](uint8_t* to, const uint8_t* from) {
        std::memset(to + (count - 1) * columnBytes, 0, columnBytes);
        for (uint64_t at = 0; at < rowBytes; at += width, to += columnBytes)
            CopyRows(to, width, from + at, rowBytes, n, std::min(width, rowBytes - at));
    });
    if (smallC0) return WriteStep(call, dst, Footprint::Contiguous(columnBytes), columns, owner);
    call.RequireRange("dstNzC0Stride", params.dstNzC0Stride, count > 1, 16384);
    call.RequireRange("dstNzNStride", params.dstNzNStride, n > 1, 16384);
    const uint64_t columnStride = params.dstNzC0Stride * kBlockBytes;
    if (params.dstNzNStride == 1)
        return WriteStep(call, dst, Footprint::Rows(count, columnBytes, columnStride), columns, owner);
    for (uint64_t column = 0; column < count; ++column) {
        WriteStep(call, From(dst, column * columnStride),
                  Footprint::Rows(n, kBlockBytes, params.dstNzNStride * kBlockBytes), columns + column * columnBytes,
                  owner);
    }
}

template <typename Source>
void CopyMatrices(const Instruction& call, const LocalRef& dst, const Source& src, const Nd2NzParams& params,
                  bool transposed, bool smallC0) {
    constexpr OpkilnMemory kFrom = std::is_same_v<Source, GlobalRef> ? OPKILN_MEMORY_GM : OPKILN_MEMORY_UB;
    if (kFrom == OPKILN_MEMORY_GM && CopiesThroughCubeCore(call.core, dst)) {
        return CopyThroughCubeCore(call.core, dst, call.site, [&](const LocalRef& l1) {
            CopyMatrices(Instruction(call.name, call.pipe, call.site), l1, src, params, transposed, smallC0);
        });
    }
    if (!TakesPath(call, kFrom, dst) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
    kFrom == OPKILN_MEMORY_UB || transposed ? RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1})
                                            : RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1, OPKILN_MEMORY_UB});
    RequireType(call, dst.dtype, support::kCopyToFractals);
    RequireRanges(call, params);
    const uint64_t each = ElementBytes(dst), n = params.nValue, d = params.dValue;
    const Footprint footprint =
        Footprint::Rows(transposed ? d : n, (transposed ? n : d) * each, params.srcDValue * each);
    for (uint64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        const ScratchScope scope{call.core};
        Bytes rows = ReadStep(call, "src", From(src, matrix * params.srcNdMatrixStride * each), footprint);
        if (transposed) {
            const Bytes given = std::exchange(rows, ScratchLike(call.core, rows, footprint.bytes));
            MoveBoth(rows, given, [&](uint8_t* to, const uint8_t* from) {
                TransposeElements(to, d * each, from, n * each, d, n, static_cast<uint32_t>(8 * each));
            });
        }
        WriteColumns(call, From(dst, matrix * params.dstNzMatrixStride * each), rows, params, smallC0,
                     OwnerOfL1(call, dst));
    }
}

Pipe PipeOfCopy(OpkilnMemory from, OpkilnMemory to) {
    return from == OPKILN_MEMORY_UB ? Pipe::MTE3 : to == OPKILN_MEMORY_FB ? Pipe::FIX : Pipe::MTE1;
}

// What a copy's length and the gap in its destination count.
uint64_t UnitOf(uint32_t arch, OpkilnMemory to) {
    const uint64_t unit = to == OPKILN_MEMORY_FB ? 128 : to == OPKILN_MEMORY_BT ? 64 : 0;
    return unit == 0 ? kBlockBytes : arch == 2201 ? unit : unit / 2;
}

}  // namespace

void CopyToFractals(const LocalRef& dst, const GlobalRef& src, const Nd2NzParams& params, bool smallC0, Site site) {
    const Instruction call("DataCopy", Pipe::MTE2, site);
    CopyMatrices(call, dst, src, params, false, smallC0);
}

void CopyToFractals(const LocalRef& dst, const GlobalRef& src, const Dn2NzParams& params, bool smallC0, Site site) {
    const Instruction call("DataCopy", Pipe::MTE2, site);
    CopyMatrices(call, dst, src,
                 {params.dnNum, params.nValue, params.dValue, params.srcDnMatrixStride, params.srcDValue,
                  params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride},
                 true, smallC0);
}

void CopyToFractals(const LocalRef& dst, const LocalRef& src, const Nd2NzParams& params, Site site) {
    const Instruction call("DataCopy", Pipe::MTE3, site);
    RequirePlace(call, "src", src, {OPKILN_MEMORY_UB});
    CopyMatrices(call, dst, src, params, false, false);
}

void CopyAcross(const LocalRef& dst, const LocalRef& src, const CopyShape& shape, uint32_t subBlock, Site site) {
    const OpkilnMemory from = MemoryOf(src.position), to = MemoryOf(dst.position);
    const Instruction call("DataCopy", PipeOfCopy(from, to), site);
    Core& core = call.core;
    RequirePlace(call, "src", src, {OPKILN_MEMORY_UB, OPKILN_MEMORY_L1});
    if (!TakesPath(call, from, dst)) return;
    from == OPKILN_MEMORY_UB ? RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1})
                             : RequirePlace(call, "dst", dst, {OPKILN_MEMORY_BT, OPKILN_MEMORY_FB, OPKILN_MEMORY_UB});
    const bool widens = to == OPKILN_MEMORY_BT && BitsOf(src.dtype) == 16;
    if (to == OPKILN_MEMORY_BT) RequireType(call, src.dtype, support::kBiasCopy);
    if (dst.dtype != src.dtype && !(widens && dst.dtype == DType::F32)) {
        core.Fail(rules::kUnsupported, site, "%s to %s does not turn %s into %s", call.name, NameOf(to),
                  NameOf(src.dtype), NameOf(dst.dtype));
    }
    Core* owner = OwnerOfL1(call, dst);
    if (to == OPKILN_MEMORY_UB) owner = &VectorCoreFor(call, subBlock);
    call.RequireRange("blockCount", shape.rows, 0, 4095);
    call.RequireRange("length", shape.length, 0, UINT32_MAX);
    const uint64_t unit = UnitOf(core.arch, to), rows = static_cast<uint64_t>(shape.rows),
                   length = static_cast<uint64_t>(shape.length);
    const uint64_t rowBytes =
        (shape.unit == CopyShape::Unit::Elements ? length * BitsOf(src.dtype) / 8 / unit : length) * unit;
    if (rows * rowBytes == 0) return;
    Bytes bytes =
        ReadStep(call, "src", src,
                 Footprint::Rows(rows, rowBytes, rowBytes + static_cast<uint64_t>(shape.srcGap) * kBlockBytes));
    const uint64_t dstRowBytes = widens ? 2 * rowBytes : rowBytes;
    if (widens) bytes = Widened(core, src.dtype, bytes, rows * rowBytes / 2);
    WriteStep(call, dst, Footprint::Rows(rows, dstRowBytes, dstRowBytes + static_cast<uint64_t>(shape.dstGap) * unit),
              bytes, owner);
}

void FillBlocks(const LocalRef& dst, uint32_t repeats, uint32_t blocks, uint32_t gap, Scalar value, Site site) {
    const OpkilnMemory memory = MemoryOf(dst.position);
    const Instruction call("Fill", memory == OPKILN_MEMORY_L1 ? Pipe::MTE2 : Pipe::MTE1, site);
    if (!call.IsFor(CoreKind::Cube)) return;
    call.core.arch == 2201 ? RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1, OPKILN_MEMORY_L0A, OPKILN_MEMORY_L0B})
                           : RequirePlace(call, "dst", dst, {OPKILN_MEMORY_L1});
    RequireType(call, dst.dtype, support::kFillBlocks);
    call.RequireRange("repeatTimes", repeats, 0, INT16_MAX);
    call.RequireRange("blockNum", blocks, 0, INT16_MAX);
    call.RequireRange("dstGap", gap, 0, INT16_MAX);
    const uint64_t unit = AlignmentOf(memory);
    const Footprint footprint = Footprint::Rows(repeats, blocks * unit, (blocks + gap) * unit);
    if (footprint.bytes == 0) return;
    uint8_t* const data = call.core.Scratch(footprint.bytes);
    const auto word = static_cast<uint32_t>(value.bits * (BitsOf(dst.dtype) == 16 ? 0x10001 : 1));
    std::fill_n(reinterpret_cast<uint32_t*>(data), footprint.bytes / 4, word);
    WriteStep(call, dst, footprint, {data, nullptr});
}

}  // namespace opkiln::sim
