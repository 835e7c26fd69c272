// z = x + y on the host. The tensors are cut into chunks, which the threads take in turn.
#include "../op_kernel/add_tiling_data.h"
#include "opkiln/cpu_kernel.h"
#include "opkiln/simd/vector.h"

using namespace opkiln::simd;

// `sum` adds two vectors of type V, whose lanes are the elements.
template <typename V, typename Sum>
static void AddAll(const opkiln::cpu::Launch& launch, const char* x, const char* y, char* z, int64_t elements,
                   Sum sum) {
    constexpr int64_t kChunkBytes = 256 << 10;
    constexpr int64_t kStep = sizeof(V);
    const int64_t bytes = elements * sizeof(V{}[0]);
    const int64_t whole = bytes - bytes % kStep;
    launch.ForEach((whole + kChunkBytes - 1) / kChunkBytes, 3 * whole, [=](int64_t chunk) {
        const int64_t first = chunk * kChunkBytes;
        const int64_t end = first + kChunkBytes < whole ? first + kChunkBytes : whole;
        for (int64_t at = first; at < end; at += kStep) Store(z + at, sum(Load<V>(x + at), Load<V>(y + at)));
    });
    if (whole == bytes) return;
    V a = {}, b = {};
    __builtin_memcpy(&a, x + whole, bytes - whole);
    __builtin_memcpy(&b, y + whole, bytes - whole);
    const V last = sum(a, b);
    __builtin_memcpy(z + whole, &last, bytes - whole);
}

void add(const opkiln::cpu::Launch& launch, const char* x, const char* y, char* z, void* /* workspace */,
         const AddTilingData* tiling) {
    switch (launch.Dtype("x")) {
        case DT_FLOAT:
            return AddAll<Floats>(launch, x, y, z, tiling->elements,
                                  [](Floats a, Floats b) { return WithOneNan(a + b); });
        case DT_FLOAT16:
            return AddAll<ShortFloats>(launch, x, y, z, tiling->elements, [](ShortFloats a, ShortFloats b) {
                return FloatToHalf(WithOneNan(HalfToFloat(a) + HalfToFloat(b)));
            });
        default:  // unsigned lanes wrap, as the device's int32 do
            return AddAll<Words>(launch, x, y, z, tiling->elements, [](Words a, Words b) { return a + b; });
    }
}
