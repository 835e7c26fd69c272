#include "dlpack.h"

#include "opkiln/runtime/data_types.h"
#include "tensors.h"

namespace opkiln::python {
namespace {

// The layouts of DLPack's DLTensor and DLManagedTensorVersioned. Its unversioned DLManagedTensor starts with the
// former.
struct DlTensor {
    char* data;
    int32_t deviceType;
    int32_t deviceId;
    int32_t rank;
    uint8_t typeCode;
    uint8_t bits;
    uint16_t lanes;
    const int64_t* shape;
    const int64_t* strides;  // in elements; null if contiguous
    uint64_t byteOffset;
};

struct DlVersionedTensor {
    uint32_t major;
    uint32_t minor;
    void* manager;
    void* deleter;
    uint64_t flags;
    DlTensor tensor;
};

constexpr int32_t kDlCpu = 1;
constexpr uint64_t kDlReadOnly = 1;
constexpr uint64_t kDlCopied = 2;

std::string DlTypeName(const DlTensor& source) {
    const std::string bits = std::to_string(source.bits);
    switch (source.lanes == 1 ? source.typeCode : -1) {
        case 0:
            return "int" + bits;
        case 1:
            return "uint" + bits;
        case 2:
            return "float" + bits;
        case 4:
            return "bfloat" + bits;
        case 5:
            return "complex" + bits;
        case 6:
            return "bool";
        case 10:
            return "float8_e4m3fn";
        case 12:
            return "float8_e5m2";
        case 14:
            return "float8_e8m0fnu";
        default:
            return "DLPack code " + std::to_string(source.typeCode) + " of " + std::to_string(source.lanes) + " lanes";
    }
}

py::object ExportCapsule(py::handle source) {
    const py::object exporter = source.attr("__dlpack__");
    try {
        try {
            return exporter(py::arg("max_version") = py::make_tuple(1, 0));
        } catch (const py::error_already_set& error) {
            if (!error.matches(PyExc_TypeError)) throw;
            return exporter();  // from before DLPack 1.0
        }
    } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_Exception)) throw;
        throw Unfit{"cannot be shared through DLPack: " + std::string(py::str(error.value()))};
    }
}

}  // namespace

// The capsule is kept rather than consumed, so dropping it releases the tensor.
py::object BorrowDlpack(py::handle source, runtime::Tensor& tensor) {
    py::object capsule = ExportCapsule(source);
    const DlTensor* shared = nullptr;
    tensor.writable = true;
    if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
        const auto* managed =
            static_cast<DlVersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
        if (managed->major != 1) throw Unfit{"has DLPack version " + std::to_string(managed->major) + ", not 1"};
        tensor.writable = (managed->flags & (kDlReadOnly | kDlCopied)) == 0;
        shared = &managed->tensor;
    } else if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
        shared = static_cast<DlTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
    } else {
        throw Unfit{"has a __dlpack__ that does not return a DLPack capsule"};
    }
    if (shared->deviceType != kDlCpu) {
        throw Unfit{"is on DLPack device type " + std::to_string(shared->deviceType) + ", but it must be on the CPU"};
    }
    const runtime::DataType& type = RequireDataType(DlTypeName(*shared), true);
    tensor.dtype = type.value;
    tensor.data = shared->data + shared->byteOffset;
    SetShape(tensor, shared->shape, shared->rank);
    int64_t byteStrides[OPKILN_MAX_RANK];
    for (int axis = 0; shared->strides != nullptr && axis < tensor.rank; ++axis) {
        byteStrides[axis] = shared->strides[axis] * (type.bits / 8);
    }
    tensor.SetByteStrides(shared->strides != nullptr ? byteStrides : nullptr);
    return capsule;
}

}  // namespace opkiln::python
