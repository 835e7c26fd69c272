// A tensor as the caller holds it.
#ifndef OPKILN_RUNTIME_TENSOR_H
#define OPKILN_RUNTIME_TENSOR_H

#include <memory>
#include <string>

#include "opkiln/abi/host.h"

namespace opkiln::runtime {

constexpr int32_t kUnsized = -1;      // as a rank: Prepare sizes this output
constexpr int32_t kAnyDataType = -1;  // as a dtype: Prepare chooses this output's

enum class Contents {
    kCallers,  // left as it is
    kStale,    // allocated for this call and holding whatever was there
    kZeroed    // allocated for this call and holding zeros
};

// `dims` is OpkilnTensor's, but the memory is contiguous only if `strided` is false.
struct Tensor : OpkilnTensor {
    explicit Tensor(uint32_t param) : OpkilnTensor{nullptr, kAnyDataType, 0, kUnsized, param, {}} {}

    // Call this once `data`, `dtype` and the shape are set.
    void SetByteStrides(const int64_t* strides);

    bool strided = false;  // also set if the memory is not aligned to its elements
    bool writable = false;
    Contents contents = Contents::kCallers;
    int64_t byteStrides[OPKILN_MAX_RANK] = {};
};

// The size of the tensor when contiguous, or -1 if a dimension is negative or the size is beyond 63 bits.
int64_t ByteSize(const OpkilnTensor& tensor);

std::string ShapeText(const OpkilnTensor& tensor);

// A contiguous copy of a tensor.
class StagedTensor {
public:
    explicit StagedTensor(const Tensor& tensor);

    void* Data() const { return bytes_.get(); }
    void CopyBack() const;

private:
    const Tensor* tensor_;
    std::unique_ptr<char[]> bytes_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_TENSOR_H
