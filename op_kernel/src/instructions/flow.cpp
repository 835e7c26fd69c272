#include "instructions/flow.h"

#include <cstring>

#include "checker/definedness.h"

namespace opkiln::sim {
namespace {

template <typename Lane>
void FlowSameWidth(const uint8_t* __restrict source, uint8_t* __restrict result, uint64_t lanes) {
    for (uint64_t at = 0; at < lanes * sizeof(Lane); at += sizeof(Lane)) {
        Lane from, to;
        std::memcpy(&from, source + at, sizeof(Lane));
        std::memcpy(&to, result + at, sizeof(Lane));
        to |= from != 0 ? static_cast<Lane>(~Lane{0}) : Lane{0};
        std::memcpy(result + at, &to, sizeof(Lane));
    }
}

uint8_t BitsOfPart(uint64_t bit, uint64_t bits) { return static_cast<uint8_t>(((1u << bits) - 1) << bit % 8); }

}  // namespace

void FlowLanes(const uint8_t* source, uint32_t sourceBits, uint8_t* result, uint32_t resultBits, uint64_t resultLanes,
               uint32_t group) {
    if (source == nullptr || result == nullptr) return;
    const uint64_t span = uint64_t{sourceBits} * group;
    if (span == resultBits && span == 16) return FlowSameWidth<uint16_t>(source, result, resultLanes);
    if (span == resultBits && span == 32) return FlowSameWidth<uint32_t>(source, result, resultLanes);
    for (uint64_t lane = 0; lane < resultLanes; ++lane) {
        const uint64_t from = lane * span, to = lane * resultBits;
        if (span < 8 ? (source[from / 8] & BitsOfPart(from, span)) == 0 : AllZero(source + from / 8, span / 8))
            continue;
        if (resultBits < 8) {
            result[to / 8] |= BitsOfPart(to, resultBits);
        } else {
            std::memset(result + to / 8, 0xFF, resultBits / 8);
        }
    }
}

}  // namespace opkiln::sim
