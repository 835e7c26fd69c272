#include "routines/lanes.h"

#include "instructions/lane_arithmetic.h"

namespace opkiln::sim {
namespace {

int64_t SignExtended(uint64_t bits, uint32_t width) {
    return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

void UnpackField(const Matrix<Word>& words, uint64_t Word::* field, DType dtype, const uint8_t* plane) {
    WithWidthOf(dtype, [&](auto zero) {
        for (uint64_t i = 0, count = words.Count(); i < count; ++i)
            words[i].*field = reinterpret_cast<const decltype(zero)*>(plane)[i];
    });
}

void PackField(DType dtype, uint8_t* plane, Matrix<Word> words, uint64_t Word::* field) {
    WithWidthOf(dtype, [=](auto zero) {
        using Element = decltype(zero);
        for (uint64_t i = 0; i < words.Count(); ++i)
            reinterpret_cast<Element*>(plane)[i] = static_cast<Element>(words[i].*field);
    });
}

}  // namespace

void FillLanes(DType dtype, uint8_t* dst, const void* element, uint64_t count) {
    constexpr uint64_t kStep = 64;
    Scalar scalar;
    WithWidthOf(dtype, [&](auto zero) { scalar.bits = *static_cast<const decltype(zero)*>(element); });
    const RepeatedScalar copies(scalar, BitsOf(dtype));
    uint64_t bytes = count * BytesOf(dtype);
    for (; bytes >= kStep; bytes -= kStep, dst += kStep) std::memcpy(dst, copies.Source().data, kStep);
    if (bytes != 0) std::memcpy(dst, copies.Source().data, bytes);
}

void FlagNonZero(uint8_t* flags, DType dtype, const uint8_t* plane, uint64_t count) {
    if (plane == nullptr) return;
    if (BitsOf(dtype) == 4) {
        for (uint64_t i = 0; i < count; ++i) flags[i] |= (plane[i / 2] >> i % 2 * 4 & 0xF) != 0;
        return;
    }
    WithWidthOf(dtype, [=](auto zero) {
        for (uint64_t i = 0; i < count; ++i) flags[i] |= reinterpret_cast<const decltype(zero)*>(plane)[i] != 0;
    });
}

void MakeUndefined(const Packed& lanes, const uint8_t* flags) {
    if (lanes.undefined == nullptr) return;
    if (BitsOf(lanes.dtype) == 4) {
        for (uint64_t i = 0; i < lanes.count; ++i) lanes.undefined[i / 2] |= flags[i] * 0xF << i % 2 * 4;
        return;
    }
    WithWidthOf(lanes.dtype, [=](auto zero) {
        for (uint64_t i = 0; i < lanes.count; ++i)
            reinterpret_cast<decltype(zero)*>(lanes.undefined)[i] |= AnyOf(flags[i]);
    });
}

Real ValueOf(DType dtype, Word word) {
    const auto low = static_cast<uint32_t>(word.bits);
    if (dtype == DType::F32) return {__builtin_bit_cast(float, low), word.undefined};
    if (dtype == DType::F16) return {Half::Format::Decode(low), word.undefined};
    if (dtype == DType::BF16) return {BFloat16::Format::Decode(low), word.undefined};
    if (dtype == DType::F64) return {__builtin_bit_cast(double, word.bits), word.undefined};
    if (IsAmong(dtype, types::kSigned))
        return {static_cast<double>(SignExtended(word.bits, BitsOf(dtype))), word.undefined};
    return {static_cast<double>(word.bits), word.undefined};
}

Word WordOf(DType dtype, Real real) {
    const uint64_t undefined = AnyOf(real.undefined);
    if (!IsFloat(dtype)) return {static_cast<uint64_t>(static_cast<int64_t>(real.value)), undefined};
    if (real.value != real.value) return {dtype == DType::F32 ? 0x7FFFFFFFu : 0x7FFFu, undefined};
    if (dtype == DType::F32) return {__builtin_bit_cast(uint32_t, static_cast<float>(real.value)), undefined};
    return {dtype == DType::F16 ? Half::Format::Encode(real.value) : BFloat16::Format::Encode(real.value), undefined};
}

uint64_t RankOf(DType dtype, uint64_t bits) {
    const uint64_t sign = uint64_t{1} << (BitsOf(dtype) - 1);
    if (IsFloat(dtype)) return bits >= sign ? sign - (bits - sign) : sign + bits;
    return IsAmong(dtype, types::kSigned) ? bits ^ sign : bits;
}

void Widen(DType dtype, double* dst, const uint8_t* src, uint64_t count) {
    if (IsFloat(dtype)) return OPKILN_BEST_LEVEL(FindElementLoops)(dtype)->widen(dst, src, count);
    const auto widen = [=](auto zero) { std::copy_n(reinterpret_cast<const decltype(zero)*>(src), count, dst); };
    if (dtype == DType::F64) return widen(0.0);
    WithWidthOf(dtype, [=](auto zero) {
        IsAmong(dtype, types::kSigned) ? widen(std::make_signed_t<decltype(zero)>{}) : widen(zero);
    });
}

void Narrow(DType dtype, uint8_t* dst, const double* src, uint64_t count) {
    if (const ElementLoops* loops = OPKILN_BEST_LEVEL(FindElementLoops)(dtype)) return loops->narrow(dst, src, count);
    WithWidthOf(dtype, [=](auto zero) {
        using Element = decltype(zero);
        for (uint64_t i = 0; i < count; ++i)
            reinterpret_cast<Element*>(dst)[i] = static_cast<Element>(WordOf(dtype, src[i]).bits);
    });
}

void Unpack(const Matrix<Word>& dst, const Packed& src) {
    UnpackField(dst, &Word::bits, src.dtype, src.data);
    if (src.undefined != nullptr) UnpackField(dst, &Word::undefined, src.dtype, src.undefined);
}

void Pack(const Packed& dst, const Matrix<Word>& src) {
    PackField(dst.dtype, dst.data, src, &Word::bits);
    if (dst.undefined != nullptr) PackField(dst.dtype, dst.undefined, src, &Word::undefined);
}

void Unpack(const Matrix<Real>& dst, const Packed& src) {
    Widen(src.dtype, dst.values, src.data, src.count);
    FlagNonZero(dst.undefined, src.dtype, src.undefined, src.count);
}

void Pack(const Packed& dst, const Matrix<Real>& src) {
    Narrow(dst.dtype, dst.data, src.values, dst.count);
    MakeUndefined(dst, src.undefined);
}

void Matrix<Real>::DependOn(const Matrix& source) const {
    if (source.AnyUndefined()) FlagNonZero(undefined, DType::U8, source.undefined, Count());
}

void Matrix<Real>::Standardize(const Matrix& x, Real offset, Real factor) const {
    BestRowLoops().standardize(values, x.values, offset.value, factor.value, Count());
    std::memmove(undefined, x.undefined, Count());
    DependOn(offset + factor);
}

}  // namespace opkiln::sim
