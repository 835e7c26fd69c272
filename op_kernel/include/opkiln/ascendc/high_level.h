// The high-level API. Each call is a thin template over one of the engine's routines.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "opkiln/ascendc/high_level/parameters.h"
#include "opkiln/ascendc/high_level/single_forms.h"

// Most calls come with and without a temporary buffer, so their one statement is read twice.
#define OPKILN_TMP const LocalTensor<uint8_t>&sharedTmpBuffer,
#define OPKILN_TMP_REF sharedTmpBuffer
#include "opkiln/ascendc/high_level/paired_forms.h"
#undef OPKILN_TMP
#undef OPKILN_TMP_REF

#define OPKILN_TMP
#define OPKILN_TMP_REF opkiln::sim::TensorRef()
#include "opkiln/ascendc/high_level/paired_forms.h"
#undef OPKILN_TMP
#undef OPKILN_TMP_REF
