// Initialisation, devices and contexts.
#include <unistd.h>

#include "opkiln/runtime/data_types.h"
#include "opkiln/small_float.h"
#include "streams.h"

namespace opkiln::acl {
namespace {

struct Device {
    uint32_t users;  // aclrtSetDevice counts up, and aclrtResetDevice down
    Context* defaultContext;
};

Device devices[kDeviceCount];
enum class Stage { kFresh, kInitialised, kFinalised } stage = Stage::kFresh;
thread_local Context* currentContext = nullptr;  // another thread may have destroyed it

Device& RequireDevice(int64_t index) {
    if (index < 0 || index >= kDeviceCount) {
        Refuse(ACL_ERROR_RT_INVALID_DEVICEID, "the device is %ld; it must be 0 to %d", index, kDeviceCount - 1);
    }
    return devices[index];
}

Context& CreateContext(int32_t device) {
    Context& context = Handles<Context>::All().Add({device, CurrentSettings(), nullptr});
    context.defaultStream = &Handles<Stream>::All().Add({&context});
    return context;
}

void DestroyContext(const Context& context) {
    Handles<Stream>& streams = Handles<Stream>::All();
    for (const auto& [handle, stream] : streams) {
        if (stream->context == &context) Finish(*stream);
    }
    for (auto at = streams.begin(); at != streams.end();) {
        at = at->second->context == &context ? streams.erase(at) : std::next(at);
    }
    if (currentContext == &context) currentContext = nullptr;
    Handles<Context>::All().erase(&context);
}

}  // namespace

Context& CurrentContext() {
    if (Handles<Context>::All().count(currentContext) == 0) {
        Refuse(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context; call aclrtSetDevice first");
    }
    return *currentContext;
}

}  // namespace opkiln::acl

using namespace opkiln::acl;

aclError aclInit(const char* configPath) {
    return Call(__func__, [&] {
        if (stage == Stage::kInitialised) Refuse(ACL_ERROR_REPEAT_INITIALIZE, "ACL is initialised already");
        if (configPath != nullptr && *configPath != '\0' && access(configPath, R_OK) != 0) {
            Refuse(ACL_ERROR_INVALID_FILE, "cannot read %s", configPath);
        }
        stage = Stage::kInitialised;
    });
}

aclError aclFinalize() {
    return Call(__func__, [&] {
        if (stage == Stage::kFinalised) Refuse(ACL_ERROR_REPEAT_FINALIZE, "ACL is finalised already");
        stage = Stage::kFinalised;
    });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    return Call(__func__, [&] { NotNull(count, "count") = kDeviceCount; });
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
    return Call(__func__, [&] { NotNull(runMode, "runMode") = ACL_HOST; });
}

const char* aclrtGetSocName() {
    const char* name = nullptr;
    Call(__func__, [&] { name = CurrentSettings()->soc.Get()->part; });
    return name;
}

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value) {
    return Call(__func__, [&] {
        RequireDevice(deviceId);
        const OpkilnSoc& soc = *CurrentSettings()->soc.Get();
        const std::pair<aclrtDevAttr, uint64_t> figures[] = {{ACL_DEV_ATTR_AICORE_CORE_NUM, soc.aic_cores},
                                                             {ACL_DEV_ATTR_CUBE_CORE_NUM, soc.aic_cores},
                                                             {ACL_DEV_ATTR_VECTOR_CORE_NUM, soc.aiv_cores},
                                                             {ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, soc.ub_bytes},
                                                             {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, soc.memory_bytes},
                                                             {ACL_DEV_ATTR_L2_CACHE_SIZE, soc.l2_bytes},
                                                             {ACL_DEV_ATTR_NPU_ARCH, soc.arch}};
        for (const auto& [known, figure] : figures) {
            if (known == attr) return void(NotNull(value, "value") = static_cast<int64_t>(figure));
        }
        Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the attribute %d is not simulated", attr);
    });
}

aclError aclrtSetDevice(int32_t deviceId) {
    return Call(__func__, [&] {
        Device& device = RequireDevice(deviceId);
        if (device.users == 0) device.defaultContext = &CreateContext(deviceId);
        ++device.users;
        currentContext = device.defaultContext;
    });
}

aclError aclrtGetDevice(int32_t* deviceId) {
    return Call(__func__, [&] { NotNull(deviceId, "deviceId") = CurrentContext().device; });
}

aclError aclrtResetDevice(int32_t deviceId) {
    return Call(__func__, [&] {
        Device& device = RequireDevice(deviceId);
        if (device.users == 0) Refuse(ACL_ERROR_RT_CONTEXT_NULL, "device %d is not set", deviceId);
        if (--device.users == 0) DestroyContext(*std::exchange(device.defaultContext, nullptr));
    });
}

aclError aclrtResetDeviceForce(int32_t deviceId) {
    return Call(__func__, [&] {
        RequireDevice(deviceId) = {};
        for (const auto& [handle, context] : Handles<Context>(Handles<Context>::All())) {
            if (context->device == deviceId) DestroyContext(*context);
        }
    });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    return Call(__func__, [&] {
        NotNull(context, "context");
        RequireDevice(deviceId);
        *context = currentContext = &CreateContext(deviceId);
    });
}

aclError aclrtDestroyContext(aclrtContext handle) {
    return Call(__func__, [&] {
        const Context& context = *Handles<Context>::All().Require(handle, "the context");
        if (devices[context.device].defaultContext == &context) {
            Refuse(ACL_ERROR_RT_PARAM_INVALID, "this is a device's default context, which aclrtResetDevice destroys");
        }
        DestroyContext(context);
    });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    return Call(__func__, [&] { currentContext = Handles<Context>::All().Require(context, "the context").get(); });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
    return Call(__func__, [&] { NotNull(context, "context") = &CurrentContext(); });
}

size_t aclDataTypeSize(aclDataType dataType) {
    const opkiln::runtime::DataType* type = opkiln::runtime::FindDataType(dataType);
    return type != nullptr ? type->bits / 8 : 0;
}

float aclFloat16ToFloat(aclFloat16 value) { return __builtin_bit_cast(opkiln::sim::Half, value); }
aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, opkiln::sim::Half(value)); }
