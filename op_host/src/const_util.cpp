#include "util/const_util.h"

namespace opkiln {
namespace {

template <typename Read>
bool WithElementType(const gert::Tensor& tensor, Read read) {
    switch (tensor.GetDataType()) {
        case ge::DT_INT32:
            return read(int32_t{});
        case ge::DT_UINT32:
            return read(uint32_t{});
        case ge::DT_INT64:
        case ge::DT_UINT64:
            return read(int64_t{});
        default:
            ASC_CPU_LOG_ERROR("an input that is read as integers has %s; it needs 32-bit or 64-bit integers",
                              Ops::Base::ToString(tensor.GetDataType()).c_str());
            return false;
    }
}

}  // namespace

bool HasValues(const gert::Tensor* tensor, int64_t fewest, int64_t most) {
    if (tensor == nullptr || tensor->GetAddr() == nullptr) {
        ASC_CPU_LOG_ERROR("host code reads the values of an input that is missing or not declared with ValueDepend");
        return false;
    }
    const int64_t count = tensor->GetShapeSize();
    if (count >= fewest && count <= most) return true;
    ASC_CPU_LOG_ERROR("an input has %" PRId64 " values; host code needs %s %" PRId64, count,
                      count < fewest ? "at least" : "at most", count < fewest ? fewest : most);
    return false;
}

bool ReadFirstInteger(const gert::Tensor* tensor, int64_t& value) {
    // As in CANN, values of unknown number are taken to be at least one.
    const bool unknownCount = tensor != nullptr && tensor->GetAddr() != nullptr && tensor->GetShapeSize() < 0;
    return (unknownCount || HasValues(tensor, 1, INT64_MAX)) && WithElementType(*tensor, [&](auto element) {
               value = *tensor->GetData<decltype(element)>();
               return true;
           });
}

bool ReadShape(const gert::Tensor* tensor, gert::Shape& shape) {
    return HasValues(tensor, 0, INT64_MAX) && WithElementType(*tensor, [&](auto element) {
               return Ops::Base::GetValueToShape<decltype(element)>(tensor, shape);
           });
}

}  // namespace opkiln
