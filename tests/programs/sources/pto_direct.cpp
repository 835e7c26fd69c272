// Kernels that are called as plain functions, with no placement and no events. The argument chooses one.
#include <cstdio>
#include <memory>
#include <pto/pto-inst.hpp>
#include <string_view>

using namespace pto;

template <int kRows>
using Rows = GlobalTensor<float, Shape<1, 1, 1, kRows, 16>, Stride<1, 1, 1, 16, 1>>;

// The cube and the vector unit in one function.
AICORE void SquareAndNegate(float* z, float* x) {
    Tile<TileType::Mat, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor> staged;
    TileLeft<float, 16, 16> left;
    TileRight<float, 16, 16> right;
    TileAcc<float, 16, 16> product;
    Tile<TileType::Vec, float, 16, 16> result;
    TLOAD(staged, Rows<16>(x));
    TMOV(left, staged);
    TMOV(right, staged);
    TMATMUL(product, left, right);
    TMOV(result, product);
    TNEG(result, result);
    TSTORE(Rows<16>(z), result);
}

// Too large for a device, and by a path that none has.
AICORE void CopyThroughAccumulator(float* z, float* x) {
    TileAcc<float, 8192, 16, 16, 16> tile;
    TLOAD(tile, Rows<16>(x));
    TSTORE(Rows<16>(z), tile);
}

// Each takes 100 KiB of the 248 or 256.
using Large = Tile<TileType::Vec, float, 1600, 16, BLayout::RowMajor, 16, 16>;

// Three are in scope. They hold values at once only if the first is read again at the end.
AICORE void Relay(float* z, float* x, bool rereads) {
    Large first, second, third;
    TLOAD(first, Rows<16>(x));
    TADD(second, first, first);
    TNEG(third, second);
    TADD(third, third, second);
    TSUB(third, third, rereads ? first : second);  // all three
    TSTORE(Rows<16>(z), third);
}

// Each tile ends before the next, and the last lives on in a copy.
AICORE void HandOn(float* z, float* x) {
    auto latest = std::make_unique<Large>();
    TLOAD(*latest, Rows<16>(x));
    for (int step = 0; step < 20; ++step) {
        auto next = std::make_unique<Large>();
        TADDS(*next, *latest, 1);
        latest = std::move(next);
    }
    const Large copy = *latest;
    latest.reset();
    Large others[2];
    for (Large& other : others) TEXPANDS(other, 0);
    TSTORE(Rows<16>(z), copy);
}

// Each view outlives the tile whose memory it has.
AICORE void KeepViews(float* z, float* x) {
    using Small = Tile<TileType::Vec, float, 16, 16>;
    Small reshaped, part;
    {
        Small first, second;
        TLOAD(first, Rows<16>(x));
        TADDS(second, first, 1);
        TRESHAPE(reshaped, first);
        TSUBVIEW(part, second, 0, 0);
    }
    Small others[4];
    for (Small& other : others) TEXPANDS(other, 0);
    TADD(others[0], reshaped, part);
    TSTORE(Rows<16>(z), others[0]);
}

int main(int, char** arguments) {
    float values[256], *x, *z;
    for (int at = 0; at < 256; ++at) values[at] = static_cast<float>(at % 7);
    aclrtMalloc(reinterpret_cast<void**>(&x), sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(reinterpret_cast<void**>(&z), sizeof(values), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE);
    const std::string_view kernel = arguments[1];
    if (kernel == "square") SquareAndNegate(z, x);
    if (kernel == "too large") CopyThroughAccumulator(z, x);
    if (kernel == "relay" || kernel == "reread") Relay(z, x, kernel == "reread");
    if (kernel == "hand on") HandOn(z, x);
    if (kernel == "views") KeepViews(z, x);
    aclrtMemcpy(values, sizeof(values), z, sizeof(values), ACL_MEMCPY_DEVICE_TO_HOST);
    for (const float value : values) std::printf("%g\n", value);
    aclrtFree(x);
    return aclrtFree(z);
}
