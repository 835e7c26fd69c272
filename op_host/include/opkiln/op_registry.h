// What a library's registration macros have recorded. It is written only while the library loads.
#pragma once

#include <vector>

#include "register/op_def.h"

namespace opkiln {

struct OpImpl {
    gert::OpImplRegisterV2::InferShapeKernelFunc inferShape = nullptr;
    gert::OpImplRegisterV2::InferShapeRangeKernelFunc inferShapeRange = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc inferDataType = nullptr;
    gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
    gert::OpImplRegisterV2::TilingParseFunc tilingParse = nullptr;
    void* (*createCompileInfo)() = nullptr;
    void (*deleteCompileInfo)(void*) = nullptr;
    size_t maxTilingDataBytes = 0;
    bool hasRivalTilings = false;
    std::vector<int32_t> inputsRead;
    std::vector<int32_t> outputsShapedByKernel;
    std::vector<ops::OpAttrDef> privateAttrs;
};

struct RegisteredOpDef {
    const char* type;
    ops::OpDef (*make)(const char* type);
};

struct RegisteredSocConfig {
    const char* type;
    const char* soc;
    ops::OpAICoreConfig (*make)();
};

// Null if nothing is registered for the type.
const OpImpl* FindOpImpl(const char* type);
// What IMPL_OP registered for the type, and where that is silent, what its OpDef sets.
OpImpl CompleteOpImpl(const char* type, const ops::OpDef& definition);
const std::vector<RegisteredOpDef>& RegisteredOpDefs();
const std::vector<RegisteredSocConfig>& RegisteredSocConfigs();

}  // namespace opkiln
