#include "graph/utils/type_utils.h"

namespace ge {
namespace {

int BitsOf(DataType type) {
    switch (type) {
#define OPKILN_ROW(name, value, bits) \
    case name:                        \
        return bits;
        OPKILN_DATA_TYPES(OPKILN_ROW)
#undef OPKILN_ROW
        default:
            return 0;
    }
}

struct NamedType {
    const char* name;
    DataType type;
};

#define OPKILN_ROW(name, value, bits) {#name, name},
constexpr NamedType kNamedTypes[] = {OPKILN_DATA_TYPES(OPKILN_ROW)};
#undef OPKILN_ROW

#define OPKILN_ROW(name) #name,
constexpr const char* kFormatNames[] = {OPKILN_FORMATS(OPKILN_ROW)};
#undef OPKILN_ROW

}  // namespace

// Made before the statics of operator code, which may copy them.
__attribute__((init_priority(101))) const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
__attribute__((init_priority(101))) const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

int GetSizeByDataType(DataType type) {
    const int bits = BitsOf(type);
    if (bits == 0) return -1;
    return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t elementCount, DataType type) {
    if (elementCount < 0 || BitsOf(type) == 0) return -1;
    const auto bytes = (static_cast<__int128_t>(elementCount) * BitsOf(type) + 7) / 8;
    return bytes > INT64_MAX ? -1 : static_cast<int64_t>(bytes);
}

const char* GetFormatName(Format format) {
    const int32_t primary = GetPrimaryFormat(format);
    return primary < FORMAT_END ? kFormatNames[primary] : "UNKNOWN";
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
    for (const NamedType& row : kNamedTypes) {
        if (row.type == type) return row.name;
    }
    return "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
AscendString TypeUtils::DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
AscendString TypeUtils::FormatToAscendString(Format format) { return GetFormatName(format); }

DataType TypeUtils::SerialStringToDataType(const std::string& name) {
    for (const NamedType& row : kNamedTypes) {
        if (name == row.name) return row.type;
    }
    return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
    for (int32_t format = 0; format < FORMAT_END; ++format) {
        if (name == kFormatNames[format]) return static_cast<Format>(format);
    }
    return FORMAT_RESERVED;
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
    const int size = GetSizeByDataType(type);
    if (size > 0) length = static_cast<uint32_t>(size);
    return size > 0;
}

}  // namespace ge
