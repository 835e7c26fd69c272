#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/c_types.h"
#include "graph/ge_error_codes.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

#define OPKILN_ROW(name, value, bits) name = value,
enum DataType : int32_t { OPKILN_DATA_TYPES(OPKILN_ROW) DT_MAX };
#undef OPKILN_ROW

#define OPKILN_ROW(name) FORMAT_##name,
enum Format : int32_t { OPKILN_FORMATS(OPKILN_ROW) FORMAT_END, FORMAT_MAX = 0xff };
#undef OPKILN_ROW

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;  // {UNKNOWN_DIM}
extern const std::vector<int64_t> UNKNOWN_RANK;   // {UNKNOWN_DIM_NUM}
constexpr int32_t kDataTypeSizeBitOffset = 1000;

// In bytes. A type narrower than a byte gives kDataTypeSizeBitOffset plus its bits, and one with no size gives -1.
int GetSizeByDataType(DataType type);
// Rounded up to whole bytes; -1 if the count is negative, the type has no size or the result overflows.
int64_t GetSizeInBytes(int64_t elementCount, DataType type);
const char* GetFormatName(Format format);

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) != 0; }

}  // namespace ge
