#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/ge_error_codes.h"

// clang-format off
// Each row: name, value, bits in one element (0 where there is no fixed size).
#define OPKILN_DATA_TYPES(X) \
    X(DT_FLOAT, 0, 32) X(DT_FLOAT16, 1, 16) X(DT_INT8, 2, 8) X(DT_INT32, 3, 32) X(DT_UINT8, 4, 8) X(DT_INT16, 6, 16) \
    X(DT_UINT16, 7, 16) X(DT_UINT32, 8, 32) X(DT_INT64, 9, 64) X(DT_UINT64, 10, 64) X(DT_DOUBLE, 11, 64) \
    X(DT_BOOL, 12, 8) X(DT_STRING, 13, 0) X(DT_DUAL_SUB_INT8, 14, 8) X(DT_DUAL_SUB_UINT8, 15, 8) \
    X(DT_COMPLEX64, 16, 64) X(DT_COMPLEX128, 17, 128) X(DT_QINT8, 18, 8) X(DT_QINT16, 19, 16) X(DT_QINT32, 20, 32) \
    X(DT_QUINT8, 21, 8) X(DT_QUINT16, 22, 16) X(DT_RESOURCE, 23, 64) X(DT_STRING_REF, 24, 0) X(DT_DUAL, 25, 40) \
    X(DT_VARIANT, 26, 64) X(DT_BF16, 27, 16) X(DT_UNDEFINED, 28, 0) X(DT_INT4, 29, 4) X(DT_UINT1, 30, 1) \
    X(DT_INT2, 31, 2) X(DT_UINT2, 32, 2) X(DT_COMPLEX32, 33, 32) X(DT_HIFLOAT8, 34, 8) X(DT_FLOAT8_E5M2, 35, 8) \
    X(DT_FLOAT8_E4M3FN, 36, 8) X(DT_FLOAT8_E8M0, 37, 8) X(DT_FLOAT6_E3M2, 38, 6) X(DT_FLOAT6_E2M3, 39, 6) \
    X(DT_FLOAT4_E2M1, 40, 4) X(DT_FLOAT4_E1M2, 41, 4)

// In order of value, from 0.
#define OPKILN_FORMATS(X) \
    X(NCHW) X(NHWC) X(ND) X(NC1HWC0) X(FRACTAL_Z) X(NC1C0HWPAD) X(NHWC1C0) X(FSR_NCHW) X(FRACTAL_DECONV) X(C1HWNC0) \
    X(FRACTAL_DECONV_TRANSPOSE) X(FRACTAL_DECONV_SP_STRIDE_TRANS) X(NC1HWC0_C04) X(FRACTAL_Z_C04) X(CHWN) \
    X(FRACTAL_DECONV_SP_STRIDE8_TRANS) X(HWCN) X(NC1KHKWHWC0) X(BN_WEIGHT) X(FILTER_HWCK) \
    X(HASHTABLE_LOOKUP_LOOKUPS) X(HASHTABLE_LOOKUP_KEYS) X(HASHTABLE_LOOKUP_VALUE) X(HASHTABLE_LOOKUP_OUTPUT) \
    X(HASHTABLE_LOOKUP_HITS) X(C1HWNCoC0) X(MD) X(NDHWC) X(FRACTAL_ZZ) X(FRACTAL_NZ) \
    X(NCDHW) X(DHWCN) X(NDC1HWC0) X(FRACTAL_Z_3D) X(CN) X(NC) X(DHWNC) X(FRACTAL_Z_3D_TRANSPOSE) X(FRACTAL_ZN_LSTM) \
    X(FRACTAL_Z_G) X(RESERVED) X(ALL) X(NULL) X(ND_RNN_BIAS) X(FRACTAL_ZN_RNN) X(NYUV) X(NYUV_A) X(NCL) \
    X(FRACTAL_Z_WINO) X(C1HWC0) X(FRACTAL_NZ_C0_16) X(FRACTAL_NZ_C0_32) X(FRACTAL_NZ_C0_2) X(FRACTAL_NZ_C0_4) \
    X(FRACTAL_NZ_C0_8)
// clang-format on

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
