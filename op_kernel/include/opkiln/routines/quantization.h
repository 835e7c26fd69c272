#pragma once

#include "opkiln/engine/cast.h"
#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

// Which elements share a scale and an offset.
struct ScaleSharing {
    enum Policy { Tensor, Channel, Token, Group };

    Policy policy;
    bool groupsRows = false;
    uint64_t groupSize = 0;
};

struct Scaling {
    // src * scale + offset; src * scale; (src + offset) * scale.
    enum Kind { Quantize, Dequantize, AntiQuantize };

    Kind kind;
    TensorRef dst;
    TensorRef src;
    Argument scale;
    Argument offset;  // may be absent
    PaddedRows shape;
    ScaleSharing sharing;
    bool inHalves = false;  // each step is rounded to half, not to float
    RoundMode rounding = RoundMode::CAST_RINT;
};

void Rescale(const RoutineCall& call, const Scaling& scaling);
// So many elements as whole rows of `columns`.
PaddedRows RowsOf(const RoutineCall& call, int64_t count, int64_t columns);
// The source is [k, n], or [n, k] if transposed. A tensor of scales has `groups` of them along k.
Scaling AntiQuantization(const RoutineCall& call, TensorRef dst, TensorRef src, const Argument& scale,
                         const Argument& offset, uint32_t k, uint32_t groups, bool transposed);

}  // namespace opkiln::sim
