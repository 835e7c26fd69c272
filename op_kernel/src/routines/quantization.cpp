#include "opkiln/routines/quantization.h"

#include <utility>

#include "instructions/lane_arithmetic.h"
#include "routines/routine.h"

namespace opkiln::sim {
namespace {

using namespace types;

constexpr uint32_t kNarrowFloats = E4M3 | E5M2 | HiF8 | E2M1 | E1M2;

void RequireScalingTypes(const Routine& routine, const Scaling& scaling) {
    constexpr uint32_t kReals = kFloats | BF16;
    struct Types {
        Support source, result;
    };
    static constexpr Types kTypes[] = {{{kFloats, kReals}, {I8, I8 | kNarrowFloats}},
                                       {{I32, I32 | F32}, {kReals, kReals}},
                                       {{I8 | I4, I8 | kNarrowFloats}, {F16 | BF16, kReals}}};
    RequireType(routine, scaling.src->dtype, kTypes[scaling.kind].source);
    RequireType(routine, scaling.dst->dtype, kTypes[scaling.kind].result);
    const uint32_t scales = kReals | (scaling.kind == Scaling::Dequantize     ? U64
                                      : scaling.kind == Scaling::AntiQuantize ? E8M0
                                                                              : 0);
    if (scaling.scale.tensor) RequireType(routine, scaling.scale.dtype, {scales, scales});
}

// The low half of a 64-bit scale is a float.
Packed LowHalves(Routine& routine, const Packed& scales) {
    if (scales.dtype != DType::U64) return scales;
    const Packed floats = routine.SparePacked(DType::F32, scales.count, scales.undefined != nullptr);
    ForEachPlane(floats, scales, [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t i = 0; i < scales.count; ++i) std::memcpy(to + 4 * i, from + 8 * i, 4);
    });
    return floats;
}

// As half or float.
const uint8_t* InWorkingType(Routine& routine, const Packed& lanes, DType working) {
    DType dtype = lanes.dtype;
    const uint8_t* data = lanes.data;
    const auto convert = [&](DType to) {
        if (dtype != to) data = Converted(routine.core, std::exchange(dtype, to), to, data, lanes.count);
    };
    if (IsAmong(dtype, I4 | I8)) {
        convert(DType::F16);
    } else if (IsAmong(dtype, kNarrowFloats | E8M0 | BF16 | I32)) {
        convert(DType::F32);
    } else if (!IsFloat(dtype)) {
        const Packed rounded = routine.SparePacked(dtype = working, lanes.count);
        Pack(rounded, routine.Unpacked<Real>(lanes, Grid::Flat(lanes.count)));
        data = rounded.data;
    }
    convert(working);
    return data;
}

// A mode that the type lacks falls back to its default, as the reference says.
Rounding RoundingFor(DType dtype, RoundMode mode) {
    const bool hasMode = dtype == DType::HiF8 ? mode == RoundMode::CAST_HYBRID
                                              : IsAmong(dtype, I8 | E2M1 | E1M2) && mode <= RoundMode::CAST_TRUNC;
    return hasMode ? RoundingOf(mode) : dtype == DType::HiF8 ? Rounding::NearestAway : Rounding::NearestEven;
}

void Encode(Core& core, const Packed& result, DType working, const uint8_t* values, RoundMode mode) {
    const Conversion conversion = {RoundingFor(result.dtype, mode), 1, -0.0f};
    if (result.dtype == DType::I8 && working == DType::F32) {
        // Only half converts to int8_t, and it holds every whole number that matters.
        values = Converted(core, DType::I16, working = DType::F16,
                           Converted(core, DType::F32, DType::I16, values, result.count, conversion), result.count);
    }
    ConvertLanes(core, working, result.dtype, result.data, values, result.count, conversion);
}

// The elements that share a scale.
struct Patch {
    Grid GridOver(const PaddedRows& shape) const {
        const uint64_t across = CeilDivide(shape.used, width);
        return {CeilDivide(shape.rows, height), across, across};
    }

    uint64_t height;
    uint64_t width;
};

Patch PatchOf(const Scaling& scaling) {
    const uint64_t rows = std::max<uint64_t>(scaling.shape.rows, 1),
                   columns = std::max<uint64_t>(scaling.shape.used, 1);
    const ScaleSharing& sharing = scaling.sharing;
    if (sharing.policy == ScaleSharing::Group)
        return {sharing.groupsRows ? sharing.groupSize : 1, sharing.groupsRows ? 1 : sharing.groupSize};
    return {sharing.policy == ScaleSharing::Token ? 1 : rows, sharing.policy == ScaleSharing::Channel ? 1 : columns};
}

// Gives every element a copy of what its patch has.
uint8_t* Spread(Routine& routine, DType dtype, const uint8_t* shared, Patch patch, const PaddedRows& shape) {
    const uint64_t size = BytesOf(dtype), rowBytes = shape.used * size;
    uint8_t* const all = routine.core.Scratch(shape.rows * rowBytes);
    for (uint64_t row = 0, left = 0; row < shape.rows; ++row, --left) {
        uint8_t* const to = all + row * rowBytes;
        if (left != 0) {
            std::memcpy(to, to - rowBytes, rowBytes);
            continue;
        }
        left = patch.height;
        if (patch.width == 1) {
            std::memcpy(to, std::exchange(shared, shared + rowBytes), rowBytes);
            continue;
        }
        for (uint64_t column = 0; column < shape.used; column += patch.width, shared += size)
            FillLanes(dtype, to + column * size, shared, std::min(patch.width, shape.used - column));
    }
    return all;
}

}  // namespace

