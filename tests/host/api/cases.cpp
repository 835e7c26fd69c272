// The API that operators' own tests use. `cases NAME LIBRARY` runs one case; Python compares what it logs.
#include <cstdio>

#include "aclnn/opdev/platform.h"
#include "atvoss/broadcast/broadcast_tiling.h"
#include "base/registry/op_impl_space_registry_v2.h"
#include "infershape_broadcast_util.h"
#include "infershape_elewise_util.h"
#include "op_common/op_host/tiling_base_class.h"
#include "op_infer_datatype_context_builder.h"
#include "op_infer_shape_context_builder.h"
#include "op_infer_shape_range_context_builder.h"
#include "op_kernel_run_context_builder.h"
#include "op_tiling_context_builder.h"
#include "op_tiling_parse_context_builder.h"
#include "register/tilingdata_base.h"
#include "tiling/context/context_builder.h"
#include "util/const_util.h"
#include "util/fp16.h"
#include "util/math_util.h"
#include "util/shape_util.h"
#include "utils/tiling/template_argument.h"

#define CHECK(...) \
    if (!(__VA_ARGS__)) std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__)

#define CASE(name)                                              \
    void name();                                                \
    const bool name##Added = (cases[#name] = &name) != nullptr; \
    void name()

using namespace gert;
using namespace platform_ascendc;

IMPL_OP_INFERSHAPE(Linked).InferShape(Ops::Base::InferShape4Elewise);

