#include "instructions/overlap.h"
#include "instructions/support.h"
#include "loops/rearrangement.h"
#include "opkiln/engine/transpose.h"

namespace opkiln::sim {
namespace {

// Returns the bytes of an element.
uint32_t RequirePairs(const Instruction& instruction, DType dtype, int64_t count) {
    RequireType(instruction, dtype, support::kInterleave);
    instruction.RequireRange("count", count, 0, INT32_MAX);
    if (count % 2 != 0)
        instruction.core.Fail(rules::kOddCount, instruction.site, "%s's count is %ld; it must be even",
                              instruction.name, count);
    return BitsOf(dtype) / 8;
}

}  // namespace

void Interleave(const LocalRef& dst0, const LocalRef& dst1, const LocalRef& src0, const LocalRef& src1, int64_t count,
                Site site) {
    Instruction zip("Interleave", Pipe::V, site);
    const uint32_t elementBytes = RequirePairs(zip, src0.dtype, count);
    const auto pairs = static_cast<uint64_t>(count / 2);
    const Footprint each = Footprint::Contiguous(2 * pairs * elementBytes);
    const Operand& even = zip.Read("src0", src0, each);
    const Operand& odd = zip.Read("src1", src1, each);
    const Operand* results[] = {&zip.Write("dst0", dst0, each, Overlap::Never),
                                &zip.Write("dst1", dst1, each, Overlap::Never)};
    RequireApart(zip, *results[0], *results[1]);
    const auto loop = OPKILN_BEST_LEVEL(FindMoveLoops)(elementBytes).zip;
    uint64_t at = 0;
    for (const Operand* result : results) {
        if (result->undefined != nullptr)
            loop(result->undefined, zip.UndefinedBits(even) + at, zip.UndefinedBits(odd) + at, pairs);
        loop(result->data, even.data + at, odd.data + at, pairs);
        at += pairs * elementBytes;
    }
    zip.Retire();
}

void Deinterleave(const LocalRef& dst0, const LocalRef& dst1, const LocalRef& src0, const LocalRef* src1, int64_t count,
                  Site site) {
    Instruction unzip("DeInterleave", Pipe::V, site);
    const uint32_t elementBytes = RequirePairs(unzip, src0.dtype, count);
    const auto pairs = static_cast<uint64_t>(count / 2);
    const Footprint whole = Footprint::Contiguous(2 * pairs * elementBytes);
    const Operand* sources[] = {&unzip.Read(src1 != nullptr ? "src0" : "src", src0, whole),
                                src1 != nullptr ? &unzip.Read("src1", *src1, whole) : nullptr};
    const Footprint dealt = src1 != nullptr ? whole : Footprint::Contiguous(pairs * elementBytes);
    const Operand& even = unzip.Write("dst0", dst0, dealt, Overlap::Never);
    const Operand& odd = unzip.Write("dst1", dst1, dealt, Overlap::Never);
    RequireApart(unzip, even, odd);
    const auto loop = OPKILN_BEST_LEVEL(FindMoveLoops)(elementBytes).unzip;
    uint64_t at = 0;
    for (const Operand* source : sources) {
        if (source == nullptr) break;
        if (source->undefined != nullptr) loop(even.undefined + at, odd.undefined + at, source->undefined, pairs);
        loop(even.data + at, odd.data + at, source->data, pairs);
        at += pairs * elementBytes;
    }
    unzip.Retire();
}

}  // namespace opkiln::sim
