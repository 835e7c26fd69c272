#include "opkiln/routines/quantization.h"

#include "routines/routine.h"

namespace opkiln::sim {
namespace {

using namespace types;

void RequireScalingTypes(const Routine& routine, const Scaling& scaling) {
    constexpr uint32_t kReals = kFloats | BF16;
    struct Types {
        Support source, result;
    };
    static constexpr Types kTypes[] = {
        {{kFloats, kReals}, {I8, I8}}, {{I32, I32 | F32}, {kReals, kReals}}, {{I8 | I4, I8}, {F16 | BF16, kReals}}};
    RequireType(routine, scaling.src->dtype, kTypes[scaling.kind].source);
    RequireType(routine, scaling.dst->dtype, kTypes[scaling.kind].result);
    const uint32_t scales = kReals | (scaling.kind == Scaling::Dequantize ? U64 : 0);
    if (scaling.scale.tensor) RequireType(routine, scaling.scale.dtype, {scales, scales});
}

// The height and width of the patches whose elements share a scale.
std::pair<uint64_t, uint64_t> PatchOf(const Scaling& scaling) {
    const uint64_t rows = std::max<uint64_t>(scaling.shape.rows, 1),
                   columns = std::max<uint64_t>(scaling.shape.used, 1);
    const ScaleSharing& sharing = scaling.sharing;
    if (sharing.policy == ScaleSharing::Group)
        return {sharing.groupsRows ? sharing.groupSize : 1, sharing.groupsRows ? 1 : sharing.groupSize};
    return {sharing.policy == ScaleSharing::Token ? 1 : rows, sharing.policy == ScaleSharing::Channel ? 1 : columns};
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
    const auto [height, width] = PatchOf(scaling);
    const uint64_t across = (shape.used + width - 1) / width;
    const Grid patches = {(shape.rows + height - 1) / height, across, across};

    const auto x = routine.Load<Real>("src", scaling.src, Grid::Used(shape));
    const auto scale = routine.Load<Word>("scale", scaling.scale, patches);
    const auto offset = routine.Load<Real>("offset", scaling.offset, patches);
    const uint64_t stride = scaling.kind == Scaling::Dequantize && shape.rows > 1
                                ? temporary::RoundUp(shape.columns, PerBlock(result))
                                : shape.columns;
    const auto y = routine.Result<Real>("dst", scaling.dst, {shape.rows, shape.used, stride},
                                        scaling.kind == Scaling::Quantize ? Overlap::Checked : Overlap::Lanewise);

    const auto round = [&](Real value) { return Rounded(scaling.inHalves ? DType::F16 : DType::F32, value); };
    // The low half of a 64-bit scale is a float.
    const DType scaleType =
        scaling.scale.tensor && scaling.scale.dtype == DType::U64 ? DType::F32 : scaling.scale.dtype;
    // Other modes fall back to the default, as the reference says.
    const Rounding rounding =
        scaling.rounding <= RoundMode::CAST_TRUNC ? RoundingOf(scaling.rounding) : Rounding::NearestEven;
    for (uint64_t i = 0; i < x.Count(); ++i) {
        const uint64_t patch = i / shape.used / height * across + i % shape.used / width;
        const Real factor = round(ValueOf(scaleType, scale[scaling.scale.single ? 0 : patch]));
        const Real shift = offset ? round(offset[scaling.offset.single ? 0 : patch]) : -0.0;
        const Real value = round(x[i]);
        y[i] = round(scaling.kind == Scaling::AntiQuantize ? round(value + shift) * factor
                                                           : round(value * factor) + shift);
        if (scaling.kind == Scaling::Quantize)
            y[i].value = std::clamp(RoundToInt32(static_cast<float>(y[i].value), rounding), INT8_MIN, INT8_MAX);
    }
    routine.Finish(scaling.kind == Scaling::AntiQuantize ? temporary::AntiQuant(x.Count(), result == DType::F16)
                                                         : temporary::ByRepeats(x.Count()));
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