namespace {

std::map<std::string, void (*)()> cases;
const char* libraryPath;
constexpr ge::Format ND = ge::FORMAT_ND;
using Section = std::map<std::string, std::string>;

Tensor MakeTensor(std::initializer_list<int64_t> dims, ge::DataType type = ge::DT_FLOAT, void* values = nullptr) {
    return {{dims, dims}, {ND, ND, {}}, kOnHost, type, values};
}

template <typename Builder>
Builder& Named(Builder& builder, size_t inputs = 1, size_t outputs = 1) {
    return builder.OpType("Type").OpName("name").IONum(inputs, outputs);
}

fe::PlatFormInfos Described(const char* family, const char* arch) {
    fe::PlatFormInfos platform;
    platform.SetPlatformRes("SoCInfo", Section{{"ai_core_cnt", "48"}, {"core_type_list", "AICore"}});
    platform.SetPlatformRes("AICoreSpec", Section{{"ub_size", "4096"}, {"cube_freq", "fast"}});
    platform.SetPlatformResWithLock("version", Section{{"Short_SoC_version", family}, {"NpuArch", arch}});
    return platform;
}

uint64_t UbBytes(const PlatformAscendC& platform) {
    uint64_t bytes = 0;
    platform.GetCoreMemSize(CoreMemType::UB, bytes);
    return bytes;
}

CASE(tensors_by_place_and_by_parameter) {
    Tensor first = MakeTensor({2, 3}), second = MakeTensor({4}, ge::DT_INT8), third = MakeTensor({5});
    ContextHolder<InferShapeContext> holder;
    {
        OpInferShapeContextBuilder builder;
        builder.OpType("Type").OpName("name").IOInstanceNum({1, 0, 2}, {2}).IONum(9, 9);
        holder = builder.InputTensors({&first, &second, &third})
                     .OutputTensorDesc(1, ge::DT_BOOL, ND, ge::FORMAT_NCHW)
                     .Build();
    }
    InferShapeContext& context = *holder.GetContext();
    CHECK(context.GetNodeType() == std::string("Type") && context.GetNodeName() == std::string("name"));
    CHECK(context.GetComputeNodeInputNum() == 3 && context.GetComputeNodeOutputNum() == 2);
    CHECK(context.GetInputTensor(1) == &second && context.GetDynamicInputTensor(2, 1) == &third);
    CHECK(context.GetOptionalInputShape(1) == nullptr && context.GetInputShape(3) == nullptr);
    CHECK(context.GetDynamicInputDesc(2, 0)->GetDataType() == ge::DT_INT8);
    CHECK(context.GetOutputDesc(1)->GetStorageFormat() == ge::FORMAT_NCHW);
    CHECK(Ops::Base::InferShape4Elewise(&context) == ge::GRAPH_SUCCESS);
    CHECK(*context.GetOutputShape(0) == Shape{2, 3} && context.GetOutputShape(1)->IsScalar());

    context.GetComputeNodeInfo()->MutableOutputTdInfo(0)->SetDataType(ge::DT_INT4);
    context.GetComputeNodeInfo()->MutableInputTdInfo(0)->SetDataType(ge::DT_INT2);
    CHECK(context.GetOutputDesc(0)->GetDataType() == ge::DT_INT4 &&
          context.GetInputDesc(0)->GetDataType() == ge::DT_INT2);

    auto* untyped = reinterpret_cast<KernelRunContext*>(&context);
    CHECK(untyped->input_size == 3);
    untyped->values[1]->data.pointer = nullptr;
    CHECK(context.GetInputTensor(1) == nullptr && context.GetInputDesc(1)->GetDataType() == ge::DT_INT8);
}

CASE(tensor_memory) {
    size_t bytes = 0;
    const std::unique_ptr<uint8_t[]> memory = Tensor::CreateFollowing(3, ge::DT_INT32, bytes);
    auto* tensor = reinterpret_cast<Tensor*>(memory.get());
    CHECK(static_cast<void*>(&tensor->GetShape()) == tensor);
    CHECK(bytes == sizeof(Tensor) + 12 && tensor->GetAddr() == tensor + 1 && tensor->GetPlacement() == kFollowing);
    tensor->SetData(TensorData(&bytes, nullptr));
    CHECK(tensor->GetData<size_t>() == &bytes && tensor->GetTensorData().GetAddr() == &bytes);
    CHECK(Tensor::CreateFollowing(-1, ge::DT_INT32, bytes) == nullptr);
    CHECK(TilingData::CreateCap(SIZE_MAX) == nullptr && ContinuousVector::Create<size_t>(SIZE_MAX / 4) == nullptr);
    const Stride stride{6, 1};
    CHECK(stride.GetDimNum() == 2 && stride.GetStride(0) == 6);
}

CASE(attributes) {
    OpInferShapeContextBuilder builder;
    Named(builder).AppendAttr(true).AppendAttr(int64_t{-5}).AppendAttr(1.5f).AppendAttr(ge::AscendString("12345678"));
    builder.AppendAttr(std::vector<bool>{false, true})
        .AppendAttr(std::vector<int64_t>{})
        .AppendAttr(std::vector<float>{2, 3});
    builder.AppendAttr(std::vector<ge::AscendString>{"a", "bc"})
        .AppendAttr(std::vector<std::vector<int64_t>>{{}, {7, 8}});
    auto holder = builder.Build();
    const RuntimeAttrs& attrs = *holder.GetContext()->GetAttrs();
    CHECK(attrs.GetAttrNum() == 9 && attrs.GetInt(9) == nullptr);
    CHECK(*attrs.GetBool(0) && *attrs.GetInt(0) == 1 && *attrs.GetInt(1) == -5 && *attrs.GetFloat(2) == 1.5f);
    CHECK(attrs.GetStr(3) == std::string("12345678"));
    CHECK(attrs.GetAttrPointer<TypedContinuousVector<bool>>(4)->GetData()[1]);
    CHECK(attrs.GetListInt(5)->GetSize() == 0 && attrs.GetListFloat(6)->GetData()[1] == 3);
    const auto* strings = attrs.GetAttrPointer<ContinuousVector>(7);
    CHECK(strings->GetSize() == 2 && std::memcmp(strings->GetData(), "a\0bc", 5) == 0);
    const ContinuousVectorVector& lists = *attrs.GetListListInt(8);
    CHECK(lists.Get(0)->GetSize() == 0 && static_cast<const int64_t*>(lists.Get(1)->GetData())[1] == 8);
}

CASE(incomplete_builder) {
    OpInferShapeContextBuilder builder;
    builder.OpType("Type").IONum(2, 1).OutputTensorDesc(1, ge::DT_FLOAT, ND, ND);
    CHECK(builder.Build().GetContext() == nullptr);
}

CASE(ranges) {
    Tensor low = MakeTensor({1}), high = MakeTensor({9});
    TensorRange range(&low, &high);
    OpInferShapeRangeContextBuilder builder;
    auto holder = Named(builder, 2).InputTensorsRange({&range}).OutputTensorDesc(0, ge::DT_BOOL, ND, ND).Build();
    InferShapeRangeContext& context = *holder.GetContext();
    CHECK(*context.GetInputShapeRange(0)->GetMax() == Shape{9} && context.GetInputTensorRange(0)->GetMin() == &low);
    CHECK(context.GetInputShapeRange(1) == nullptr);
    *context.GetOutputShapeRange(0)->GetMax() = {4};
    CHECK(context.GetOutputShapeRange(0)->GetMin()->IsScalar() &&
          context.GetOutputShapeRange(0)->GetMax()->GetDim(0) == 4);
}

ASCENDC_TPL_ARGS_DECL(Type, ASCENDC_TPL_BOOL_DECL(a, 0, 1), ASCENDC_TPL_DTYPE_DECL(b, 3, 4));

CASE(tiling_context) {
    Tensor input = MakeTensor({2}), output = MakeTensor({3});
    const auto data = TilingData::CreateCap(8);
    const auto sizes = ContinuousVector::Create<size_t>(20);
    auto* workspaces = reinterpret_cast<TypedContinuousVector<size_t>*>(sizes.get());
    OpTilingContextBuilder builder;
    Named(builder)
        .InputTensors({&input})
        .OutputTensors({&output})
        .CompileInfo(&input)
        .Deterministic(1)
        .DeterministicLevel(2);
    auto holder = builder.TilingData(reinterpret_cast<TilingData*>(data.get())).Workspace(workspaces).Build();
    TilingContext* context = holder.GetContext();
    CHECK(context->GetOutputShape(0) == &output.GetShape() && context->GetCompileInfo<Tensor>() == &input);
    CHECK(context->GetDeterministic() == 1 && context->GetDeterministicLevel() == 2);
    CHECK(context->GetPlatformInfo() == nullptr && PlatformAscendCManager::GetInstance() == nullptr);
    CHECK(PlatformAscendCManager::GetInstance("Ascend950") == nullptr);
    CHECK(!context->InputIsView(0) && !context->DynamicInputIsView(0, 0) &&
          context->GetDynamicInputStride(0, 0) == nullptr);
    context->GetWorkspaceSizes(20)[19] = 5;
    CHECK(context->GetWorkspaceSizes(21) == nullptr && workspaces->GetSize() == 20 && workspaces->GetData()[19] == 5);
    CHECK(*context->GetTilingData<int64_t>() == 0 && reinterpret_cast<TilingData*>(data.get())->GetDataSize() == 8);
    CHECK(context->GetTilingData<char[9]>() == nullptr);
    ASCENDC_TPL_SEL_PARAM(context, true, 4);
    CHECK(context->GetTilingKey() == 9);

    OpTilingContextBuilder bare;
    auto empty = Named(bare).Build();
    CHECK(empty.GetContext()->GetTilingData<int>() == nullptr && empty.GetContext()->GetWorkspaceSizes(1) == nullptr);
}

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(int64_t, depth)
END_TILING_DATA_DEF

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(int64_t, count)
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner)
TILING_DATA_FIELD_DEF_ARR(int64_t, 1, list)
END_TILING_DATA_DEF

