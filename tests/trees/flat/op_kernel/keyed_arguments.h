#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

namespace keyed_op {

// clang-format off
ASCENDC_TPL_ARGS_DECL(Keyed,
    ASCENDC_TPL_UINT_DECL(kShift, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 4, 6, 20, 10),
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_INT32, C_DT_FLOAT, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_BOOL_DECL(kNegate, 0, 1));

ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
        ASCENDC_TPL_UINT_SEL(kShift, ASCENDC_TPL_UI_RANGE, 1, 4, 5),
        ASCENDC_TPL_DATATYPE_SEL(T, C_DT_INT32, C_DT_FLOAT),
        ASCENDC_TPL_BOOL_SEL(kNegate, 0)),
    ASCENDC_TPL_ARGS_SEL(
        ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
        ASCENDC_TPL_BOOL_SEL(kNegate, 0, 1),
        ASCENDC_TPL_UINT_SEL(kShift, ASCENDC_TPL_UI_LIST, 10),
        ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT)),
);
// clang-format on

}  // namespace keyed_op
