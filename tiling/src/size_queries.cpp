#include "opkiln/high_level/size_queries.h"

#include "graph/utils/type_utils.h"
#include "opkiln/host_call.h"

namespace opkiln::temporary {

uint32_t CurrentArch() {
    const auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance();
    return platform == nullptr ? 2201 : static_cast<uint32_t>(platform->GetCurNpuArch());
}

uint32_t Narrow(uint64_t bytes) {
    if (bytes <= UINT32_MAX) return static_cast<uint32_t>(bytes);
    FailCall("a high-level call's size comes to %lu; the limit is %u, so ask about one tile", bytes, UINT32_MAX);
    return 0;
}

size_t Rank(const ge::Shape& shape, size_t most) {
    if (shape.GetDimNum() <= most) return shape.GetDimNum();
    FailCall("a high-level call's shape has %zu axes; it may have at most %zu", shape.GetDimNum(), most);
    return 0;
}

uint32_t Axis(const ge::Shape& shape, size_t axis) {
    if (axis >= shape.GetDimNum()) {
        FailCall("a high-level call's shape has %zu axes; it needs at least %zu", shape.GetDimNum(),
                 std::max<size_t>(axis + 1, 1));
        return 0;
    }
    if (shape.GetDim(axis) >= 0) return Narrow(static_cast<uint64_t>(shape.GetDim(axis)));
    FailCall("axis %zu of a high-level call's shape is %ld; it must not be negative", axis, shape.GetDim(axis));
    return 0;
}

uint64_t Count(const ge::Shape& shape) {
    uint64_t count = 1;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) count = Narrow(count * Axis(shape, axis));
    return count;
}

Size OfReduction(AxisReduction kind, AscendC::ReducePattern pattern, const ge::Shape& shape, ge::DataType type,
                 bool reusesSource) {
    using AscendC::ReducePattern;
    if (pattern == ReducePattern::R)
        return Reduce(kind, ReducePattern::AR, 1, Count(shape), SizeOf(type), reusesSource);
    if (pattern < ReducePattern::R)
        return Reduce(kind, pattern, Axis(shape, 0), Axis(shape, 1), SizeOf(type), reusesSource);
    FailCall("a reduction's size is asked for a pattern of more than two axes; the calls take AR and RA");
    return Exactly(0);
}

Size OfSort(const ge::Shape& shape, ge::DataType valueType, ge::DataType indexType, bool reusesSource,
            const AscendC::SortConfig& config) {
    using namespace ge;
    constexpr DataType kSortable[] = {DT_INT8,  DT_UINT8,  DT_INT16,   DT_UINT16, DT_INT32, DT_UINT32,
                                      DT_INT64, DT_UINT64, DT_FLOAT16, DT_BF16,   DT_FLOAT};
    if (std::count(std::begin(kSortable), std::end(kSortable), valueType) == 0) {
        ReportError("Sort does not take values of %s; it takes integers, half, bfloat16 and float",
                    TypeUtils::DataTypeToSerialString(valueType).c_str());
        return Exactly(0);
    }
    const uint32_t indexSize = config.hasSrcIndex ? SizeOf(indexType) : config.hasDstIndex ? 4 : 0;
    return Sort(config.type, Count(shape), SizeOf(valueType), indexSize, config.hasSrcIndex, reusesSource);
}

}  // namespace opkiln::temporary
