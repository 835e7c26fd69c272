// Instructions that fill lanes by their position.
#include <cstring>

#include "instructions/lanes.h"
#include "instructions/support.h"
#include "loops/rearrangement.h"
#include "opkiln/engine/rearrangement.h"

namespace opkiln::sim {
namespace {

// Adds as `Sum`, which for integers is unsigned so that they wrap.
template <typename T, typename Sum = T>
void CountUp(uint8_t* dst, Scalar first, const Lanes& lanes) {
    T start;
    std::memcpy(static_cast<void*>(&start), &first.bits, sizeof(T));
    for (uint64_t done = 0, index = 0; done < lanes.count; done += lanes.perRepeat, index += lanes.width) {
        const auto count = static_cast<int32_t>(std::min<uint64_t>(lanes.perRepeat, lanes.count - done));
        for (int32_t lane = 0; lane < count; ++lane, dst += sizeof(T)) {
            const auto value =
                static_cast<T>(static_cast<Sum>(start) + static_cast<Sum>(static_cast<int32_t>(index) + lane));
            std::memcpy(dst, &value, sizeof(T));
        }
    }
}

}  // namespace

void BroadcastToBlocks(const VectorRef& dst, const LocalRef& src, int64_t repeats, Site site) {
    Instruction broadcast("Brcb", Pipe::V, site);
    RequireType(broadcast, src.dtype, support::kBrcb);
    const Lanes blocks = Lanes::WholeRepeats(broadcast, repeats, 8 * kBlockBytes);
    if (blocks.count == 0) return;
    broadcast.RequireRange("block stride", dst.blockStride, 1, UINT16_MAX);
    const uint32_t bytes = BitsOf(src.dtype) / 8;
    const Operand& source = broadcast.Read("src", src, Footprint::Contiguous(blocks.count * bytes));
    Operand& result = broadcast.Write("dst", *dst.tensor, blocks.Of(broadcast, dst, 8 * kBlockBytes), Overlap::Never);
    const auto loop = OPKILN_BEST_LEVEL(FindMoveLoops)(bytes).fillBlocks;
    if (source.undefined != nullptr) loop(result.undefined, source.undefined, blocks.count);
    loop(result.data, source.data, blocks.count);
    broadcast.Retire();
}

void CreateIndices(const LaneRequest& request, const VectorRef& dst, Scalar first, Site site) {
    Instruction create("CreateVecIndex", Pipe::V, site);
    const DType dtype = dst.tensor->dtype;
    RequireType(create, dtype, support::kCreateVecIndex, request.countForm);
    const Lanes lanes = Lanes::Resolve(create, request, BitsOf(dtype));
    if (lanes.count == 0) return;
    Operand& result = create.Write("dst", *dst.tensor, lanes.Of(create, dst, BitsOf(dtype)), Overlap::Never);
    const auto loop = dtype == DType::F16   ? CountUp<Half, float>
                      : dtype == DType::F32 ? CountUp<float>
                      : dtype == DType::I8  ? CountUp<uint8_t>
                      : dtype == DType::I16 ? CountUp<uint16_t>
                      : dtype == DType::I32 ? CountUp<uint32_t>
                                            : CountUp<uint64_t>;
    loop(result.data, first, lanes);
    create.Retire();
}

}  // namespace opkiln::sim
