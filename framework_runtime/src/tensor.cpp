#include "opkiln/runtime/tensor.h"

#include <algorithm>
#include <cstring>

#include "huge_pages.h"
#include "opkiln/runtime/data_types.h"
#include "strided_copy.h"

namespace opkiln::runtime {

void Tensor::SetByteStrides(const int64_t* strides) {
    int64_t expected = FindDataType(dtype)->bits / 8;
    strided = reinterpret_cast<uintptr_t>(data) % std::min<int64_t>(expected, alignof(uint64_t)) != 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
        byteStrides[axis] = strides != nullptr ? strides[axis] : expected;
        strided |= dims[axis] > 1 && byteStrides[axis] != expected;
        expected *= dims[axis];
    }
    if (expected == 0) strided = false;
}

int64_t ByteSize(const OpkilnTensor& tensor) {
    const DataType* type = FindDataType(tensor.dtype);
    if (type == nullptr) return -1;
    int64_t size = std::max(type->bits / 8, 1u);
    for (int axis = 0; axis < tensor.rank; ++axis) {
        if (tensor.dims[axis] < 0 || __builtin_mul_overflow(size, tensor.dims[axis], &size)) return -1;
    }
    const int64_t perByte = std::max(8 / type->bits, 1u);
    return perByte == 1 ? size : size / perByte + (size % perByte != 0);
}

std::string ShapeText(const OpkilnTensor& tensor) {
    std::string text = "(";
    for (int axis = 0; axis < tensor.rank; ++axis) text += (axis > 0 ? ", " : "") + std::to_string(tensor.dims[axis]);
    return text + (tensor.rank == 1 ? ",)" : ")");
}

StagedTensor::StagedTensor(const Tensor& tensor) : tensor_(&tensor), bytes_(new char[ByteSize(tensor)]) {
    PreferHugePages(bytes_.get(), ByteSize(tensor));
    if (tensor.strided) {
        Pack(tensor, bytes_.get());
    } else {
        std::memcpy(bytes_.get(), tensor.data, ByteSize(tensor));
    }
}

void StagedTensor::CopyBack() const {
    if (tensor_->strided) return Unpack(bytes_.get(), *tensor_);
    std::memcpy(tensor_->data, bytes_.get(), ByteSize(*tensor_));
}

}  // namespace opkiln::runtime
