#include "tensors.h"

#include <pybind11/numpy.h>

#include <map>

#include "dlpack.h"

namespace opkiln::python {
namespace {

static_assert(std::is_same_v<py::ssize_t, int64_t>, "NumPy's shapes and strides are read in place");

// NumPy's dtypes are looked up by name once each. The GIL guards both tables.
int32_t DataTypeOf(const py::dtype& dtype) {
    static std::map<int, int32_t> byNumber;
    if (dtype.byteorder() == '>') throw Unfit{"is big-endian, but it must be little-endian"};
    const auto found = byNumber.find(dtype.num());
    if (found != byNumber.end()) return found->second;
    const int32_t value = RequireDataType(py::str(dtype.attr("name")), true).value;
    return byNumber[dtype.num()] = value;
}

py::dtype NumpyDtype(int32_t value) {
    static std::map<int32_t, py::handle> byValue;  // never released, as Python is gone before statics are destroyed
    if (byValue.count(value) == 0) {
        const std::string name = runtime::DataTypeName(value);
        const py::handle dtype = py::module_::import("opkiln.runtime.specs").attr("numpy_dtype")(name).release();
        byValue[value] = dtype;
    }
    return py::reinterpret_borrow<py::dtype>(byValue[value]);
}

void DescribeArray(const py::array& array, runtime::Tensor& tensor) {
    tensor.dtype = DataTypeOf(array.dtype());
    tensor.data = const_cast<void*>(array.data());
    tensor.writable = array.writeable();
    SetShape(tensor, array.shape(), array.ndim());
    tensor.SetByteStrides(array.strides());
}

void DescribeSpec(py::handle spec, runtime::Tensor& tensor) {
    tensor.dtype = RequireDataType(py::str(spec.attr("dtype")), false).value;
    std::vector<int64_t> dims;
    for (const py::handle dim : spec.attr("shape")) dims.push_back(dim.cast<int64_t>());
    SetShape(tensor, dims.data(), static_cast<int64_t>(dims.size()));
}

}  // namespace

py::object BorrowTensor(py::handle source, runtime::Tensor& tensor, bool allowSpec) {
    if (py::isinstance<py::array>(source)) {
        auto array = py::reinterpret_borrow<py::array>(source);
        DescribeArray(array, tensor);
        return std::move(array);
    }
    if (py::hasattr(source, "__dlpack__")) return BorrowDlpack(source, tensor);
    if (!py::isinstance(source, py::module_::import("opkiln.runtime.specs").attr("TensorSpec"))) {
        throw Unfit{"is " + TypeName(source) + ", but it must be a NumPy array or have __dlpack__"};
    }
    if (!allowSpec) throw Unfit{"is a TensorSpec, which has no memory; only tiling() takes one"};
    DescribeSpec(source, tensor);
    return py::reinterpret_borrow<py::object>(source);
}

py::object AllocateArray(runtime::Tensor& tensor, bool zeroed) {
    const py::dtype dtype = NumpyDtype(tensor.dtype);
    // The system clears the pages of a large numpy.zeros as they are first used, so an unused part costs nothing.
    constexpr int64_t kLazyZeroBytes = 256 * 1024;
    zeroed = zeroed && runtime::ByteSize(tensor) >= kLazyZeroBytes;
    py::array array = zeroed ? py::array(py::module_::import("numpy").attr("zeros")(ShapeTuple(tensor), dtype))
                             : py::array(dtype, py::array::ShapeContainer(tensor.dims, tensor.dims + tensor.rank));
    tensor.data = array.mutable_data();
    tensor.writable = true;
    tensor.contents = zeroed ? runtime::Contents::kZeroed : runtime::Contents::kStale;
    return std::move(array);
}

py::object ArrayOver(const runtime::Tensor& tensor, std::shared_ptr<void> owner) {
    using Owner = std::shared_ptr<void>;
    const py::capsule base(new Owner(std::move(owner)), [](void* held) { delete static_cast<Owner*>(held); });
    const std::vector<py::ssize_t> strides(tensor.byteStrides, tensor.byteStrides + tensor.rank);
    const std::vector<py::ssize_t> shape(tensor.dims, tensor.dims + tensor.rank);
    py::array array = tensor.strided ? py::array(NumpyDtype(tensor.dtype), shape, strides, tensor.data, base)
                                     : py::array(NumpyDtype(tensor.dtype), shape, tensor.data, base);
    if (!tensor.writable) array.attr("flags").attr("writeable") = false;
    return std::move(array);
}

const runtime::DataType& RequireDataType(const std::string& name, bool hasMemory) {
    const runtime::DataType* type = runtime::FindDataType(name);
    if (type == nullptr) throw Unfit{"has dtype " + name + ", which no operator can take"};
    if (hasMemory && type->bits < 8) throw Unfit{"has dtype " + name + ", and packed dtypes are not supported yet"};
    return *type;
}

void SetShape(runtime::Tensor& tensor, const int64_t* dims, int64_t rank) {
    if (rank < 0 || rank > OPKILN_MAX_RANK) {
        throw Unfit{"has " + std::to_string(rank) + " dimensions; the limit is " + std::to_string(OPKILN_MAX_RANK)};
    }
    tensor.rank = static_cast<int32_t>(rank);
    std::copy_n(dims, rank, tensor.dims);
}

py::tuple ShapeTuple(const OpkilnTensor& tensor) {
    py::tuple shape(tensor.rank);
    for (int axis = 0; axis < tensor.rank; ++axis) shape[axis] = tensor.dims[axis];
    return shape;
}

std::string TypeName(py::handle value) { return std::string("of type ") + Py_TYPE(value.ptr())->tp_name; }

}  // namespace opkiln::python
