// An operator's definition. Methods with a body here concern only CANN's graph compiler, aclnn generator or
// documentation generator; they are accepted and change nothing that opkiln does.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "opkiln/boxed.h"
#include "register/op_impl_registry.h"

namespace ge {
class Operator;
}

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator& op, ge::AscendString& result);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator& op, const ge::AscendString& config,
                                                  ge::AscendString& result);
}  // namespace optiling

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class FollowType : uint32_t { ALL = 0, DTYPE = 1, FORMAT = 2, SHAPE = 3 };
enum class DependScope : uint32_t { ALL = 0, TILING = 1 };
enum class FormatCheckOption : uint32_t { DEFAULT = 0, STRICT = 1 };
enum class CommentSection : uint32_t { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType : uint32_t { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

// An output's initial value.
struct ScalarVar {
    ScalarVar() = default;
    template <typename Number, typename = typename std::enable_if<std::is_arithmetic<Number>::value>::type>
    ScalarVar(ScalarType type, Number number) : scalar_type(type), value(static_cast<double>(number)) {}

    ScalarType scalar_type = ScalarType::UINT64;
    double value = 0;
};

class OpParamDef {
public:
    explicit OpParamDef(const char* name);

    OpParamDef& ParamType(Option kind);
    // One entry per combination.
    OpParamDef& DataType(std::vector<ge::DataType> types);
    OpParamDef& Format(std::vector<ge::Format> formats);
    // Each entry goes with every combination of the other parameters.
    OpParamDef& DataTypeList(std::vector<ge::DataType> types);
    OpParamDef& FormatList(std::vector<ge::Format> formats);
    // A list in braces takes these, since instantiating two vectors is half the work of compiling a definition.
    OpParamDef& DataType(std::initializer_list<ge::DataType> types);
    OpParamDef& Format(std::initializer_list<ge::Format> formats);
    OpParamDef& DataTypeList(std::initializer_list<ge::DataType> types);
    OpParamDef& FormatList(std::initializer_list<ge::Format> formats);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& ValueDepend(Option need, DependScope scope = DependScope::ALL);
    OpParamDef& InitValue(uint64_t value);
    OpParamDef& InitValue(const ScalarVar& value);
    OpParamDef& InitValue(const std::vector<ScalarVar>& valuePerCombination);
    OpParamDef& OutputShapeDependOnCompute();
    // Outside aclnn, a scalar input is passed as a tensor. To() gives its dtype where DataType() does not.
    OpParamDef& To(ge::DataType type);
    OpParamDef& To(const char* input);
    OpParamDef& Scalar();
    OpParamDef& ScalarList();
    OpParamDef& Version(uint32_t version);

    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& UnknownShapeFormat(std::initializer_list<ge::Format>) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& Comment(const char*) { return *this; }

    OPKILN_DECLARE_BOXED(OpParamDef);
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name);

    OpAttrDef& AttrType(Option need);
    OpAttrDef& Bool(bool value = false);
    OpAttrDef& Int(int64_t value = 0);
    OpAttrDef& Float(float value = 0);
    OpAttrDef& String(const char* value = "");
    OpAttrDef& ListBool(std::vector<bool> values = {});
    OpAttrDef& ListInt(std::vector<int64_t> values = {});
    OpAttrDef& ListFloat(std::vector<float> values = {});
    OpAttrDef& ListListInt(std::vector<std::vector<int64_t>> values = {});
    ge::AscendString& GetName() const;
    bool IsRequired() const;

    OpAttrDef& Version(uint32_t version);
    OpAttrDef& Comment(const char*) { return *this; }

    OPKILN_DECLARE_BOXED(OpAttrDef);
};

// What differs on one SoC. Whatever it sets on an input or output replaces the OpDef's own setting.
class OpAICoreConfig {
public:
    OpAICoreConfig();
    OpAICoreConfig(const char* soc);

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    // "opFile.value" and "opInterface.value" name the kernel's file and function.
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

    OPKILN_DECLARE_BOXED(OpAICoreConfig);
};

class OpAICoreDef {
public:
    OpAICoreDef();

    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);

    OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) { return *this; }
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool) { return *this; }

    OPKILN_DECLARE_BOXED(OpAICoreDef);
};

class OpDef {
public:
    explicit OpDef(const char* type);

    // Each adds the name at its first mention.
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore();
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function);
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);

    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
    OpDef& EnableFallBack() { return *this; }
    OpDef& Comment(CommentSection, const char*) { return *this; }

    OPKILN_DECLARE_BOXED(OpDef);
};

}  // namespace ops
