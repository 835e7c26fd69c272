#include "opkiln/routines/normalization.h"

#include "routines/routine.h"

namespace opkiln::sim {
namespace {

constexpr Support kFloatsOnly = {types::kFloats, types::kFloats};
constexpr Support kWithBFloat16 = {types::kFloats, types::kFloats | types::BF16};

struct Moments {
    Real mean;
    Real variance;
};

// Without `centers` the mean is taken to be 0. `deviations` is room for as many lanes as the set has.
Moments MomentsOf(const Matrix<Real>& set, const Matrix<Real>& deviations, bool centers = true) {
    const auto count = static_cast<double>(set.Count());
    const Real mean = centers ? set.Gathered(BestRowLoops().sum) / count : 0;
    deviations.Standardize(set, mean, 1);
    return {mean, deviations.Dot(deviations) / count};
}

// Only float sources have room for what a device keeps in them.
void ConsumeFloats(Routine& routine, const char* role, TensorRef source, Grid grid) {
    if (source->dtype == DType::F32) routine.Consume(role, source, grid);
}

// The operands of a normalisation that has `sets` sets of elements, and `weights` elements of gamma and beta.
struct Normalizer {
    Normalizer(Routine& routine, const Normalization& given, Grid grid, uint64_t sets, uint64_t weights)
        : operands(given) {
        RequireType(routine, operands.src->dtype, operands.twoAxes ? kWithBFloat16 : kFloatsOnly);
        // Arch 3510 reaches the statistics of a single row at any address.
        const uint32_t alignment = routine.core.arch == 3510 && sets == 1 ? 2 : kBlockBytes;
        x = routine.Load<Real>("src", operands.src, grid);
        const auto addend = routine.Load<Real>("gx", operands.addend, grid);
        for (uint64_t i = 0; addend && i < x.Count(); ++i) x[i] = x[i] * operands.alpha + addend[i];
        gamma = routine.Load<Real>("gamma", operands.gamma, Grid::Flat(weights));
        beta = routine.Load<Real>("beta", operands.beta, Grid::Flat(weights));
        givenMean = routine.Load<Real>("inputMean", operands.givenMean, Grid::Flat(sets), alignment);
        givenVariance = routine.Load<Real>("inputVariance", operands.givenVariance, Grid::Flat(sets), alignment);
        ConsumeFloats(routine, "src", operands.src, grid);
        y = routine.Result<Real>("dst", operands.dst, grid, Overlap::Lanewise);
        mean = routine.Result<Real>("mean", operands.mean, Grid::Flat(sets), Overlap::Never, alignment);
        spread = routine.Result<Real>(operands.givesVariance ? "variance" : "rstd", operands.spread, Grid::Flat(sets),
                                      Overlap::Lanewise, alignment);
    }

    // Starts on a set.
    void Use(uint64_t set, Moments moments) {
        center = moments.mean;
        scale = RsqrtOf(moments.variance + operands.epsilon);
        if (mean) mean[set] = center;
        if (spread) spread[set] = operands.givesVariance ? moments.variance : scale;
    }

    // Each lane has a weight of its own.
    void Normalize(const Matrix<Real>& to, const Matrix<Real>& from) const {
        to.Standardize(from, center, scale);
        if (gamma) to.Absorb(gamma, BestRowLoops().product);
        if (beta) to.Absorb(beta, BestRowLoops().sum);
    }

