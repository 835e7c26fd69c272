#include "opkiln/engine/cast.h"

#include "instructions/cast_table.h"
#include "instructions/flow.h"
#include "instructions/lane_arithmetic.h"
#include "instructions/lanes.h"

namespace opkiln::sim {
namespace {

using namespace casts;

void RequireSupport(const Instruction& cast, DType from, DType to, RoundMode mode, bool countForm) {
    Core& core = cast.core;
    const char* family = core.machine->soc.family;
    const uint32_t modes = kModes[core.arch != 2201][static_cast<int>(from)][static_cast<int>(to)];
    if (modes == kNever) {
        core.Fail(rules::kUnsupported, cast.site, "%s has no Cast from %s to %s", family, NameOf(from), NameOf(to));
    }
    cast.RequireRange("rounding mode", static_cast<int>(mode), 0, std::size(kModeNames) - 1);
    if ((modes >> static_cast<int>(mode) & 1) == 0) {
        if (Finding* finding = core.Note(rules::kUnsupported, cast.site)) {
            finding->message = Format("on %s Cast from %s to %s does not take %s; it takes", family, NameOf(from),
                                      NameOf(to), kModeNames[static_cast<int>(mode)]);
            for (uint32_t rest = modes; rest != 0; rest &= rest - 1) {
                finding->message += Format("%s %s", rest == modes ? "" : ",", kModeNames[__builtin_ctz(rest)]);
            }
        }
        core.Halt();
    }
    if (!countForm && (from == DType::F64 || to == DType::F64 || PartOf(from) != from)) {
        core.Fail(rules::kUnsupported, cast.site, "Cast from %s to %s has only the count form", NameOf(from),
                  NameOf(to));
    }
}

void RequireWholeBytes(const Instruction& cast, const Lanes& lanes, DType dtype) {
    constexpr uint64_t kEvenLanes = 0x5555555555555555;
    const uint64_t split = ((lanes.mask[0] ^ lanes.mask[0] >> 1) | (lanes.mask[1] ^ lanes.mask[1] >> 1)) & kEvenLanes;
    if (lanes.count % 2 != 0 || lanes.perRepeat % 2 != 0 || split != 0) {
        cast.core.Fail(rules::kSplitByte, cast.site, "%s's %s selects only one of the two %s in a byte", cast.name,
                       lanes.countForm ? "count" : "mask", NameOf(dtype));
    }
}

}  // namespace

void Cast(const LaneRequest& request, const VectorRef& dst, const VectorRef& src, RoundMode mode, Site site) {
    Instruction cast("Cast", Pipe::V, site);
    Core& core = cast.core;
    const DType from = src.tensor->dtype, to = dst.tensor->dtype;
    const uint32_t fromBits = BitsOf(from), toBits = BitsOf(to);
    RequireSupport(cast, from, to, mode, request.countForm);
    const Lanes lanes = Lanes::Resolve(cast, request, std::max(fromBits, toBits));
    if (lanes.count == 0) return;
    if (fromBits == 4 || toBits == 4) RequireWholeBytes(cast, lanes, fromBits == 4 ? from : to);
    const float scale = from == DType::I32 && to == DType::F16 ? DequantScale(cast) : 1;

    const Operand& source = cast.Read("src", *src.tensor, lanes.Of(cast, src, fromBits));
    // Lanes of different widths cannot overlap exactly, and kernels do narrow in place.
    Operand& result = cast.Write("dst", *dst.tensor, lanes.Of(cast, dst, toBits),
                                 fromBits == toBits ? Overlap::Lanewise : Overlap::Forward);
    FlowLanes(source.undefined, fromBits, result.undefined, toBits, lanes.count);
    const Conversion conversion = {RoundingOf(mode), scale, core.arch == 2201 ? 0.0f : -0.0f};
    const bool wraps = core.registers.wrapsCasts && IsAmong(to, types::kIntegers) && from != DType::I4;
    (wraps ? WrapLanes : ConvertLanes)(core, from, to, result.data, source.data, lanes.count, conversion);
    cast.Retire();
}

void SetDequantScale(Half scale, Site site) {
    Core::Enter(site).registers.scale = {ScaleRegister::Holds::Scale, scale, 0, {}};
}

}  // namespace opkiln::sim
