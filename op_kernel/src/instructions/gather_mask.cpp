#include "instructions/lanes.h"
#include "instructions/places.h"
#include "instructions/repeated_scalar.h"
#include "instructions/support.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

// Patterns 1 to 7: the even and the odd lanes, each lane of four, and all.
constexpr uint8_t kBuiltIn[] = {0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};

uint64_t Compact(Instruction& gather, const LocalRef& dst, const LocalRef& src, const Footprint& layout,
                 const GatherMaskRequest& request) {
    const uint32_t laneBytes = BitsOf(src.dtype) / 8;
    const uint64_t repeats = layout.RowCount(), lanes = layout.rowBytes / laneBytes;
    const Operand& source = gather.Read("src0", src, layout);
    const uint64_t patternBytes = (lanes + 7) / 8;
    const Operand* pattern = nullptr;
    const RepeatedScalar builtIn({request.pattern == nullptr ? kBuiltIn[request.builtInPattern - 1] : 0u}, 8);
    if (request.pattern != nullptr) {
        const auto stride = static_cast<uint64_t>(request.patternRepeatStride) * kBlockBytes;
        pattern = &gather.Read("src1Pattern", *request.pattern, Footprint::Rows(repeats, patternBytes, stride));
        if (pattern->undefined != nullptr && lanes % 8 != 0) {
            for (uint64_t row = 1; row <= repeats; ++row)
                pattern->undefined[row * patternBytes - 1] &= static_cast<uint8_t>((1 << lanes % 8) - 1);
        }
        gather.RequireDefined(*pattern, "what decides where each lane goes");
    }

    // Packed rows run on into each other, unless their bits end within a byte.
    const uint64_t rows = lanes % 8 == 0 ? 1 : repeats;
    const uint64_t rowLanes = repeats / rows * lanes;
    const auto bitsOf = [&](uint64_t row) {
        return pattern != nullptr ? LoopSource{pattern->data + row * patternBytes, LoopSource::kLanes}
                                  : builtIn.Source();
    };
    auto* const keptOf = reinterpret_cast<uint64_t*>(gather.core.Scratch(rows * sizeof(uint64_t)));
    uint64_t kept = 0;
    for (uint64_t row = 0; row < rows; ++row)
        kept += keptOf[row] = OPKILN_BEST_LEVEL(CountSetBits)(bitsOf(row), rowLanes);

    // Lanes only move towards the front, so packing in place is safe.
    const uint64_t bytes = kept * laneBytes;
    const bool safe = dst.data <= source.address && (pattern == nullptr || !Reaches(dst, bytes, *pattern));
    Operand& result = gather.Write("dst", dst, Footprint::Contiguous(bytes), safe ? Overlap::Checked : Overlap::Never);
    const auto compress = [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t row = 0; row < rows; to += keptOf[row++] * laneBytes)
            OPKILN_BEST_LEVEL(CompressLanes)(laneBytes, to, from + row * rowLanes * laneBytes, bitsOf(row),
                                             keptOf[row]);
    };
    if (source.undefined != nullptr) compress(result.undefined, source.undefined);
    compress(result.data, source.data);
    gather.Retire();
    return kept;
}

}  // namespace

uint64_t GatherMask(const LocalRef& dst, const VectorRef& src, const GatherMaskRequest& request, Site site) {
    Instruction gather("GatherMask", Pipe::V, site);
    RequireType(gather, dst.dtype, support::kGatherMask);
    const uint32_t laneBytes = BitsOf(dst.dtype) / 8;
    if (request.pattern == nullptr) {
        gather.RequireRange("built-in pattern", request.builtInPattern, 1, std::size(kBuiltIn));
    } else if (const DType needed = UnsignedOf(laneBytes); request.pattern->dtype != needed) {
        gather.core.Fail(rules::kUnsupported, site, "GatherMask of %s takes a pattern of %s, not of %s",
                         NameOf(dst.dtype), NameOf(needed), NameOf(request.pattern->dtype));
    }
    if (request.counts) gather.RequireRange("mask", request.count, 1, UINT32_MAX);
    // Like a count form, it leaves the mask register in normal mode.
    Lanes::Resolve(gather, LaneRequest::First(0), 8 * laneBytes);

    const auto repeats = static_cast<uint64_t>(request.repeats);
    const uint64_t lanes = request.counts ? static_cast<uint64_t>(request.count) : kRepeatBytes / laneBytes;
    const uint64_t rowBytes = lanes * laneBytes;
    const uint64_t blockStride = static_cast<uint64_t>(src.blockStride) * kBlockBytes;
    const uint64_t rowStride = static_cast<uint64_t>(src.repeatStride) * kBlockBytes;
    const Footprint layout = Footprint::Pieces(repeats * rowBytes, rowBytes, rowStride, kBlockBytes, blockStride);
    const uint64_t kept = repeats != 0 ? Compact(gather, dst, *src.tensor, layout, request) : 0;
    gather.core.registers.gatherMaskCount = kept;
    return kept;
}

int64_t GatherMaskCount(Site site) { return static_cast<int64_t>(Core::Enter(site).registers.gatherMaskCount); }

}  // namespace opkiln::sim
