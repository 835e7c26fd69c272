// Arithmetic on matrices, lane by lane.
#pragma once

#include "tiles/matrix_view.h"

namespace opkiln::sim::tiles {

// What the engine has no loop for.
enum class Special : uint8_t { None, Xor, Fmod, Remainder, Power };

struct Formula {
    constexpr Formula(Arithmetic given) : arithmetic(given) {}
    constexpr Formula(Special given) : special(given) {}

    Arithmetic arithmetic = Arithmetic::Identity;
    Special special = Special::None;
    bool exact = false;  // whether a remainder of floats is the true one
};

// A matrix, or one value for every lane.
struct Term {
    Term() {}
    Term(const Matrix& given) : matrix(given) {}
    Term(Scalar given) : scalar(given) {}

    Matrix matrix{};
    Scalar scalar;
};

// `dst` is packed, and may be one of the terms. They have its type and shape.
void Compute(const Instruction& call, Formula formula, const Matrix& dst, const Term& a, const Term& b = {},
             const Term& c = {});

}  // namespace opkiln::sim::tiles
