// Instructions whose addresses come from a tensor of offsets. For the checker, each touches the whole span from its
// lowest address to its highest.
#include <cstring>

#include "instructions/lanes.h"
#include "instructions/places.h"
#include "instructions/support.h"
#include "loops/rearrangement.h"
#include "opkiln/engine/rearrangement.h"

namespace opkiln::sim {
namespace {

constexpr uint32_t kOffsetBytes = sizeof(uint32_t);

// A tensor of offsets, checked against the tensor that it indexes.
class Offsets {
public:
    Offsets(Instruction& instruction, const char* role, const LocalRef& offsets, const Lanes& lanes)
        : instruction_(instruction),
          lanes_(lanes),
          operand_(instruction.Read(
              role, offsets, lanes.Of(instruction, {&offsets, 1, lanes.width * kOffsetBytes / kBlockBytes}, 32))) {
        instruction.RequireDefined(operand_, "used as an address");
        if (!lanes.masked) return;
        // Lanes that are left out borrow an offset, so that they widen no span.
        uint32_t first = 0;
        while (!lanes.Selects(first)) ++first;
        for (uint64_t lane = 0; lane < lanes.count; ++lane) {
            if (!Selects(lane))
                std::memcpy(operand_.data + lane * kOffsetBytes, operand_.data + first * kOffsetBytes, kOffsetBytes);
        }
    }

    void Locate(const char* role, const LocalRef& tensor, uint32_t base, uint32_t elementBytes) {
        const OffsetSummary summary = OPKILN_BEST_LEVEL(SummariseOffsets)(operand_.data, lanes_.count);
        Core& core = instruction_.core;
        if (base % elementBytes != 0) {
            core.Fail(rules::kOddOffset, instruction_.site, "%s's base address is %u; it must be a multiple of %u",
                      instruction_.name, base, elementBytes);
        }
        if (summary.anyBits % elementBytes != 0) {
            const uint64_t lane = Find([=](uint32_t offset) { return offset % elementBytes != 0; });
            core.Fail(rules::kOddOffset, instruction_.site, "%s's %s[%lu] is %u; it must be a multiple of %u",
                      instruction_.name, operand_.role, IndexOf(lane), At(lane), elementBytes);
        }
        const uint64_t end = uint64_t{base} + summary.most + elementBytes;
        const auto bytes = static_cast<uint64_t>(std::max<int64_t>(tensor.bytes, 0));
        if (tensor.data != nullptr && end > WholeBlocks(bytes)) {
            const uint64_t lane = Find([&](uint32_t offset) { return offset == summary.most; });
            core.Fail(rules::kOffsetBounds, instruction_.site,
                      "%s's %s[%lu] points to bytes %lu to %lu of %s, which has %lu", instruction_.name, operand_.role,
                      IndexOf(lane), end - elementBytes, end, role, bytes);
        }
        // There, narrow elements are indexed by 16 bits.
        if (core.arch != 2201 && elementBytes <= 2)
            instruction_.RequireRange("largest offset", summary.most, 0, (elementBytes << 16) - 1);
        const uint64_t start = (uint64_t{base} + summary.least) / kBlockBytes * kBlockBytes;
        span = From(tensor, start);
        spanBytes = end - start;
        origin = static_cast<uint32_t>(start - base);
    }

    const uint8_t* Data() const { return operand_.data; }
    uint32_t At(uint64_t lane) const {
        uint32_t offset;
        std::memcpy(&offset, operand_.data + lane * kOffsetBytes, kOffsetBytes);
        return offset;
    }
    bool Selects(uint64_t lane) const { return !lanes_.masked || lanes_.Selects(lane % lanes_.perRepeat); }
    // Where the kernel's tensor keeps a packed lane.
    uint64_t IndexOf(uint64_t lane) const { return lane / lanes_.perRepeat * lanes_.width + lane % lanes_.perRepeat; }

    // What Locate found: the bytes reached, and the offset, modulo 2^32, that would point to the first.
    LocalRef span;
    uint64_t spanBytes = 0;
    uint32_t origin = 0;

private:
    template <typename Predicate>
    uint64_t Find(Predicate holds) const {
        uint64_t lane = 0;
        while (!Selects(lane) || !holds(At(lane))) ++lane;
        return lane;
    }

