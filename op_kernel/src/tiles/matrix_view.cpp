#include "tiles/matrix_view.h"

#include <cmath>

#include "instructions/cast_table.h"
#include "instructions/flow.h"
#include "instructions/narrow_conversion.h"
#include "instructions/wide_conversion.h"

namespace opkiln::sim::tiles {
namespace {

__extension__ using Whole = __int128;

// Each row of `shape` is one element, repeated.
void FillRows(uint8_t* to, int64_t toStride, const uint8_t* from, const Matrix& shape) {
    WithSize(shape.Size(), [=, rows = shape.rows, columns = shape.columns, step = shape.rowStep](auto size) mutable {
        using Pair = uint64_t __attribute__((vector_size(16)));
        for (int64_t row = 0; row < rows; ++row, to += toStride, from += step * size) {
            uint64_t word = 0;
            std::memcpy(&word, from, size);
            for (int64_t bits = 8 * size; bits < 64; bits *= 2) word |= word << bits;
            const Pair pair = {word, word};
            const int64_t bytes = columns * size;
            int64_t at = 0;
#pragma GCC unroll 4
            for (; at + 16 <= bytes; at += 16) std::memcpy(to + at, &pair, 16);
            for (; at < bytes; at += size) std::memcpy(to + at, &word, size);
        }
    });
}

void CopyPlane(uint8_t* to, const Matrix& toShape, const uint8_t* from, const Matrix& shape) {
    const int64_t size = shape.Size();
    if (toShape.columnStep != 1 && toShape.rowStep == 1)
        return CopyPlane(to, toShape.Transposed(), from, shape.Transposed());
    if (toShape.columnStep == 1 && shape.columns > 1) {
        const int64_t stride = toShape.rowStep * size;
        if (shape.columnStep == 0) return FillRows(to, stride, from, shape);
        if (shape.columnStep == 1)
            return CopyRows(to, stride, from, shape.rowStep * size, shape.rows, shape.columns * size);
        if (shape.rowStep == 1 && size <= 4)
            return TransposeElements(to, stride, from, shape.columnStep * size, shape.columns, shape.rows, 8 * size);
    }
    WithSize(size, [=](auto each) mutable {
        for (int64_t row = 0; row < shape.rows; ++row, to += toShape.rowStep * each, from += shape.rowStep * each) {
            for (int64_t column = 0; column < shape.columns; ++column)
                std::memcpy(to + column * toShape.columnStep * each, from + column * shape.columnStep * each, each);
        }
    });
}

void FillPlane(uint8_t* to, const Matrix& shape, Scalar value) {
    if (value.bits == 0 && shape.IsPacked()) return void(std::memset(to, 0, shape.Count() * shape.Size()));
    const Matrix source = Matrix::Of(value, shape.dtype).Spread(shape.rows, shape.columns);
    CopyPlane(to, shape, source.bytes.data, source);
}

Number ToInteger(DType dtype, Number value, Rounding rounding, bool saturates) {
    const Number count = std::ldexp(1.0L, static_cast<int>(BitsOf(dtype)));
    const Number least = IsAmong(dtype, types::kSigned) ? -count / 2 : 0;
    if (value != value) return 0;
    value = RoundToWhole(value, rounding);
    return saturates || std::isinf(value) ? std::clamp(value, least, least + count - 1) : std::fmod(value, count);
}

}  // namespace

Number Matrix::Get(int64_t row, int64_t column) const {
    Scalar lane;
    std::memcpy(&lane.bits, At(row, column).data, Size());
    const uint32_t unused = 64 - BitsOf(dtype);
    if (IsAmong(dtype, types::kSigned)) return static_cast<int64_t>(lane.bits << unused) >> unused;
    if (dtype == DType::F32) return lane.As<float>();
    if (dtype == DType::F16) return static_cast<float>(lane.As<Half>());
    if (dtype == DType::BF16) return static_cast<float>(lane.As<BFloat16>());
    if (dtype == DType::F64) return lane.As<double>();
    return dtype >= DType::E4M3 ? Number{DecodeNarrow(MinifloatOf(dtype), lane.As<uint8_t>())} : Number(lane.bits);
}

void Matrix::Put(int64_t row, int64_t column, Number value) const {
    const Scalar lane = dtype == DType::F32    ? Scalar::Of(static_cast<float>(value))
                        : dtype == DType::F16  ? Scalar::Of(Half(value))
                        : dtype == DType::BF16 ? Scalar::Of(BFloat16(value))
                        : dtype == DType::F64  ? Scalar::Of(static_cast<double>(value))
                        : dtype >= DType::E4M3 ? Scalar{EncodeNarrow(MinifloatOf(dtype), static_cast<float>(value))}
                                               : Scalar{static_cast<uint64_t>(static_cast<Whole>(value))};
    std::memcpy(At(row, column).data, &lane.bits, Size());
}

bool Matrix::AnyUndefined() const {
    if (bytes.undefined == nullptr) return false;
    if (IsPacked()) return !AllZero(bytes.undefined, Count() * Size());
    const int64_t run = columnStep == 1 ? columns : 1;
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; column += run) {
            if (!AllZero(At(row, column).undefined, run * Size())) return true;
        }
    }
    return false;
}

