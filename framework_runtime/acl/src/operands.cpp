#include "operands.h"

#include "aclnn/acl_meta.h"
#include "opkiln/runtime/data_types.h"

namespace opkiln::acl {
namespace {

using OperandKind = Operand::Kind;

constexpr const char* kOperandNames[] = {"aclTensor",   "aclTensorList", "aclScalar",   "aclScalarList",
                                         "aclIntArray", "aclFloatArray", "aclBoolArray"};

runtime::Tensor Shaped(int32_t dtype, const int64_t* dims, uint64_t rank) {
    if (rank > OPKILN_MAX_RANK)
        Refuse(ACLNN_ERR_PARAM_INVALID, "the rank is %lu; the limit is %d", rank, OPKILN_MAX_RANK);
    if (runtime::FindDataType(dtype) == nullptr)
        Refuse(ACLNN_ERR_PARAM_INVALID, "the dtype %d is not supported", dtype);
    runtime::Tensor tensor(0);
    tensor.dtype = dtype;
    tensor.rank = static_cast<int32_t>(rank);
    if (rank > 0) std::copy_n(&NotNull(dims, "viewDims", ACLNN_ERR_PARAM_NULLPTR), rank, tensor.dims);
    if (ByteSize(tensor) < 0) Refuse(ACLNN_ERR_PARAM_INVALID, "no tensor has the shape %s", ShapeText(tensor).c_str());
    return tensor;
}

void* Create(const char* name, const std::function<Operand()>& make) {
    void* handle = nullptr;
    Call(name, [&] { handle = &Handles<Operand>::All().Add(make()); });
    return handle;
}

void* CreateValues(const char* name, OperandKind kind, int32_t dtype, const void* values, uint64_t count) {
    return Create(name, [&] {
        const auto length = static_cast<int64_t>(count);
        Operand operand{kind, Shaped(dtype, &length, kind == OperandKind::kScalar ? 0 : 1)};
        if (count == 0) return operand;
        const char* bytes = &NotNull(static_cast<const char*>(values), "value", ACLNN_ERR_PARAM_NULLPTR);
        operand.values.assign(bytes, bytes + ByteSize(operand.tensor));
        return operand;
    });
}

void* CreateList(const char* name, OperandKind kind, OperandKind ofMembers, const void* members, uint64_t count) {
    return Create(name, [&] {
        Operand list{kind};
        for (uint64_t i = 0; i < count; ++i) {
            const void* member = (&NotNull(static_cast<const void* const*>(members), "value"))[i];
            list.members.push_back(&RequireOperand(member, "a member", ofMembers));
        }
        return list;
    });
}

aclnnStatus Destroy(const char* name, OperandKind kind, const void* handle) {
    return Call(name, [&] {
        if (handle == nullptr) return;
        for (const void* member : RequireOperand(handle, "the argument", kind).members)
            Handles<Operand>::All().erase(member);
        Handles<Operand>::All().erase(handle);
    });
}

// In bytes. Far beyond any memory is refused, so that sums of these cannot overflow.
int64_t Scaled(int64_t elements, int64_t times, int64_t elementBytes) {
    constexpr double kMostBytes = 0x1p56;
    if (std::abs(static_cast<double>(elements) * times * elementBytes) > kMostBytes) {
        Refuse(ACLNN_ERR_PARAM_INVALID, "a stride or offset of %ld leads outside any memory", elements);
    }
    return elements * elementBytes;
}

}  // namespace

const Operand& RequireOperand(const void* handle, const char* name) {
    if (handle == nullptr) Refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is null", name);
    return *Handles<Operand>::All().Require(handle, name, ACLNN_ERR_PARAM_INVALID);
}

const Operand& RequireOperand(const void* handle, const char* name, Operand::Kind kind) {
    const Operand& operand = RequireOperand(handle, name);
    if (operand.kind != kind) {
        Refuse(ACLNN_ERR_PARAM_INVALID, "%s is an %s, but it must be an %s", name,
               kOperandNames[static_cast<int>(operand.kind)], kOperandNames[static_cast<int>(kind)]);
    }
    return operand;
}

std::pair<int64_t, int64_t> Reach(const runtime::Tensor& tensor) {
    if (!tensor.strided) return {0, ByteSize(tensor)};
    std::pair<int64_t, int64_t> reach{0, runtime::FindDataType(tensor.dtype)->bits / 8};
    for (int axis = 0; axis < tensor.rank; ++axis) {
        const int64_t step = tensor.byteStrides[axis] * (tensor.dims[axis] - 1);
        (step < 0 ? reach.first : reach.second) += step;
    }
    return reach;
}

}  // namespace opkiln::acl

