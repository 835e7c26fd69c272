#include "tiles/formulas.h"

#include <cmath>

#include "instructions/flow.h"
#include "instructions/library_functions.h"

namespace opkiln::sim::tiles {
namespace {

template <typename T>
T OnIntegers(Special special, T a, T b) {
    const bool byMinusOne = std::is_signed_v<T> && b == T(-1);
    if (special == Special::Power) {
        // It wraps as products do. A negative power of anything but 1 and -1 is 0.
        if (b < T{} && a != 1 && a != T(-1)) return 0;
        uint64_t result = 1, square = static_cast<uint64_t>(a);
        for (auto left = static_cast<uint64_t>(b); left != 0; left >>= 1, square *= square)
            result *= left & 1 ? square : 1;
        return static_cast<T>(result);
    }
    // 64-bit remainders are a routine of their own, which truncates the quotient.
    constexpr bool kWide = sizeof(T) == 8;
    if (b == 0 || byMinusOne) return b == 0 && !kWide ? T(-1) : T{};
    const auto rest = static_cast<T>(a % b);
    const bool floors = special == Special::Remainder && !kWide;
    return floors && rest != 0 && (rest < T{}) != (b < T{}) ? static_cast<T>(rest + b) : rest;
}

double OnFloats(Formula formula, float a, float b) {
    const bool floors = formula.special == Special::Remainder;
    // Unless it is exact, the quotient and the product are each rounded.
    const float rest = formula.exact ? std::fmod(a, b) : a - (floors ? std::floor(a / b) : std::trunc(a / b)) * b;
    return floors && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename T>
void SpecialLoop(Formula formula, uint8_t* dst, const LoopSource* sources, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(T)) {
        const auto lane = [&](int i) {
            return *reinterpret_cast<const T*>(sources[i].data + (at & sources[i].offsetMask));
        };
        T& result = *reinterpret_cast<T*>(dst + at);
        if constexpr (std::is_integral_v<T>) {
            result = OnIntegers(formula.special, lane(0), lane(1));
        } else {
            result = T(OnFloats(formula, static_cast<float>(lane(0)), static_cast<float>(lane(1))));
        }
    }
}

// False if it is none of the types.
template <typename... Types>
bool RunSpecialLoop(Formula formula, const Matrix& dst, const LoopSource* sources) {
    const size_t bytes = dst.Count() * dst.Size();
    return ((dst.dtype == kDTypeOf<Types> && (SpecialLoop<Types>(formula, dst.bytes.data, sources, bytes), true)) ||
            ...);
}

// The bits that either has, less those that both have.
void ExclusiveOr(Core& core, uint8_t* dst, const LoopSource* sources, size_t bytes) {
    const auto loop = [](Arithmetic arithmetic) {
        return OPKILN_BEST_LEVEL(FindArithmeticLoop)(arithmetic, DType::U8);
    };
    uint8_t* const both = core.Scratch(bytes);
    loop(Arithmetic::And)(both, sources, bytes);
    loop(Arithmetic::Or)(dst, sources, bytes);
    const LoopSource terms[] = {{dst, LoopSource::kLanes}, {both, LoopSource::kLanes}};
    loop(Arithmetic::Sub)(dst, terms, bytes);
}

Matrix MatrixOf(const Term& term, const Matrix& like) {
    if (term.matrix.bytes.data != nullptr) return term.matrix;
    return Matrix::Of(const_cast<Scalar&>(term.scalar), like.dtype).Spread(like.rows, like.columns);
}

OPKILN_SIDE_PATH void ComputeWithoutLoop(const Instruction& call, Formula formula, const Matrix& dst,
                                         const Term* const* terms, const LoopSource* sources) {
    if (formula.special == Special::Xor)
        return ExclusiveOr(call.core, dst.bytes.data, sources, dst.Count() * dst.Size());
    if (formula.special == Special::Power && IsAmong(dst.dtype, types::kFloats | types::BF16)) {
        const auto lanes = [&](int i) { return Packed(call.core, MatrixOf(*terms[i], dst)).bytes.data; };
        return ComputeEstimated(call.core, estimated::Power(), dst.dtype, dst.bytes.data, lanes(0), lanes(1),
                                dst.Count());
    }
    const bool remainderOfHalves =
        dst.dtype == DType::F16 && (formula.special == Special::Fmod || formula.special == Special::Remainder);
    if (formula.special != Special::None && !remainderOfHalves &&
        RunSpecialLoop<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, Half, BFloat16, float>(
            formula, dst, sources))
        return;
    if (!remainderOfHalves && OPKILN_BEST_LEVEL(FindArithmeticLoop)(formula.arithmetic, DType::F32) == nullptr)
        call.core.Fail(rules::kUnsupported, call.site, "%s does not take %s", call.name, NameOf(dst.dtype));
    const auto widen = [&](int i) { return ConvertedTo(call.core, DType::F32, MatrixOf(*terms[i], dst)); };
    const Matrix wide = NewMatrix(call.core, DType::F32, dst.rows, dst.columns, false);
    Compute(call, formula, wide, widen(0), widen(1), widen(2));
    const Rounding rounding =
        remainderOfHalves || IsAmong(dst.dtype, types::kIntegers) ? Rounding::Trunc : Rounding::NearestEven;
    std::memcpy(dst.bytes.data, ConvertedTo(call.core, dst.dtype, wide, rounding).bytes.data, dst.Count() * dst.Size());
}

}  // namespace

void Compute(const Instruction& call, Formula formula, const Matrix& dst, const Term& a, const Term& b, const Term& c) {
    const Term* const terms[] = {&a, &b, &c};
    const auto bits = static_cast<uint32_t>(8 * dst.Size());
    const RepeatedScalar scalars[] = {{a.scalar, bits}, {b.scalar, bits}, {c.scalar, bits}};
    LoopSource sources[3];
    for (int i = 0; i < 3; ++i) {
        sources[i] = scalars[i].Source();
        if (terms[i]->matrix.bytes.data == nullptr) continue;
        const Bytes packed = Packed(call.core, terms[i]->matrix).bytes;
        sources[i] = {packed.data, LoopSource::kLanes};
        if (packed.undefined != dst.bytes.undefined)
            FlowLanes(packed.undefined, bits, dst.bytes.undefined, bits, dst.Count());
    }
    const ArithmeticLoop loop = formula.special == Special::None
                                    ? OPKILN_BEST_LEVEL(FindArithmeticLoop)(formula.arithmetic, dst.dtype)
                                    : nullptr;
    loop != nullptr ? loop(dst.bytes.data, sources, dst.Count() * dst.Size())
                    : ComputeWithoutLoop(call, formula, dst, terms, sources);
}

}  // namespace opkiln::sim::tiles