CASE(data_pointer) {
    int64_t saved[] = {1, 2, 3};
    Outer opened(saved);
    opened.set_count(opened.inner.get_depth() + 10);
    CHECK(saved[0] == 12 && saved[2] == 3);

    Outer outer;
    OpTilingContextBuilder builder;
    auto holder = Named(builder).TilingDataSize(32).Build();
    auto* words = static_cast<int64_t*>(holder.GetContext()->GetRawTilingData()->GetData());
    outer.SetDataPtr(words + 2);
    outer.SetDataPtr(words + 1);
    outer.set_count(3);
    outer.inner.set_depth(4);
    CHECK(words[1] == 3 && words[2] == 4);
    outer.get_list()[0] = 5;
    CHECK(outer.GetDataSize() == 24 && words[3] == 5);

    Outer helper;
    helper.inner = outer.inner;
    helper.inner.set_depth(helper.inner.get_depth() + 3);
    helper.set_count(9);
    CHECK(outer.inner.get_depth() == 7 && words[2] == 7 && words[1] == 3);

    outer.~Outer();
    (new (&outer) Outer)->set_count(6);
    helper.inner.set_depth(8);
    CHECK(words[1] == 3 && outer.inner.get_depth() == 0);
}

CASE(assigned_data) {
    Outer first, second, third;
    second = first;
    third.inner = first.inner;
    first.set_count(1);
    second.inner.set_depth(2);
    CHECK(first.get_count() == 1 && second.get_count() == 1 && third.inner.get_depth() == 2);

    second.get_list()[0] = 3;
    first.set_count(4);
    int64_t saved[3] = {};
    second.SaveToBuffer(saved, sizeof(saved));
    CHECK(saved[0] == 4 && saved[1] == 2 && saved[2] == 3 && first.get_list()[0] == 3);

    Outer other;
    first = other;
    first.set_count(5);
    CHECK(other.get_count() == 5 && second.get_count() == 4);
}

