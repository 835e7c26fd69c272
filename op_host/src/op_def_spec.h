// What the OpDef builder methods record.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opkiln/abi/host.h"
#include "register/op_def.h"

namespace opkiln {

// How a parameter states its dtypes, or its formats.
struct Choices {
    enum class Kind { kUnset, kPerCombination, kList, kFollow };
    Kind kind = Kind::kUnset;
    std::vector<int32_t> values;
    std::string followed;
};

}  // namespace opkiln

namespace ops {

struct OpParamDef::Spec {
    std::string name;
    std::optional<Option> kind;
    opkiln::Choices dtypes;
    opkiln::Choices formats;
    opkiln::Choices scalarDtype;
    std::optional<std::string> shapeFollows;
    std::optional<Option> valueDepend;
    std::optional<std::vector<double>> initialValues;
    bool shapeDependsOnCompute = false;
    OpkilnAclnnForm aclnnForm = OPKILN_ACLNN_TENSOR;
    uint32_t version = 0;
};

struct OpAttrDef::Spec {
    std::string name;
    ge::AscendString publicName;
    bool required = true;
    uint32_t version = 0;
    std::optional<OpkilnAttrKind> kind;
    uint32_t count = 0;
    std::vector<unsigned char> bytes;  // the default, as OpkilnAttr holds it
    std::vector<std::vector<int64_t>> lists;
};

// Lists keep the references that Input() and its like have handed out valid.
struct OpAICoreConfig::Spec {
    std::list<OpParamDef> inputs;
    std::list<OpParamDef> outputs;
    std::map<std::string, std::string> extended;
};

struct OpAICoreDef::Spec {
    gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
    std::vector<std::pair<std::string, OpAICoreConfig>> configs;
};

struct OpDef::Spec {
    std::string type;
    std::list<OpParamDef> inputs;
    std::list<OpParamDef> outputs;
    std::list<OpAttrDef> attrs;
    OpAICoreDef aiCore;
    gert::OpImplRegisterV2::InferShapeKernelFunc inferShape = nullptr;
    gert::OpImplRegisterV2::InferShapeRangeKernelFunc inferShapeRange = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc inferDataType = nullptr;
};

}  // namespace ops
