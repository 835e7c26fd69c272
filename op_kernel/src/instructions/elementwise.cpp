#include "opkiln/engine/elementwise.h"

#include <cstring>

#include "instructions/flow.h"
#include "instructions/lane_arithmetic.h"
#include "instructions/lanes.h"
#include "instructions/overlap.h"
#include "instructions/places.h"
#include "instructions/support.h"

namespace opkiln::sim {
namespace {

using namespace types;

struct CallRow {
    const char* name;
    Arithmetic arithmetic;
    Support support;
};

constexpr CallRow kCalls[] = {
#define OPKILN_ROW(name, arithmetic, ...) {#name, Arithmetic::arithmetic, {__VA_ARGS__}},
    OPKILN_ELEMENTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
};

bool IsShift(Arithmetic arithmetic) {
    return arithmetic >= Arithmetic::ShiftLeft && arithmetic <= Arithmetic::ShiftRightRounded;
}

bool ReadsDst(Arithmetic arithmetic) {
    return arithmetic >= Arithmetic::MulAdd && arithmetic <= Arithmetic::MulAddRelu;
}

uint32_t LaneBits(const VectorRef& operand) { return BitsOf(operand.tensor->dtype); }

// One call, which becomes several instructions when a repeat reads what an earlier one wrote.
class ElementwiseStep {
public:
    static constexpr int kNoTotal = -1;

    ElementwiseStep(Arithmetic arithmetic, DType dtype, Scalar scalar)
        : arithmetic_(arithmetic),
          bits_(BitsOf(dtype)),
          loop_(OPKILN_BEST_LEVEL(FindArithmeticLoop)(arithmetic, dtype)),
          scalar_(scalar, bits_) {}

    // Source `total`, from the second repeat on, is the result of the repeat before.
    void Run(Instruction& instruction, const Lanes& lanes, const VectorRef& dst, const VectorRef* sources,
             Overlap overlap, int total = kNoTotal) const {
        static constexpr const char* kRoles[] = {"src0", "src1", "dst"};
        const Operand* read[3] = {};
        LoopSource data[3];
        for (int i = 0; i < 3; ++i) {
            data[i] = scalar_.Source();
            if (sources[i].tensor == nullptr) continue;
            const char* role = i == 0 && sources[1].tensor == nullptr ? "src" : kRoles[i];
            const uint32_t bits = LaneBits(sources[i]);
            read[i] = &instruction.Read(role, *sources[i].tensor, lanes.Of(instruction, sources[i], bits));
            data[i] = {read[i]->data, LoopSource::kLanes};
            if (bits != bits_)
                data[i].data = Converted(instruction.core, DType::F16, DType::F32, read[i]->data, lanes.count);
        }
        Operand& result = instruction.Write("dst", *dst.tensor, lanes.Of(instruction, dst, bits_), overlap);
        if (result.undefined != nullptr) Flow(instruction, read, data, result, lanes.count);
        total == kNoTotal ? Compute(instruction.core, result.dtype, result.data, data, result.footprint.bytes)
                          : Accumulate(instruction.core, result, data, total);
        instruction.Retire();
    }

private:
    void Compute(Core& core, DType dtype, uint8_t* dst, const LoopSource* data, uint64_t bytes) const {
        if (loop_ != nullptr && !core.registers.saturatesFloats && !core.registers.saturatesIntegers) {
            loop_(dst, data, bytes);
        } else {
            ComputeLanes(core, arithmetic_, dtype, dst, data, bytes);
        }
    }

    OPKILN_SIDE_PATH void Accumulate(Core& core, const Operand& result, const LoopSource* data, int total) const {
        const uint64_t rowBytes = result.footprint.rowBytes;
        for (uint64_t at = 0; at < result.footprint.bytes; at += rowBytes) {
            const uint64_t bytes = std::min(rowBytes, result.footprint.bytes - at);
            LoopSource row[3];
            for (int i = 0; i < 3; ++i) row[i] = {data[i].data + (at & data[i].offsetMask), data[i].offsetMask};
            if (at != 0) row[total].data = result.data + at - rowBytes;
            if (at != 0 && result.undefined != nullptr)
                FlowLanes(result.undefined + at - rowBytes, bits_, result.undefined + at, bits_, bytes * 8 / bits_);
            const ScratchScope scope{core};
            Compute(core, result.dtype, result.data + at, row, bytes);
        }
    }

