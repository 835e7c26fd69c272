// The elements of a tile as the instructions work on them: rows and columns, whatever the tile's layout.
#pragma once

#include "instructions/fractals.h"
#include "instructions/lane_arithmetic.h"

namespace opkiln::sim::tiles {

// It holds the value of any element exactly.
using Number = long double;

// Elements of 4 bits have a byte each here. Steps count elements.
struct Matrix {
    static Matrix Packed(Bytes bytes, DType dtype, int64_t rows, int64_t columns) {
        return {bytes, dtype, rows, columns, columns, 1};
    }
    static Matrix Of(Scalar& value, DType dtype) {
        return Packed({reinterpret_cast<uint8_t*>(&value.bits), nullptr}, dtype, 1, 1);
    }

    bool IsPacked() const { return (columnStep == 1 || columns == 1) && (rowStep == columns || rows == 1); }
    int64_t Size() const { return (BitsOf(dtype) + 7) / 8; }
    int64_t Count() const { return rows * columns; }
    Bytes At(int64_t row, int64_t column) const { return bytes + (row * rowStep + column * columnStep) * Size(); }

    Matrix Part(int64_t row, int64_t column, int64_t height, int64_t width) const {
        return {At(row, column), dtype, height, width, rowStep, columnStep};
    }
    Matrix Row(int64_t row) const { return Part(row, 0, 1, columns); }
    Matrix Lane(int64_t row, int64_t column) const { return Part(row, column, 1, 1); }
    Matrix Transposed() const { return {bytes, dtype, columns, rows, columnStep, rowStep}; }
    Matrix TransposedIf(bool does) const { return does ? Transposed() : *this; }
    // Every `step`th column, starting from `first`.
    Matrix Every(int64_t step, int64_t first) const {
        return {At(0, first), dtype, rows, (columns - first + step - 1) / step, rowStep, columnStep * step};
    }
    // A single row or column, repeated.
    Matrix Spread(int64_t height, int64_t width) const {
        return {bytes, dtype, height, width, rows == 1 ? 0 : rowStep, columns == 1 ? 0 : columnStep};
    }
    // Of a packed matrix.
    Matrix Reshaped(int64_t height, int64_t width) const { return Packed(bytes, dtype, height, width); }

    // These two are slow, and not for every element of a tile.
    Number Get(int64_t row, int64_t column) const;
    // Integers keep their low bits.
    void Put(int64_t row, int64_t column, Number value) const;
    bool AnyUndefined() const;
    void MarkUndefined(bool undefined = true) const;
    void Fill(Scalar value) const;
    // Puts `from` at its start.
    void Take(const Matrix& from) const;

    Bytes bytes;
    DType dtype;
    int64_t rows;
    int64_t columns;
    int64_t rowStep;
    int64_t columnStep;
};

// Calls `visit` with the size of an element as a constant.
template <typename Visitor>
void WithSize(int64_t size, Visitor visit) {
    size == 1   ? visit(std::integral_constant<int64_t, 1>())
    : size == 2 ? visit(std::integral_constant<int64_t, 2>())
    : size == 4 ? visit(std::integral_constant<int64_t, 4>())
                : visit(std::integral_constant<int64_t, 8>());
}

// In scratch memory. Its contents are unset, and none is marked undefined.
Matrix NewMatrix(Core& core, DType dtype, int64_t rows, int64_t columns, bool mayBeUndefined);
// The matrix itself if it is packed, and otherwise a copy that is.
Matrix Packed(Core& core, const Matrix& matrix);

// Between two elements to a byte and one.
Bytes SplitNibbles(Core& core, const Bytes& pairs, int64_t bytes);
void JoinNibbles(const Bytes& pairs, const Bytes& nibbles, int64_t bytes);

// Between any two types. The result is packed.
Matrix ConvertedTo(Core& core, DType dtype, const Matrix& matrix, Rounding rounding = Rounding::NearestEven,
                   bool saturates = true);

}  // namespace opkiln::sim::tiles
