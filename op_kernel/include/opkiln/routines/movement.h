// Routines that move, choose or make elements.
#pragma once

#include "opkiln/engine/transpose.h"
#include "opkiln/high_level/options.h"
#include "opkiln/routines/arguments.h"

namespace opkiln::sim {

// `axis` is the one that may grow, or -1 for any.
void Broadcast(const RoutineCall& call, TensorRef dst, TensorRef src, const uint32_t* dstShape,
               const uint32_t* srcShape, int64_t rank, int axis);
void PadRows(const RoutineCall& call, TensorRef dst, TensorRef src, const PaddedRows& shape, uint32_t left,
             uint32_t right, Scalar value);
void TrimRows(const RoutineCall& call, TensorRef dst, TensorRef src, uint64_t rows, uint64_t columns, uint32_t right);
void Permute(const RoutineCall& call, TensorRef dst, TensorRef src, TransposeType type, const uint32_t (&shape)[4]);
// `shape` is that of the side in NCDHW.
void ChangeFormat(const RoutineCall& call, TensorRef dst, TensorRef src, AscendC::TransDataConfig formats,
                  const int64_t (&shape)[5]);

struct MaskedRows {
    uint32_t rows;
    uint32_t columns;
    uint32_t maskColumns;
};

// `mode` is DropOut's.
void DropOut(const RoutineCall& call, TensorRef dst, TensorRef src, TensorRef mask, const MaskedRows& shape, float keep,
             uint32_t mode);
void SelectByMask(const RoutineCall& call, TensorRef dst, const Argument& ifZero, const Argument& otherwise,
                  TensorRef mask, const MaskedRows& shape);

void FillProgression(const RoutineCall& call, TensorRef dst, Scalar first, Scalar step, int64_t count);
// The result is packed. Only the counter skips from `shape.used` to `shape.columns`.
void FillRandom(Site site, TensorRef dst, int rounds, const uint32_t* key, const uint32_t* counter,
                const PaddedRows& shape, bool strided);

}  // namespace opkiln::sim
