#include "opkiln/engine/copy.h"

#include "instructions/atomic.h"
#include "instructions/cube_service.h"
#include "instructions/fractals.h"
#include "opkiln/engine/cube_loads.h"

namespace opkiln::sim {
namespace {

using Unit = CopyShape::Unit;

bool IsPadded(const CopyShape& shape) { return shape.unit == Unit::Bytes || shape.unit == Unit::Compact; }
const char* CallName(const CopyShape& shape) { return IsPadded(shape) ? "DataCopyPad" : "DataCopy"; }

// Checks the shape, and returns the bytes of one row.
uint64_t RowBytes(const Instruction& instruction, const CopyShape& shape, const LocalRef& tensor) {
    instruction.RequireRange("blockCount", shape.rows, 0, 4095);
    const auto length = static_cast<uint64_t>(shape.length);
    if (shape.unit == Unit::Elements) {
        instruction.RequireRange("count", shape.length, 0, UINT32_MAX);
        return length * BitsOf(tensor.dtype) / 8 / kBlockBytes * kBlockBytes;
    }
    if (shape.unit == Unit::Blocks) return length * kBlockBytes;
    if (shape.unit == Unit::Compact && instruction.core.arch == 2201) {
        instruction.core.Fail(rules::kUnsupported, instruction.site, "%s has no PaddingMode::Compact",
                              instruction.core.machine->soc.family);
    }
    instruction.RequireRange("blockLen", shape.length, 0, (1 << 21) - 1);
    if ((length & (ElementBytes(tensor) - 1)) != 0) {
        instruction.core.Fail(rules::kMisaligned, instruction.site,
                              "%s's blockLen is %lu bytes; it must be a multiple of the %u of %s", instruction.name,
                              length, ElementBytes(tensor), NameOf(tensor.dtype));
    }
    return length;
}

Footprint InGlobal(const Instruction& instruction, const CopyShape& shape, uint64_t rowBytes, int64_t gap,
                   bool source) {
    const auto rows = static_cast<uint64_t>(shape.rows);
    if (!IsPadded(shape)) return Footprint::Rows(rows, rowBytes, rowBytes + static_cast<uint64_t>(gap) * kBlockBytes);
    const bool wide = instruction.core.arch != 2201;
    if (rows > 1) {
        instruction.RequireRange(source ? "srcStride" : "dstStride", gap, wide && source ? -shape.length : 0,
                                 wide ? (int64_t{1} << 40) - 1 : UINT32_MAX);
    }
    return Footprint::Rows(rows, rowBytes, rowBytes + static_cast<uint64_t>(gap));
}

Footprint OnChip(const Instruction& instruction, const CopyShape& shape, uint64_t rowBytes, int64_t gap, bool source) {
    const auto rows = static_cast<uint64_t>(shape.rows);
    if (shape.unit == Unit::Compact) return Footprint::Rows(rows, rowBytes, rowBytes);
    if (rows > 1)
        instruction.RequireRange(source ? "srcStride" : "dstStride", gap, 0,
                                 instruction.core.arch == 2201 ? UINT32_MAX : UINT16_MAX);
    return Footprint::Rows(rows, rowBytes, WholeBlocks(rowBytes) + static_cast<uint64_t>(gap) * kBlockBytes);
}

// Lays out rows that are padded to whole blocks.
OPKILN_SIDE_PATH void PadRows(Instruction& instruction, const Operand& source, uint64_t rowBytes, Operand& result,
                              const RowPadding& padding, uint32_t elementBytes) {
    const Registers& registers = instruction.core.registers;
    const uint64_t left = uint64_t{padding.left} * elementBytes, padded = result.footprint.rowBytes;
    // With no padding asked for, the hardware repeats the row's first element; otherwise it needs a value. The
    // reference says so of arch 3510 too, but its samples expect isPad alone to be enough there.
    const bool asked = padding.left != 0 || padding.right != 0 || (padding.hasValue && instruction.core.arch != 2201);
    const bool fromRegister = !padding.hasValue && registers.hasPadValue;
    const bool hasValue = fromRegister || (asked && padding.hasValue);
    const uint64_t value = fromRegister ? registers.padValue.bits
                           : hasValue   ? padding.value.bits
                                        : 0x0101010101010101u * OPKILN_POISON_BYTE;
    const uint64_t valueBits = hasValue ? 0 : ~uint64_t{0};
    const auto layOut = [&](uint8_t* to, const uint8_t* from, const uint64_t& fill) {
        const uint64_t rows = result.footprint.RowCount();
        const bool fills = asked || hasValue;
        const auto padColumns = [&](uint64_t begin, uint64_t end) {
            for (uint64_t at = begin; at < end; at += elementBytes) {
                CopyRows(to + at, padded, fills ? reinterpret_cast<const uint8_t*>(&fill) : from, fills ? 0 : rowBytes,
                         rows, elementBytes);
            }
        };
        padColumns(0, left);
        CopyRows(to + left, padded, from, rowBytes, rows, rowBytes);
        padColumns(left + rowBytes, padded);
    };
    layOut(result.data, source.data, value);
    if (result.undefined != nullptr || (instruction.core.checks && asked && !hasValue)) {
        layOut(instruction.UndefinedBits(result), instruction.UndefinedBits(source), valueBits);
    }
}

template <typename Dst, typename Src, typename... Rest>
OPKILN_SIDE_PATH void CopyInLoops(CopyLoops& loops, const Dst& dst, const Src& src, const Rest&... rest) {
    const Site set = std::exchange(loops.site, Site());
    const LoopModeParams& each = loops.params;
    for (uint64_t outer = 0; outer < each.loop2Size; ++outer) {
        for (uint64_t inner = 0; inner < each.loop1Size; ++inner) {
            Copy(From(dst, outer * each.loop2DstStride + inner * each.loop1DstStride),
                 From(src, outer * each.loop2SrcStride + inner * each.loop1SrcStride), rest...);
        }
    }
    loops.site = set;
}

OPKILN_SIDE_PATH void CopyToTscm(Core& core, const LocalRef& dst, const GlobalRef& src, const CopyShape& shape,
                                 const RowPadding& padding, Site site) {
    CopyThroughCubeCore(core, dst, site, [&](const LocalRef& l1) { Copy(l1, src, shape, padding, site); });
}

}  // namespace

OPKILN_HOT_PATH void Copy(const LocalRef& dst, const GlobalRef& src, const CopyShape& shape, const RowPadding& padding,
                          Site site) {
    Instruction instruction(CallName(shape), Pipe::MTE2, site);
    if (CopyLoops& loops = instruction.core.registers.loadLoops; loops.site.file != nullptr)
        return CopyInLoops(loops, dst, src, shape, padding, site);
    if (CopiesThroughCubeCore(instruction.core, dst))
        return CopyToTscm(instruction.core, dst, src, shape, padding, site);
    if (!TakesPath(instruction, OPKILN_MEMORY_GM, dst)) return;
    if (instruction.core.cube) RequirePlace(instruction, "dst", dst, {OPKILN_MEMORY_L1});
    const uint32_t elementBytes = ElementBytes(dst);
    const uint64_t rowBytes = RowBytes(instruction, shape, dst);
    if (rowBytes == 0 || shape.rows == 0) return;
    if (padding.left != 0 || padding.right != 0) {
        instruction.RequireRange("leftPadding", padding.left, 0, kBlockBytes / elementBytes);
        instruction.RequireRange("rightPadding", padding.right, 0, kBlockBytes / elementBytes);
    }
    if (elementBytes == 8 && padding.hasValue)
        instruction.RequireRange("64-bit paddingValue", static_cast<int64_t>(padding.value.bits), 0, 0);

    const Operand& source = instruction.Read("src", src, InGlobal(instruction, shape, rowBytes, shape.srcGap, true),
                                             IsPadded(shape) ? 1 : elementBytes);
    // Compact rows are padded as one, on the right only.
    const bool compact = shape.unit == Unit::Compact;
    const uint64_t unpadded = compact ? source.footprint.bytes : rowBytes;
    const RowPadding used = compact ? RowPadding{0, padding.hasValue, padding.hasValue, padding.value} : padding;
    const uint64_t padded = WholeBlocks(unpadded + (compact ? 0 : uint64_t{used.left + used.right} * elementBytes));
    Operand& result = instruction.Write(
        "dst", dst, compact ? Footprint::Contiguous(padded) : OnChip(instruction, shape, padded, shape.dstGap, false),
        Overlap::Checked);
    padded == unpadded ? instruction.Forward(source, result)
                       : PadRows(instruction, source, unpadded, result, used, elementBytes);
    instruction.Retire();
}

OPKILN_HOT_PATH void Copy(const GlobalRef& dst, const LocalRef& src, const CopyShape& shape, Site site) {
    Instruction instruction(CallName(shape), Pipe::MTE3, site);
    if (CopyLoops& loops = instruction.core.registers.storeLoops; loops.site.file != nullptr)
        return CopyInLoops(loops, dst, src, shape, site);
    if (!TakesPath(instruction, MemoryOf(src.position), OPKILN_MEMORY_GM)) return;
    if (instruction.core.cube) RequirePlace(instruction, "src", src, {OPKILN_MEMORY_L1});
    const uint64_t rowBytes = RowBytes(instruction, shape, src);
    if (rowBytes == 0 || shape.rows == 0) return;
    const Operand& source = instruction.Read("src", src, OnChip(instruction, shape, rowBytes, shape.srcGap, true));
    const Footprint footprint = InGlobal(instruction, shape, rowBytes, shape.dstGap, false);
    if (instruction.core.registers.atomic != Atomic::None) return StoreAtomically(instruction, source, dst, footprint);
    instruction.Forward(source, instruction.Write("dst", dst, footprint, IsPadded(shape) ? 1 : ElementBytes(src)));
    instruction.Retire();
}

void Copy(const LocalRef& dst, const LocalRef& src, const CopyShape& shape, Site site) {
    if (MemoryOf(src.position) != OPKILN_MEMORY_UB || MemoryOf(dst.position) != OPKILN_MEMORY_UB)
        return CopyAcross(dst, src, shape, 0, site);
    // Within the unified buffer it is the vector unit that copies.
    Instruction instruction(CallName(shape), Pipe::V, site);
    if (!TakesPath(instruction, MemoryOf(src.position), MemoryOf(dst.position))) return;
    const uint64_t rowBytes = RowBytes(instruction, shape, src);
    if (rowBytes == 0 || shape.rows == 0) return;
    const Operand& source = instruction.Read("src", src, OnChip(instruction, shape, rowBytes, shape.srcGap, true));
    instruction.Forward(source, instruction.Write("dst", dst, OnChip(instruction, shape, rowBytes, shape.dstGap, false),
                                                  Overlap::Forward));
    instruction.Retire();
}

void SetCopyLoops(bool loads, const LoopModeParams* loops, Site site) {
    const Instruction instruction("SetLoopModePara", Pipe::S, site);
    CopyLoops& set = loads ? instruction.core.registers.loadLoops : instruction.core.registers.storeLoops;
    set = {};
    if (loops == nullptr) return;
    const auto require = [&](const char* parameter, uint64_t value, bool global) {
        instruction.RequireRange(parameter, static_cast<int64_t>(value), 0, (int64_t{1} << (global ? 40 : 21)) - 1);
    };
    require("loop1Size", loops->loop1Size, false);
    require("loop2Size", loops->loop2Size, false);
    require("loop1SrcStride", loops->loop1SrcStride, loads);
    require("loop1DstStride", loops->loop1DstStride, !loads);
    require("loop2SrcStride", loops->loop2SrcStride, loads);
    require("loop2DstStride", loops->loop2DstStride, !loads);
    set = {*loops, site};
}

void SetPadValue(Scalar value, Site site) {
    Registers& registers = Core::Enter(site).registers;
    registers.hasPadValue = true;
    registers.padValue = value;
}

}  // namespace opkiln::sim
