#include "opkiln/engine/compound.h"

#include <cstring>

#include "instructions/flow.h"
#include "instructions/lane_arithmetic.h"
#include "instructions/lanes.h"
#include "instructions/overlap.h"
#include "instructions/places.h"
#include "instructions/quantiser.h"
#include "opkiln/engine/cast.h"

namespace opkiln::sim {
namespace {

enum class Where : uint8_t { Everywhere, CountOn3510 };

struct PairRow {
    CompoundCall call;
    const char* name;
    DType from;
    DType to;
    Where where;
};

constexpr PairRow kPairs[] = {
#define OPKILN_ROW(name, from, to, where) {CompoundCall::name, #name, DType::from, DType::to, Where::where},
    OPKILN_COMPOUND_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
};

const char* NameOf(CompoundCall call) {
    const PairRow* row = kPairs;
    while (row->call != call) ++row;
    return row->name;
}

void RequirePair(const Instruction& instruction, CompoundCall call, DType from, DType to, bool countForm) {
    const auto offered = [&](const PairRow& row) {
        return row.call == call && (row.where == Where::Everywhere || (countForm && instruction.core.arch != 2201));
    };
    for (const PairRow& row : kPairs) {
        if (offered(row) && row.from == from && row.to == to) return;
    }
    std::string list;
    for (const PairRow& row : kPairs) {
        if (offered(row)) list += Format("%s%s to %s", list.empty() ? "" : ", ", NameOf(row.from), NameOf(row.to));
    }
    instruction.core.Fail(
        rules::kUnsupported, instruction.site, "on %s this form of %s does not take %s to %s; it takes %s",
        instruction.core.machine->soc.family, instruction.name, NameOf(from), NameOf(to), list.c_str());
}

// Lanes on their way from the sources to the result.
class Values {
public:
    Values(Core& core, DType dtype, uint64_t lanes, LoopSource a, LoopSource b)
        : core_(core), dtype_(dtype), lanes_(lanes), sources_{a, b, {}} {}

    Values& Widen(DType to) {
        if (to == dtype_) return *this;
        sources_[1].data = Converted(core_, dtype_, to, sources_[1].data, lanes_);
        return Convert(to);
    }

    Values& Compute(Arithmetic arithmetic) {
        const RepeatedScalar threshold = LeastNormal(dtype_);
        sources_[2] = threshold.Source();
        uint8_t* result = core_.Scratch(Bytes());
        ComputeLanes(core_, arithmetic, dtype_, result, sources_, Bytes());
        sources_[0] = {result, LoopSource::kLanes};
        return *this;
    }

    Values& Convert(DType to, Conversion conversion = kPlainConversion) {
        if (to != dtype_) sources_[0].data = Converted(core_, dtype_, to, sources_[0].data, lanes_, conversion);
        dtype_ = to;
        return *this;
    }

    void Store(uint8_t* dst) const { std::memcpy(dst, sources_[0].data, Bytes()); }

private:
    uint64_t Bytes() const { return lanes_ * BitsOf(dtype_) / 8; }

