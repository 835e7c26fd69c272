// Registration of an operator's tiling and inference functions.
#pragma once

#include <initializer_list>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"
#include "securec.h"

namespace opkiln {
struct OpImpl;
}  // namespace opkiln

namespace gert {

enum class TilingPlacement { TILING_ON_HOST = 0, TILING_ON_AICPU = 1 };

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
    using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
    using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
    using KernelFunc = ge::graphStatus (*)(KernelContext*);

    explicit OpImplRegisterV2(const char* opType);

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
    // `maxDataBytes`, if given, limits the tiling data.
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t maxDataBytes = 0);
    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(TilingParseFunc function) {
        return TilingParse(
            function, []() -> void* { return new CompileInfo(); },
            [](void* info) { delete static_cast<CompileInfo*>(info); });
    }
    template <typename CompileInfo>
    OpImplRegisterV2& TilingParse(KernelFunc function) {
        return TilingParse<CompileInfo>(reinterpret_cast<TilingParseFunc>(function));
    }

    // Each takes indexes of the OpDef's inputs whose values host code reads.
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> placements = {});
    // The outputs whose shapes only the kernel knows; inference leaves them to the caller.
    OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> outputs);
    // An attribute after those of the OpDef, which only CANN's graph passes set. Here it keeps this value.
    OpImplRegisterV2& PrivateAttr(const char* name, int64_t value);
    OpImplRegisterV2& PrivateAttr(const char* name, bool value);
    OpImplRegisterV2& PrivateAttr(const char* name, float value);
    OpImplRegisterV2& PrivateAttr(const char* name, const char* value);
    OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<int64_t>& values);
    OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<float>& values);

private:
    OpImplRegisterV2& TilingParse(TilingParseFunc function, void* (*create)(), void (*destroy)(void*));

    opkiln::OpImpl* impl_;
};

}  // namespace gert

#define OPKILN_PASTE_EXPANDED(left, right) left##right
#define OPKILN_PASTE(left, right) OPKILN_PASTE_EXPANDED(left, right)

#define IMPL_OP(opType)                                                                             \
    __attribute__((unused)) static ::gert::OpImplRegisterV2 OPKILN_PASTE(opkilnImpl, __COUNTER__) = \
        ::gert::OpImplRegisterV2(#opType)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