CASE(described_platform) {
    fe::PlatFormInfos info = Described("Ascend910B", "2201");
    const PlatformAscendC platform(&info);
    CHECK(platform.GetCoreNumAiv() == 48 && platform.GetCoreNumAic() == 48 && platform.GetCoreNum() == 0);
    info.SetCoreNumByCoreType("AICore");
    CHECK(platform.GetCoreNum() == 48 && UbBytes(platform) == 4096 - 256);
    CHECK(platform.GetSocVersion() == SocVersion::ASCEND910B && platform.GetLibApiWorkSpaceSize() == 16 << 20);
    std::string value;
    CHECK(info.GetPlatformRes("AICoreSpec", "cube_freq", value) && value == "fast");

    fe::PlatFormInfos copy = info;
    info.SetPlatformRes(
        "SoCInfo",
        Section{{"core_type_list", "CubeCore,VectorCore"}, {"cube_core_cnt", "2"}, {"vector_core_cnt", "4"}});
    info.SetPlatformRes("AICoreSpec", Section{{"vector_reg_width", "128"}});
    info.SetPlatformRes("version", Section{{"NpuArch", "2002"}});
    info.SetCoreNum(3);
    CHECK(platform.GetCoreNumAic() == 2 && platform.GetCoreNumAiv() == 4 && platform.GetCoreNum() == 3);
    CHECK(UbBytes(platform) == 0 && platform.GetVecRegLen() == 128 && platform.GetLibApiWorkSpaceSize() == 2 << 20);
    CHECK(PlatformAscendC(&copy).GetSocVersion() == SocVersion::ASCEND910B);

    CHECK(info.Init() && !info.GetPlatformRes("AICoreSpec", "vector_reg_width", value));
    CHECK(platform.GetCurNpuArch() == NpuArch::DAV_RESV && platform.GetLibApiWorkSpaceSize() == UINT32_MAX);
}

CASE(current_platform) {
    const op::PlatformInfo& current = op::GetCurrentPlatformInfo();
    fe::PlatformInfoManager& manager = fe::PlatformInfoManager::GeInstance();
    fe::PlatFormInfos info = Described("Ascend910_93", "2201"), copy;
    fe::OptionalInfos options;
    options.SetSocVersion("chosen");
    manager.SetOptionalCompilationInfo(options);
    CHECK(options.Init() && options.GetSocVersion().empty());
    {
        OpTilingContextBuilder builder;
        const auto holder = Named(builder).PlatformInfo(&info).Build();
        CHECK(current.Valid() && current.GetPlatformInfos() == &info && current.GetCubeCoreNum() == 48);
        CHECK(op::ToString(current.GetSocVersion()) == "Ascend910_93" && current.GetCurNpuArch() == NpuArch::DAV_2201);
        CHECK(manager.GetPlatformInfoWithOutSocVersion(copy, options) == 0);
        CHECK(copy.GetCoreNumByType("AiCore") == 48 && options.GetSocVersion() == "chosen");
    }
    CHECK(!current.Valid() && current.GetSocVersion() == op::SocVersion::RESERVED_VERSION);
    CHECK(current.GetVectorCoreNum() == 0 && current.GetSocLongVersion().empty());
    CHECK(manager.GetPlatformInfoWithOutSocVersion(copy, options) != 0);
}

