#include "opkiln/runtime/data_types.h"

namespace opkiln::runtime {
namespace {

// tests/runtime compares this with opkiln.dtypes, which must load without the runtime.
constexpr DataType kDataTypes[] = {
    {0, "float32", 32},       {1, "float16", 16},        {2, "int8", 8},           {3, "int32", 32},
    {4, "uint8", 8},          {6, "int16", 16},          {7, "uint16", 16},        {8, "uint32", 32},
    {9, "int64", 64},         {10, "uint64", 64},        {11, "float64", 64},      {12, "bool", 8},
    {16, "complex64", 64},    {17, "complex128", 128},   {27, "bfloat16", 16},     {29, "int4", 4},
    {30, "uint1", 1},         {33, "complex32", 32},     {34, "hifloat8", 8},      {35, "float8_e5m2", 8},
    {36, "float8_e4m3fn", 8}, {37, "float8_e8m0fnu", 8}, {40, "float4_e2m1fn", 4}, {41, "float4_e1m2", 4},
};

}  // namespace

const DataType* FindDataType(int32_t value) {
    for (const DataType& type : kDataTypes) {
        if (type.value == value) return &type;
    }
    return nullptr;
}

const DataType* FindDataType(std::string_view name) {
    for (const DataType& type : kDataTypes) {
        if (type.name == name) return &type;
    }
    return nullptr;
}

std::string DataTypeName(int32_t value) {
    const DataType* type = FindDataType(value);
    return type != nullptr ? type->name : "ge::DataType(" + std::to_string(value) + ")";
}

}  // namespace opkiln::runtime
