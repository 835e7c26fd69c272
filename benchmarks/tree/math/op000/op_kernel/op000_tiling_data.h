#pragma once

#include <cstdint>

struct Op000Tiling {
    int64_t coreElements;
};
