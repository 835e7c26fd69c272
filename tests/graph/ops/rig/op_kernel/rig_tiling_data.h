#pragma once

#include <cstdint>

enum RigMode : int64_t { kPlain, kCountTilings, kShiftIsLength, kMeet, kDawdle, kTrap, kHang, kPrint, kDieOnce };

struct RigTilingData {
    int64_t elements;
    int64_t shift;
    int64_t mode;
    char marker[256];
};
