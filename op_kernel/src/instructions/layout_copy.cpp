// Each of these copies is a series of transfers of rows.
#include "opkiln/engine/layout_copy.h"

#include <cstring>

#include "instructions/atomic.h"
#include "instructions/paths.h"
#include "instructions/places.h"
#include "instructions/support.h"

namespace opkiln::sim {
namespace {

void Transfer(const Instruction& call, const LocalRef& dst, const Footprint& to, const GlobalRef& src,
              const Footprint& from) {
    Instruction load(call.core, call.name, call.pipe, call.site);
    const Operand& source = load.Read("src", src, from, 1);
    load.Forward(source, load.Write("dst", dst, to, Overlap::Checked));
    load.Retire();
}

void Transfer(const Instruction& call, const GlobalRef& dst, const Footprint& to, const LocalRef& src,
              const Footprint& from) {
    Instruction store(call.core, call.name, call.pipe, call.site);
    const Operand& source = store.Read("src", src, from);
    if (store.core.registers.atomic != Atomic::None) return StoreAtomically(store, source, dst, to);
    store.Forward(source, store.Write("dst", dst, to, 1));
    store.Retire();
}

// 0 if the core skips the copy.
uint32_t ElementBytes(const Instruction& call, const LocalRef& tensor, const Support& accepted) {
    const bool loads = call.pipe == Pipe::MTE2;
    const OpkilnMemory memory = MemoryOf(tensor.position);
    if (!TakesPath(call, loads ? OPKILN_MEMORY_GM : memory, loads ? memory : OPKILN_MEMORY_GM)) return 0;
    RequireType(call, tensor.dtype, accepted);
    return BitsOf(tensor.dtype) / 8;
}

// Where the bursts of one side of a slice copy lie.
class Bursts {
public:
    Bursts(const Instruction& call, const char* side, const SliceInfo* axes, uint32_t rank, uint32_t elementBytes)
        : axes_(axes), rank_(rank), elementBytes_(elementBytes) {
        for (uint32_t axis = 0; axis < rank; ++axis) {
            const SliceInfo& slice = axes[axis];
            call.RequireRange("burstLen", slice.burstLen, 1, axis == 0 ? UINT16_MAX : 1);
            call.RequireRange("endIndex", slice.endIndex, slice.startIndex, rank > 1 ? slice.shapeValue : UINT32_MAX);
            const uint64_t span = uint64_t{slice.endIndex} - slice.startIndex + 1;
            if ((span + slice.stride) % Step(axis) != 0) {
                call.core.Fail(rules::kSliceShape, call.site,
                               "DataCopy's %s[%u] spans %lu elements, which is not bursts of %lu with gaps of %u", side,
                               axis, span, Step(axis) - slice.stride, slice.stride);
            }
            count *= counts_[axis] = (span + slice.stride) / Step(axis);
            call.RequireRange("number of bursts", static_cast<int64_t>(count), 1, INT32_MAX);
        }
    }

    uint64_t OffsetOf(uint64_t burst) const {
        uint64_t offset = 0, unit = elementBytes_;
        for (uint32_t axis = 0; axis < rank_; burst /= counts_[axis], unit *= axes_[axis++].shapeValue)
            offset += (axes_[axis].startIndex + burst % counts_[axis] * Step(axis)) * unit;
        return offset;
    }

    uint64_t count = 1;

private:
    uint64_t Step(uint32_t axis) const {
        return (axis == 0 ? axes_[0].burstLen * kBlockBytes / elementBytes_ : 1) + uint64_t{axes_[axis].stride};
    }

    const SliceInfo* const axes_;
    const uint32_t rank_;
    const uint32_t elementBytes_;
    uint64_t counts_[kMaxSliceAxes];
};

template <typename Dst, typename Src>
void CopyBursts(Pipe pipe, const LocalRef& local, const Dst& dst, const Src& src, const SliceInfo* dstAxes,
                const SliceInfo* srcAxes, uint32_t rank, Site site) {
    const Instruction call("DataCopy", pipe, site);
    const uint32_t elementBytes = ElementBytes(call, local, support::kCopySlices);
    if (elementBytes == 0) return;
    const Bursts to(call, "dstSliceInfo", dstAxes, rank, elementBytes),
        from(call, "srcSliceInfo", srcAxes, rank, elementBytes);
    if (to.count != from.count || dstAxes->burstLen != srcAxes->burstLen) {
        call.core.Fail(rules::kSliceShape, site, "DataCopy reads %lu bursts of %u blocks, and writes %lu of %u",
                       from.count, srcAxes->burstLen, to.count, dstAxes->burstLen);
    }
    const Footprint burst = Footprint::Contiguous(srcAxes->burstLen * kBlockBytes);
    for (uint64_t i = 0; i < from.count; ++i)
        Transfer(call, From(dst, to.OffsetOf(i)), burst, From(src, from.OffsetOf(i)), burst);
}

class AxisCopy {
public:
    AxisCopy(const Instruction& call, const DmaAxis* axes, uint32_t elementBytes, bool repeatsEdge, Scalar value)
        : call_(call), axes_(axes), elementBytes_(elementBytes), repeatsEdge_(repeatsEdge), value_(value) {}

