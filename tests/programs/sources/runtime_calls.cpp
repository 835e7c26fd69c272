// ACL's calls, from a source with no kernels. Each line of output is one call's status.
#include "support.h"

namespace {

void Status(aclError status) { std::cout << status << std::endl; }

int32_t* Pinned() {
    void* data = nullptr;
    aclrtMallocHost(&data, kBytes);
    return static_cast<int32_t*>(data);
}

// Fills `data` on one stream, and copies it out on another.
void Handover(bool waits) {
    int32_t *data = Upload(), *host = Pinned();
    aclrtStream second;
    aclrtEvent filled;
    aclrtCreateStream(&second);
    aclrtCreateEvent(&filled);
    aclrtMemsetAsync(data, kBytes, 1, kBytes, stream);
    aclrtRecordEvent(filled, stream);
    if (waits) aclrtStreamWaitEvent(second, filled);
    aclrtMemcpyAsync(host, kBytes, data, kBytes, ACL_MEMCPY_DEVICE_TO_HOST, second);
    aclrtDestroyEvent(filled);
    std::cout << host[1] << " ";
    aclrtSynchronizeDevice();
    std::cout << host[1] << std::endl;
}

}  // namespace

SCENARIO(with_event) { Handover(true); }
SCENARIO(without_event) { Handover(false); }

SCENARIO(captured) {
    int32_t *data = Allocate(), *in = Pinned(), *out = Pinned();
    aclrtStream second;
    aclrtEvent event;
    aclmdlRI model;
    aclrtCreateStream(&second);
    aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC);
    for (const bool joins : {false, true}) {
        aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
        aclrtMemcpyAsync(data, kBytes, in, kBytes, ACL_MEMCPY_HOST_TO_DEVICE, stream);
        aclrtRecordEvent(event, stream);
        aclrtStreamWaitEvent(second, event);
        aclrtMemcpyAsync(out, kBytes, data, kBytes, ACL_MEMCPY_DEVICE_TO_HOST, second);
        aclrtRecordEvent(event, second);
        joins ? aclrtStreamWaitEvent(stream, event) : aclrtSynchronizeStream(second);
        aclmdlRICaptureEnd(stream, &model);
    }
    for (in[0] = 5; in[0] < 7; ++in[0]) {
        aclmdlRIExecuteAsync(model, stream);
        aclrtSynchronizeStream(stream);
        std::cout << out[0] << std::endl;
    }
    aclmdlRIDebugJsonPrint(model, "/dev/stdout", 0);
    aclrtFree(data);
    aclmdlRIExecuteAsync(model, stream);
    aclmdlRIDestroy(model);
    aclmdlRICaptureEnd(stream, &model);
}

SCENARIO(pageable_copy_waits) {
    int32_t values[kCount] = {};
    aclrtMemcpyAsync(values, kBytes, Upload(), kBytes, ACL_MEMCPY_DEVICE_TO_HOST, stream);
    std::cout << values[kCount - 1] << std::endl;
}

SCENARIO(polling_and_timing) {
    aclrtEvent start, end;
    aclrtCreateEvent(&start);
    aclrtCreateEventWithFlag(&end, ACL_EVENT_TIME_LINE);
    aclrtRecordEvent(start, stream);
    aclrtRecordEvent(end, stream);
    float milliseconds = -1;
    Status(aclrtEventElapsedTime(&milliseconds, start, end));
    int looks = 0;
    for (auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY; status != ACL_EVENT_RECORDED_STATUS_COMPLETE; ++looks) {
        aclrtQueryEventStatus(end, &status);
    }
    Status(aclrtEventElapsedTime(&milliseconds, start, end));
    std::cout << looks << " " << (milliseconds >= 0) << std::endl;
}

SCENARIO(refusals) {
    int32_t *data = Upload(), *host = Pinned();
    void* unused;
    aclrtContext context;
    aclInit(nullptr);
    aclrtSetDevice(8);
    aclrtMalloc(&unused, 0, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&unused, size_t{1} << 40, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(data, 4, host, 8, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(data + 1, kBytes, host, kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpyAsync(host, kBytes, data, kBytes, ACL_MEMCPY_HOST_TO_DEVICE, stream);
    aclrtMemset(&unused, 8, 0, 8);
    aclrtSynchronizeStream(&unused);
    aclrtCreateContext(&context, 1);
    aclrtSynchronizeStream(stream);
    aclrtDestroyContext(context);
    aclrtMalloc(&unused, 8, ACL_MEM_MALLOC_HUGE_FIRST);
    std::cout << aclGetRecentErrMsg() << "\n" << (aclGetRecentErrMsg() == nullptr) << std::endl;
    Status(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
    Status(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
}

SCENARIO(small_types) {
    std::cout << aclFloatToFloat16(1.5f) << " " << aclFloat16ToFloat(0xC100) << " " << aclDataTypeSize(ACL_BF16)
              << "\n";
}
