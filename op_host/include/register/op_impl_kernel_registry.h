#pragma once

#include "register/op_impl_registry.h"

namespace gert {

struct OpImplKernelRegistry {
    // An operator's functions; null where it has none.
    struct OpImplFunctionsV2 {
        OpImplRegisterV2::InferShapeKernelFunc infer_shape;
        OpImplRegisterV2::InferShapeRangeKernelFunc infer_shape_range;
        OpImplRegisterV2::InferDataTypeKernelFunc infer_datatype;
        OpImplRegisterV2::TilingKernelFunc tiling;
        OpImplRegisterV2::KernelFunc tiling_parse;  // takes a TilingParseContext
        void* (*compile_info_creator)();
        void (*compile_info_deleter)(void*);
    };
};

}  // namespace gert
