#include "opkiln/routines/pointwise.h"

#include "instructions/library_functions.h"
#include "routines/routine.h"

namespace opkiln::sim::pointwise {
namespace {

using namespace types;

struct Row {
    temporary::Pointwise call;
    Support support;
};

namespace rows {
#define OPKILN_ROW(name, form, query, half, single, reusing, ...) \
    constexpr Row name{temporary::Pointwise::name, {__VA_ARGS__}};
OPKILN_POINTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
}  // namespace rows

// `dst` has the source's type unless it holds truth values or a sum.
void RequireResultType(const Routine& routine, const Row& row, DType source, DType result) {
    using Call = temporary::Pointwise;
    const bool tests = row.call == Call::IsInf || row.call == Call::IsNan || row.call == Call::IsFinite;
    const bool logical = row.call == Call::LogicalNot || (row.call >= Call::LogicalAnd && row.call <= Call::LogicalOrs);
    const uint32_t same = 1u << static_cast<int>(source);
    const uint32_t accepted = logical ? Bool : same | (tests ? Bool : 0) | (row.call == Call::Axpy ? F32 : 0);
    RequireType(routine, result, {accepted, accepted});
}

// The operands of a call. The constructor checks and reads them.
class Lanewise : public Routine {
public:
    Lanewise(const Row& row, const RoutineCall& call, const Operands& operands) : Routine(call) {
        const Argument& lead = operands.x.single && operands.y ? operands.y : operands.x;
        RequireType(*this, lead.dtype, row.support);
        RequireResultType(*this, row, lead.dtype, operands.dst->dtype);
        const auto typeSize = static_cast<uint32_t>(BytesOf(lead.dtype));
        grid = Grid::Flat(
            RequireCount("count", operands.count != kWholeTensor ? operands.count : lead.tensor->bytes / typeSize));
        x = Source(operands.y.tensor ? "src0" : "src", operands.x, grid);
        y = Source("src1", operands.y, grid);
        z = Source(operands.z.tensor.ref == operands.dst.ref ? "dst" : "src2", operands.z, grid);
        if (temporary::CopiesOf(row.call, typeSize, true) < temporary::CopiesOf(row.call, typeSize, false))
            Consume("src", operands.x.tensor, grid);
        const temporary::Use use{core.arch,
                                 typeSize,
                                 call.reusesSource,
                                 !IsFloat(lead.dtype),
                                 operands.x.single || operands.y.single,
                                 operands.wholeRange};
        need = temporary::RecipeOf(row.call, use).For(grid.columns * typeSize);
    }

    Packed TargetOf(TensorRef dst) { return Target("dst", dst, grid, Overlap::Lanewise); }

