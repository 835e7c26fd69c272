#include "loops/reals.h"

#include "loops/lane_traits.h"
#include "loops/real_lanes.h"
#include "opkiln/simd/bits.h"
#include "opkiln/simd/resize.h"

namespace opkiln::sim {
namespace {

#define OPKILN_TRUTH(comparison) ((comparison) ? All(1) : All(0))

OPKILN_INLINE Doubles Floor(Doubles x) {
    const Doubles nearest = Nearest(x);
    return nearest > x ? nearest - 1 : nearest;
}

OPKILN_INLINE Doubles Truncated(Doubles x) { return Signed(Floor(Magnitude(x)), x); }

// The series is only for the fraction. Every lane has the same number of terms.
OPKILN_INLINE Doubles TaylorExponential(Doubles x, Doubles terms) {
    if (terms[0] == 0) return Exponential(x);
    const Doubles whole = Floor(x), fraction = Magnitude(x) < kInfinity ? x - whole : All(0);
    Doubles sum = All(1);
    for (double k = terms[0]; k > 0; --k) sum = 1 + sum * (fraction * (1 / k));
    return Exponential(whole) * sum;
}

OPKILN_INLINE Doubles Logistic(Doubles x) { return 1 / (1 + Exponential(-x)); }

// The approximation through tanh.
OPKILN_INLINE Doubles GeluOf(Doubles x) {
    constexpr double kRootOfEightOverPi = 1.5957691216057308;
    return x * Logistic(kRootOfEightOverPi * (x + 0.044715 * x * x * x));
}

// The error function as a parabola that levels off.
OPKILN_INLINE Doubles ParabolicGelu(Doubles x) {
    const Doubles below = AtMost(Magnitude(0.7071 * x) - 1.769, All(0));
    return x * (0.5 + Signed(0.5 - 0.1444 * below * below, x));
}

OPKILN_FORMULAS(OPKILN_FORMULA_LOOP)
OPKILN_FORMULA_LOOP(Clamp, AtMost(AtLeast(x, y), z))

template <typename T>
void WidenLoop(double* dst, const uint8_t* src, size_t count) {
    for (size_t i = 0; i < count; i += kFloatLanes) {
        const Floats x = LanesOf<T>::Get(src + i * sizeof(T));
        Store(dst + i, ToDoubles<0>(x));
        Store(dst + i + kDoubleLanes, ToDoubles<1>(x));
    }
}

// Floats that round to the same T as the doubles times `factor` do.
template <typename T>
OPKILN_INLINE Floats FloatsFor(const double* src, double factor = 1) {
    const auto half = [=](size_t first) __attribute__((always_inline)) {
        const Doubles x = Load<Doubles>(src + first) * factor;
        // Rounding to odd at 13 bits decides nothing for 11 or fewer, and fits a float even where that is subnormal.
        constexpr uint64_t kDropped = (uint64_t{1} << 40) - 1;
        const auto bits = As<DoubleBits>(x);
        return sizeof(T) == 2 ? As<Doubles>((bits | ((bits & kDropped) + kDropped)) & ~kDropped) : x;
    };
    return ToFloats(half(0), half(kDoubleLanes));
}

template <typename T>
void NarrowLoop(uint8_t* dst, const double* src, size_t count) {
    ForEachStep<kFloatLanes * sizeof(T)>(dst, count * sizeof(T),
                                         [=](uint8_t* to, size_t at) __attribute__((always_inline)) {
                                             const Floats x = FloatsFor<T>(src + at / sizeof(T));
                                             if constexpr (std::is_same_v<T, bool>) {
                                                 StoreNarrowed<uint8_t>(to, Convert<Ints>(x));
                                             } else {
                                                 LanesOf<T>::Put(to, WithOneNan(x));
                                             }
                                         });
}

template <typename T>
size_t SettleLoop(uint8_t* dst, const double* estimates, size_t count, uint32_t* open) {
    size_t found = 0;
    ForEachStep<kFloatLanes * sizeof(T)>(
        dst, count * sizeof(T), [&](uint8_t* to, size_t at) __attribute__((always_inline)) {
            const size_t first = at / sizeof(T);
            const auto bound = [&](double factor) __attribute__((always_inline)) {
                uint8_t rounded[kVectorBytes];
                LanesOf<T>::Put(rounded, FloatsFor<T>(estimates + first, factor));
                return LanesOf<T>::Get(rounded);
            };
            const Floats inner = bound(1 - kEstimateMargin), outer = bound(1 + kEstimateMargin);
            LanesOf<T>::Put(to, inner);
            for (uint64_t lanes = BitsOfLanes(inner != outer); __builtin_expect(lanes != 0, 0); lanes &= lanes - 1) {
                const size_t lane = first + __builtin_ctzll(lanes);
                if (lane < count) open[found++] = static_cast<uint32_t>(lane);
            }
        });
    return found;
}

template <typename T>
constexpr ElementLoops kElementLoops = {WidenLoop<T>, NarrowLoop<T>, SettleLoop<T>};

#define OPKILN_GATHERING(name, neutral, formula)    \
    struct name {                                   \
        static constexpr double kNeutral = neutral; \
        template <typename V>                       \
        static OPKILN_INLINE V Of(V a, V b) {       \
            return formula;                         \
        }                                           \
    };
// clang-format off
OPKILN_GATHERING(Sum, -0.0, a + b)
OPKILN_GATHERING(Product, 1, a * b)
OPKILN_GATHERING(Largest, -kInfinity, b != b ? b : b > a ? b : a)
OPKILN_GATHERING(Smallest, kInfinity, b != b ? b : b < a ? b : a)
// clang-format on
#undef OPKILN_GATHERING

// Keeps eight totals, however many registers that takes. `term(zero, i)` gives as many lanes from `i` on as `zero` has.
template <typename Way, typename Term>
OPKILN_INLINE double Gather(size_t count, Term term) {
    constexpr size_t kTotals = 8, kRegisters = kTotals / kDoubleLanes;
    Doubles totals[kRegisters];
#pragma GCC unroll 4
    for (Doubles& total : totals) total = All(Way::kNeutral);
    size_t i = 0;
    for (; i + kTotals <= count; i += kTotals) {
#pragma GCC unroll 4
        for (size_t part = 0; part < kRegisters; ++part)
            totals[part] = Way::Of(totals[part], term(Doubles{}, i + part * kDoubleLanes));
    }
    const auto pair = [&](size_t lane) __attribute__((always_inline)) {
        const Doubles both = totals[lane / kDoubleLanes];
        return Vector<double, 2>{both[lane % kDoubleLanes], both[lane % kDoubleLanes + 1]};
    };
    const auto two = Way::Of(Way::Of(pair(0), pair(2)), Way::Of(pair(4), pair(6)));
    double total = Way::Of(two[0], two[1]);
    for (; i < count; ++i) total = Way::Of(total, term(0.0, i));
    return total;
}

template <typename Way>
double Along(const double* row, size_t count) {
    return Gather<Way>(count, [=](auto zero, size_t i) { return Load<decltype(zero)>(row + i); });
}

template <typename Way>
void Across(double* totals, const double* row, size_t count) {
    for (size_t i = 0; i < count; i += kDoubleLanes)
        Store(totals + i, Way::Of(Load<Doubles>(totals + i), Load<Doubles>(row + i)));
}

template <typename Way>
constexpr GatheringLoops kGatheringLoops = {Along<Way>, Across<Way>};

double Dot(const double* x, const double* y, size_t count) {
    return Gather<Sum>(count,
                       [=](auto zero, size_t i) { return Load<decltype(zero)>(x + i) * Load<decltype(zero)>(y + i); });
}

void Exponentiate(double* dst, const double* x, double offset, size_t count) {
    for (size_t i = 0; i < count; i += kDoubleLanes) Store(dst + i, Exponential(Load<Doubles>(x + i) - offset));
}

void Standardize(double* dst, const double* x, double offset, double factor, size_t count) {
    for (size_t i = 0; i < count; i += kDoubleLanes) Store(dst + i, (Load<Doubles>(x + i) - offset) * factor);
}

}  // namespace

template <>
const FormulaLoops& FindFormulaLoops<kLevel>() {
#define OPKILN_ROW(name, ...) name##Loop,
    static constexpr FormulaLoops kLoops = {OPKILN_FORMULAS(OPKILN_ROW) ClampLoop};
#undef OPKILN_ROW
    return kLoops;
}

template <>
const ElementLoops* FindElementLoops<kLevel>(DType dtype) {
    static constexpr ElementLoops kTruths = {nullptr, NarrowLoop<bool>, nullptr};
    return dtype == DType::F32    ? &kElementLoops<float>
           : dtype == DType::F16  ? &kElementLoops<Half>
           : dtype == DType::BF16 ? &kElementLoops<BFloat16>
           : dtype == DType::Bool ? &kTruths
                                  : nullptr;
}

template <>
const RowLoops& FindRowLoops<kLevel>() {
    static constexpr RowLoops kLoops = {kGatheringLoops<Sum>,
                                        kGatheringLoops<Product>,
                                        kGatheringLoops<Largest>,
                                        kGatheringLoops<Smallest>,
                                        Dot,
                                        Exponentiate,
                                        Standardize};
    return kLoops;
}

}  // namespace opkiln::sim
