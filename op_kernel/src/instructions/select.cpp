#include <cstring>

#include "instructions/lane_source.h"
#include "instructions/places.h"
#include "instructions/support.h"
#include "loops/selection.h"

namespace opkiln::sim {
namespace {

using namespace types;

constexpr uint32_t kBitTypes = U8 | U16 | U32 | U64;

struct Bits {
    const uint8_t* data;
    const uint8_t* undefined;
};

Bits ReadBits(Instruction& select, const LocalRef& tensor, const Lanes& lanes, bool sameEachRepeat) {
    const uint64_t rowBytes = lanes.width / 8;
    const Operand& bits = select.Read(
        "selMask", tensor,
        Footprint::Pieces((lanes.count + 7) / 8, rowBytes, sameEachRepeat ? 0 : rowBytes, rowBytes, rowBytes));
    return {bits.data, bits.undefined};
}

Bits RepeatRegister(Core& core, const Lanes& lanes) {
    const Footprint rows = Footprint::Rows(lanes.Repeats(), lanes.width / 8, 0);
    const auto repeat = [&](const uint8_t* held) {
        uint8_t* const packed = core.Scratch(rows.bytes);
        rows.Pack(held, packed);
        return packed;
    };
    const CompareRegister& held = core.registers.compare;
    return {repeat(held.data.data()), core.checks ? repeat(held.undefined.data()) : nullptr};
}

LocalRef TensorInRegister(const Instruction& select) {
    const CompareRegister& held = select.core.registers.compare;
    uint32_t address;
    if (!AllZero(held.undefined.data(), sizeof(address))) {
        select.core.Fail(rules::kNoCompareMask, select.site,
                         "Select takes the address of selMask from the compare register, and it is undefined");
    }
    std::memcpy(&address, held.data.data(), sizeof(address));
    return TensorAt(select, "selMask", address);
}

}  // namespace

void Select(const LaneRequest& request, const VectorRef& dst, const LocalRef* bitTensor, const LaneSource& src0,
            const LaneSource& src1, SelectMode mode, Site site) {
    Instruction select("Select", Pipe::V, site);
    const uint32_t laneBits = BitsOf(dst.tensor->dtype);
    RequireType(select, dst.tensor->dtype, support::kSelect, request.countForm);
    if (bitTensor != nullptr && !IsAmong(bitTensor->dtype, kBitTypes)) {
        select.core.Fail(rules::kUnsupported, site, "Select's selMask holds %s; it must hold an unsigned integer type",
                         NameOf(bitTensor->dtype));
    }
    select.RequireRange("mode", static_cast<int>(mode), 0, static_cast<int>(SelectMode::VSEL_TENSOR_TENSOR_MODE));
    const bool withScalar = src0.kind != LaneSource::Kind::Vector || src1.kind != LaneSource::Kind::Vector;
    if (withScalar != (mode == SelectMode::VSEL_TENSOR_SCALAR_MODE)) {
        select.core.Fail(rules::kUnsupported, site, "Select %s VSEL_TENSOR_SCALAR_MODE",
                         withScalar ? "with a scalar takes only" : "between two tensors does not take");
    }
    const bool sameEachRepeat = mode == SelectMode::VSEL_CMPMASK_SPR;
    if (!sameEachRepeat) select.RequireSpareBuffer();
    const Lanes lanes = Lanes::Resolve(select, request, laneBits).AtFullWidth();
    if (lanes.count == 0) return;

    LocalRef addressed;
    if (bitTensor == nullptr && !sameEachRepeat) bitTensor = &(addressed = TensorInRegister(select));
    const Bits bits =
        bitTensor != nullptr ? ReadBits(select, *bitTensor, lanes, sameEachRepeat) : RepeatRegister(select.core, lanes);
    const SourceLanes a(select, "src0", src0, lanes, laneBits), b(select, "src1", src1, lanes, laneBits);
    Operand& result = select.Write("dst", *dst.tensor, lanes.Of(select, dst, laneBits), Overlap::Lanewise);
    const auto blend = [&](uint8_t* to, const uint8_t* by, LoopSource set, LoopSource clear) {
        OPKILN_BEST_LEVEL(SelectLanes)(laneBits / 8, to, by, set, clear, result.footprint.bytes);
    };
    if (a.AnyUndefined() || b.AnyUndefined())
        blend(select.UndefinedBits(result), bits.data, a.Undefined(), b.Undefined());
    if (bits.undefined != nullptr) {
        uint8_t* const undefined = select.UndefinedBits(result);
        blend(undefined, bits.undefined, RepeatedScalar({~uint64_t{0}}, 64).Source(), {undefined, LoopSource::kLanes});
    }
    blend(result.data, bits.data, a.Data(), b.Data());
    select.Retire();
}

}  // namespace opkiln::sim
