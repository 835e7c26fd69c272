#include "loops/matrix_product.h"

#include "opkiln/simd/vector.h"

namespace opkiln::sim {
namespace {

using namespace simd;

constexpr size_t kVectorsPerPanel = kPanelColumns / kFloatLanes;
// The sums of a tile take half of the registers.
constexpr size_t kTileRows = kVectorBytes == 16 ? 2 : 4;
constexpr size_t kTilePanels = kVectorBytes == 64 ? 4 : 1;

OPKILN_INLINE Floats Accumulate(Floats c, Floats sum) { return WithOneNan(c + sum); }

// Integers saturate.
OPKILN_INLINE Words Accumulate(Words c, Words sum) {
    const Words total = c + sum;
    return As<Ints>((total ^ c) & (total ^ sum)) < 0 ? (c >> 31) + 0x7FFFFFFF : total;
}

template <typename T, size_t kRows, size_t kPanels>
void MultiplyTile(const Product& product, size_t row, size_t panel) {
    constexpr size_t kVectors = kPanels * kVectorsPerPanel;
    const auto offset = [](size_t vector, size_t panelStride) {
        return vector / kVectorsPerPanel * panelStride + vector % kVectorsPerPanel * kFloatLanes;
    };
    const T* a = static_cast<const T*>(product.a) + row * product.aRowStride;
    const T* b = static_cast<const T*>(product.b) + panel * product.bPanelStride;
    Vector<T> sums[kRows][kVectors] = {};
    for (const T* const end = a + product.k; a != end; ++a, b += product.bRowStride) {
#pragma GCC unroll 4
        for (size_t i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
            for (size_t j = 0; j < kVectors; ++j)
                sums[i][j] += a[i * product.aRowStride] * Load<Vector<T>>(b + offset(j, product.bPanelStride));
        }
    }
    T* const c = static_cast<T*>(product.c) + row * product.cRowStride + panel * product.cPanelStride;
#pragma GCC unroll 4
    for (size_t i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
        for (size_t j = 0; j < kVectors; ++j) {
            T* const at = c + i * product.cRowStride + offset(j, product.cPanelStride);
            Store(at, Accumulate(Load<Vector<T>>(at), sums[i][j]));
        }
    }
}

template <typename T, size_t kPanels>
void MultiplyPanels(const Product& product, size_t panel) {
    size_t row = 0;
    for (; row + kTileRows <= product.m; row += kTileRows) MultiplyTile<T, kTileRows, kPanels>(product, row, panel);
    for (; row < product.m; ++row) MultiplyTile<T, 1, kPanels>(product, row, panel);
}

template <typename T>
void Multiply(const Product& product) {
    size_t panel = 0;
    for (; panel + kTilePanels <= product.panels; panel += kTilePanels) MultiplyPanels<T, kTilePanels>(product, panel);
    for (; panel < product.panels; ++panel) MultiplyPanels<T, 1>(product, panel);
}

}  // namespace

template <>
void MultiplyAddLoop<kLevel>(DType dtype, const Product& product) {
    dtype == DType::F32 ? Multiply<float>(product) : Multiply<uint32_t>(product);
}

}  // namespace opkiln::sim
