// Logging and checks. The first argument, a context or an operator's name, is not shown: the caller knows whom it
// called.
#pragma once

#include <cinttypes>
#include <string>

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"
#include "opkiln/inherited_names.h"
#include "securec.h"
#include "util/opbase_export.h"
#include "utils/log/asc_cpu_log.h"

namespace opkiln {

// Text or a number.
struct LogText {
    LogText(const char* given) : text(given == nullptr ? "null" : given) {}
    LogText(const std::string& given) : text(given) {}
    template <typename Number, typename = typename std::enable_if<std::is_arithmetic<Number>::value>::type>
    LogText(Number number) : text(std::to_string(number)) {}

    std::string text;
};

void LogMismatch(const char* what, const LogText& name, const LogText& found, const LogText& needed);
void LogInvalid(const char* what, const LogText& name, const LogText& found, const LogText& reason);

}  // namespace opkiln

namespace Ops {
namespace Base {
std::string ToString(ge::DataType type);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);
}  // namespace Base
}  // namespace Ops

// Counts `op` as used without evaluating it: it is often a member of the very pointer that was found to be null.
#define OPKILN_FOR_OP(op, ...)         \
    do {                               \
        static_cast<void>(sizeof(op)); \
        __VA_ARGS__;                   \
    } while (0)

// The format is a literal, and may be left out.
#define OP_LOGD(op, ...) OPKILN_FOR_OP(op, ASC_CPU_LOG_DEBUG("" __VA_ARGS__))
#define OP_LOGI(op, ...) OPKILN_FOR_OP(op, ASC_CPU_LOG_INFO("" __VA_ARGS__))
#define OP_LOGW(op, ...) OPKILN_FOR_OP(op, ASC_CPU_LOG_WARNING("" __VA_ARGS__))
#define OP_LOGE(op, ...) OPKILN_FOR_OP(op, ASC_CPU_LOG_ERROR("" __VA_ARGS__))
#define OP_LOGE_WITHOUT_REPORT OP_LOGE

#ifndef likely
#define likely(condition) __builtin_expect(static_cast<bool>(condition), true)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), false)
#endif

#define OP_CHECK_IF(condition, log, action) \
    do {                                    \
        if (condition) {                    \
            log;                            \
            action;                         \
        }                                   \
    } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is nullptr", #pointer), return ge::GRAPH_FAILED)

// After `op`, these take a parameter's name, what was found, and either what was needed or a reason.
#define OPKILN_LOG_MISMATCH(op, what, ...) OPKILN_FOR_OP(op, ::opkiln::LogMismatch(what, __VA_ARGS__))
#define OPKILN_LOG_INVALID(op, what, ...) OPKILN_FOR_OP(op, ::opkiln::LogInvalid(what, __VA_ARGS__))
#define OP_LOGE_FOR_INVALID_SHAPE(op, ...) OPKILN_LOG_MISMATCH(op, "shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(op, ...) OPKILN_LOG_MISMATCH(op, "rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(op, ...) OPKILN_LOG_MISMATCH(op, "size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(op, ...) OPKILN_LOG_MISMATCH(op, "format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(op, ...) OPKILN_LOG_MISMATCH(op, "dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(op, ...) OPKILN_LOG_MISMATCH(op, "value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, ...) OPKILN_LOG_MISMATCH(op, "tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(op, ...) OPKILN_LOG_MISMATCH(op, "length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(op, ...) OPKILN_LOG_INVALID(op, "length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(op, ...) OPKILN_LOG_MISMATCH(op, "stride", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(op, ...) OPKILN_LOG_MISMATCH(op, "value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(op, ...) OPKILN_LOG_MISMATCH(op, "length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(op, ...) OPKILN_LOG_MISMATCH(op, "format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(op, ...) OPKILN_LOG_MISMATCH(op, "dtype", __VA_ARGS__)

// These name an input by its index.
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, index, ...) \
    OPKILN_LOG_MISMATCH(op, "shape", "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, index, ...) \
    OPKILN_LOG_MISMATCH(op, "size", "input " + std::to_string(index), __VA_ARGS__)

#define OP_LOGE_WITH_INVALID_INPUT(op, name) OP_LOGE(op, "%s is missing", std::string(name).c_str())
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, name, reason) \
    OP_LOGE(op, "%s is invalid: %s", std::string(name).c_str(), std::string(reason).c_str())

// These concern a file that the operator reads.
#define OPKILN_LOG_FILE(op, what, file, reason) \
    OP_LOGE(op, "%s %s: %s", what, ::opkiln::LogText(file).text.c_str(), ::opkiln::LogText(reason).text.c_str())
#define OP_LOGE_FOR_FILE_PATH(op, ...) OPKILN_LOG_FILE(op, "invalid path", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_OPEN(op, ...) OPKILN_LOG_FILE(op, "cannot open", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PARSE(op, ...) OPKILN_LOG_FILE(op, "cannot parse", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(op, file, item, ...) \
    OPKILN_LOG_MISMATCH(op, "value", std::string(item) + " in " + std::string(file), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(op, file, item, ...) \
    OPKILN_LOG_INVALID(op, "value", std::string(item) + " in " + std::string(file), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON
