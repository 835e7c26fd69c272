#include "instructions/lane_source.h"
#include "instructions/places.h"
#include "instructions/support.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

// Patterns 1 to 7: the even and the odd lanes, each lane of four, and all.
constexpr uint8_t kBuiltIn[] = {0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};

// So many repeats of so many lanes, from the start of each operand.
struct Batch {
    LocalRef dst;
    LocalRef src;
    LocalRef pattern;
    Footprint layout;  // of src
    uint64_t repeats;
    uint64_t lanes;
    uint32_t dstAlignment = kBlockBytes;
};

uint64_t Compact(Instruction& gather, const Batch& batch, const GatherMaskRequest& request) {
    const uint32_t laneBytes = BitsOf(batch.src.dtype) / 8;
    const Operand& source = gather.Read("src0", batch.src, batch.layout);
    const uint64_t patternBytes = (batch.lanes + 7) / 8;
    const Operand* pattern = nullptr;
    Repeated builtIn;
    if (request.pattern == nullptr) {
        builtIn = {kBuiltIn[request.builtInPattern - 1], 8};
    } else {
        const auto stride = static_cast<uint64_t>(request.patternRepeatStride) * kBlockBytes;
        pattern = &gather.Read("src1Pattern", batch.pattern, Footprint::Rows(batch.repeats, patternBytes, stride));
        if (pattern->undefined != nullptr && batch.lanes % 8 != 0) {
            for (uint64_t row = 1; row <= batch.repeats; ++row)
                pattern->undefined[row * patternBytes - 1] &= static_cast<uint8_t>((1 << batch.lanes % 8) - 1);
        }
        gather.RequireDefined(*pattern, "what decides where each lane goes");
    }

    // Packed rows run on into each other, unless their bits end within a byte.
    const uint64_t rows = batch.lanes % 8 == 0 ? 1 : batch.repeats;
    const uint64_t rowLanes = batch.repeats / rows * batch.lanes;
    const auto bitsOf = [&](uint64_t row) {
        return pattern != nullptr ? LoopSource{pattern->data + row * patternBytes, LoopSource::kLanes} : builtIn;
    };
    auto* const keptOf = reinterpret_cast<uint64_t*>(gather.core.Scratch(rows * sizeof(uint64_t)));
    uint64_t kept = 0;
    for (uint64_t row = 0; row < rows; ++row)
        kept += keptOf[row] = OPKILN_BEST_LEVEL(CountSetBits)(bitsOf(row), rowLanes);

    // Lanes only move towards the front, so packing in place is safe.
    const uint64_t bytes = kept * laneBytes;
    const bool safe = batch.dst.data <= source.address && (pattern == nullptr || !Reaches(batch.dst, bytes, *pattern));
    Operand& result = gather.Write("dst", batch.dst, Footprint::Contiguous(bytes),
                                   safe ? Overlap::Checked : Overlap::Never, batch.dstAlignment);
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
    } else if (const DType needed = laneBytes == 1   ? DType::U8
                                    : laneBytes == 2 ? DType::U16
                                                     : DType::U32;
               request.pattern->dtype != needed) {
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
    const LocalRef pattern = request.pattern != nullptr ? *request.pattern : LocalRef();
    uint64_t kept = 0;
    if (repeats != 0 && (src.blockStride == 1 || rowBytes <= kRepeatBytes)) {
        const Footprint layout = Footprint::Pieces(repeats * rowBytes, rowBytes, rowStride, kBlockBytes, blockStride);
        kept = Compact(gather, {dst, *src.tensor, pattern, layout, repeats, lanes}, request);
    } else {
        // A footprint's row has room for only so many pieces, so each block of a long repeat is a row.
        const Footprint layout = Footprint::Pieces(rowBytes, kBlockBytes, blockStride, kBlockBytes, kBlockBytes);
        for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
            Instruction one(gather.core, gather.name, gather.pipe, site);
            const auto patternOffset = repeat * static_cast<uint64_t>(request.patternRepeatStride) * kBlockBytes;
            kept += Compact(one,
                            {From(dst, kept * laneBytes), From(*src.tensor, repeat * rowStride),
                             From(pattern, patternOffset), layout, 1, lanes, repeat == 0 ? kBlockBytes : laneBytes},
                            request);
        }
    }
    gather.core.registers.gatherMaskCount = kept;
    return kept;
}

int64_t GatherMaskCount(Site site) { return static_cast<int64_t>(Core::Enter(site).registers.gatherMaskCount); }

}  // namespace opkiln::sim
