#ifndef ADD_TILING_DATA_H
#define ADD_TILING_DATA_H

#include <cstdint>

// What tiling, on the host, tells the kernel.
struct AddTilingData {
    int64_t elements;
    int64_t tileElements;
};

#endif  // ADD_TILING_DATA_H