void Rescale(const RoutineCall& call, const Scaling& scaling) {
    Routine routine(call);
    RequireScalingTypes(routine, scaling);
    const PaddedRows& shape = scaling.shape;
    const DType source = scaling.src->dtype, result = scaling.dst->dtype;
    if (shape.rows > 1) routine.RequireRows(shape, source);
    if (scaling.sharing.policy == ScaleSharing::Group)
        routine.RequireCount("groupSize", static_cast<int64_t>(scaling.sharing.groupSize), 1);
    if (BitsOf(result) == 4 || BitsOf(source) == 4) routine.RequireMultiple("row length", shape.used, 2);
    const Patch patch = PatchOf(scaling);

    const Packed x = routine.Source("src", scaling.src, Grid::Used(shape));
    const auto shared = [&](const char* role, const Argument& given) {
        return routine.Source(role, given, given.single ? Grid::Flat(1) : patch.GridOver(shape));
    };
    const Packed scale = LowHalves(routine, shared("scale", scaling.scale));
    // Floats of 4 bits take no offset.
    const Packed offset =
        shared("offset", IsAmong(source, E2M1 | E1M2) || BitsOf(result) == 4 ? Argument() : scaling.offset);
    const uint64_t stride = scaling.kind == Scaling::Dequantize && shape.rows > 1
                                ? temporary::RoundUp(shape.columns, PerBlock(result))
                                : shape.columns;
    const bool narrows = scaling.kind == Scaling::Quantize;
    const Packed y = routine.Target("dst", scaling.dst, {shape.rows, shape.used, stride},
                                    narrows ? Overlap::Checked : Overlap::Lanewise);

    const DType working = scaling.inHalves && (!narrows || result == DType::I8) ? DType::F16 : DType::F32;
    const uint8_t* values = InWorkingType(routine, x, working);
    uint8_t* const computed = routine.SparePacked(working, x.count).data;
    const auto apply = [&](Arithmetic arithmetic, const Packed& operand) {
        if (!operand || x.count == 0) return;
        const Patch own = operand.count == 1 ? Patch{shape.rows, shape.used} : patch;
        const uint8_t* const each = Spread(routine, working, InWorkingType(routine, operand, working), own, shape);
        const LoopSource sources[] = {{std::exchange(values, computed), LoopSource::kLanes},
                                      {each, LoopSource::kLanes}};
        ComputeLanes(routine.core, arithmetic, working, computed, sources, x.count * BytesOf(working));
        if (operand.undefined == nullptr) return;
        uint8_t* const flags = routine.Zeros(operand.count);
        FlagNonZero(flags, operand.dtype, operand.undefined, operand.count);
        MakeUndefined(y, Spread(routine, DType::U8, flags, own, shape));
    };
    if (!narrows) apply(Arithmetic::Add, offset);
    apply(Arithmetic::Mul, scale);
    if (narrows) {
        apply(Arithmetic::Add, offset);
        Encode(routine.core, y, working, values, scaling.rounding);
    } else if (working == result) {
        std::memcpy(y.data, values, y.count * BytesOf(result));
    } else {
        ConvertLanes(routine.core, working, result, y.data, values, y.count, kPlainConversion);
    }
    routine.FeedLanes(y, {x});
    routine.Finish(scaling.kind == Scaling::AntiQuantize ? temporary::AntiQuant(x.count, result == DType::F16)
                                                         : temporary::ByRepeats(x.count));
}

PaddedRows RowsOf(const RoutineCall& call, int64_t count, int64_t columns) {
    const Routine routine(call);
    if (routine.RequireCount("count", count) == 0) return {};
    const uint64_t length = routine.RequireCount("row length", columns, 1);
    routine.RequireMultiple("count", static_cast<uint64_t>(count), length);
    return {static_cast<uint64_t>(count) / length, length, length};
}

Scaling AntiQuantization(const RoutineCall& call, TensorRef dst, TensorRef src, const Argument& scale,
                         const Argument& offset, uint32_t k, uint32_t groups, bool transposed) {
    const int64_t count = src->bytes * 8 / BitsOf(src->dtype);
    Scaling scaling{Scaling::AntiQuantize,   dst, src, scale, offset, RowsOf(call, count, scale.single ? count : k), {},
                    dst->dtype == DType::F16};
    if (scale.single || count == 0) return scaling;
    const uint64_t lines = scaling.shape.rows;
    if (!transposed) scaling.shape = {k, lines, lines};
    const Routine routine(call);
    routine.RequireCount("count of scales along k, from shapeInfo or SetShapeInfo,", groups, 1);
    routine.RequireMultiple("k", k, groups);
    scaling.sharing = {ScaleSharing::Group, !transposed, k / groups};
    return scaling;
}

}  // namespace opkiln::sim
