#include "opkiln/engine/cast.h"

#include "instructions/control.h"
#include "instructions/flow.h"
#include "instructions/lanes.h"
#include "instructions/wide_conversion.h"

namespace opkiln::sim {
namespace {

constexpr const char* kModeNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                      "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};

// Sets of modes, with one bit for each of RoundMode.
constexpr uint8_t kNever = 0;
constexpr uint8_t kPlain = 0b000'0001;
constexpr uint8_t kTruncated = 0b010'0000;
constexpr uint8_t kRounded = 0b011'1110;
constexpr uint8_t kUsual = kPlain | kRounded;
constexpr uint8_t kEvery = 0b111'1111;

constexpr int kTypes = static_cast<int>(DType::Other) + 1;

// By arch (2201, then 3510), source and destination.
constexpr auto kModes = [] {
    std::array<std::array<std::array<uint8_t, kTypes>, kTypes>, 2> modes{};
#define OPKILN_ROW(from, to, on2201, on3510)                                       \
    modes[0][static_cast<int>(DType::from)][static_cast<int>(DType::to)] = on2201; \
    modes[1][static_cast<int>(DType::from)][static_cast<int>(DType::to)] = on3510;
    OPKILN_VECTOR_CASTS(OPKILN_ROW)
    OPKILN_WIDE_CASTS(OPKILN_ROW)
    OPKILN_ROW(C32, C64, kNever, kPlain)
    OPKILN_ROW(C64, C32, kNever, kEvery)
    OPKILN_ROW(C64, C64, kNever, kRounded)
#undef OPKILN_ROW
    return modes;
}();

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

void RequireWholeBytes(const Instruction& cast, const Lanes& lanes) {
    constexpr uint64_t kEvenLanes = 0x5555555555555555;
    const uint64_t split = ((lanes.mask[0] ^ lanes.mask[0] >> 1) | (lanes.mask[1] ^ lanes.mask[1] >> 1)) & kEvenLanes;
    if (lanes.count % 2 != 0 || lanes.perRepeat % 2 != 0 || split != 0) {
        cast.core.Fail(rules::kSplitByte, cast.site, "Cast's %s selects only one of the two int4b_t in a byte",
                       lanes.countForm ? "count" : "mask");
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
    if (from == DType::I4 || to == DType::I4) RequireWholeBytes(cast, lanes);
    if (from == DType::I32 && to == DType::F16 && !core.registers.hasDequantScale) {
        core.Fail(rules::kNoDequantScale, site, "Cast from int32_t to half multiplies by a scale, and none is set");
    }

    const Operand& source = cast.Read("src", *src.tensor, lanes.Of(cast, src, fromBits));
    // Lanes of different widths cannot overlap exactly, and kernels do narrow in place.
    Operand& result = cast.Write("dst", *dst.tensor, lanes.Of(cast, dst, toBits),
                                 fromBits == toBits ? Overlap::Lanewise : Overlap::Forward);
    FlowLanes(source.undefined, fromBits, result.undefined, toBits, lanes.count);
    ConversionLoop loop = OPKILN_BEST_LEVEL(FindConversionLoop)(PartOf(from), PartOf(to));
    if (loop == nullptr) loop = FindWideConversionLoop(from, to);
    loop(result.data, source.data, result.footprint.bytes,
         {RoundingOf(mode), core.registers.dequantScale, core.arch == 2201 ? 0.0f : -0.0f});
    SaturateConverted(core, to, result.data, result.footprint.bytes);
    cast.Retire();
}

void SetDequantScale(Half scale, Site site) {
    Registers& registers = Core::Enter(site).registers;
    registers.hasDequantScale = true;
    registers.dequantScale = scale;
}

}  // namespace opkiln::sim
