#include "opkiln/routines/softmax.h"

#include "routines/routine.h"

namespace opkiln::sim {
namespace {

constexpr uint64_t kStripColumns = 16;

class SoftmaxRoutine : public Routine {
public:
    SoftmaxRoutine(const RoutineCall& call, const SoftmaxShape& rows, DType dtype, uint32_t accepted = types::kFloats)
        : Routine(call), shape(rows) {
        RequireType(*this, dtype, {accepted, accepted});
        RequireRows(shape, dtype);
        if (shape.fractal) RequireMultiple("padded row length", shape.columns, kStripColumns);
    }

    // These two give row after row, however the tensor is stored.
    Matrix<Real> LoadRows(const char* role, TensorRef tensor) {
        const auto stored = Load<Real>(role, tensor, Grid::Whole(shape));
        if (!shape.fractal) return stored;
        const auto rows = Spare<Real>(shape.rows, shape.columns);
        ForEachPiece(rows, stored,
                     [](const Matrix<Real>& inRow, const Matrix<Real>& inStrip) { inRow.Assign(inStrip); });
        return rows;
    }
    Matrix<Real> ResultRows(TensorRef tensor) {
        stored_ = Result<Real>("dst", tensor, Grid::Whole(shape), Overlap::Lanewise);
        return rows_ = stored_ && shape.fractal ? Spare<Real>(shape.rows, shape.columns) : stored_;
    }
    Matrix<Real> LoadStatistic(const char* role, TensorRef tensor) { return Load<Real>(role, tensor, GridOf(tensor)); }
    Matrix<Real> ResultStatistic(const char* role, TensorRef tensor, Overlap overlap = Overlap::Lanewise) {
        return Result<Real>(role, tensor, GridOf(tensor), overlap);
    }
    void Finish(bool usesTemporary = true) {
        if (stored_ && shape.fractal)
            ForEachPiece(rows_, stored_,
                         [](const Matrix<Real>& inRow, const Matrix<Real>& inStrip) { inStrip.Assign(inRow); });
        // The host may have asked about the rows without their padding.
        Routine::Finish(usesTemporary ? temporary::ByRows(core.arch, shape.rows, shape.used) : temporary::Exactly(0));
    }

    Grid GridOf(TensorRef statistic) const {
        if (statistic) RequireType(*this, statistic->dtype, {types::kFloats, types::kFloats});
        const uint64_t copies = shape.compact || !statistic ? 1 : PerBlock(statistic->dtype);
        return {shape.rows, copies, copies};
    }

    const SoftmaxShape shape;

private:
    template <typename Visitor>
    void ForEachPiece(const Matrix<Real>& rows, const Matrix<Real>& strips, Visitor visit) const {
        for (uint64_t row = 0; row < shape.rows; ++row) {
            for (uint64_t column = 0; column < shape.columns; column += kStripColumns)
                visit(rows.Part(row * shape.columns + column, kStripColumns),
                      strips.Part(column * shape.rows + row * kStripColumns, kStripColumns));
        }
    }

    Matrix<Real> rows_, stored_;  // of the result
};

void FillRow(const Matrix<Real>& statistic, uint64_t row, Real value) {
    for (uint64_t column = 0; column < statistic.columns; ++column) statistic(row, column) = value;
}

// Going on from earlier statistics, and leaving new ones.
struct RunningSoftmax {
    RunningSoftmax(SoftmaxRoutine& routine, const SoftmaxOperands& operands)
        : shape(routine.shape),
          x(routine.LoadRows("src", operands.src)),
          inSum(routine.LoadStatistic("inSum", operands.updates ? operands.earlier.sum : TensorRef())),
          inMax(routine.LoadStatistic("inMax", operands.updates ? operands.earlier.max : TensorRef())),
          inMean(routine.LoadStatistic("inMean", operands.updates ? operands.earlier.mean : TensorRef())),
          y(routine.ResultRows(operands.dst)),
          sum(routine.ResultStatistic("sum", operands.statistics.sum)),
          max(routine.ResultStatistic("max", operands.statistics.max)),
          mean(routine.ResultStatistic("mean", operands.statistics.mean)),
          correction(routine.ResultStatistic("expMax", operands.updates ? operands.correction : TensorRef())),
          partMax(routine.ResultStatistic("reduceMax", operands.updates ? operands.partMax : TensorRef())) {}

    Real Largest(uint64_t row) const { return x.Row(row, shape.used).Gathered(BestRowLoops().largest); }

    // Padding gets a result too, but is no part of the sum that this returns.
    Real Exponentiate(uint64_t row, Real offset) const {
        const Matrix<Real> powers = y.Row(row);
        BestRowLoops().exponentiate(powers.values, x.Row(row).values, offset.value, shape.columns);
        powers.DependOn(x.Row(row));
        powers.DependOn(offset);
        return y.Row(row, shape.used).Gathered(BestRowLoops().sum);
    }

    // Replaces the exponentials. One that has vanished stays so, as it does on a device.
    void TakeLogarithms(uint64_t row, Real offset, Real total) const {
        const double *exponents = x.Row(row).values, level = std::log10(total.value);
        double* const powers = y.Row(row).values;
        for (uint64_t i = 0; i < shape.columns; ++i)
            powers[i] = (powers[i] == 0 ? -HUGE_VAL : (exponents[i] - offset.value) * M_LOG10E) - level;
        y.Row(row).DependOn(total);
    }