    // Bit operations are followed bit by bit, since kernels use them to drop the undefined part of a lane.
    OPKILN_SIDE_PATH void Flow(Instruction& instruction, const Operand* const* read, const LoopSource* data,
                               Operand& result, uint64_t lanes) const {
        const uint64_t bytes = result.footprint.bytes;
        if (arithmetic_ == Arithmetic::Identity || arithmetic_ == Arithmetic::Not) {
            std::memcpy(result.undefined, read[0]->undefined, bytes);
        } else if (arithmetic_ == Arithmetic::ShiftLeft || arithmetic_ == Arithmetic::ShiftRight) {
            const LoopSource shifted[] = {{instruction.UndefinedBits(*read[0]), LoopSource::kLanes}, data[1]};
            loop_(result.undefined, shifted, bytes);
            if (read[1] != nullptr) FlowLanes(read[1]->undefined, bits_, result.undefined, bits_, lanes);
        } else if (arithmetic_ == Arithmetic::And || arithmetic_ == Arithmetic::Or) {
            const uint8_t flip = arithmetic_ == Arithmetic::And ? 0x00 : 0xFF;
            const auto undefined = [&](int side, uint64_t i) -> uint8_t {
                return read[side] != nullptr && read[side]->undefined != nullptr ? read[side]->undefined[i] : 0;
            };
            const auto value = [&](int side, uint64_t i) -> uint8_t {
                return data[side].data[read[side] != nullptr ? i : i % 8] ^ flip;
            };
            for (uint64_t i = 0; i < bytes; ++i)
                result.undefined[i] = UndefinedOfAnd(value(0, i), undefined(0, i), value(1, i), undefined(1, i));
        } else {
            for (int i = 0; i < 3; ++i) {
                if (read[i] == nullptr) continue;
                FlowLanes(read[i]->undefined, BitsOf(read[i]->local->dtype), result.undefined, bits_, lanes);
            }
        }
    }

