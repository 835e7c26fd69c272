#pragma once

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class TypeUtils {
public:
    static std::string DataTypeToSerialString(DataType type);  // such as "DT_FLOAT"
    static std::string FormatToSerialString(Format format);    // such as "ND"
    static AscendString DataTypeToAscendString(DataType type);
    static AscendString FormatToAscendString(Format format);
    static DataType SerialStringToDataType(const std::string& name);  // DT_UNDEFINED if unknown
    static Format SerialStringToFormat(const std::string& name);      // FORMAT_RESERVED if unknown
    static bool GetDataTypeLength(DataType type, uint32_t& length);
};

}  // namespace ge
