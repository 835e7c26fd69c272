// A library as a tree's tests load it: one operator, and the pure helpers behind C functions for Python to call.
#include "ascendc/host_api/tiling/template_argument.h"
#include "infershape_reduce_util.h"
#include "op_common/op_host/util/math_util.h"
#include "op_host/util/bfloat16.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "util/fp16.h"
#include "util/platform_util.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

using namespace Ops::Base;

namespace {

struct CompileInfo {
    uint32_t cores = 7;
};

ge::graphStatus Parse(gert::TilingParseContext* context) {
    context->GetCompiledInfo<CompileInfo>()->cores = GetAivCoreNum(context) + std::atoi(context->GetCompiledJson());
    return ge::GRAPH_SUCCESS;
}

// The platform comes from the manager, so the test program's call has to be this library's too.
ge::graphStatus Tile(gert::TilingContext* context) {
    return context->SetBlockDim(platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv());
}

}  // namespace

IMPL_OP_OPTILING(Loaded).Tiling(Tile).TilingParse<CompileInfo>(Parse);
IMPL_OP_INFERSHAPE(Loaded).InferShape(InferShape4Reduce).InferOutDataTypeSameWithFirstInput();

namespace ops {
struct Defined : OpDef {
    explicit Defined(const char* name) : OpDef(name) { SetInferShape(InferShape4Reduce).AICore().SetTiling(Tile); }
};
OP_ADD(Defined);
}  // namespace ops

// clang-format off
namespace mixed {
ASCENDC_TPL_ARGS_DECL(Mixed,
    ASCENDC_TPL_DATATYPE_DECL(type, C_DT_FLOAT, C_DT_BF16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(listed, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 30, 10, 20),
    ASCENDC_TPL_BOOL_DECL(flag, 0, 1),
    ASCENDC_TPL_UINT_DECL(ranged, 3, ASCENDC_TPL_UI_RANGE, 2, 4, 6, 0, 1),
    ASCENDC_TPL_FORMAT_DECL(format, C_FORMAT_ND, C_FORMAT_FRACTAL_NZ, ASCENDC_TPL_OUTPUT(0)),
    ASCENDC_TPL_UINT_DECL(both, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 5, 7, 100, 2),
    ASCENDC_TPL_KERNEL_TYPE_DECL(cores, ASCENDC_TPL_AIV_ONLY, ASCENDC_TPL_MIX_AIC_1_2),
);
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY), ASCENDC_TPL_BOOL_SEL(flag, 0)));
EXPORT uint64_t mixed_key(const int64_t* v) { return GET_TPL_TILING_KEY(v[0], v[1], v[2] != 0, v[3], v[4], v[5], v[6]); }
}  // namespace mixed

namespace wide {
ASCENDC_TPL_ARGS_DECL(Wide, ASCENDC_TPL_UINT_DECL(low, 63, ASCENDC_TPL_UI_LIST, 0), ASCENDC_TPL_BOOL_DECL(top, 0, 1),
    ASCENDC_TPL_DTYPE_DECL(beyond, 0));
EXPORT uint64_t wide_key(bool all) { return all ? GET_TPL_TILING_KEY(0, 1, 0) : GET_TPL_TILING_KEY(0, 1); }
}  // namespace wide
// clang-format on

// The rank, or -1 if the reduction is refused.
EXPORT int64_t reduce(int64_t* dims, int64_t rank, int64_t* axes, int32_t count, bool keepDims) {
    gert::Shape shape;
    for (int64_t axis = 0; axis < rank; ++axis) shape.AppendDim(dims[axis]);
    const gert::Tensor tensor({{count}, {count}}, {}, gert::kOnHost, ge::DT_INT64, axes);
    if (ReduceDims<int64_t>(&shape, &tensor, count, keepDims, &shape) != ge::GRAPH_SUCCESS) return -1;
    std::copy_n(&shape[0], shape.GetDimNum(), dims);
    return static_cast<int64_t>(shape.GetDimNum());
}

EXPORT bool split(int64_t length, int32_t number, bool byParts, int64_t* out) {
    SplitResult result;
    const bool done = (byParts ? SplitIntoEqualByParts : SplitIntoEqualByFactor)(length, number, result);
    out[0] = result.splitCount;
    out[1] = result.splitFactor;
    out[2] = result.splitTailFactor;
    return done;
}

EXPORT uint64_t last_pow2(uint64_t n) { return LastPow2(n); }

EXPORT void narrow(const float* values, size_t count, uint16_t* halves, uint16_t* brains) {
    for (size_t index = 0; index < count; ++index) {
        halves[index] = fp16_t(values[index]).val;
        brains[index] = bfloat16(values[index]).value;
    }
}

EXPORT void widen_all(float* halves, int8_t* integers, float* brains) {
    for (uint32_t index = 0; index <= UINT16_MAX; ++index) {
        const auto bits = static_cast<uint16_t>(index);
        halves[bits] = fp16_t(bits);
        integers[bits] = fp16_t(bits);
        brains[bits] = bfloat16(bits, bfloat16::from_bits());
    }
}
