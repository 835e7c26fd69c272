// Template tiling keys. An operator declares its kernel's template arguments in a header that both its host code and
// its kernel include, and tiling packs one value of each into the 64-bit key.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "graph/c_types.h"

// clang-format off
enum : uint32_t {
    ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8,
    ASCENDC_TPL_UI_RANGE = 0, ASCENDC_TPL_UI_LIST = 1, ASCENDC_TPL_UI_MIX = 2,
    ASCENDC_TPL_AIV_ONLY = 0, ASCENDC_TPL_AIC_ONLY = 1, ASCENDC_TPL_MIX_AIV_1_0 = 4, ASCENDC_TPL_MIX_AIC_1_0 = 5,
    ASCENDC_TPL_MIX_AIC_1_1 = 6, ASCENDC_TPL_MIX_AIC_1_2 = 7, ASCENDC_TPL_AICORE = 8, ASCENDC_TPL_VECTORCORE = 9,
    ASCENDC_TPL_MIX_AICORE = 10, ASCENDC_TPL_MIX_VECTOR_CORE = 11,
};
// clang-format on

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace opkiln {

// Takes any integer, bool or enumerator without a complaint about narrowing.
struct TemplateValue {
    template <typename T>
    constexpr TemplateValue(T given) : value(static_cast<uint64_t>(given)) {}

    uint64_t value;
};

struct TemplateArgument {
    const char* name;
    uint32_t bits;
    bool indexed;                                   // the key holds the value's place among those declared
    std::initializer_list<TemplateValue> declared;  // if indexed, it starts with an ASCENDC_TPL_UI_ form
};

// The first argument takes the lowest bits. As in CANN, arguments or values without a partner are left out.
// Fails the call and returns INVALID_TILING_KEY if an indexed value is not declared, or the key is too wide.
uint64_t EncodeTemplateKey(std::initializer_list<TemplateArgument> arguments,
                           std::initializer_list<TemplateValue> values);

}  // namespace opkiln

// These stand for every dtype or format of an input or output.
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

// clang-format off
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {#name, bits, true, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1, false, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8, false, {__VA_ARGS__}}
// clang-format on
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(opType, ...)                                                                           \
    __attribute__((unused)) static const std::initializer_list<::opkiln::TemplateArgument> g_tilingDeclareParams = { \
        __VA_ARGS__}

// Lists the combinations that a device build compiles. As in CANN's host code, it has no bearing on the key.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::opkiln::EncodeTemplateKey(g_tilingDeclareParams, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