    Grid grid;
    Packed x, y, z;  // absent where the call has no such operand
    temporary::Size need;
};

void Evaluate(RealFormula formula, DType dtype, uint8_t* dst, double* values, const double* const* lanes,
              uint64_t count) {
    const double *x = lanes[0], *y = lanes[1];
    if (formula.loop != nullptr) formula.loop(values, x, y, lanes[2], count);
    for (uint64_t i = 0; formula.loop == nullptr && i < count; ++i) values[i] = formula.function(x[i], y[i]);
    if (formula.loop == nullptr || formula.function == nullptr) return Narrow(dtype, dst, values, count);
    RoundEstimates(formula, dtype, dst, values, x, y, count);
}

void OnValues(const Row& row, const RoutineCall& call, const Operands& operands, RealFormula formula,
              RealFormula second = {}) {
    Lanewise routine(row, call, operands);
    const Packed sources[] = {routine.x, routine.y, routine.z};
    const bool single[] = {operands.x.single, operands.y.single, operands.z.single};
    const std::pair<Packed, RealFormula> results[] = {{routine.TargetOf(operands.dst), formula},
                                                      {routine.TargetOf(operands.secondDst), second}};
    Core& core = routine.core;
    double *const values = NewBatch(core), *const lanes[] = {NewBatch(core), NewBatch(core), NewBatch(core)};
    for (uint64_t first = 0; first < routine.grid.columns; first += kBatch) {
        const uint64_t count = std::min(kBatch, routine.grid.columns - first);
        const auto rest = [&](const Packed& all) { return all.data + first * BytesOf(all.dtype); };
        for (int i = 0; i < 3 && sources[i]; ++i) {
            if (first == 0 || !single[i]) Widen(sources[i].dtype, lanes[i], rest(sources[i]), count);
        }
        for (const auto& [result, how] : results) {
            if (result) Evaluate(how, result.dtype, rest(result), values, lanes, count);
        }
    }
    for (const auto& [result, how] : results) {
        routine.Saturate(result);
        routine.FeedLanes(result, {routine.x, routine.y, routine.z});
    }
    routine.Finish(routine.need);
}

// For integers, since a double cannot hold them all.
void OnWords(const Row& row, const RoutineCall& call, const Operands& operands,
             Word (*formula)(DType, Word, Word, Word)) {
    Lanewise routine(row, call, operands);
    const auto x = routine.Unpacked<Word>(routine.x, routine.grid), y = routine.Unpacked<Word>(routine.y, routine.grid),
               z = routine.Unpacked<Word>(routine.z, routine.grid);
    const auto dst = routine.Result<Word>("dst", operands.dst, routine.grid, Overlap::Lanewise);
    for (uint64_t i = 0; i < dst.Count(); ++i) dst[i] = formula(routine.x.dtype, x[i], y[i], z ? z[i] : Word{});
    routine.Finish(routine.need);
}

// Bits do not mind where their lanes end, so this takes 64 at a time.
template <typename BitFormula>
void OnBits(const Row& row, const RoutineCall& call, const Operands& operands, BitFormula formula) {
    Lanewise routine(row, call, operands);
    const Packed x = routine.x, y = routine.y, dst = routine.TargetOf(operands.dst);
    const auto step = [=](uint64_t at, uint64_t length) {
        const auto read = [=](const uint8_t* plane) {
            return plane ? *reinterpret_cast<const uint64_t*>(plane + at) : 0;
        };
        const Word word = formula(Word{read(x.data), read(x.undefined)}, Word{read(y.data), read(y.undefined)});
        std::memcpy(dst.data + at, &word.bits, length);
        if (dst.undefined != nullptr) std::memcpy(dst.undefined + at, &word.undefined, length);
    };
    const uint64_t bytes = dst.count * BytesOf(dst.dtype), whole = bytes / 8 * 8;
    for (uint64_t at = 0; at < whole; at += 8) step(at, 8);
    if (whole != bytes) step(whole, bytes - whole);
    routine.Finish(routine.need);
}

double DigammaOf(double x) {
    if (x == 0) return std::copysign(HUGE_VAL, -x);
    if (x < 0) return x == std::floor(x) ? NAN : DigammaOf(1 - x) - M_PI / std::tan(M_PI * (x - std::round(x)));
    double sum = 0;
    for (; x < 16; ++x) sum -= 1 / x;
    const double s = 1 / (x * x);
    return sum + std::log(x) - 0.5 / x - s * (1. / 12 - s * (1. / 120 - s * (1. / 252 - s * (1. / 240 - s / 132))));
}

// std::lgamma writes to a global.
double LogGamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

// It wraps. A negative exponent gives 0, unless the base is 1 or -1.
Word WholePower(DType dtype, Word base, Word exponent, Word) {
    uint64_t power = 1;
    for (uint64_t square = base.bits, rest = exponent.bits; rest != 0; rest /= 2, square *= square)
        power *= rest % 2 != 0 ? square : 1;
    const bool vanishes = ValueOf(dtype, exponent).value < 0 && std::fabs(ValueOf(dtype, base).value) != 1;
    return {vanishes ? 0 : power, AnyOf(base.undefined | exponent.undefined)};
}

Word Clamped(DType dtype, Word x, Word least, Word most) {
    uint64_t bits = RankOf(dtype, x.bits) < RankOf(dtype, least.bits) ? least.bits : x.bits;
    if (RankOf(dtype, bits) > RankOf(dtype, most.bits)) bits = most.bits;
    return {bits, AnyOf(x.undefined | least.undefined | most.undefined)};
}

const FormulaLoops& Formulas() { return OPKILN_BEST_LEVEL(FindFormulaLoops)(); }

}  // namespace

#define OPKILN_CALL(name, run, ...) \
    void name(const RoutineCall& call, const Operands& operands) { run(rows::name, call, operands, __VA_ARGS__); }
#define OPKILN_BY_LOOP(name, loop) OPKILN_CALL(name, OnValues, {Formulas().loop})
#define OPKILN_ON_BITS(name, ...) \
    OPKILN_CALL(name, OnBits, [](Word x, [[maybe_unused]] Word y) { return Word{__VA_ARGS__}; })
#define OPKILN_ON_EITHER(name, onFloats, onIntegers)                                    \
    void name(const RoutineCall& call, const Operands& operands) {                      \
        IsFloat(operands.dst->dtype) ? OnValues(rows::name, call, operands, onFloats)   \
                                     : OnWords(rows::name, call, operands, onIntegers); \
    }

#define OPKILN_ROW(name, ...) OPKILN_BY_LOOP(name, name)
OPKILN_FORMULAS(OPKILN_ROW)
#undef OPKILN_ROW
#define OPKILN_ROW(name, ...) OPKILN_CALL(name, OnValues, estimated::name())
OPKILN_UNARY_ESTIMATES(OPKILN_ROW)
#undef OPKILN_ROW

// clang-format off
OPKILN_BY_LOOP(Axpy, Fma)
OPKILN_BY_LOOP(LogicalAnds, LogicalAnd)
OPKILN_BY_LOOP(LogicalOrs, LogicalOr)
OPKILN_BY_LOOP(Round, Rint)

OPKILN_CALL(Digamma, OnValues, {nullptr, OPKILN_FUNCTION(DigammaOf(x))})
OPKILN_CALL(Fmod, OnValues, {nullptr, OPKILN_FUNCTION(std::fmod(x, y))})
OPKILN_CALL(Hypot, OnValues, estimated::Hypot())
OPKILN_CALL(Lgamma, OnValues, {nullptr, OPKILN_FUNCTION(LogGamma(x))})
OPKILN_CALL(SinCos, OnValues, estimated::Sin(), estimated::Cos())

OPKILN_ON_EITHER(Clamp, {Formulas().Clamp}, Clamped)
OPKILN_ON_EITHER(Power, estimated::Power(), WholePower)

// A defined 0 decides And, and a defined 1 decides Or.
OPKILN_ON_BITS(BitwiseAnd, x.bits & y.bits, (x.undefined & (y.undefined | y.bits)) | (y.undefined & x.bits))
OPKILN_ON_BITS(BitwiseOr, x.bits | y.bits, (x.undefined & (y.undefined | ~y.bits)) | (y.undefined & ~x.bits))
OPKILN_ON_BITS(BitwiseNot, ~x.bits, x.undefined)
OPKILN_ON_BITS(BitwiseXor, x.bits ^ y.bits, x.undefined | y.undefined)
OPKILN_ON_BITS(Xor, x.bits ^ y.bits, x.undefined | y.undefined)
// clang-format on

void Where(const RoutineCall& call, const Operands& operands) {
    Lanewise routine(rows::Where, call, operands);
    routine.Choose(routine.TargetOf(operands.dst), routine.z, routine.x, routine.y);
    routine.Finish(routine.need);
}

}  // namespace opkiln::sim::pointwise