CASE(registry) {
    DefaultOpImplSpaceRegistryV2& defaults = DefaultOpImplSpaceRegistryV2::GetInstance();
    const auto* linked = defaults.GetSpaceRegistry()->GetOpImpl("Linked");
    CHECK(linked->infer_shape == Ops::Base::InferShape4Elewise && linked->tiling == nullptr);
    CHECK(defaults.GetSpaceRegistry()->GetOpImpl("Loaded") == nullptr);

    const auto added = std::make_shared<OpImplSpaceRegistryV2>();
    CHECK(added->AddSoToRegistry(OppSoDesc({"/absent.so"}, "package")) == ge::GRAPH_FAILED);
    CHECK(added->AddSoToRegistry(OppSoDesc({libraryPath}, "package")) == ge::GRAPH_SUCCESS);
    defaults.SetSpaceRegistry(added);
    const auto* loaded = defaults.GetSpaceRegistry()->GetOpImpl("Loaded");
    CHECK(added->GetOpImpl("Defined")->tiling == loaded->tiling && added->GetOpImpl("Loaded") == loaded);
    fe::PlatFormInfos platform = Described("Ascend950", "3510");

    void* info = loaded->compile_info_creator();
    CHECK(*static_cast<uint32_t*>(info) == 7);
    OpTilingParseContextBuilder parse;
    auto parsed = Named(parse)
                      .InputTensorDesc(0, ge::DT_INT8, ND, ND)
                      .CompiledInfo(info)
                      .CompiledJson("100")
                      .PlatformInfo(&platform)
                      .Build();
    CHECK(loaded->tiling_parse(parsed.GetContext()) == ge::GRAPH_SUCCESS && *static_cast<uint32_t*>(info) == 148);
    loaded->compile_info_deleter(info);

    OpTilingContextBuilder tile;
    auto tiled = Named(tile).PlatformInfo(&platform).Build();
    CHECK(loaded->tiling(tiled.GetContext()) == ge::GRAPH_SUCCESS && tiled.GetContext()->GetBlockDim() == 48);

    int32_t axes[] = {-1, 0};
    Tensor x = MakeTensor({2, 3, 4}), axesTensor = MakeTensor({2}, ge::DT_INT32, axes);
    OpInferShapeContextBuilder shapes;
    auto shaped = Named(shapes, 2).InputTensors({&x, &axesTensor}).AppendAttr(true).Build();
    CHECK(loaded->infer_shape(shaped.GetContext()) == ge::GRAPH_SUCCESS);
    CHECK(*shaped.GetContext()->GetOutputShape(0) == Shape{1, 3, 1});

    OpInferDataTypeContextBuilder types;
    auto typed = Named(types, 1, 2).InputTensorDesc(0, ge::DT_BF16, ND, ND).OutputTensorDesc(0, ND, ND).Build();
    CHECK(typed.GetContext()->GetOutputDataType(1) == ge::DT_MAX);
    CHECK(loaded->infer_datatype(typed.GetContext()) == ge::GRAPH_SUCCESS);
    CHECK(typed.GetContext()->GetOutputDataType(1) == ge::DT_BF16);
}

// Notes each step by a letter, and fails at one of them.
struct Stepper : Ops::Base::TilingBaseClass {
    Stepper(TilingContext* context, char failing) : TilingBaseClass(context), failing(failing) {}
    using TilingBaseClass::CalcTschBlockDim;
    using TilingBaseClass::GetTilingContextDebugStr;
    using TilingBaseClass::GetTilingDataDebugStr;

    ge::graphStatus Step(char letter) {
        steps += letter;
        return letter == failing ? letter : ge::GRAPH_SUCCESS;
    }
    ge::graphStatus GetShapeAttrsInfo() override { return Step('s'); }
    ge::graphStatus GetPlatformInfo() override { return Step('p'); }
    bool IsCapable() override { return Step('c') == ge::GRAPH_SUCCESS; }
    ge::graphStatus DoOpTiling() override { return Step('o'); }
    ge::graphStatus DoLibApiTiling() override { return Step('l'); }
    ge::graphStatus GetWorkspaceSize() override { return Step('w'); }
    ge::graphStatus PostTiling() override { return Step('t'); }
    uint64_t GetTilingKey() const override { return 42; }

    char failing;
    std::string steps;
};

