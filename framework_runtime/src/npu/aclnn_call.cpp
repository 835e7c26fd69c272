#include "aclnn_call.h"

#include <algorithm>

#include "../initial_value.h"
#include "opkiln/runtime/data_types.h"

namespace opkiln::runtime {
namespace {

// Each operator's function has a signature of its own. On x86-64 and aarch64 Linux, the first eight floating-point
// arguments have registers apart from the others', every other argument takes one word, and extra ones do no harm. So
// one signature can stand for all.
constexpr size_t kMostReals = 8;
constexpr size_t kMostWords = 96;

template <size_t... kReals, size_t... kWords>
aclnnStatus CallWithAll(void* function, const double* reals, const uint64_t* words, std::index_sequence<kReals...>,
                        std::index_sequence<kWords...>) {
    using Function = aclnnStatus (*)(decltype(kReals, double())..., decltype(kWords, uint64_t())...);
    return reinterpret_cast<Function>(function)(reals[kReals]..., words[kWords]...);
}

}  // namespace

DeviceMemory AllocateOnDevice(const AclFunctions& acl, uint64_t bytes) {
    void* data = nullptr;
    if (bytes > 0) OPKILN_ACL_CALL(acl, aclrtMalloc, &data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return {data, acl.aclrtFree};
}

AclnnCall::AclnnCall(const AclFunctions& acl, const PreparedCall& call, const std::vector<OpkilnBuffer>& buffers)
    : acl_(acl), call_(call), nextBuffer_(buffers.data()) {
    const OpkilnOpDef& definition = call.op.Definition();
    for (uint32_t i = 0; i < definition.input_count; ++i) AddParameter(*definition.inputs[i], i, call.tensors.inputs);
    for (uint32_t i = 0; i < definition.attr_count; ++i) AddAttribute(call.attributes.Values()[i]);
    for (uint32_t i = 0; i < definition.output_count; ++i) {
        if (call.op.InPlaceInput(i) < 0) AddParameter(*definition.outputs[i], i, call.tensors.outputs);
    }
}

template <typename T>
void AclnnCall::Own(T* handle, aclnnStatus (*destroy)(const T*)) {
    if (handle == nullptr) throw Failure(Failure::Kind::kDevice, "aclnn could not describe an argument");
    handles_.emplace_back(handle, destroy);
    words_.push_back(reinterpret_cast<uintptr_t>(handle));
}

void AclnnCall::AddParameter(const OpkilnParamDef& param, uint32_t index, const std::vector<Tensor>& tensors) {
    std::vector<aclTensor*> members;
    for (const Tensor& tensor : tensors) {
        if (tensor.param != index) continue;
        const OpkilnBuffer& buffer = *nextBuffer_++;
        if (param.aclnn_form != OPKILN_ACLNN_TENSOR) return AddHostValues(param, tensor, buffer.data);
        members.push_back(Upload(param, tensor, buffer));
    }
    if (param.kind == OPKILN_DYNAMIC) {
        Own(acl_.aclCreateTensorList(members.data(), members.size()), acl_.aclDestroyTensorList);
    } else if (!members.empty()) {
        Own(members[0], acl_.aclDestroyTensor);
    } else {
        words_.push_back(0);
    }
}

aclTensor* AclnnCall::Upload(const OpkilnParamDef& param, const Tensor& tensor, const OpkilnBuffer& buffer) {
    void* data = memory_.emplace_back(&buffer, AllocateOnDevice(acl_, buffer.bytes)).second.get();
    // With the checks on, a new output holds poison. Otherwise what an earlier run left there could pass for a result.
    if (buffer.bytes > 0 && (call_.options.check || (buffer.flags & OPKILN_BUFFER_WHOLE) == 0)) {
        OPKILN_ACL_CALL(acl_, aclrtMemcpy, data, buffer.bytes, buffer.data, buffer.bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    }
    int64_t strides[OPKILN_MAX_RANK];
    for (int64_t axis = tensor.rank, stride = 1; axis-- > 0; stride *= tensor.dims[axis]) strides[axis] = stride;
    const auto format = static_cast<aclFormat>(param.formats[call_.plan.combination]);
    return acl_.aclCreateTensor(tensor.dims, tensor.rank, static_cast<aclDataType>(tensor.dtype), strides, 0, format,
                                tensor.dims, tensor.rank, data);
}

void AclnnCall::AddHostValues(const OpkilnParamDef& param, const Tensor& tensor, const void* data) {
    const int64_t width = std::max(FindDataType(tensor.dtype)->bits / 8, 1u);
    const int64_t count = ByteSize(tensor) / width;
    if (param.aclnn_form == OPKILN_ACLNN_ARRAY) {
        const int32_t dtype = tensor.dtype == ACL_FLOAT || tensor.dtype == ACL_BOOL ? tensor.dtype : ACL_INT64;
        return AddArray(dtype, ConvertValues(data, tensor, dtype).data(), count);
    }
    if (param.aclnn_form == OPKILN_ACLNN_SCALAR && count != 1) {
        throw Failure(Failure::Kind::kArgument, std::string("'") + param.name + "' has the shape " + ShapeText(tensor) +
                                                    ", but on a device it is a scalar and needs one element");
    }
    std::vector<aclScalar*> scalars;
    for (int64_t i = 0; i < count; ++i) {
        void* value = const_cast<char*>(static_cast<const char*>(data)) + i * width;
        scalars.push_back(acl_.aclCreateScalar(value, static_cast<aclDataType>(tensor.dtype)));
    }
    if (param.aclnn_form == OPKILN_ACLNN_SCALAR) return Own(scalars[0], acl_.aclDestroyScalar);
    Own(acl_.aclCreateScalarList(scalars.data(), scalars.size()), acl_.aclDestroyScalarList);
}

void AclnnCall::AddArray(int32_t dtype, const void* values, uint64_t count) {
    if (dtype == ACL_FLOAT) {
        Own(acl_.aclCreateFloatArray(static_cast<const float*>(values), count), acl_.aclDestroyFloatArray);
    } else if (dtype == ACL_BOOL) {
        Own(acl_.aclCreateBoolArray(static_cast<const bool*>(values), count), acl_.aclDestroyBoolArray);
    } else {
        Own(acl_.aclCreateIntArray(static_cast<const int64_t*>(values), count), acl_.aclDestroyIntArray);
    }
}

void AclnnCall::AddAttribute(const OpkilnAttr& attr) {
    switch (attr.kind) {
        case OPKILN_ATTR_BOOL:
            return words_.push_back(*static_cast<const uint8_t*>(attr.values) != 0);
        case OPKILN_ATTR_INT:
            return words_.push_back(*static_cast<const uint64_t*>(attr.values));
        case OPKILN_ATTR_FLOAT:
            return reals_.push_back(*static_cast<const float*>(attr.values));
        case OPKILN_ATTR_STRING:
            return words_.push_back(reinterpret_cast<uintptr_t>(attr.values));
        case OPKILN_ATTR_LIST_BOOL:
            return AddArray(ACL_BOOL, attr.values, attr.count);
        case OPKILN_ATTR_LIST_FLOAT:
            return AddArray(ACL_FLOAT, attr.values, attr.count);
        default:  // an operator with a list of lists has no aclnn functions
            return AddArray(ACL_INT64, attr.values, attr.count);
    }
}

aclnnStatus AclnnCall::GetWorkspaceSize(void* function, uint64_t* bytes, aclOpExecutor** executor) const {
    double reals[kMostReals] = {};
    uint64_t words[kMostWords] = {};
    if (reals_.size() > kMostReals || words_.size() + 2 > kMostWords) {
        throw Failure(Failure::Kind::kUsage, "it has " + std::to_string(reals_.size()) + " float attributes and " +
                                                 std::to_string(words_.size()) +
                                                 " other arguments; on a device the limits are 8 and 94");
    }
    std::copy(reals_.begin(), reals_.end(), reals);
    uint64_t* results = std::copy(words_.begin(), words_.end(), words);
    results[0] = reinterpret_cast<uintptr_t>(bytes);
    results[1] = reinterpret_cast<uintptr_t>(executor);
    return CallWithAll(function, reals, words, std::make_index_sequence<kMostReals>(),
                       std::make_index_sequence<kMostWords>());
}

void AclnnCall::CopyOutputsBack() const {
    for (const auto& [buffer, memory] : memory_) {
        if ((buffer->flags & OPKILN_BUFFER_WRITABLE) == 0 || buffer->bytes == 0) continue;
        OPKILN_ACL_CALL(acl_, aclrtMemcpy, buffer->data, buffer->bytes, memory.get(), buffer->bytes,
                        ACL_MEMCPY_DEVICE_TO_HOST);
    }
}

void AclnnCall::LeakMemory() {
    for (auto& [buffer, memory] : memory_) memory.release();
}

}  // namespace opkiln::runtime