    const Normalization& operands;
    Matrix<Real> x, gamma, beta, givenMean, givenVariance, y, mean, spread;
    Real center, scale;
};

}  // namespace

void NormalizeRows(const RoutineCall& call, const Normalization& operands, const PaddedRows& shape) {
    Routine routine(call);
    routine.RequireRows(shape, operands.src->dtype);
    const Grid grid = operands.twoAxes ? Grid::Used(shape) : Grid::Whole(shape);
    Normalizer rows(routine, operands, grid, shape.rows, grid.columns);
    const auto deviations = routine.Spare<Real>(1, shape.used);
    for (uint64_t row = 0; row < shape.rows; ++row) {
        rows.Use(row, rows.givenMean ? Moments{rows.givenMean[row], rows.givenVariance[row]}
                                     : MomentsOf(rows.x.Row(row, shape.used), deviations, operands.centers));
        rows.Normalize(rows.y.Row(row), rows.x.Row(row));
    }
    routine.Finish(temporary::ByRows(routine.core.arch, shape.rows, shape.used));
}

void NormalizeColumns(const RoutineCall& call, const Normalization& operands, uint64_t rows, uint64_t columns) {
    Routine routine(call);
    routine.RequireRows({rows, columns, columns}, operands.src->dtype);
    Normalizer batch(routine, operands, {rows, columns, columns}, columns, rows);
    const auto set = routine.Spare<Real>(1, rows), deviations = routine.Spare<Real>(1, rows);
    for (uint64_t column = 0; column < columns; ++column) {
        for (uint64_t row = 0; row < rows; ++row) set[row] = batch.x(row, column);
        batch.Use(column, MomentsOf(set, deviations));
        batch.Normalize(set, set);
        for (uint64_t row = 0; row < rows; ++row) batch.y(row, column) = set[row];
    }
    routine.Finish(temporary::ByRepeats(rows * columns));
}

void NormalizeGroups(const RoutineCall& call, const Normalization& operands, const PaddedRows& shape, uint64_t channels,
                     uint64_t groups) {
    Routine routine(call);
    routine.RequireRows(shape, operands.src->dtype);
    routine.RequireRange("group count", static_cast<int64_t>(groups), 1, static_cast<int64_t>(channels));
    routine.RequireMultiple("channel count", channels, groups);
    const uint64_t sets = shape.rows / channels * groups, perSet = channels / groups * shape.used;
    Normalizer group(routine, operands, Grid::Used(shape), sets, channels);
    const auto deviations = routine.Spare<Real>(1, perSet);
    for (uint64_t row = 0, perGroup = channels / groups; row < sets * perGroup; ++row) {
        if (row % perGroup == 0)
            group.Use(row / perGroup, MomentsOf(group.x.Part(row * shape.used, perSet), deviations));
        const Matrix<Real> y = group.y.Row(row);
        y.Standardize(group.x.Row(row), group.center, group.scale * group.gamma[row % channels]);
        y.Standardize(y, -1 * group.beta[row % channels], 1);
    }
    routine.Finish(temporary::ByRepeats(shape.rows * shape.used));
}

void InputGradient(const RoutineCall& call, const LayerNormGradient& operands, const PaddedRows& shape) {
    Routine routine(call);
    RequireType(routine, operands.x->dtype, kFloatsOnly);
    routine.RequireRows(shape, operands.x->dtype);
    const Grid grid = Grid::Whole(shape);
    const auto dy = routine.Load<Real>("dy", operands.dy, grid), x = routine.Load<Real>("x", operands.x, grid);
    const auto variance = routine.Load<Real>("variance", operands.variance, Grid::Flat(shape.rows));
    const auto mean = routine.Load<Real>("mean", operands.mean, Grid::Flat(shape.rows));
    const auto gamma = routine.Load<Real>("gamma", operands.gamma, Grid::Flat(shape.columns));
    ConsumeFloats(routine, "x", operands.x, grid);
    const auto dx = routine.Result<Real>("pdX", operands.dx, grid, Overlap::Lanewise);
    const auto normalized = routine.Result<Real>("resForGamma", operands.normalized, grid, Overlap::Lanewise);
    const auto length = static_cast<double>(shape.used);
    const RowLoops& loops = BestRowLoops();
    for (uint64_t row = 0; row < shape.rows; ++row) {
        const Real rstd = RsqrtOf(variance[row] + operands.epsilon);
        const Matrix<Real> unit = normalized.Row(row), used = dy.Row(row, shape.used), result = dx.Row(row);
        unit.Standardize(x.Row(row), mean[row], rstd);
        dy.Row(row).Absorb(gamma, loops.product);
        const Real level = used.Gathered(loops.sum) / length, slope = used.Dot(unit.Part(0, shape.used)) / length;
        // It is 0 if the given mean is the row's own.
        const Real drift = unit.Part(0, shape.used).Gathered(loops.sum) / length;
        result.Standardize(unit, drift, -1 * slope);
        result.Absorb(dy.Row(row), loops.sum);
        result.Standardize(result, level, rstd);
    }
    routine.Finish(temporary::ByRows(routine.core.arch, shape.rows, shape.columns));
}

void WeightGradients(const RoutineCall& call, TensorRef dGamma, TensorRef dBeta, TensorRef normalized, TensorRef dy,
                     const PaddedRows& shape) {
    Routine routine(call);
    RequireType(routine, dy->dtype, kFloatsOnly);
    routine.RequireRows(shape, dy->dtype);
    const auto x = routine.Load<Real>("resForGamma", normalized, Grid::Whole(shape));
    const auto slope = routine.Load<Real>("dy", dy, Grid::Whole(shape));
    ConsumeFloats(routine, "dy", dy, Grid::Whole(shape));
    const auto gamma = routine.Result<Real>("pdGamma", dGamma, Grid::Flat(shape.columns));
    const auto beta = routine.Result<Real>("pdBeta", dBeta, Grid::Flat(shape.columns));
    x.Absorb(slope, BestRowLoops().product);
    for (uint64_t row = 0; row < shape.rows; ++row) {
        gamma.Absorb(x.Row(row), BestRowLoops().sum);
        beta.Absorb(slope.Row(row), BestRowLoops().sum);
    }
    routine.Finish(temporary::ByRows(routine.core.arch, shape.rows, shape.columns));
}

void UpdateWelford(const RoutineCall& call, const Welford& operands, TensorRef samples, const PaddedRows& shape,
                   float weight, bool keepsRest) {
    Routine routine(call);
    RequireType(routine, samples->dtype, kWithBFloat16);
    RequireType(routine, operands.mean->dtype, {types::F32, types::F32});
    routine.RequireRange("rnLength", static_cast<int64_t>(shape.rows), 1, 1);
    routine.RequireRows(shape, samples->dtype);
    const Grid grid = Grid::Flat(keepsRest ? shape.columns : shape.used);
    const auto x = routine.Load<Real>("x", samples, Grid::Used(shape));
    const auto inMean = routine.Load<Real>("inputMean", operands.earlierMean, grid);
    const auto inSquares = routine.Load<Real>("inputVariance", operands.earlierSquares, grid);
    ConsumeFloats(routine, "x", samples, Grid::Used(shape));
    const auto mean = routine.Result<Real>("outputMean", operands.mean, grid, Overlap::Lanewise);
    const auto squares = routine.Result<Real>("outputVariance", operands.squares, grid, Overlap::Lanewise);
    mean.Assign(inMean);
    squares.Assign(inSquares);
    // The squares must see the mean as it is stored, so every step is rounded.
    for (uint64_t i = 0; i < shape.used; ++i) {
        const auto sample = static_cast<float>(x.values[i]), before = static_cast<float>(inMean.values[i]);
        const float deviation = sample - before, after = before + deviation * weight;
        mean.values[i] = after;
        squares.values[i] += deviation * (sample - after);
    }
    mean.Part(0, shape.used).DependOn(x);
    squares.Part(0, shape.used).DependOn(mean.Part(0, shape.used));
    routine.Finish(temporary::ByRepeats(shape.used));
}

void FinishWelford(const RoutineCall& call, const Welford& operands, const WelfordCounts& given) {
    Routine routine(call);
    routine.RequireMultiple("abLength", given.lanes, PerBlock(DType::F32));
    const Grid grid = Grid::Flat(given.lanes);
    const auto means = routine.Load<Real>("inputMean", operands.earlierMean, grid);
    const auto squares = routine.Load<Real>("inputVariance", operands.earlierSquares, grid);
    const auto counts = routine.Load<Real>("counts", given.counts, grid);
    const auto countOf = [&](uint64_t i) {
        return counts ? Real(counts[i]) : Real(i < given.headLanes ? given.head : given.tail);
    };
    const auto mean = routine.Result<Real>("outputMean", operands.mean, Grid::Flat(1))[0];
    const auto variance = routine.Result<Real>("outputVariance", operands.squares, Grid::Flat(1))[0];
    for (uint64_t i = 0; i < given.lanes; ++i) mean += countOf(i) * means[i] * given.meanFactor;
    for (uint64_t i = 0; i < given.lanes; ++i)
        variance += (squares[i] + countOf(i) * (means[i] - mean) * (means[i] - mean)) * given.varianceFactor;
    routine.Finish(temporary::ByRepeats(given.lanes));
}

}  // namespace opkiln::sim
