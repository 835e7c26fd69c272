#include "opkiln/high_level/size_queries.h"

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

}  // namespace opkiln::temporary
