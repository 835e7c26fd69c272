#include "register/op_def.h"

#include <cstring>

#include "op_def_spec.h"

namespace ops {
namespace {

using opkiln::Choices;

template <typename Enum>
Choices MakeChoices(Choices::Kind kind, const std::vector<Enum>& values) {
    return {kind, std::vector<int32_t>(values.begin(), values.end()), {}};
}

template <typename Def>
Def& FindOrAdd(std::list<Def>& defs, const char* name) {
    for (Def& def : defs) {
        if (def.GetSpec().name == name) return def;
    }
    return defs.emplace_back(name);
}

template <typename T>
void SetDefault(OpAttrDef::Spec& spec, OpkilnAttrKind kind, const T* values, size_t count) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(values);
    spec.kind = kind;
    spec.count = static_cast<uint32_t>(count);
    spec.bytes.assign(bytes, bytes + count * sizeof(T));
    spec.bytes.push_back(0);  // ends a string
}

}  // namespace

// Defines a builder method, which runs one statement and returns its object.
#define OPKILN_BUILDER(Class, signature, ...) \
    Class& Class::signature {                 \
        __VA_ARGS__;                          \
        return *this;                         \
    }

OPKILN_DEFINE_BOXED(OpParamDef);
OpParamDef::OpParamDef(const char* name) { spec_->name = name; }
OPKILN_BUILDER(OpParamDef, ParamType(Option kind), spec_->kind = kind)
OPKILN_BUILDER(OpParamDef, DataType(std::vector<ge::DataType> types),
               spec_->dtypes = MakeChoices(Choices::Kind::kPerCombination, types))
OPKILN_BUILDER(OpParamDef, Format(std::vector<ge::Format> formats),
               spec_->formats = MakeChoices(Choices::Kind::kPerCombination, formats))
OPKILN_BUILDER(OpParamDef, DataTypeList(std::vector<ge::DataType> types),
               spec_->dtypes = MakeChoices(Choices::Kind::kList, types))
OPKILN_BUILDER(OpParamDef, FormatList(std::vector<ge::Format> formats),
               spec_->formats = MakeChoices(Choices::Kind::kList, formats))
OPKILN_BUILDER(OpParamDef, DataType(std::initializer_list<ge::DataType> types), DataType(std::vector(types)))
OPKILN_BUILDER(OpParamDef, Format(std::initializer_list<ge::Format> formats), Format(std::vector(formats)))
OPKILN_BUILDER(OpParamDef, DataTypeList(std::initializer_list<ge::DataType> types), DataTypeList(std::vector(types)))
OPKILN_BUILDER(OpParamDef, FormatList(std::initializer_list<ge::Format> formats), FormatList(std::vector(formats)))
OPKILN_BUILDER(OpParamDef, ValueDepend(Option need, DependScope), spec_->valueDepend = need)
OPKILN_BUILDER(OpParamDef, InitValue(uint64_t value), InitValue(ScalarVar(ScalarType::UINT64, value)))
OPKILN_BUILDER(OpParamDef, InitValue(const ScalarVar& value), spec_->initialValues = std::vector<double>{value.value})
OPKILN_BUILDER(OpParamDef, OutputShapeDependOnCompute(), spec_->shapeDependsOnCompute = true)
OPKILN_BUILDER(OpParamDef, Scalar(), spec_->aclnnForm = OPKILN_ACLNN_SCALAR)
OPKILN_BUILDER(OpParamDef, ScalarList(), spec_->aclnnForm = OPKILN_ACLNN_SCALAR_LIST)
OPKILN_BUILDER(OpParamDef, Version(uint32_t version), spec_->version = version)
OPKILN_BUILDER(OpParamDef, To(ge::DataType type), spec_->scalarDtype = {Choices::Kind::kList, {type}, {}})
OPKILN_BUILDER(OpParamDef, To(const char* input), spec_->scalarDtype = {Choices::Kind::kFollow, {}, input})

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& valuePerCombination) {
    spec_->initialValues.emplace();
    for (const ScalarVar& value : valuePerCombination) spec_->initialValues->push_back(value.value);
    return *this;
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
    const Choices following{Choices::Kind::kFollow, {}, input};
    if (what == FollowType::ALL || what == FollowType::DTYPE) spec_->dtypes = following;
    if (what == FollowType::ALL || what == FollowType::FORMAT) spec_->formats = following;
    if (what == FollowType::ALL || what == FollowType::SHAPE) spec_->shapeFollows = input;
    return *this;
}