CASE(tiling_template) {
    Tensor input = MakeTensor({2, 3});
    OpTilingContextBuilder builder;
    auto holder = Named(builder, 2).InputTensors({&input}).OutputTensors({&input}).TilingDataSize(8).Build();
    const std::string order = "spcolwt";
    for (size_t last = 0; last < order.size(); ++last) {
        Stepper stepper(holder.GetContext(), order[last]);
        CHECK(stepper.DoTiling() == (order[last] == 'c' ? ge::GRAPH_PARAM_INVALID : order[last]));
        CHECK(stepper.steps == order.substr(0, last + 1) && holder.GetContext()->GetTilingKey() == 0);
    }
    Stepper stepper(nullptr, 0);
    CHECK(stepper.DoTiling() == ge::GRAPH_FAILED);
    stepper.Reset(holder.GetContext());
    CHECK(stepper.DoTiling() == ge::GRAPH_SUCCESS && stepper.steps == order &&
          holder.GetContext()->GetTilingKey() == 42);
    const int32_t words[] = {-1, 2};
    holder.GetContext()->GetRawTilingData()->Append(words, 2);
    CHECK(stepper.GetTilingDataDebugStr() == "-1, 2");
    CHECK(stepper.GetTilingContextDebugStr() == "inputs (DT_FLOAT ND [2, 3]) (missing), outputs (DT_FLOAT ND [2, 3])");
    CHECK(Stepper::CalcTschBlockDim(5, 24, 48) == 3 && Stepper::CalcTschBlockDim(5, 0, 48) == 5);
    CHECK(Stepper::CalcTschBlockDim(5, 8, 7) == 5);
}

CASE(constant_inputs) {
    int32_t values[] = {6};
    Tensor unknownCount = MakeTensor({-1}, ge::DT_INT32, values), absent = MakeTensor({0}, ge::DT_INT32);
    OpInferShapeContextBuilder builder;
    auto holder = Named(builder, 2).InputTensors({&unknownCount, &absent}).Build();
    int64_t value = 0;
    Shape shape;
    CHECK(Ops::Base::GetConstInt(holder.GetContext(), 0, value) && value == 6);
    CHECK(!Ops::Base::GetConstIntToShape(holder.GetContext(), 1, shape));
}

CASE(untyped_context) {
    Shape shape{2, 3};
    OpKernelContextBuilder builder;
    auto holder = Named(builder).Inputs({reinterpret_cast<void*>(42), &shape}).Outputs({&shape}).Build();
    KernelContext* context = holder.GetContext();
    CHECK(context->GetInputNum() == 2 && context->GetOutputNum() == 1);
    CHECK(context->GetInputValue<int64_t>(0) == 42 && *context->GetInputPointer<int32_t>(0) == 42);
    CHECK(context->GetInputPointer<Shape>(1) == &shape && context->GetInputValue<Shape*>(1) == &shape);
    CHECK(*context->GetOutputPointer<void*>(0) == &shape && context->GetOutputPointer<Shape>(1) == nullptr);
    CHECK(context->GetInputPointer<Shape>(2) == nullptr && context->GetInputStrPointer(2) == nullptr);
}

