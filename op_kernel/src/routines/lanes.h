// The forms in which routines hold elements: packed as in memory, as words, and as doubles.
#pragma once

#include <cmath>
#include <cstring>

#include "instructions/support.h"
#include "loops/reals.h"

namespace opkiln::sim {

namespace types {
inline constexpr uint32_t kWholeNumbers = kIntegers & ~I4;
inline constexpr uint32_t kNumbers = kWholeNumbers | kFloats | BF16;
}  // namespace types

constexpr bool IsFloat(DType dtype) { return IsAmong(dtype, types::kFloats | types::BF16); }
constexpr uint64_t BytesOf(DType dtype) { return BitsOf(dtype) / 8; }
constexpr uint64_t PerBlock(DType dtype) { return kBlockBytes * 8 / BitsOf(dtype); }

// Calls `visit` with a zero of the unsigned type that is as wide as an element of a byte or more.
template <typename Visitor>
void WithWidthOf(DType dtype, Visitor visit) {
    const uint32_t bits = BitsOf(dtype);
    bits == 8 ? visit(uint8_t{}) : bits == 16 ? visit(uint16_t{}) : bits == 32 ? visit(uint32_t{}) : visit(uint64_t{});
}

// Elements without gaps. `undefined` is as in an Operand.
struct Packed {
    explicit operator bool() const { return data != nullptr; }

    uint8_t* data = nullptr;
    uint8_t* undefined = nullptr;
    DType dtype = DType::Other;
    uint64_t count = 0;
};

// Calls `move(to, from)` for the data, and for the undefined bits if there are any.
template <typename Move>
void ForEachPlane(const Packed& dst, const Packed& src, Move move) {
    move(dst.data, src.data);
    if (src.undefined != nullptr) move(dst.undefined, src.undefined);
}

// Writes the element at `element` so many times.
void FillLanes(DType dtype, uint8_t* dst, const void* element, uint64_t count);

// A byte for each lane: 1 is set where `plane` is not zero. A null plane sets none.
void FlagNonZero(uint8_t* flags, DType dtype, const uint8_t* plane, uint64_t count);
// Makes the flagged lanes wholly undefined.
void MakeUndefined(const Packed& lanes, const uint8_t* flags);

// The bits of an element, and those of them that are undefined.
struct Word {
    uint64_t bits = 0;
    uint64_t undefined = 0;
};

// Every bit, if any is set.
constexpr uint64_t AnyOf(uint64_t undefined) { return undefined != 0 ? ~uint64_t{0} : 0; }

// The value of an element. It is rounded once, when it is stored.
struct Real {
    Real(double number = 0, uint64_t doubt = 0) : value(number), undefined(doubt != 0) {}

    double value;
    uint8_t undefined;
};

#define OPKILN_ROW(op)                                                                                      \
    inline Real operator op(Real a, Real b) { return Real(a.value op b.value, a.undefined | b.undefined); } \
    inline Real& operator op##=(Real & a, Real b) { return a = a op b; }
OPKILN_ROW(+)
OPKILN_ROW(-)
OPKILN_ROW(*)
OPKILN_ROW(/)
#undef OPKILN_ROW

inline Real ExpOf(Real x) { return {std::exp(x.value), x.undefined}; }
inline Real RsqrtOf(Real x) { return {1 / std::sqrt(x.value), x.undefined}; }
inline Real AsFloat(Real x) { return {static_cast<float>(x.value), x.undefined}; }
// NaN wins.
inline Real Larger(Real a, Real b) {
    return Real(a.value < b.value || b.value != b.value ? b.value : a.value, a.undefined | b.undefined);
}

Real ValueOf(DType dtype, Word word);
// Floats are rounded to nearest even. Integers must be whole and in range.
Word WordOf(DType dtype, Real real);
// Rises with the value, and is the same for both zeros. A NaN lies beyond the infinity of its sign.
uint64_t RankOf(DType dtype, uint64_t bits);

// As ValueOf and WordOf, for elements of a byte or more.
void Widen(DType dtype, double* dst, const uint8_t* src, uint64_t count);
void Narrow(DType dtype, uint8_t* dst, const double* src, uint64_t count);

// Lanes in scratch memory, row after row without gaps.
template <typename Lane>
struct Matrix {
    Lane& operator[](uint64_t index) const { return lanes[index]; }
    Lane& operator()(uint64_t row, uint64_t column) const { return lanes[row * columns + column]; }
    explicit operator bool() const { return lanes != nullptr; }
    uint64_t Count() const { return rows * columns; }

    Lane* lanes = nullptr;
    uint64_t rows = 0;
    uint64_t columns = 0;
};

void Unpack(const Matrix<Word>& dst, const Packed& src);
void Pack(const Packed& dst, const Matrix<Word>& src);

inline const RowLoops& BestRowLoops() { return OPKILN_BEST_LEVEL(FindRowLoops)(); }

// The values lie apart from the flags, so that SIMD loops can work on them.
template <>
struct Matrix<Real> {
    struct Lane {
        operator Real() const { return {value, undefined}; }
        void operator=(Real real) const { value = real.value, undefined = real.undefined; }
        void operator=(const Lane& other) const { *this = Real(other); }
        void operator+=(Real real) const { *this = *this + real; }

        double& value;
        uint8_t& undefined;
    };

    Lane operator[](uint64_t index) const { return {values[index], undefined[index]}; }
    Lane operator()(uint64_t row, uint64_t column) const { return (*this)[row * columns + column]; }
    explicit operator bool() const { return values != nullptr; }
    uint64_t Count() const { return rows * columns; }
    Matrix Part(uint64_t first, uint64_t count) const { return {values + first, undefined + first, 1, count}; }
    Matrix Row(uint64_t row) const { return Part(row * columns, columns); }
    Matrix Row(uint64_t row, uint64_t count) const { return Part(row * columns, count); }

    bool AnyUndefined() const { return std::memchr(undefined, 1, Count()) != nullptr; }
    Real Gathered(const GatheringLoops& way) const { return {way.along(values, Count()), AnyUndefined()}; }
    Real Dot(const Matrix& other) const {
        return {BestRowLoops().dot(values, other.values, Count()), AnyUndefined() || other.AnyUndefined()};
    }
    void Assign(const Matrix& other) const {
        std::memmove(values, other.values, Count() * sizeof(double));
        std::memmove(undefined, other.undefined, Count());
    }
    // Notes that a lane of `source` feeds the same lane here, or that one value feeds them all.
    void DependOn(const Matrix& source) const;
    void DependOn(Real source) const {
        if (source.undefined) std::memset(undefined, 1, Count());
    }
    // These two may spoil the values that follow, up to the next multiple of 8.
    void Absorb(const Matrix& other, const GatheringLoops& way) const {
        way.across(values, other.values, Count());
        DependOn(other);
    }
    // Becomes (x - offset) * factor.
    void Standardize(const Matrix& x, Real offset, Real factor) const;

    double* values = nullptr;
    uint8_t* undefined = nullptr;
    uint64_t rows = 0;
    uint64_t columns = 0;
};

void Unpack(const Matrix<Real>& dst, const Packed& src);
void Pack(const Packed& dst, const Matrix<Real>& src);

}  // namespace opkiln::sim