OPKILN_DEFINE_BOXED(OpAttrDef);
OpAttrDef::OpAttrDef(const char* name) {
    spec_->name = name;
    spec_->publicName = name;
}
OPKILN_BUILDER(OpAttrDef, Version(uint32_t version), spec_->version = version)
OPKILN_BUILDER(OpAttrDef, AttrType(Option need), spec_->required = need == REQUIRED)
OPKILN_BUILDER(OpAttrDef, Bool(bool value), SetDefault(*spec_, OPKILN_ATTR_BOOL, &value, 1))
OPKILN_BUILDER(OpAttrDef, Int(int64_t value), SetDefault(*spec_, OPKILN_ATTR_INT, &value, 1))
OPKILN_BUILDER(OpAttrDef, Float(float value), SetDefault(*spec_, OPKILN_ATTR_FLOAT, &value, 1))
OPKILN_BUILDER(OpAttrDef, String(const char* value), SetDefault(*spec_, OPKILN_ATTR_STRING, value, std::strlen(value)))
OPKILN_BUILDER(OpAttrDef, ListInt(std::vector<int64_t> values),
               SetDefault(*spec_, OPKILN_ATTR_LIST_INT, values.data(), values.size()))
OPKILN_BUILDER(OpAttrDef, ListFloat(std::vector<float> values),
               SetDefault(*spec_, OPKILN_ATTR_LIST_FLOAT, values.data(), values.size()))

OpAttrDef& OpAttrDef::ListBool(std::vector<bool> values) {
    const std::vector<uint8_t> bytes(values.begin(), values.end());
    SetDefault(*spec_, OPKILN_ATTR_LIST_BOOL, bytes.data(), bytes.size());
    return *this;
}

OpAttrDef& OpAttrDef::ListListInt(std::vector<std::vector<int64_t>> values) {
    spec_->kind = OPKILN_ATTR_LIST_LIST_INT;
    spec_->count = static_cast<uint32_t>(values.size());
    spec_->lists = std::move(values);
    return *this;
}

ge::AscendString& OpAttrDef::GetName() const { return spec_->publicName; }
bool OpAttrDef::IsRequired() const { return spec_->required; }

OPKILN_DEFINE_BOXED(OpAICoreConfig);
OpAICoreConfig::OpAICoreConfig() = default;
OpAICoreConfig::OpAICoreConfig(const char*) {}
OpParamDef& OpAICoreConfig::Input(const char* name) { return FindOrAdd(spec_->inputs, name); }
OpParamDef& OpAICoreConfig::Output(const char* name) { return FindOrAdd(spec_->outputs, name); }
OPKILN_BUILDER(OpAICoreConfig, ExtendCfgInfo(const char* key, const char* value), spec_->extended[key] = value)

OPKILN_DEFINE_BOXED(OpAICoreDef);
OpAICoreDef::OpAICoreDef() = default;
OPKILN_BUILDER(OpAICoreDef, SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function), spec_->tiling = function)
OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, OpAICoreConfig()); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
    for (auto& [name, earlier] : spec_->configs) {
        if (name != soc) continue;
        earlier = config;
        return *this;
    }
    spec_->configs.emplace_back(soc, config);
    return *this;
}

OPKILN_DEFINE_BOXED(OpDef);
OpDef::OpDef(const char* type) { spec_->type = type; }
OpParamDef& OpDef::Input(const char* name) { return FindOrAdd(spec_->inputs, name); }
OpParamDef& OpDef::Output(const char* name) { return FindOrAdd(spec_->outputs, name); }
OpAttrDef& OpDef::Attr(const char* name) { return FindOrAdd(spec_->attrs, name); }
OpAICoreDef& OpDef::AICore() { return spec_->aiCore; }
OPKILN_BUILDER(OpDef, SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function),
               spec_->inferShape = function)
OPKILN_BUILDER(OpDef, SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function),
               spec_->inferShapeRange = function)
OPKILN_BUILDER(OpDef, SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function),
               spec_->inferDataType = function)

}  // namespace ops