    const Instruction& instruction_;
    const Lanes lanes_;
    const Operand& operand_;
};

void GatherElements(Instruction& gather, const LocalRef& dst, const Footprint& layout, const Offsets& offsets,
                    uint32_t elementBytes) {
    const Operand& table = gather.Read("src", offsets.span, Footprint::Contiguous(offsets.spanBytes));
    // Results may replace their offsets.
    Operand& result =
        gather.Write("dst", dst, layout, Reaches(dst, layout.Extent(), table) ? Overlap::Never : Overlap::Checked);
    const auto loop = OPKILN_BEST_LEVEL(FindMoveLoops)(elementBytes).gather;
    const uint64_t count = layout.bytes / elementBytes;
    gather.Performs(Work::Repeats, CeilDivide(layout.bytes, kRepeatBytes), dst.dtype);
    if (table.undefined != nullptr) loop(result.undefined, table.undefined, offsets.Data(), offsets.origin, count);
    loop(result.data, table.data, offsets.Data(), offsets.origin, count);
    gather.Retire();
}

void ReportRepeatedOffsets(const Instruction& scatter, const Offsets& offsets, uint64_t count) {
    auto* const taken =
        static_cast<uint8_t*>(std::memset(scatter.core.Scratch(offsets.spanBytes), 0, offsets.spanBytes));
    for (uint64_t lane = 0; lane < count; ++lane) {
        if (!offsets.Selects(lane) || taken[offsets.At(lane) - offsets.origin]++ == 0) continue;
        return scatter.core.Report(rules::kRepeatedOffset, scatter.site,
                                   "Scatter's dstOffset[%lu] is %u, and so is an earlier one", offsets.IndexOf(lane),
                                   offsets.At(lane));
    }
}

}  // namespace

void Gather(const LaneRequest& request, const VectorRef& dst, const LocalRef& src, const LocalRef& offsetTensor,
            uint32_t base, Site site) {
    Instruction gather("Gather", Pipe::V, site);
    RequireType(gather, src.dtype, support::kGather, request.countForm);
    const uint32_t bits = BitsOf(src.dtype);
    const Lanes lanes = Lanes::Resolve(gather, request, bits);
    if (lanes.count == 0) return;
    Offsets offsets(gather, "srcOffset", offsetTensor, lanes);
    offsets.Locate("src", src, base, bits / 8);
    GatherElements(gather, *dst.tensor, lanes.Of(gather, dst, bits), offsets, bits / 8);
}

void GatherBlocks(const VectorRef& dst, const LocalRef& src, const LocalRef& offsetTensor, int64_t repeats, Site site) {
    Instruction gather("Gatherb", Pipe::V, site);
    RequireType(gather, src.dtype, support::kGatherb);
    const Lanes blocks = Lanes::WholeRepeats(gather, repeats, 8 * kBlockBytes);
    if (blocks.count == 0) return;
    Offsets offsets(gather, "offset", offsetTensor, blocks);
    offsets.Locate("src", src, 0, kBlockBytes);
    const VectorRef strides = {dst.tensor, std::max<int64_t>(dst.blockStride, 1), dst.repeatStride};
    GatherElements(gather, *dst.tensor, blocks.Of(gather, strides, 8 * kBlockBytes), offsets, kBlockBytes);
}

void Scatter(const LaneRequest& request, const LocalRef& dst, const VectorRef& src, const LocalRef& offsetTensor,
             uint32_t base, Site site) {
    Instruction scatter("Scatter", Pipe::V, site);
    RequireType(scatter, dst.dtype, support::kScatter, request.countForm);
    const uint32_t bytes = BitsOf(dst.dtype) / 8;
    const Lanes lanes = Lanes::Resolve(scatter, request, 8 * bytes);
    if (lanes.count == 0) return;
    Offsets offsets(scatter, "dstOffset", offsetTensor, lanes);
    offsets.Locate("dst", dst, base, bytes);
    scatter.Performs(Work::Repeats, lanes.Repeats(), dst.dtype);
    if (scatter.core.checks) ReportRepeatedOffsets(scatter, offsets, lanes.count);

    const Operand& source = scatter.Read("src", *src.tensor, lanes.Of(scatter, src, 8 * bytes));
    if (Reaches(offsets.span, offsets.spanBytes, source))
        scatter.core.Report(rules::kOverlap, site, "Scatter's dst shares memory with src");
    // What lies between the elements is kept, so the span is read too.
    const Footprint span = Footprint::Contiguous(offsets.spanBytes);
    const Operand& before = scatter.Read("dst", offsets.span, span);
    Operand& result = scatter.Write("dst", offsets.span, span, Overlap::Checked);
    const auto place = [&](uint8_t* to, const uint8_t* old, const uint8_t* from) {
        // Not in place, since the span may be the very bytes of the offsets.
        auto* const staged = static_cast<uint8_t*>(std::memcpy(scatter.core.Scratch(span.bytes), old, span.bytes));
        for (uint64_t lane = 0; lane < lanes.count; ++lane) {
            if (offsets.Selects(lane))
                std::memcpy(staged + (offsets.At(lane) - offsets.origin), from + lane * bytes, bytes);
        }
        std::memcpy(to, staged, span.bytes);
    };
    if (result.undefined != nullptr)
        place(result.undefined, scatter.UndefinedBits(before), scatter.UndefinedBits(source));
    place(result.data, before.data, source.data);
    scatter.Retire();
}

}  // namespace opkiln::sim