    const Arithmetic arithmetic_;
    const uint32_t bits_;
    const ArithmeticLoop loop_;
    const RepeatedScalar scalar_;
};

// Copy's repeat strides have 12 bits, and in counter mode its mask counts the lanes of each repeat.
void AdjustForCopy(const Instruction& copy, const LaneRequest& request, const VectorRef& dst, const VectorRef& src,
                   Lanes& lanes) {
    copy.RequireRange("dstRepeatSize", dst.repeatStride, 0, 4095);
    copy.RequireRange("srcRepeatSize", src.repeatStride, 0, 4095);
    if (!copy.core.registers.maskCounts) return;
    copy.RequireRange("repeat count", request.repeats, 0, UINT8_MAX);
    lanes.perRepeat = lanes.width = static_cast<uint32_t>(lanes.count);
    lanes.count *= static_cast<uint64_t>(request.repeats);
}

// The documented running total: dst is src1, and one of them stays in place from repeat to repeat.
bool MayAccumulate(Arithmetic arithmetic, int source, const VectorRef& dst, const VectorRef& src, const Lanes& lanes) {
    const bool combines =
        (arithmetic >= Arithmetic::Add && arithmetic <= Arithmetic::Min && arithmetic != Arithmetic::Div) ||
        arithmetic == Arithmetic::AddRelu || arithmetic == Arithmetic::SubRelu || source == 2;
    return combines && source != 0 && !lanes.countForm && (dst.repeatStride == 0 || src.repeatStride == 0);
}

// Whether every repeat reads just the lanes that the one before it wrote.
bool StaysInPlace(const VectorRef& dst, const VectorRef& src) {
    return dst.tensor->data == src.tensor->data && LaneBits(dst) == LaneBits(src) && dst.repeatStride == 0 &&
           src.repeatStride == 0 && dst.blockStride == src.blockStride && dst.blockStride != 0;
}

OPKILN_SIDE_PATH void RunRepeatByRepeat(const Instruction& call, const ElementwiseStep& step, const Lanes& lanes,
                                        const VectorRef& dst, const VectorRef* sources) {
    for (uint64_t repeat = 0; repeat < lanes.Repeats(); ++repeat) {
        LocalRef tensors[4];
        VectorRef operands[4] = {sources[0], sources[1], sources[2], dst};
        for (int i = 0; i < 4; ++i) {
            if (operands[i].tensor == nullptr) continue;
            const int64_t stride = lanes.countForm ? kBlocksPerRepeat : operands[i].repeatStride;
            tensors[i] = From(*operands[i].tensor, repeat * static_cast<uint64_t>(stride) * kBlockBytes);
            operands[i].tensor = &tensors[i];
        }
        Lanes one = lanes;
        one.count = std::min<uint64_t>(lanes.perRepeat, lanes.count - repeat * lanes.perRepeat);
        Instruction instruction(call.core, call.name, call.pipe, call.site);
        step.Run(instruction, one, operands[3], operands, Overlap::Checked);
    }
}

}  // namespace

OPKILN_HOT_PATH void Elementwise(ElementwiseCall call, const LaneRequest& request, const VectorRef& dst,
                                 const VectorRef& src0, const VectorRef& src1, Scalar scalar, Site site) {
    const CallRow& row = kCalls[static_cast<int>(call)];
    Instruction instruction(row.name, Pipe::V, site);
    const DType dtype = dst.tensor->dtype;
    const uint32_t bits = BitsOf(dtype);
    RequireType(instruction, dtype, row.support, request.countForm);
    if (IsShift(row.arithmetic) && src1.tensor == nullptr) {
        const bool isSigned = IsAmong(dtype, kSigned);
        const int64_t shift = isSigned ? static_cast<int64_t>(scalar.bits << (64 - bits)) >> (64 - bits)
                                       : static_cast<int64_t>(scalar.bits);
        instruction.RequireRange("shift", shift, 0, instruction.core.arch == 2201 ? bits : INT64_MAX);
    }
    Lanes lanes = Lanes::Resolve(instruction, request, bits);
    if (call == ElementwiseCall::Copy && !request.countForm) AdjustForCopy(instruction, request, dst, src0, lanes);
    if (lanes.count == 0) return;

    const VectorRef sources[] = {src0, src1, ReadsDst(row.arithmetic) ? dst : VectorRef{}};
    const ElementwiseStep step(row.arithmetic, dtype, scalar);
    int chains = 0, total = ElementwiseStep::kNoTotal, partial = -1;
    for (int i = 0; i < 3; ++i) {
        const LocalRef* source = sources[i].tensor;
        const bool apart = source == nullptr || source->data >= dst.tensor->data + dst.tensor->bytes ||
                           dst.tensor->data >= source->data + source->bytes;
        if (apart || lanes.count <= lanes.perRepeat || (lanes.countForm && source->data == dst.tensor->data)) continue;
        const Hazard hazard = FindHazard(dst.tensor->data, lanes.Of(instruction, dst, bits), source->data,
                                         lanes.Of(instruction, sources[i], LaneBits(sources[i])));
        if (hazard == Hazard::SameRepeat) partial = i;
        if (hazard != Hazard::LaterRepeat) continue;
        ++chains;
        if (!MayAccumulate(row.arithmetic, i, dst, sources[i], lanes)) {
            instruction.core.Report(rules::kOverlap, site, "%s's dst overwrites what a later repeat reads of src%d",
                                    row.name, i);
        } else if (StaysInPlace(dst, sources[i])) {
            total = i;
        }
    }
    // With a chain, the results are written as `Checked`.
    if (chains != 0 && partial >= 0)
        instruction.core.Report(rules::kOverlap, site, "%s's dst partly overlaps src%d", row.name, partial);
    if (chains > (total != ElementwiseStep::kNoTotal)) return RunRepeatByRepeat(instruction, step, lanes, dst, sources);
    step.Run(instruction, lanes, dst, sources, chains == 0 ? Overlap::Lanewise : Overlap::Checked, total);
}

Scalar LoadScalar(const char* call, const LocalRef& tensor, Site site) {
    Instruction instruction(call, Pipe::V, site);
    const uint32_t bytes = BitsOf(tensor.dtype) / 8;
    const Operand& element = instruction.Read("scalar", tensor, Footprint::Contiguous(bytes), 1);
    instruction.RequireDefined(element, "used for every lane");
    Scalar scalar;
    std::memcpy(&scalar.bits, element.data, bytes);
    return scalar;
}

}  // namespace opkiln::sim
