#include "opkiln/routines/reduction.h"

#include "instructions/lane_arithmetic.h"
#include "loops/folding.h"
#include "routines/routine.h"

namespace opkiln::sim {
namespace {

using namespace types;

Support SupportOf(AxisReduction kind) {
    if (kind == AxisReduction::Sum) return {F32, F32 | kInt32s | kInt64s};
    if (kind == AxisReduction::Max || kind == AxisReduction::Min) return {kFloats, kNumbers};
    if (kind == AxisReduction::Any || kind == AxisReduction::All) return {F32 | U8, F32 | U8};
    return {F32, F32};
}

// Truth values are 0 and 1, so Any is the largest and All the smallest.
bool SeeksLargest(AxisReduction kind) { return kind == AxisReduction::Max || kind == AxisReduction::Any; }

void ReduceIntegers(AxisReduction kind, DType dtype, const Matrix<Word>& y, const Matrix<Word>& x, bool alongRows) {
    for (uint64_t row = 0; row < x.rows; ++row) {
        for (uint64_t column = 0; column < x.columns; ++column) {
            Word &total = y[alongRows ? row : column], next = x(row, column);
            const bool first = (alongRows ? column : row) == 0;
            if (kind == AxisReduction::Sum) {
                total.bits += next.bits;
            } else if (first || (RankOf(dtype, next.bits) > RankOf(dtype, total.bits)) == SeeksLargest(kind)) {
                total.bits = next.bits;
            }
            total.undefined |= AnyOf(next.undefined);
        }
    }
}

void ReduceFloats(AxisReduction kind, const Matrix<Real>& y, const Matrix<Real>& x, bool alongRows) {
    const RowLoops& loops = BestRowLoops();
    const GatheringLoops& way = kind <= AxisReduction::Mean   ? loops.sum
                                : kind == AxisReduction::Prod ? loops.product
                                : SeeksLargest(kind)          ? loops.largest
                                                              : loops.smallest;
    for (uint64_t row = 0; row < x.rows; ++row) {
        if (alongRows) {
            y[row] = x.Row(row).Gathered(way);
        } else {
            row == 0 ? y.Assign(x.Row(0)) : y.Absorb(x.Row(row), way);
        }
    }
    const auto length = static_cast<double>(alongRows ? x.columns : x.rows);
    for (uint64_t i = 0; kind == AxisReduction::Mean && i < y.Count(); ++i) y.values[i] /= length;
}

}  // namespace

void ReduceAxis(const RoutineCall& call, AxisReduction kind, AscendC::ReducePattern pattern, TensorRef dst,
                TensorRef src, const uint32_t* shape, bool padded) {
    Routine routine(call);
    const DType dtype = src->dtype;
    RequireType(routine, dtype, SupportOf(kind));
    if (pattern > AscendC::ReducePattern::RA)
        routine.core.Fail(rules::kUnsupported, call.site, "%s takes only the patterns AR and RA", call.name);
    const uint64_t rows = routine.RequireCount("srcShape[0]", shape[0], 1),
                   columns = routine.RequireCount("srcShape[1]", shape[1], 1);
    if (!padded && routine.core.arch == 2201)
        routine.RequireMultiple("row length, without srcInnerPad,", columns, PerBlock(dtype));
    const Grid grid = {rows, columns, padded ? temporary::RoundUp(columns, PerBlock(dtype)) : columns};
    const auto x = routine.Source("src", src, grid);
    routine.Consume("src", src, grid);
    const bool alongRows = pattern == AscendC::ReducePattern::AR;
    // A source that the call may overwrite can take the result.
    const Packed y = routine.Target("dst", dst, Grid::Flat(alongRows ? rows : columns),
                                    call.reusesSource ? Overlap::Checked : Overlap::Never);
    if (IsFloat(dtype)) {
        const auto totals = routine.Spare<Real>(1, y.count);
        ReduceFloats(kind, totals, routine.Unpacked<Real>(x, grid), alongRows);
        Pack(y, totals);
    } else {
        const auto totals = routine.Spare<Word>(1, y.count);
        ReduceIntegers(kind, dtype, totals, routine.Unpacked<Word>(x, grid), alongRows);
        Pack(y, totals);
    }
    routine.Finish(temporary::Reduce(kind, pattern, rows, columns, BytesOf(dtype), call.reusesSource));
}

void SumRows(const RoutineCall& call, TensorRef dst, TensorRef src, const PaddedRows& shape, DType sumType,
             bool averages) {
    Routine routine(call);
    RequireType(routine, src->dtype, {kFloats, kFloats});
    routine.RequireRows(shape, src->dtype);
    const Packed x = routine.Source("src", src, Grid::Used(shape));
    const auto y = routine.Result<Real>("dst", dst, Grid::Flat(shape.rows));
    const uint8_t* const terms =
        x.dtype == sumType ? x.data : Converted(routine.core, x.dtype, sumType, x.data, x.count);
    // Adding -0 changes nothing, and once the rows are as long as a power of two, they can be folded as one.
    uint64_t width = 1;
    while (width < shape.used) width *= 2;
    const uint64_t size = BytesOf(sumType), minusZero = WordOf(sumType, -0.0).bits;
    const Packed tree = routine.SparePacked(sumType, shape.rows * width);
    if (width != shape.used) FillLanes(sumType, tree.data, &minusZero, tree.count);
    for (uint64_t row = 0; row < shape.rows; ++row)
        std::memcpy(tree.data + row * width * size, terms + row * shape.used * size, shape.used * size);
    const FoldLoop fold = OPKILN_BEST_LEVEL(FindFoldLoop)(ReduceType::SUM, sumType);
    while ((width /= 2) != 0) fold(tree.data, tree.data, shape.rows * width * size);
    Widen(sumType, y.values, tree.data, shape.rows);
    for (uint64_t row = 0; averages && row < shape.rows; ++row) y.values[row] /= static_cast<double>(shape.used);
    if (x.undefined != nullptr) {
        const auto lanes = routine.Unpacked<Real>(x, Grid::Used(shape));
        for (uint64_t row = 0; row < shape.rows; ++row) y.undefined[row] = lanes.Row(row).AnyUndefined();
    }
    routine.Finish(temporary::RowSum(shape.used, BytesOf(sumType)));
}

void SumXor(const RoutineCall& call, TensorRef dst, TensorRef src0, TensorRef src1, int64_t count) {
    Routine routine(call);
    RequireType(routine, dst->dtype, {I16, I16});
    const Grid grid = Grid::Flat(routine.RequireCount("count", count, 1));
    const auto a = routine.Load<Word>("src0", src0, grid), b = routine.Load<Word>("src1", src1, grid);
    routine.Consume("src0", src0, grid);
    routine.Consume("src1", src1, grid);
    const auto sum = routine.Result<Real>("dst", dst, Grid::Flat(1))[0];
    for (uint64_t i = 0; i < a.Count(); ++i)
        sum += ValueOf(DType::I16, {a[i].bits ^ b[i].bits, a[i].undefined | b[i].undefined});
    sum.value = std::clamp<double>(sum.value, INT16_MIN, INT16_MAX);
    routine.Finish(temporary::ByRepeats(a.Count()));
}

void Accumulate(const RoutineCall& call, const RunningSum& operands) {
    Routine routine(call);
    RequireType(routine, operands.src->dtype, {kFloats, kFloats});
    if (operands.inTree && routine.core.arch == 2201)
        routine.core.Fail(rules::kUnsupported, call.site, "%s has no CUMSUM_ALGORITHM_SKLANSKY",
                          routine.core.machine->soc.family);
    const PaddedRows shape = {routine.RequireCount("outter", operands.rows, 1), operands.columns, operands.columns};
    routine.RequireRows(shape, operands.src->dtype);
    const auto x = routine.Load<Real>("src", operands.src, Grid::Whole(shape));
    routine.Consume("src", operands.src, Grid::Whole(shape));
    const auto y = routine.Result<Real>("dst", operands.dst, Grid::Whole(shape), Overlap::Lanewise);
    const auto last = routine.Result<Real>("lastRow", operands.lastRow, Grid::Flat(shape.columns));
    y.Assign(x);
    const uint64_t length = operands.alongRows ? shape.columns : shape.rows, lines = y.Count() / length;
    const uint64_t step = operands.alongRows ? 1 : shape.columns, lineStep = operands.alongRows ? shape.columns : 1;
    // Every line takes a step before any takes the next, so that no addition waits for another.
    const auto add = [=](uint64_t to, uint64_t from) {
        for (uint64_t line = 0, at = 0; line < lines; ++line, at += lineStep)
            y[at + to * step] = AsFloat(y[at + to * step] + y[at + from * step]);
    };
    for (uint64_t i = 1; !operands.inTree && i < length; ++i) add(i, i - 1);
    // The upper half of each pair of spans takes in the total of the lower.
    for (uint64_t span = 1; operands.inTree && span < length; span *= 2) {
        for (uint64_t i = span; i < length; i = (i + 1) | span) add(i, i - i % span - 1);
    }
    if (last) last.Assign(y.Row(shape.rows - 1));
    routine.Finish(temporary::ByRepeats(y.Count()));
}

}  // namespace opkiln::sim