using namespace opkiln::acl;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t*, uint64_t, void* tensorData) {
    return static_cast<aclTensor*>(Create(__func__, [&] {
        opkiln::runtime::Tensor tensor = Shaped(dataType, viewDims, viewDimsNum);
        const uint32_t bits = opkiln::runtime::FindDataType(dataType)->bits;
        const int64_t elementBytes = std::max(bits / 8, 1u);
        int64_t byteStrides[OPKILN_MAX_RANK];
        for (int axis = 0; stride != nullptr && axis < tensor.rank; ++axis) {
            byteStrides[axis] = Scaled(stride[axis], std::max<int64_t>(tensor.dims[axis], 1), elementBytes);
        }
        tensor.data =
            tensorData != nullptr ? static_cast<char*>(tensorData) + Scaled(offset, 1, elementBytes) : nullptr;
        tensor.format = format;
        tensor.writable = true;
        tensor.SetByteStrides(stride != nullptr ? byteStrides : nullptr);
        if (bits < 8 && (tensor.strided || offset != 0)) {
            Refuse(ACLNN_ERR_PARAM_INVALID, "a tensor of %u-bit elements must be contiguous, with offset 0", bits);
        }
        return Operand{OperandKind::kTensor, tensor};
    }));
}

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
    return static_cast<aclScalar*>(CreateValues(__func__, OperandKind::kScalar, dataType, value, 1));
}

#define OPKILN_ARRAY(Name, Value, dtype)                                                                  \
    acl##Name* aclCreate##Name(const Value* value, uint64_t size) {                                       \
        return static_cast<acl##Name*>(CreateValues(__func__, OperandKind::k##Name, dtype, value, size)); \
    }
#define OPKILN_LIST(Member)                                                                           \
    acl##Member##List* aclCreate##Member##List(const acl##Member* const* value, uint64_t size) {      \
        return static_cast<acl##Member##List*>(                                                       \
            CreateList(__func__, OperandKind::k##Member##List, OperandKind::k##Member, value, size)); \
    }
#define OPKILN_DESTROY(Name) \
    aclnnStatus aclDestroy##Name(const acl##Name* handle) { return Destroy(__func__, OperandKind::k##Name, handle); }

OPKILN_ARRAY(IntArray, int64_t, ACL_INT64)
OPKILN_ARRAY(FloatArray, float, ACL_FLOAT)
OPKILN_ARRAY(BoolArray, bool, ACL_BOOL)
OPKILN_LIST(Tensor)
OPKILN_LIST(Scalar)
OPKILN_DESTROY(Tensor)
OPKILN_DESTROY(TensorList)
OPKILN_DESTROY(Scalar)
OPKILN_DESTROY(ScalarList)
OPKILN_DESTROY(IntArray)
OPKILN_DESTROY(FloatArray)
OPKILN_DESTROY(BoolArray)

aclnnStatus aclGetViewShape(const aclTensor* handle, int64_t** viewDims, uint64_t* viewDimsNum) {
    return Call(__func__, [&] {
        const opkiln::runtime::Tensor& tensor = RequireOperand(handle, "tensor", OperandKind::kTensor).tensor;
        NotNull(viewDimsNum, "viewDimsNum", ACLNN_ERR_PARAM_NULLPTR) = tensor.rank;
        NotNull(viewDims, "viewDims", ACLNN_ERR_PARAM_NULLPTR);
        std::copy_n(tensor.dims, tensor.rank, *viewDims = new int64_t[tensor.rank]);
    });
}

aclnnStatus aclGetDataType(const aclTensor* handle, aclDataType* dataType) {
    return Call(__func__, [&] {
        const int32_t dtype = RequireOperand(handle, "tensor", OperandKind::kTensor).tensor.dtype;
        NotNull(dataType, "dataType", ACLNN_ERR_PARAM_NULLPTR) = static_cast<aclDataType>(dtype);
    });
}
