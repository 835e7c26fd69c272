// The values of ge::DataType that tensors may have.
#ifndef OPKILN_RUNTIME_DATA_TYPES_H
#define OPKILN_RUNTIME_DATA_TYPES_H

#include <cstdint>
#include <string>
#include <string_view>

namespace opkiln::runtime {

struct DataType {
    int32_t value;
    const char* name;  // as in opkiln.dtypes
    uint32_t bits;
};

// Both give null for a type that tensors cannot have.
const DataType* FindDataType(int32_t value);
const DataType* FindDataType(std::string_view name);

std::string DataTypeName(int32_t value);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_DATA_TYPES_H
