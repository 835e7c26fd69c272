// The style of larger operator trees: a plain struct, and compile info. Tiling echoes what it sees of the call.
#include "log/log.h"
#include "platform/platform_ascendc.h"
#include "register/op_impl_registry.h"

namespace optiling {
namespace {

struct Platform {
    uint32_t vectorCores, cubeCores;
    uint64_t ub, ubAfterReserving, l1;
    NpuArch arch;
    char family[16];
};

}  // namespace

struct Attrs {
    bool flag;
    int64_t count;
    float scale;
    char labelStart;
    bool lastFlag;
    int64_t lastAxis;
    double weight;
    int64_t groups[2][2];
};

struct Counts {
    uint32_t inputs;
};

template <unsigned kSizes, typename Size>
struct StructTiling : Counts {
    static const int kNotAField = 1;
    Platform platform;
    Attrs attrs;
    Size sizes[kSizes];
    struct {
        int64_t elements;
    } extras[2];
    uint32_t hasBias : 1;
    int32_t minusTwo : 9;
    bool seesValuesOfX : 1;
    union {
        float one;
        uint32_t oneAsBits;
    };
    int64_t secondInputElements;
    int64_t neverSet;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    Platform* info = context->GetCompiledInfo<Platform>();
    info->vectorCores = platform.GetCoreNumAiv();
    info->cubeCores = platform.GetCoreNumAic();
    info->arch = platform.GetCurNpuArch();
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, info->ub);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L1, info->l1);
    platform.ReserveLocalMemory(platform_ascendc::ReservedSize::RESERVED_SIZE_16K);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, info->ubAfterReserving);
    std::string family;
    context->GetPlatformInfo()->GetPlatformResWithLock("version", "Short_SoC_version", family);
    OP_CHECK_IF(info->vectorCores == 13, OP_LOGE(context, "13 cores cannot be split"), return ge::GRAPH_FAILED);
    return strcpy_s(info->family, sizeof(info->family), family.c_str()) == EOK ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

static void Echo(const gert::RuntimeAttrs& attrs, Attrs& echo) {
    const auto* flags = attrs.GetAttrPointer<gert::ContinuousVector>(4);
    echo.flag = *attrs.GetBool(0);
    echo.count = *attrs.GetInt(1);
    echo.scale = *attrs.GetFloat(2);
    echo.labelStart = attrs.GetStr(3)[0];
    echo.lastFlag = static_cast<const bool*>(flags->GetData())[flags->GetSize() - 1];
    echo.lastAxis = attrs.GetListInt(5)->GetData()[attrs.GetListInt(5)->GetSize() - 1];
    echo.weight = attrs.GetListFloat(6)->GetData()[0];
    for (size_t group = 0; group < attrs.GetListListInt(7)->GetSize(); ++group) {
        const gert::ContinuousVector* list = attrs.GetListListInt(7)->Get(group);
        memcpy_s(echo.groups[group], sizeof(echo.groups[group]), list->GetData(), list->GetSize() * sizeof(int64_t));
    }
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    auto* tiling = context->GetTilingData<StructTiling<2, int64_t>>();
    tiling->platform = *context->GetCompileInfo<Platform>();
    Echo(*context->GetAttrs(), tiling->attrs);
    const gert::Tensor* sizes = context->GetRequiredInputTensor(2);
    for (size_t index = 0; index < 2; ++index) {
        const bool wide = sizes->GetDataType() == ge::DT_INT64;
        tiling->sizes[index] = wide ? sizes->GetData<int64_t>()[index] : sizes->GetData<int32_t>()[index];
        const gert::StorageShape* extra = context->GetDynamicInputShape(3, index);
        tiling->extras[index].elements = extra == nullptr ? -1 : extra->GetStorageShape().GetShapeSize();
    }
    tiling->inputs = static_cast<uint32_t>(context->GetComputeNodeInputNum());
    tiling->hasBias = context->GetOptionalInputShape(1) != nullptr;
    tiling->minusTwo = -2;
    tiling->seesValuesOfX = context->GetInputTensor(0)->GetAddr() != nullptr;
    tiling->one = 1;
    tiling->secondInputElements = context->GetInputTensor(1)->GetShapeSize();

    OP_LOGD(context, "tiled %u inputs", tiling->inputs);
    size_t* workspaces = context->GetWorkspaceSizes(2);
    workspaces[0] = platform_ascendc::PlatformAscendCManager::GetInstance()->GetLibApiWorkSpaceSize();
    workspaces[1] = 96;
    context->SetTilingKey(1ULL << 63);
    context->SetBlockDim(tiling->platform.vectorCores);
    context->SetScheduleMode(1);
    return context->SetLocalMemorySize(4096);
}

IMPL_OP_OPTILING(StructStyle).Tiling(Tile).TilingParse<Platform>(Parse);

}  // namespace optiling