    const SoftmaxShape& shape;
    const Matrix<Real> x, inSum, inMax, inMean;
    const Matrix<Real> y, sum, max, mean, correction, partMax;
};

}  // namespace

void Softmax(const RoutineCall& call, const SoftmaxOperands& operands) {
    using Result = SoftmaxOperands::Result;
    SoftmaxRoutine routine(call, operands.shape, operands.src->dtype);
    const RunningSoftmax state(routine, operands);
    const bool given = operands.result == Result::WithGivenStatistics;
    for (uint64_t row = 0; row < routine.shape.rows; ++row) {
        const Real own = given ? Real(state.inMax(row, 0)) : state.Largest(row);
        const Real max = operands.updates ? Larger(own, state.inMax(row, 0)) : own;
        Real sum = state.Exponentiate(row, max);
        if (given) {
            sum = state.inSum(row, 0);
        } else if (operands.updates) {
            const Real factor = ExpOf(state.inMax(row, 0) - max), earlier = factor * state.inSum(row, 0);
            sum += earlier;
            FillRow(state.correction, row, operands.result == Result::Exponentials ? factor : earlier / sum);
        }
        FillRow(state.partMax, row, own);
        FillRow(state.max, row, max);
        FillRow(state.sum, row, sum);
        if (operands.result == Result::Logarithms) {
            state.TakeLogarithms(row, max, sum);
        } else if (operands.result != Result::Exponentials) {
            state.y.Row(row).Standardize(state.y.Row(row), 0, 1 / sum);
        }
    }
    routine.Finish();
}

void ShiftedSoftmax(const RoutineCall& call, const SoftmaxOperands& operands, uint32_t step, uint32_t parts,
                    float alpha) {
    constexpr uint64_t kParts = 8, kPerRepeat = 64, kHead = kParts * kPerRepeat;
    SoftmaxRoutine routine(call, operands.shape, operands.src->dtype, types::F16);
    const uint64_t columns = routine.shape.columns, perPart = columns / kParts;
    RequireType(routine, operands.statistics.sum->dtype, {types::F32, types::F32});
    routine.RequireRange("splitMeanCnt", parts, kParts, kParts);
    routine.RequireRange("oriSrcK", static_cast<int64_t>(routine.shape.used), static_cast<int64_t>(columns),
                         static_cast<int64_t>(columns));
    routine.RequireCount("srcK", static_cast<int64_t>(columns), kHead);
    routine.RequireMultiple("srcK", columns, kPerRepeat);
    if (operands.updates) routine.RequireCount("loopCnt", step, 1);
    const RunningSoftmax state(routine, operands);
    const double gain = alpha / (1.0 - alpha);
    for (uint64_t row = 0; row < routine.shape.rows; ++row) {
        // As the reference has it: past the head, each repeat gives one block to each of the means.
        Real means[kParts], overall;
        for (uint64_t column = 0; column < columns; ++column) {
            means[column < kHead ? column / kPerRepeat : column % kPerRepeat / kParts] +=
                state.x(row, column) / static_cast<double>(perPart);
            overall += state.x(row, column) / static_cast<double>(columns);
        }
        for (uint64_t column = 0; column < columns; ++column)
            state.x(row, column) += (means[column / perPart] - overall) * gain;

        const Real mean = operands.updates ? (overall + state.inMean(row, 0) * (step - 1.0)) / step : overall;
        const Real shift = (overall - mean) * gain;
        const Real earlierMax =
            operands.updates ? state.inMax(row, 0) + (state.inMean(row, 0) - mean) * gain : -HUGE_VAL;
        const Real max = Larger(state.Largest(row) + shift, earlierMax), factor = ExpOf(earlierMax - max);
        FillRow(state.sum, row,
                state.Exponentiate(row, max - shift) + (operands.updates ? factor * state.inSum(row, 0) : 0));
        FillRow(state.correction, row, factor);
        FillRow(state.mean, row, mean);
        FillRow(state.max, row, max);
    }
    routine.Finish();
}

void SoftmaxGradient(const RoutineCall& call, const SoftmaxShape& shape, TensorRef dst, TensorRef grad, TensorRef src,
                     bool onlySums) {
    SoftmaxRoutine routine(call, shape, src->dtype);
    const Matrix<Real> dy = routine.LoadRows("grad", grad), y = routine.LoadRows("src", src);
    const Matrix<Real> dx = routine.ResultRows(onlySums ? TensorRef() : dst);
    const Matrix<Real> sums = routine.ResultStatistic("dst", onlySums ? dst : TensorRef(), Overlap::Checked);
    for (uint64_t row = 0; row < shape.rows; ++row) {
        const Real sum = dy.Row(row, shape.used).Dot(y.Row(row, shape.used));
        FillRow(sums, row, sum);
        if (onlySums) continue;
        dx.Row(row).Standardize(dy.Row(row), sum, 1);
        dx.Row(row).Absorb(y.Row(row), BestRowLoops().product);
    }
    routine.Finish();
}

bool AdjustSoftmax(Site site, const SoftmaxShape& shape, TensorRef rows, TensorRef max, uint32_t from, double to) {
    SoftmaxRoutine routine({"AdjustSoftMaxRes", {}, site}, shape, rows->dtype);
    const Matrix<Word> largest = routine.Load<Word>("max", max, routine.GridOf(max));
    const uint64_t wanted = max->dtype == DType::F16 ? from & 0xFFFF : from;
    const Matrix<Real> before = routine.LoadRows("softMaxRes", rows), after = routine.ResultRows(rows);
    bool any = false;
    for (uint64_t row = 0; row < shape.rows; ++row) {
        const bool found = largest(row, 0).bits == wanted;
        any |= found;
        found ? FillRow(after, row, to) : after.Row(row).Assign(before.Row(row));
        after.Row(row).DependOn(Real(0, largest(row, 0).undefined));
    }
    routine.Finish(false);
    return any;
}

}  // namespace opkiln::sim