CASE(ascendc_builder) {
    using context_ascendc::ContextBuilder;
    const context_ascendc::OpTilingRegistry registry;
    CHECK(registry.LoadTilingLibrary(libraryPath));
    fe::PlatFormInfos platform = Described("Ascend950", "3510");
    char json[] = "100";
    uint32_t info = 0;
    const auto parse = ContextBuilder().Inputs({json, &platform}).Outputs({&info}).BuildKernelRunContext();
    const auto* loaded = DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry()->GetOpImpl("Loaded");
    CHECK(loaded->tiling_parse(parse->GetContext<KernelContext>()) == ge::GRAPH_SUCCESS && info == 148);

    const StorageShape two{{2}, {2}};
    float floats[] = {1, -2};
    const auto holder = ContextBuilder()
                            .SetOpNameType("name", "Loaded")
                            .NodeIoNum(2, 1)
                            .IrInstanceNum({1, 3})
                            .AddInputTd(1, ge::DT_FLOAT16, ND, ND, two, floats)
                            .AddInputTd(0, ge::DT_FLOAT, ND, ND, two, floats)
                            .AddInputTd(2, ge::DT_BF16, ND, ND, two, floats)
                            .AddInputTd(3, ge::DT_INT8, ND, ND, two, libraryPath)
                            .AddOutputTd(0, ge::DT_INT32, ND, ND, two)
                            .AddAttr("count", 3)
                            .AddAttr("mode", "fast")
                            .AddAttr("axes", std::vector<int64_t>{4, 5})
                            .PlatformInfo(&platform)
                            .CompileInfo(&info)
                            .BuildTilingContext();
    floats[0] = 0;
    auto* context = holder->GetContext<TilingContext>();
    CHECK(context->GetInputTensor(0)->GetData<float>()[0] == 1);
    CHECK(context->GetDynamicInputTensor(1, 0)->GetData<uint16_t>()[1] == 0xC000);
    CHECK(context->GetDynamicInputTensor(1, 1)->GetData<uint16_t>()[0] == 0x3F80);
    CHECK(context->GetDynamicInputTensor(1, 2)->GetData<char>()[1] == 'E');  // of "\177ELF"
    CHECK(context->GetOutputDesc(0)->GetDataType() == ge::DT_INT32 && context->GetCompileInfo() == &info);
    const RuntimeAttrs* attrs = context->GetAttrs();
    CHECK(*attrs->GetInt(0) == 3 && std::string(attrs->GetStr(1)) == "fast" && attrs->GetListInt(2)->GetData()[1] == 5);
    CHECK(std::string(holder->MutableComputeNodeInfo()->GetNodeName()) == "name");
    CHECK(registry.GetTilingFunc("Loaded")(context) == ge::GRAPH_SUCCESS && context->GetBlockDim() == 48);
}

CASE(ascendc_builder_refusals) {
    context_ascendc::ContextBuilder builder;
    builder.NodeIoNum(2, 1).AddInputTd(1, ge::DT_FLOAT, ND, ND, {{2}, {2}}, "/absent.bin");
    builder.AddOutputTd(0, ge::DT_FLOAT, ND, ND, {}).AddAttr("same", true).AddAttr("same", 1.0f);
    CHECK(builder.AddPlatformInfo(nullptr).BuildTilingContext() == nullptr);
}

CASE(log_arguments) {
    const char* missing = nullptr;
    if (likely(missing == nullptr)) OP_LOGE_FOR_INVALID_TENSORNUM("op", "x", size_t{3}, std::string("at most 2"));
    if (!unlikely(missing)) OP_LOGE_FOR_INVALID_VALUE_WITH_REASON("op", "mode", missing, "It is required.");
    OP_LOGE_FOR_FILE_PATH("op", "", "it is empty");
    OP_LOGE_FOR_FILE_OPEN("op", std::string("a.json"), "it is missing");
    OP_LOGE_FOR_FILE_PARSE("op", "a.json", "it ends early");
    OP_LOGE_FOR_INVALID_CONFIG("op", "a.json", "width", "0", "1 or more");
    OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON("op", "a.json", "low, high", "2, 1", "They are out of order.");
}

CASE(edges_of_helpers) {
    using namespace Ops::Base;
    CHECK(ge::UNKNOWN_RANK == std::vector<int64_t>{-2} && ge::UNKNOWN_SHAPE == std::vector<int64_t>{-1});
    CHECK(CheckAxisBounds(0, 0) && !CheckAxisBounds(0, -1));
    CHECK(CeilAlign<uint8_t>(250, 16) == 255 && CeilAlign<int64_t>(INT64_MAX, 2) == INT64_MAX);
    CHECK(IsFloatEqual(INFINITY, INFINITY) && !IsFloatEqual(INFINITY, -INFINITY) && !IsFloatEqual(NAN, NAN));
    const Shape narrow{8, 2}, wide{8, 8};
    Shape left;
    CHECK(!BroadcastShape(&narrow, &wide, &left) && left == narrow);
    fp16_t sum = 2048;
    sum += 3;
    CHECK(sum.toInt32() == 2052 && sum * sum == fp16_t(65504) && sum / fp16_t(-2) < sum - sum);
    CHECK(fp16_t(uint16_t{0xFC00}).IsInf() == -1 && fp16_t(uint16_t{0x7C00}).IsInf() == 1 && sum.IsInf() == 0);
    CHECK((sum = uint16_t{1}).val == 0x3C00);
}

}  // namespace

int main(int, char** arguments) {
    libraryPath = arguments[2];
    cases.at(arguments[1])();
}
