// The device memory and the aclnn arguments of one launch.
#pragma once

#include <functional>

#include "acl_functions.h"
#include "opkiln/runtime/host.h"

namespace opkiln::runtime {

using DeviceMemory = std::unique_ptr<void, aclError (*)(void*)>;

// Null for no bytes.
DeviceMemory AllocateOnDevice(const AclFunctions& acl, uint64_t bytes);

class AclnnCall {
public:
    // `buffers` are as WithContiguousMemory gives them. They are copied to the device.
    AclnnCall(const AclFunctions& acl, const PreparedCall& call, const std::vector<OpkilnBuffer>& buffers);

    // `function` is the operator's aclnn<Op>GetWorkspaceSize.
    aclnnStatus GetWorkspaceSize(void* function, uint64_t* bytes, aclOpExecutor** executor) const;
    void CopyOutputsBack() const;
    // For a launch that may still be running.
    void LeakMemory();

private:
    using Handle = std::shared_ptr<const void>;

    void AddParameter(const OpkilnParamDef& param, uint32_t index, const std::vector<Tensor>& tensors);
    void AddAttribute(const OpkilnAttr& attr);
    void AddHostValues(const OpkilnParamDef& param, const Tensor& tensor, const void* data);
    aclTensor* Upload(const OpkilnParamDef& param, const Tensor& tensor, const OpkilnBuffer& buffer);
    void AddArray(int32_t dtype, const void* values, uint64_t count);
    template <typename T>
    void Own(T* handle, aclnnStatus (*destroy)(const T*));

    const AclFunctions& acl_;
    const PreparedCall& call_;
    const OpkilnBuffer* nextBuffer_;
    std::vector<std::pair<const OpkilnBuffer*, DeviceMemory>> memory_;
    std::vector<Handle> handles_;
    std::vector<uint64_t> words_;  // the arguments that are not floating-point
    std::vector<double> reals_;
};

}  // namespace opkiln::runtime