    // `padding` is set inside the constant padding of an outer axis.
    void Walk(int level, const LocalRef& dst, const GlobalRef& src, bool padding) const {
        const DmaAxis& axis = axes_[level];
        if (level == 0) return CopyRow(axis, dst, src, padding);
        for (int64_t at = 0; at < axis.left + axis.size + axis.right; ++at) {
            const int64_t nearest = std::clamp<int64_t>(at - axis.left, 0, axis.size - 1);
            Walk(level - 1, From(dst, static_cast<uint64_t>(at) * axis.dstStride * elementBytes_),
                 From(src, static_cast<uint64_t>(nearest) * axis.srcStride * elementBytes_),
                 padding || (!repeatsEdge_ && nearest != at - axis.left));
        }
    }

private:
    void CopyRow(const DmaAxis& axis, const LocalRef& dst, const GlobalRef& src, bool padding) const {
        Instruction load(call_.core, call_.name, call_.pipe, call_.site);
        const uint64_t each = elementBytes_, inner = axis.size * each, before = axis.left * each;
        const Operand& source =
            load.Read("src", src, Footprint::Rows(padding ? 0 : axis.size, each, axis.srcStride * each), 1);
        const Footprint row = Footprint::Rows(axis.left + axis.size + axis.right, each, axis.dstStride * each);
        Operand& result = load.Write("dst", dst, row, Overlap::Checked, elementBytes_);
        const auto layOut = [&](uint8_t* to, const uint8_t* from, const uint64_t& constant) {
            const auto pad = [&](uint64_t at, uint64_t end, const void* edge) {
                for (; at < end; at += each) std::memcpy(to + at, repeatsEdge_ ? edge : &constant, each);
            };
            if (padding) return pad(0, row.bytes, nullptr);
            pad(0, before, from);
            std::memcpy(to + before, from, inner);
            pad(before + inner, row.bytes, from + inner - each);
        };
        layOut(result.data, source.data, value_.bits);
        if (source.undefined != nullptr) layOut(result.undefined, source.undefined, 0);
        load.Retire();
    }

    const Instruction& call_;
    const DmaAxis* const axes_;
    const uint32_t elementBytes_;
    const bool repeatsEdge_;
    const Scalar value_;
};

}  // namespace

void CopySlices(const LocalRef& dst, const GlobalRef& src, const SliceInfo* dstAxes, const SliceInfo* srcAxes,
                uint32_t rank, Site site) {
    CopyBursts(Pipe::MTE2, dst, dst, src, dstAxes, srcAxes, rank, site);
}

void CopySlices(const GlobalRef& dst, const LocalRef& src, const SliceInfo* dstAxes, const SliceInfo* srcAxes,
                uint32_t rank, Site site) {
    CopyBursts(Pipe::MTE3, src, dst, src, dstAxes, srcAxes, rank, site);
}

#define OPKILN_REQUIRE_FIELD(field, least, most) \
    call.RequireRange(#field, static_cast<int64_t>(params.field), least, most)

void CopyFromFractals(const GlobalRef& dst, const LocalRef& src, const Nz2NdParamsFull& params, Site site) {
    constexpr uint64_t kSide = 16;
    const Instruction call("DataCopy", Pipe::MTE3, site);
    const uint64_t each = ElementBytes(call, src, support::kCopyFromFractals);
    if (each == 0) return;
    OPKILN_REQUIRE_FIELD(ndNum, 0, 4095);
    OPKILN_REQUIRE_FIELD(nValue, 1, 8192);
    OPKILN_REQUIRE_FIELD(dValue, 1, 8192);
    OPKILN_REQUIRE_FIELD(srcNdMatrixStride, params.ndNum > 1, 512);
    OPKILN_REQUIRE_FIELD(srcNStride, 0, 4096);
    OPKILN_REQUIRE_FIELD(dstDStride, 1, UINT16_MAX);
    if (params.dValue % kSide != 0)
        call.core.Fail(rules::kMisaligned, site, "DataCopy's dValue is %u; it must be a multiple of 16", params.dValue);
    const Footprint column = Footprint::Rows(params.nValue, kSide * each, params.dstDStride * each);
    for (uint64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        for (uint64_t at = 0; at < params.dValue; at += kSide) {
            Transfer(call, From(dst, (matrix * params.dstNdMatrixStride + at) * each), column,
                     From(src, (matrix * params.srcNdMatrixStride * kSide * kSide + at * params.srcNStride) * each),
                     Footprint::Contiguous(column.bytes));
        }
    }
}

#undef OPKILN_REQUIRE_FIELD

void CopyAxes(const LocalRef& dst, const GlobalRef& src, const DmaAxis (&axes)[kMaxDmaAxes], bool repeatsEdge,
              Scalar value, Site site) {
    constexpr int64_t kMostOnChip = (1 << 20) - 1;
    const Instruction call("DataCopy", Pipe::MTE2, site);
    const uint32_t each = ElementBytes(call, dst, support::kCopyAxes);
    if (each == 0) return;
    int64_t elements = 1;
    for (const DmaAxis& axis : axes) {
        call.RequireRange("loopSrcStride", static_cast<int64_t>(axis.srcStride), 0, (int64_t{1} << 40) - 1);
        call.RequireRange("loopDstStride", axis.dstStride, 0, kMostOnChip);
        call.RequireRange("loopSize", axis.size, 0, kMostOnChip);
        call.RequireRange("padding", std::max(axis.left, axis.right), 0, UINT8_MAX);
        if (axis.size == 0) return;
        call.RequireRange("number of elements", elements *= axis.left + axis.size + axis.right, 1, kMostOnChip);
        if (each == 8 && axis.left + axis.right != 0)
            call.RequireRange("64-bit constantValue or isNearestValueMode", repeatsEdge || value.bits != 0, 0, 0);
    }
    AxisCopy(call, axes, each, repeatsEdge, value).Walk(kMaxDmaAxes - 1, dst, src, false);
}

}  // namespace opkiln::sim
