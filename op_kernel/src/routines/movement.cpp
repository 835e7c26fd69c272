#include "opkiln/routines/movement.h"

#include "instructions/philox.h"
#include "routines/routine.h"

namespace opkiln::sim {
namespace {

using namespace types;

constexpr int kMaxRank = 9;
constexpr uint64_t kFractalSide = 16;
constexpr Support kPaddable = {kWords & ~BF16, kWords & ~BF16};

// An axis of a result, and how far the source moves along it.
struct Axis {
    uint64_t length;
    uint64_t step;
};

// Returns the end of what it wrote.
template <typename Element>
Element* Collect(DType dtype, Element* to, const Element* from, const Axis* axis, const Axis* end) {
    const uint64_t length = axis->length, step = axis->step;
    if (axis + 1 != end) {
        for (uint64_t i = 0; i < length; ++i) to = Collect(dtype, to, from + i * step, axis + 1, end);
        return to;
    }
    if (step == 0) {
        FillLanes(dtype, reinterpret_cast<uint8_t*>(to), from, length);
    } else if (step == 1) {
        std::copy_n(from, length, to);
    } else {
#pragma GCC unroll 4
        for (uint64_t i = 0; i < length; ++i) to[i] = from[i * step];
    }
    return to + length;
}

void Rearrange(const Packed& dst, const Packed& src, const Axis* axes, int64_t rank) {
    ForEachPlane(dst, src, [&](uint8_t* to, const uint8_t* from) {
        WithWidthOf(dst.dtype, [&](auto zero) {
            using Element = decltype(zero);
            Collect(dst.dtype, reinterpret_cast<Element*>(to), reinterpret_cast<const Element*>(from), axes,
                    axes + rank);
        });
    });
}

template <typename Length>
uint64_t Volume(const Routine& routine, const Length* shape, int64_t rank) {
    uint64_t volume = 1;
    for (int64_t axis = 0; axis < rank; ++axis)
        volume = routine.RequireCount(
            "element count",
            static_cast<int64_t>(volume * routine.RequireCount("axis length", static_cast<int64_t>(shape[axis]))));
    return volume;
}

// A byte for each bit of the rows of `mask`, of which the first `run` are used.
Packed BitsAsBytes(Routine& routine, const Packed& mask, uint64_t run, uint64_t count) {
    const Packed bytes = routine.SparePacked(DType::U8, count, mask.undefined != nullptr);
    ForEachPlane(bytes, mask, [=](uint8_t* to, const uint8_t* from) {
        for (uint64_t first = 0; first < count; first += run, from += (run + 7) / 8) {
            for (uint64_t i = 0; i < run; ++i) to[first + i] = from[i / 8] >> i % 8 & 1;
        }
    });
    return bytes;
}

}  // namespace

void Broadcast(const RoutineCall& call, TensorRef dst, TensorRef src, const uint32_t* dstShape,
               const uint32_t* srcShape, int64_t rank, int growing) {
    Routine routine(call);
    RequireType(routine, src->dtype, {kInt8s | kFloats, kNumbers | kMovable | F64 | C64});
    routine.RequireRange("rank", rank, 1, kMaxRank);
    Axis axes[kMaxRank];
    uint64_t step = 1;
    for (int64_t axis = rank - 1; axis >= 0; step *= srcShape[axis--]) {
        const bool grows = dstShape[axis] != srcShape[axis];
        if (grows && (srcShape[axis] != 1 || (growing >= 0 && axis != growing))) {
            routine.core.Fail(rules::kBroadcastShape, call.site, "%s cannot take axis %ld from %u to %u elements",
                              call.name, axis, srcShape[axis], dstShape[axis]);
        }
        axes[axis] = {dstShape[axis], grows ? 0 : step};
    }
    const bool repeatsRow = rank == 2 && dstShape[0] != srcShape[0] && srcShape[1] != 1;
    if (repeatsRow && routine.core.arch == 2201)
        routine.RequireMultiple("row length", srcShape[1], PerBlock(src->dtype));
    const Packed x = routine.Source("src", src, Grid::Flat(Volume(routine, srcShape, rank)));
    Rearrange(routine.Target("dst", dst, Grid::Flat(Volume(routine, dstShape, rank))), x, axes, rank);
    routine.Finish(temporary::Broadcast(routine.core.arch, rank == 2 && dstShape[1] != srcShape[1], x.count));
}

void PadRows(const RoutineCall& call, TensorRef dst, TensorRef src, const PaddedRows& shape, uint32_t left,
             uint32_t right, Scalar value) {
    Routine routine(call);
    RequireType(routine, src->dtype, kPaddable);
    const uint64_t stride = temporary::RoundUp(shape.columns, PerBlock(src->dtype));
    // Rows that fill whole blocks stay where they are, and the value replaces what follows their used part.
    const bool inPlace = stride == shape.columns;
    const uint64_t used = inPlace ? shape.used : shape.columns;
    if (inPlace) routine.RequireRange("leftPad", left, 0, 0);
    routine.RequireRange("padded row length", static_cast<int64_t>(left + used + right), 0,
                         static_cast<int64_t>(stride));
    const Packed x = routine.Source("src", src, Grid::Whole(shape));
    const uint64_t width = inPlace ? stride : left + used + right, size = BytesOf(x.dtype);
    const Packed y = routine.Target("dst", dst, {shape.rows, width, stride}, Overlap::Lanewise);
    ForEachPlane(y, x, [&](uint8_t* to, const uint8_t* from) {
        const uint64_t padding = to == y.data ? value.bits : 0;
        for (uint64_t row = 0; row < shape.rows; ++row, to += width * size, from += shape.columns * size) {
            std::memmove(to + left * size, from, shape.columns * size);
            FillLanes(x.dtype, to, &padding, left);
            FillLanes(x.dtype, to + (left + used) * size, &padding, right);
        }
    });
    routine.Finish(temporary::ByRepeats(x.count));
}

void TrimRows(const RoutineCall& call, TensorRef dst, TensorRef src, uint64_t rows, uint64_t columns, uint32_t right) {
    Routine routine(call);
    RequireType(routine, src->dtype, kPaddable);
    routine.RequireRows({rows, columns, columns}, src->dtype);
    routine.RequireRange("rightPad", right, 1, static_cast<int64_t>(PerBlock(src->dtype)) - 1);
    const Packed x = routine.Source("src", src, {rows, columns - right, columns});
    const Axis all = {x.count, 1};
    Rearrange(routine.Target("dst", dst, Grid::Flat(x.count)), x, &all, 1);
    routine.Finish(temporary::ByRepeats(rows * columns));
}

void Permute(const RoutineCall& call, TensorRef dst, TensorRef src, TransposeType type, const uint32_t (&shape)[4]) {
    using Type = TransposeType;
    constexpr int kRank = 5;
    Routine routine(call);
    const bool fractal = type >= Type::TRANSPOSE_NZ2ND_0213 && type <= Type::TRANSPOSE_NZ2NZ_012_WITHOUT_N;
    const bool pairsRows = type == Type::TRANSPOSE_ND2NZ_WITH_INTLV;
    const bool anyShape = type >= Type::TRANSPOSE_ND2ND_021 && type <= Type::TRANSPOSE_ND2ND_210;
    if (!fractal && type != Type::TRANSPOSE_ND2ND_ONLY && !((anyShape || pairsRows) && routine.core.arch == 3510)) {
        routine.core.Fail(rules::kUnsupported, call.site,
                          "%s with a tiling is not simulated on %s for transposeType %d", call.name,
                          routine.core.machine->soc.family, static_cast<int>(type));
    }
    RequireType(routine, src->dtype,
                pairsRows  ? Support{kNone, kInt8s}
                : anyShape ? Support{kNone, kWords | kInt8s}
                           : kPaddable);
    for (int axis = type == Type::TRANSPOSE_NZ2NZ_0213 ? 1 : 2; !anyShape && axis < 4; ++axis)
        routine.RequireMultiple("axis length", shape[axis], !pairsRows ? kFractalSide : axis == 2 ? 2 : kBlockBytes);

    // A fractal source is [B, N, D / 16, S, 16], whether or not N and D are one axis to the caller.
    using Five = std::array<uint64_t, kRank>;
    const Five lengths = fractal     ? Five{shape[0], shape[1], shape[3] / kFractalSide, shape[2], kFractalSide}
                         : pairsRows ? Five{1, shape[2] / 2, 2, shape[3] / kFractalSide, kFractalSide}
                                     : Five{1, shape[0], shape[1], shape[2], shape[3]};
    const Five order =
        type == Type::TRANSPOSE_NZ2ND_0213 || type == Type::TRANSPOSE_NZ2ND_012_WITHOUT_N ? Five{0, 3, 1, 2, 4}
        : type == Type::TRANSPOSE_NZ2NZ_0213                                              ? Five{0, 3, 2, 1, 4}
        : type == Type::TRANSPOSE_NZ2ND_012_WITH_N || type == Type::TRANSPOSE_ND2ND_102   ? Five{0, 1, 3, 2, 4}
        : type == Type::TRANSPOSE_ND2ND_210                                               ? Five{0, 1, 4, 3, 2}
        : pairsRows                                                                       ? Five{0, 3, 1, 4, 2}
        : fractal                                                                         ? Five{0, 1, 2, 3, 4}
                                                                                          : Five{0, 1, 2, 4, 3};
    Axis axes[kRank];
    for (size_t axis = 0; axis < kRank; ++axis) {
        const uint64_t from = order[axis];
        axes[axis] = {lengths[from],
                      Volume(routine, lengths.data() + from + 1, kRank - 1 - static_cast<int64_t>(from))};
    }
    const Packed x = routine.Source("src", src, Grid::Flat(Volume(routine, lengths.data(), kRank)));
    Rearrange(routine.Target("dst", dst, Grid::Flat(x.count)), x, axes, kRank);
    routine.Finish(temporary::Exactly(0));
}

void ChangeFormat(const RoutineCall& call, TensorRef dst, TensorRef src, AscendC::TransDataConfig formats,
                  const int64_t (&shape)[5]) {
    using AscendC::DataFormat;
    Routine routine(call);
    RequireType(routine, src->dtype, {kWords & ~kInt32s & ~F32, kWords & ~kInt32s & ~F32});
    const bool packs = formats.srcFormat == DataFormat::NCDHW;
    const DataFormat other = packs ? formats.dstFormat : formats.srcFormat;
    if ((!packs && formats.dstFormat != DataFormat::NCDHW) ||
        (other != DataFormat::NDC1HWC0 && other != DataFormat::FRACTAL_Z_3D))
        routine.core.Fail(rules::kUnsupported, call.site,
                          "TransData only converts NCDHW to and from NDC1HWC0 and FRACTAL_Z_3D");
    const uint64_t planes = Volume(routine, shape, 3), plane = Volume(routine, shape + 3, 2);
    const auto channels = static_cast<uint64_t>(shape[1]), depth = static_cast<uint64_t>(shape[2]);
    const uint64_t strips = temporary::RoundUp(channels, kFractalSide) / kFractalSide,
                   perSample = depth * strips * plane;
    const uint64_t samples =
        temporary::RoundUp(static_cast<uint64_t>(shape[0]), other == DataFormat::FRACTAL_Z_3D ? kFractalSide : 1);
    const Grid plain = {planes, plane, temporary::RoundUp(plane, kFractalSide)},
               packed = Grid::Flat(samples * perSample * kFractalSide);
    const auto x = routine.Load<Word>("src", src, packs ? plain : packed);
    const auto y = routine.Result<Word>("dst", dst, packs ? packed : plain);
    const bool byImage = other == DataFormat::NDC1HWC0;
    for (uint64_t at = 0; at < planes; ++at) {
        const uint64_t d = at % depth, c = at / depth % channels, n = at / depth / channels;
        const uint64_t within = (d * strips + c / kFractalSide) * plane;
        uint64_t place = (byImage ? n * perSample + within : within * samples + n) * kFractalSide + c % kFractalSide;
        for (uint64_t i = at * plane; i < (at + 1) * plane; ++i, place += (byImage ? 1 : samples) * kFractalSide)
            y[packs ? place : i] = x[packs ? i : place];
    }
    routine.Finish(temporary::ByRepeats(planes * plane));
}

void DropOut(const RoutineCall& call, TensorRef dst, TensorRef src, TensorRef mask, const MaskedRows& shape, float keep,
             uint32_t mode) {
    Routine routine(call);
    const DType dtype = src->dtype;
    RequireType(routine, dtype, {kFloats, kFloats | BF16});
    routine.RequireRange("dropOutMode", mode, 0, 4);
    const bool bits = mode == 0 ? shape.maskColumns < shape.columns : mode >= 3, gapless = mode == 2 || mode == 3;
    const uint64_t perByte = bits ? 8 : 1, count = uint64_t{shape.rows} * shape.columns;
    const uint64_t run = gapless ? count : shape.columns, runBytes = CeilDivide(run, perByte);
    if (!gapless) routine.RequireRange("maskLastAxis", shape.maskColumns, static_cast<int64_t>(runBytes), UINT32_MAX);
    const auto x = routine.Load<Real>("src", src, Grid::Flat(count));
    const Packed kept =
        routine.Source("mask", mask, gapless ? Grid::Flat(runBytes) : Grid{shape.rows, runBytes, shape.maskColumns});
    const Packed y = routine.Target("dst", dst, Grid::Flat(count), Overlap::Lanewise);
    const Packed scaled = routine.SparePacked(dtype, count, y.undefined != nullptr);
    x.Standardize(x, 0, ValueOf(dtype, WordOf(dtype, 1 / keep)));
    Pack(scaled, x);
    routine.Choose(y, bits ? BitsAsBytes(routine, kept, run, count) : kept, scaled,
                   {routine.Zeros(count * BytesOf(dtype))});
    routine.Finish(temporary::ByRepeats(count));
}

void SelectByMask(const RoutineCall& call, TensorRef dst, const Argument& ifZero, const Argument& otherwise,
                  TensorRef mask, const MaskedRows& shape) {
    constexpr uint32_t kMasks = Bool | kInt8s | kInt16s | kInt32s;
    Routine routine(call);
    RequireType(routine, dst->dtype, {kFloats, kFloats});
    RequireType(routine, mask->dtype, {kMasks, kMasks});
    routine.RequireMultiple("srcLastAxis", shape.columns, PerBlock(dst->dtype));
    routine.RequireMultiple("maskLastAxis", shape.maskColumns, std::max<uint64_t>(PerBlock(mask->dtype), 16));
    routine.RequireRange("maskLastAxis", shape.maskColumns, shape.columns, UINT32_MAX);
    const Grid grid = {shape.rows, shape.columns, shape.columns},
               maskGrid = {shape.rows, shape.columns, shape.maskColumns};
    const Packed a = routine.Source("src0", ifZero, grid), b = routine.Source("src1", otherwise, grid);
    const Packed choices = routine.Source("mask", mask, maskGrid);
    if (shape.maskColumns != shape.columns) routine.Consume("mask", mask, maskGrid);
    routine.Choose(routine.Target("dst", dst, grid, Overlap::Lanewise), choices, b, a);
    routine.Finish(temporary::ByRepeats(grid.Count()));
}

void FillProgression(const RoutineCall& call, TensorRef dst, Scalar first, Scalar step, int64_t count) {
    Routine routine(call);
    const DType dtype = dst->dtype;
    RequireType(routine, dtype, {I16 | I32 | kFloats, I16 | I32 | I64 | kFloats});
    const Packed y = routine.Target("dst", dst, Grid::Flat(routine.RequireCount("count", count)));
    if (IsFloat(dtype)) {
        auto* const values = reinterpret_cast<double*>(routine.SparePacked(DType::F64, y.count).data);
        const double start = ValueOf(dtype, {first.bits}).value, rise = ValueOf(dtype, {step.bits}).value;
        for (int64_t i = 0; i < count; ++i) values[i] = start + rise * static_cast<double>(i);
        Narrow(dtype, y.data, values, y.count);
    } else {
        WithWidthOf(dtype, [=](auto zero) {
            using Element = decltype(zero);
            for (uint64_t i = 0; i < y.count; ++i)
                reinterpret_cast<Element*>(y.data)[i] = static_cast<Element>(first.bits + step.bits * i);
        });
    }
    routine.Finish(temporary::Exactly(0));
}

void FillRandom(Site site, TensorRef dst, int rounds, const uint32_t* key, const uint32_t* counter,
                const PaddedRows& shape, bool strided) {
    constexpr uint64_t kPerStep = 4;
    Routine routine({"PhiloxRandom", {}, site});
    RequireType(routine, dst->dtype, {kNone, kInt32s | F32});
    if (rounds != 7 && rounds != 10)
        routine.core.Fail(rules::kUnsupported, site, "PhiloxRandom takes 7 or 10 rounds, not %d", rounds);
    if (strided) {
        routine.RequireMultiple("column", shape.used, kPerStep);
        routine.RequireMultiple("stride", shape.columns, kPerStep);
        routine.RequireRange("column", static_cast<int64_t>(shape.used), 1, static_cast<int64_t>(shape.columns));
    } else {
        routine.RequireRange("count", static_cast<int64_t>(shape.used), 0, UINT16_MAX);
    }
    uint8_t* to = routine.Target("dst", dst, {shape.rows, shape.used, shape.used}).data;
    const bool fractions = dst->dtype == DType::F32;
    for (uint64_t row = 0; row < shape.rows; ++row) {
        for (uint64_t column = 0; column < shape.used; column += kPerStep) {
            const auto words = Philox(counter, (row * shape.columns + column) / kPerStep, key, rounds);
            for (uint64_t i = 0; i < std::min(kPerStep, shape.used - column); ++i, to += sizeof(float)) {
                const float fraction = static_cast<float>(words[i] & 0x7FFFFF) * 0x1p-23f;
                std::memcpy(to, fractions ? static_cast<const void*>(&fraction) : &words[i], sizeof(float));
            }
        }
    }
    routine.Finish(temporary::Exactly(0));
}

}  // namespace opkiln::sim
