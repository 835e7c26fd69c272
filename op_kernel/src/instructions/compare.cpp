#include <cstring>

#include "instructions/lane_source.h"
#include "instructions/support.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

constexpr const char* kModeNames[] = {"LT", "GT", "EQ", "LE", "GE", "NE"};

void RequireMode(const Instruction& compare, CompareMode mode, DType dtype, bool withScalar) {
    Core& core = compare.core;
    compare.RequireRange("mode", static_cast<int>(mode), 0, std::size(kModeNames) - 1);
    const bool onlyEqual = core.arch == 2201 ? dtype == DType::I32 : dtype == DType::F64 && withScalar;
    if (onlyEqual && mode != CompareMode::EQ) {
        core.Fail(rules::kUnsupported, compare.site, "on %s %s of %s does not take %s; it takes EQ",
                  core.machine->soc.family, compare.name, NameOf(dtype), kModeNames[static_cast<int>(mode)]);
    }
}

Lanes ResolveCompared(Instruction& compare, const LaneRequest& request, uint32_t laneBits) {
    const uint32_t width = kRepeatBytes * 8 / laneBits;
    const bool wholeRepeats = compare.core.arch == 2201;
    if (!request.countForm) {
        return wholeRepeats ? Lanes::WholeRepeats(compare, request.repeats, laneBits)
                            : Lanes::Resolve(compare, request, laneBits).AtFullWidth();
    }
    const uint64_t count = request.mask.low;
    compare.RequireRange("count", static_cast<int64_t>(count), 0, UINT32_MAX);
    if (count % width != 0) {
        compare.core.Report(rules::kPartRepeat, compare.site,
                            "%s's count is %lu; it must be a multiple of %u, which makes %u bytes", compare.name, count,
                            width, kRepeatBytes);
    }
    return {wholeRepeats ? count / width * width : count, width, width, true, false, {}};
}

// Zeroes the bits of lanes that took no part.
void ClearUnselected(uint8_t* bits, uint64_t bytes, const Lanes& lanes) {
    const uint64_t used = (lanes.count + 7) / 8;
    if (lanes.count % 8 != 0) bits[used - 1] &= static_cast<uint8_t>((1 << lanes.count % 8) - 1);
    std::memset(bits + used, 0, bytes - used);
    if (!lanes.masked) return;
    const auto* mask = reinterpret_cast<const uint8_t*>(lanes.mask.data());
    for (uint64_t at = 0; at < used; ++at) bits[at] &= mask[at % (lanes.width / 8)];
}

// Fills `bytes` of `bits`, and of `undefined` unless that is null.
void CompareInto(Core& core, uint8_t* bits, uint8_t* undefined, uint64_t bytes, const SourceLanes& a,
                 const SourceLanes& b, const Lanes& lanes, DType dtype, CompareMode mode) {
    const auto loop = OPKILN_BEST_LEVEL(CompareLanes);
    const uint64_t used = (lanes.count + 7) / 8;
    loop(dtype, mode, bits, a.Data(), b.Data(), used);
    ClearUnselected(bits, bytes, lanes);
    if (undefined == nullptr) return;
    const DType shadow = UnsignedOf(BitsOf(dtype) / 8);
    uint8_t* const other = core.Scratch(used);
    loop(shadow, CompareMode::NE, undefined, a.Undefined(), RepeatedScalar().Source(), used);
    loop(shadow, CompareMode::NE, other, b.Undefined(), RepeatedScalar().Source(), used);
    for (uint64_t at = 0; at < used; ++at) undefined[at] |= other[at];
    ClearUnselected(undefined, bytes, lanes);
}

}  // namespace

void Compare(const LaneRequest& request, const LocalRef& dst, const LaneSource& src0, const LaneSource& src1,
             CompareMode mode, Site site) {
    const bool vectorFirst = src0.kind == LaneSource::Kind::Vector;
    const bool withScalar = !vectorFirst || src1.kind != LaneSource::Kind::Vector;
    Instruction compare(withScalar ? "Compares" : "Compare", Pipe::V, site);
    const DType dtype = (vectorFirst ? src0 : src1).vector.tensor->dtype;
    const uint32_t bits = BitsOf(dtype);
    RequireType(compare, dtype, support::kCompare, request.countForm);
    RequireMode(compare, mode, dtype, withScalar);
    if (dst.dtype != DType::U8 && (withScalar || dst.dtype != DType::I8)) {
        compare.core.Fail(rules::kUnsupported, site, "%s's dst holds %s; it must hold uint8_t", compare.name,
                          NameOf(dst.dtype));
    }
    const Lanes lanes = ResolveCompared(compare, request, bits);
    if (lanes.count == 0) return;

    const SourceLanes a(compare, "src0", src0, lanes, bits), b(compare, "src1", src1, lanes, bits);
    const uint64_t rowBytes = lanes.width / 8;
    Operand& result = compare.Write("dst", dst, Footprint::Rows(lanes.Repeats(), rowBytes, rowBytes), Overlap::Forward);
    CompareInto(compare.core, result.data, result.undefined, result.footprint.bytes, a, b, lanes, dtype, mode);
    compare.Retire();
}

void CompareToRegister(const LaneRequest& request, const VectorRef& src0, const VectorRef& src1, CompareMode mode,
                       Site site) {
    Instruction compare("Compare", Pipe::V, site);
    const DType dtype = src0.tensor->dtype;
    const uint32_t bits = BitsOf(dtype);
    RequireType(compare, dtype, support::kCompareToRegister);
    RequireMode(compare, mode, dtype, false);
    Lanes lanes = Lanes::Resolve(compare, request, bits);
    lanes.count = std::min<uint64_t>(lanes.count, lanes.width);

    const SourceLanes a(compare, "src0", LaneSource::Of(src0), lanes, bits),
        b(compare, "src1", LaneSource::Of(src1), lanes, bits);
    CompareRegister& held = compare.core.registers.compare;
    CompareInto(compare.core, held.data.data(), held.undefined.data(), held.kBytes, a, b, lanes, dtype, mode);
    compare.Retire();
}

void StoreCompareRegister(const LocalRef& dst, Site site) {
    Instruction store("GetCmpMask", Pipe::V, site);
    const CompareRegister& held = store.core.registers.compare;
    Operand& result = store.Write("dst", dst, Footprint::Contiguous(held.kBytes), Overlap::Never, held.kBytes);
    std::memcpy(result.data, held.data.data(), held.kBytes);
    if (store.core.checks) std::memcpy(store.UndefinedBits(result), held.undefined.data(), held.kBytes);
    store.Retire();
}

void LoadCompareRegister(const LocalRef& src, Site site) {
    Instruction load("SetCmpMask", Pipe::V, site);
    CompareRegister& held = load.core.registers.compare;
    const Operand& source = load.Read("src", src, Footprint::Contiguous(held.kBytes), held.kBytes);
    std::memcpy(held.data.data(), source.data, held.kBytes);
    std::memcpy(held.undefined.data(), load.UndefinedBits(source), held.kBytes);
    load.Retire();
}

}  // namespace opkiln::sim
