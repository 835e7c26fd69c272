#pragma once

#include <cstddef>

#include "opkiln/engine/dtype.h"
#include "opkiln/simd/level.h"

namespace opkiln::sim {

inline constexpr size_t kPanelColumns = 16;

// C += A B, in float or int32_t. B and C come in panels of 16 columns. Strides count elements, so a row-major matrix
// has a panel stride of 16. Each element's products are added in the order of k, starting from 0, and then to C.
struct Product {
    void* c;
    size_t cRowStride;
    size_t cPanelStride;
    const void* a;
    size_t aRowStride;
    const void* b;
    size_t bRowStride;
    size_t bPanelStride;
    size_t m;
    size_t panels;
    size_t k;
};

template <simd::Level>
void MultiplyAddLoop(DType dtype, const Product& product);

}  // namespace opkiln::sim