void Matrix::MarkUndefined(bool undefined) const {
    if (bytes.undefined != nullptr) FillPlane(bytes.undefined, *this, {undefined ? ~uint64_t{0} : 0});
}

void Matrix::Fill(Scalar value) const {
    FillPlane(bytes.data, *this, value);
    MarkUndefined(false);
}

void Matrix::Take(const Matrix& from) const {
    if (bytes.data != from.bytes.data) CopyPlane(bytes.data, *this, from.bytes.data, from);
    if (from.bytes.undefined == nullptr) return Part(0, 0, from.rows, from.columns).MarkUndefined(false);
    if (bytes.undefined != nullptr) CopyPlane(bytes.undefined, *this, from.bytes.undefined, from);
}

Matrix NewMatrix(Core& core, DType dtype, int64_t rows, int64_t columns, bool mayBeUndefined) {
    Matrix matrix = Matrix::Packed({}, dtype, rows, columns);
    const uint64_t bytes = matrix.Count() * matrix.Size();
    matrix.bytes.data = core.Scratch(bytes);
    if (mayBeUndefined) std::memset(matrix.bytes.undefined = core.Scratch(bytes), 0, bytes);
    return matrix;
}

Matrix Packed(Core& core, const Matrix& matrix) {
    if (matrix.IsPacked()) return matrix.Reshaped(matrix.rows, matrix.columns);
    const Matrix packed = NewMatrix(core, matrix.dtype, matrix.rows, matrix.columns, matrix.bytes.undefined != nullptr);
    packed.Take(matrix);
    return packed;
}

Bytes SplitNibbles(Core& core, const Bytes& pairs, int64_t bytes) {
    const Bytes nibbles = ScratchLike(core, pairs, 2 * bytes);
    MoveBoth(nibbles, pairs, [&](uint8_t* to, const uint8_t* from) {
        for (int64_t lane = 0; lane < 2 * bytes; ++lane) to[lane] = from[lane / 2] >> lane % 2 * 4 & 0xF;
    });
    return nibbles;
}

void JoinNibbles(const Bytes& pairs, const Bytes& nibbles, int64_t bytes) {
    MoveBoth(pairs, nibbles, [&](uint8_t* to, const uint8_t* from) {
        for (int64_t lane = 0; lane < 2 * bytes; ++lane) StoreNibble(to, lane, from[lane] & 0xF);
    });
}

Matrix ConvertedTo(Core& core, DType dtype, const Matrix& matrix, Rounding rounding, bool saturates) {
    const Matrix from = Packed(core, matrix);
    if (from.dtype == dtype) return from;
    // No loop turns floats into bytes. The first step rounds, and the others are exact for all that a byte holds.
    if (from.dtype == DType::F32 && IsAmong(dtype, types::kInt8s) && saturates)
        return ConvertedTo(core, dtype, ConvertedTo(core, DType::F16, ConvertedTo(core, DType::I16, from, rounding)));
    const Matrix to = NewMatrix(core, dtype, from.rows, from.columns, from.bytes.undefined != nullptr);
    FlowLanes(from.bytes.undefined, 8 * from.Size(), to.bytes.undefined, 8 * to.Size(), from.Count());
    const bool whole = IsAmong(dtype, types::kIntegers);
    const auto listed = [&](int arch) {
        return casts::kModes[arch][static_cast<int>(from.dtype)][static_cast<int>(dtype)] != 0;
    };
    if ((listed(0) || listed(1)) && BitsOf(from.dtype) != 4) {
        const int64_t lanes = BitsOf(dtype) == 4 ? CeilTo(from.Count(), 2) : from.Count();
        (whole && !saturates ? WrapLanes : ConvertLanes)(core, from.dtype, dtype, to.bytes.data, from.bytes.data, lanes,
                                                         {rounding, 1, -0.0f});
        if (BitsOf(dtype) == 4)
            std::memcpy(to.bytes.data, SplitNibbles(core, {to.bytes.data, nullptr}, lanes / 2).data, lanes);
        return to;
    }
    for (int64_t lane = 0; lane < from.Count(); ++lane) {
        const Number value = from.Get(0, lane);
        to.Put(0, lane, whole ? ToInteger(dtype, value, rounding, saturates) : value);
    }
    return to;
}

}  // namespace opkiln::sim::tiles
