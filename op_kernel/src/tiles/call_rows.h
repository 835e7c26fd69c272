// What the tables of opkiln/engine/tile_calls.h become in the engine.
#pragma once

#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {

// clang-format off
enum class Form : uint8_t {
    Unary, Negated, Inverted, Binary, BinaryTmp, Ternary, AddsDst, ScalesDst, Scalar, ScalarTmp, ScalarBetween,
    ScalarAddsDst, Partial, ByRow, ByColumn, OfRows, OfColumns, IndexInRows, IndexInColumns
};

namespace formulas {
#define OPKILN_ROW(name) constexpr Formula name = Arithmetic::name;
OPKILN_ROW(Abs) OPKILN_ROW(Not) OPKILN_ROW(Relu) OPKILN_ROW(Exp) OPKILN_ROW(Ln) OPKILN_ROW(Sqrt)
OPKILN_ROW(Rsqrt) OPKILN_ROW(Add) OPKILN_ROW(Sub) OPKILN_ROW(Mul) OPKILN_ROW(Div) OPKILN_ROW(Max) OPKILN_ROW(Min)
OPKILN_ROW(And) OPKILN_ROW(Or) OPKILN_ROW(ShiftLeft) OPKILN_ROW(ShiftRight) OPKILN_ROW(LeakyRelu) OPKILN_ROW(MulAdd)
#undef OPKILN_ROW
constexpr Formula Xor = Special::Xor, Fmod = Special::Fmod, Remainder = Special::Remainder, Power = Special::Power;
}
// clang-format on

struct CallRow {
    const char* name;
    Form form;
    Formula first;
    Arithmetic then;
    uint32_t on2201;
    uint32_t addedOn3510;
};

}  // namespace opkiln::sim::tiles
