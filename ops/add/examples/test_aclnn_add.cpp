// Adds two vectors through aclnn. Run it with `opkiln --soc ascend950 --run_example add eager`.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnn_add.h"

namespace {

constexpr int64_t kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(float);

void Check(int status) {
    if (status == ACL_SUCCESS) return;
    const char* text = aclGetRecentErrMsg();
    std::fprintf(stderr, "status %d: %s\n", status, text != nullptr ? text : "");
    std::exit(1);
}

struct DeviceVector {
    DeviceVector() {
        const int64_t stride = 1;
        Check(aclrtMalloc(&data, kBytes, ACL_MEM_MALLOC_HUGE_FIRST));
        tensor = aclCreateTensor(&kCount, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &kCount, 1, data);
    }

    ~DeviceVector() {
        aclDestroyTensor(tensor);
        aclrtFree(data);
    }

    void* data = nullptr;
    aclTensor* tensor = nullptr;
};

std::vector<float> Doubled(std::vector<float> values, aclrtStream stream) {
    const DeviceVector x, sum;
    Check(aclrtMemcpy(x.data, kBytes, values.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE));

    uint64_t workspaceBytes = 0;
    aclOpExecutor* executor = nullptr;
    void* workspace = nullptr;
    Check(aclnnAddGetWorkspaceSize(x.tensor, x.tensor, sum.tensor, &workspaceBytes, &executor));
    if (workspaceBytes > 0) Check(aclrtMalloc(&workspace, workspaceBytes, ACL_MEM_MALLOC_HUGE_FIRST));
    Check(aclnnAdd(workspace, workspaceBytes, executor, stream));
    Check(aclrtSynchronizeStream(stream));
    if (workspace != nullptr) Check(aclrtFree(workspace));

    Check(aclrtMemcpy(values.data(), kBytes, sum.data, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
}

}  // namespace

int main() {
    aclrtStream stream = nullptr;
    Check(aclInit(nullptr));
    Check(aclrtSetDevice(0));
    Check(aclrtCreateStream(&stream));

    std::vector<float> values, expected;
    for (int i = 0; i < kCount; ++i) {
        values.push_back(i);
        expected.push_back(2 * i);
    }
    const bool right = Doubled(values, stream) == expected;
    std::puts(right ? "The sums are right." : "The sums are wrong.");

    Check(aclrtDestroyStream(stream));
    Check(aclrtResetDevice(0));
    Check(aclFinalize());
    return right ? 0 : 1;
}