    Core& core_;
    DType dtype_;
    const uint64_t lanes_;
    LoopSource sources_[3];
};

Values& Evaluate(Instruction& instruction, CompoundCall call, Values& values, DType from, DType to) {
    const auto scaled = [&] { return Conversion{Rounding::NearestEven, DequantScale(instruction), 0}; };
    switch (call) {
        case CompoundCall::AddReluCast:
        case CompoundCall::SubReluCast: {
            const Arithmetic first = call == CompoundCall::AddReluCast ? Arithmetic::AddRelu : Arithmetic::SubRelu;
            // Sums of int16_t do not wrap here. A half holds every one that an int8_t can.
            if (from == DType::I16) return values.Widen(DType::I32).Compute(first).Convert(DType::F16).Convert(to);
            return values.Compute(first).Convert(to);
        }
        case CompoundCall::MulCast:
            return values.Compute(Arithmetic::Mul).Convert(to);
        case CompoundCall::MulsCast:
            return values.Compute(Arithmetic::Mul).Convert(to, {Rounding::NearestAway, 1, 0});
        case CompoundCall::AddDeqRelu:
            instruction.RequireSpareBuffer();
            return values.Compute(Arithmetic::Add).Convert(to, scaled()).Compute(Arithmetic::Relu);
        case CompoundCall::CastDequant:
            return values.Convert(to, scaled());
        default:
            return values.Widen(DType::F32).Compute(Arithmetic::Sub).Compute(Arithmetic::Exp).Convert(to);
    }
}

uint8_t Quantised(int16_t value, QuantiserWord quantiser) {
    const float exact = value * quantiser.Scale() + static_cast<float>(quantiser.Offset());
    return quantiser.Saturated(RoundToInt32(exact, Rounding::NearestEven));
}

}  // namespace

void Compound(CompoundCall call, const LaneRequest& request, const VectorRef& dst, const VectorRef& src0,
              const VectorRef& src1, Scalar scalar, Site site) {
    Instruction instruction(NameOf(call), Pipe::V, site);
    const DType from = (src0.tensor != nullptr ? src0 : src1).tensor->dtype, to = dst.tensor->dtype;
    const uint32_t fromBits = BitsOf(from), toBits = BitsOf(to);
    RequirePair(instruction, call, from, to, request.countForm);
    const Lanes lanes = Lanes::Resolve(instruction, request, std::max(fromBits, toBits));
    if (lanes.count == 0) return;
    const RepeatedScalar repeated(scalar, fromBits);
    const uint8_t* undefined[2] = {};
    LoopSource data[2] = {repeated.Source(), repeated.Source()};
    for (int i = 0; i < 2; ++i) {
        const VectorRef& source = i == 0 ? src0 : src1;
        if (source.tensor == nullptr) continue;
        const char* role = i == 1 ? "src1" : src1.tensor != nullptr ? "src0" : "src";
        const Operand& read = instruction.Read(role, *source.tensor, lanes.Of(instruction, source, fromBits));
        data[i] = {read.data, LoopSource::kLanes};
        undefined[i] = read.undefined;
    }
    Operand& result = instruction.Write("dst", *dst.tensor, lanes.Of(instruction, dst, toBits),
                                        fromBits == toBits ? Overlap::Lanewise : Overlap::Forward);
    for (const uint8_t* each : undefined) FlowLanes(each, fromBits, result.undefined, toBits, lanes.count);
    if (call == CompoundCall::Abs) {
        ComplexMagnitudes(from, result.data, data[0].data, lanes.count);
    } else {
        Values values(instruction.core, from, lanes.count, data[0], data[1]);
        Evaluate(instruction, call, values, from, to).Store(result.data);
    }
    instruction.Retire();
}

void SetQuantiser(uint64_t quantiser, Site site) {
    Core::Enter(site).registers.scale = {ScaleRegister::Holds::Quantiser, 0, quantiser, {}};
}

void SetQuantisers(const LocalRef& table, const uint64_t (&quantisers)[kQuantisers], Site site) {
    Instruction instruction("SetDeqScale", Pipe::V, site);
    Operand& result = instruction.Write("vdeq", table, Footprint::Contiguous(sizeof(quantisers)), Overlap::Checked);
    std::memcpy(result.data, quantisers, sizeof(quantisers));
    instruction.Retire();
    instruction.core.registers.scale = {ScaleRegister::Holds::Table, 0, 0, table};
    PipeBarrier(Pipe::V, site);
}

void CastDequant(const LaneRequest& request, const VectorRef& dst, const VectorRef& src, bool byTable, bool secondHalf,
                 Site site) {
    constexpr uint32_t kHalfBlock = kBlockBytes / 2;
    if (src.tensor->dtype != DType::I16) return Compound(CompoundCall::CastDequant, request, dst, src, {}, {}, site);
    Instruction instruction("CastDequant", Pipe::V, site);
    RequirePair(instruction, CompoundCall::CastDequant, DType::I16, dst.tensor->dtype, request.countForm);
    const Lanes lanes = Lanes::Resolve(instruction, request, 16);
    if (lanes.count == 0) return;
    const ScaleRegister& held = instruction.core.registers.scale;
    if (held.holds != (byTable ? ScaleRegister::Holds::Table : ScaleRegister::Holds::Quantiser)) {
        instruction.core.Fail(rules::kNoQuantiser, site, "CastDequant needs SetDeqScale(%s), and that is not set",
                              byTable ? "vdeq, vdeqInfo" : "scale, offset, signMode");
    }
    uint64_t quantisers[kQuantisers];
    std::fill_n(quantisers, kQuantisers, held.quantiser);
    if (byTable) {
        const Operand& table = instruction.Read("vdeq", held.table, Footprint::Contiguous(sizeof(quantisers)));
        instruction.RequireDefined(table, "used for every block");
        std::memcpy(quantisers, table.data, sizeof(quantisers));
    }
    const Operand& source = instruction.Read("src", *src.tensor, lanes.Of(instruction, src, 16));
    Footprint halves =
        Footprint::Pieces(lanes.count, lanes.perRepeat, static_cast<uint64_t>(dst.repeatStride) * kBlockBytes,
                          kHalfBlock, static_cast<uint64_t>(dst.blockStride) * kBlockBytes);
    if (lanes.masked) halves = halves.Masked(8, lanes.mask);
    const LocalRef first = From(*dst.tensor, secondHalf ? kHalfBlock : 0);
    Operand& result = instruction.Write("dst", first, halves, Overlap::Forward, kHalfBlock);
    FlowLanes(source.undefined, 16, result.undefined, 8, lanes.count);
    for (uint64_t lane = 0; lane < lanes.count; ++lane) {
        const int16_t value = reinterpret_cast<const int16_t*>(source.data)[lane];
        result.data[lane] = Quantised(value, {quantisers[lane % lanes.perRepeat % kQuantisers]});
    }
    instruction.Retire();
}

void Truncate(int64_t count, const LocalRef& dst, const LocalRef& src, Rounding rounding, Site site) {
    Instruction instruction("Truncate", Pipe::V, site);
    Core& core = instruction.core;
    RequireType(instruction, dst.dtype, support::kTruncate);
    const uint32_t bits = BitsOf(dst.dtype);
    const Lanes lanes = Lanes::Resolve(instruction, LaneRequest::First(count), bits);
    const Operand& source = instruction.Read("src", src, lanes.Of(instruction, {}, bits));
    Operand& result = instruction.Write("dst", dst, source.footprint, Overlap::Lanewise);
    FlowLanes(source.undefined, bits, result.undefined, bits, lanes.count);
    const uint8_t* floats = bits == 32 ? source.data : Converted(core, src.dtype, DType::F32, source.data, lanes.count);
    const uint8_t* whole = Converted(core, DType::F32, DType::F32, floats, lanes.count, {rounding, 1, -0.0f});
    ConvertLanes(core, DType::F32, dst.dtype, result.data, whole, lanes.count, kPlainConversion);
    instruction.Retire();
}

void Mull(int64_t count, const LocalRef& low, const LocalRef& high, const LocalRef& src0, const LocalRef& src1,
          Site site) {
    Instruction instruction("Mull", Pipe::V, site);
    RequireType(instruction, low.dtype, support::kMull);
    const Lanes lanes = Lanes::Resolve(instruction, LaneRequest::First(count), 32);
    const Footprint footprint = lanes.Of(instruction, {}, 32);
    const Operand& a = instruction.Read("src0", src0, footprint);
    const Operand& b = instruction.Read("src1", src1, footprint);
    Operand* halves[] = {&instruction.Write("dst0", low, footprint, Overlap::Lanewise),
                         &instruction.Write("dst1", high, footprint, Overlap::Lanewise)};
    RequireApart(instruction, *halves[0], *halves[1]);
    for (Operand* half : halves) {
        for (const Operand* source : {&a, &b}) FlowLanes(source->undefined, 32, half->undefined, 32, lanes.count);
    }
    for (uint64_t lane = 0; lane < lanes.count; ++lane) {
        const auto widened = [&](const Operand& source) {
            const int32_t word = reinterpret_cast<const int32_t*>(source.data)[lane];
            return low.dtype == DType::I32 ? static_cast<uint64_t>(word) : static_cast<uint32_t>(word);
        };
        const uint64_t product = widened(a) * widened(b);
        for (int i = 0; i < 2; ++i)
            reinterpret_cast<uint32_t*>(halves[i]->data)[lane] = static_cast<uint32_t>(product >> 32 * i);
    }
    instruction.Retire();
}

}  // namespace opkiln::sim
