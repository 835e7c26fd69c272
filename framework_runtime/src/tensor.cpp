#include "opkiln/runtime/tensor.h"

#include <algorithm>
#include <cstring>

#include "opkiln/runtime/data_types.h"

namespace opkiln::runtime {
namespace {

int64_t ElementBytes(const OpkilnTensor& tensor) { return FindDataType(tensor.dtype)->bits / 8; }

// Copies between a tensor and its contiguous form, in runs as long as the strides allow.
class StridedCopy {
public:
    StridedCopy(const Tensor& tensor, char* packed, bool toTensor)
        : tensor_(tensor), packed_(packed), toTensor_(toTensor), axes_(tensor.rank), runBytes_(ElementBytes(tensor)) {
        while (axes_ > 0 && (tensor.dims[axes_ - 1] == 1 || tensor.byteStrides[axes_ - 1] == runBytes_)) {
            runBytes_ *= tensor.dims[--axes_];
        }
    }

    void Copy() {
        if (ByteSize(tensor_) == 0) return;
        char* data = static_cast<char*>(tensor_.data);
        switch (runBytes_) {  // a constant size turns memcpy into one move
            case 1:
                return CopyAxis<1>(0, data);
            case 2:
                return CopyAxis<2>(0, data);
            case 4:
                return CopyAxis<4>(0, data);
            default:
                return CopyAxis<0>(0, data);
        }
    }

private:
    template <int64_t kRunBytes>
    void CopyAxis(int axis, char* data) {
        const int64_t bytes = kRunBytes != 0 ? kRunBytes : runBytes_;
        const int64_t count = axes_ > 0 ? tensor_.dims[axis] : 1;
        const int64_t stride = tensor_.byteStrides[axis];
        if (axis + 1 < axes_) {
            for (int64_t i = 0; i < count; ++i) CopyAxis<kRunBytes>(axis + 1, data + i * stride);
            return;
        }
        char* to = toTensor_ ? data : packed_;
        const char* from = toTensor_ ? packed_ : data;
        const int64_t toStep = toTensor_ ? stride : bytes;
        const int64_t fromStep = toTensor_ ? bytes : stride;
        for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * toStep, from + i * fromStep, bytes);
        packed_ += count * bytes;
    }

    const Tensor& tensor_;
    char* packed_;
    bool toTensor_;
    int axes_;
    int64_t runBytes_;
};

}  // namespace

void Tensor::SetByteStrides(const int64_t* strides) {
    int64_t expected = ElementBytes(*this);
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
    if (tensor.strided) {
        StridedCopy(tensor, bytes_.get(), false).Copy();
    } else {
        std::memcpy(bytes_.get(), tensor.data, ByteSize(tensor));
    }
}

void StagedTensor::CopyBack() const {
    if (tensor_->strided) return StridedCopy(*tensor_, bytes_.get(), true).Copy();
    std::memcpy(tensor_->data, bytes_.get(), ByteSize(*tensor_));
}

}  // namespace opkiln::runtime
