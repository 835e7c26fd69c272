#include "simt_api/asc_simt.h"

constexpr uint32_t kThreads = 1024;
constexpr uint32_t kBins = 256;

#define ARRAYS __gm__ const float *x, __gm__ const float *y, __gm__ const uint32_t *places, __gm__ float *z

// A call of the function for every 1,024 elements, of which each thread takes one.
#define ONE_EACH(name, ...)                                                              \
    __simt_vf__ inline void name##_threads(ARRAYS, uint32_t first, uint32_t count) {     \
        const uint32_t t = threadIdx.x, i = first + t;                                   \
        __VA_ARGS__;                                                                     \
    }                                                                                    \
    __global__ __aicore__ void name(ARRAYS, uint32_t* count) {                           \
        for (uint32_t first = 0; first < *count; first += kThreads)                      \
            asc_vf_call<name##_threads>(dim3(kThreads), x, y, places, z, first, *count); \
    }

ONE_EACH(one_each, z[i] = x[i] + y[i])
ONE_EACH(gather, z[i] = x[places[i]])
ONE_EACH(scatter, z[places[i]] = x[i])
ONE_EACH(scatter_add, asc_atomic_add(z + places[i] / 4, 1.0f))
ONE_EACH(transpose, z[t * (count / kThreads) + first / kThreads] = x[i])
ONE_EACH(stencil, z[i] = t == 0 || t == kThreads - 1 ? x[i] : x[i - 1] + x[i] + x[i + 1])
ONE_EACH(histogram, asc_atomic_add(z + places[i] % kBins, 1.0f))
ONE_EACH(shuffle, z[i] = asc_shfl_xor(x[i], 1))
ONE_EACH(warp_maximum, z[i] = asc_reduce_max(x[i]))
ONE_EACH(exponential, z[i] = expf(x[i]))
ONE_EACH(half_product, z[i] = __half2float(__hmul(__float2half(x[i]), __float2half(y[i]))))

__simt_vf__ inline void AddStrided(ARRAYS, uint32_t count) {
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) z[i] = x[i] + y[i];
}

__simt_vf__ inline void GatherStrided(ARRAYS, uint32_t count) {
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) z[i] = x[places[i]];
}

__simt_vf__ inline void ScatterStrided(ARRAYS, uint32_t count) {
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) z[places[i]] = x[i];
}

// Through UB, so that every thread waits once for each element.
__simt_vf__ inline void AddMirrored(ARRAYS, uint32_t first) {
    __ubuf__ float sums[kThreads];
    const uint32_t mirrored = kThreads - 1 - threadIdx.x;
    sums[threadIdx.x] = x[first + threadIdx.x] + y[first + threadIdx.x];
    asc_syncthreads();
    z[first + mirrored] = sums[mirrored];
}

__global__ __aicore__ void strided(ARRAYS, uint32_t* count) {
    asc_vf_call<AddStrided>(dim3(kThreads), x, y, places, z, *count);
}

__global__ __aicore__ void strided_gather(ARRAYS, uint32_t* count) {
    asc_vf_call<GatherStrided>(dim3(kThreads), x, y, places, z, *count);
}

__global__ __aicore__ void strided_scatter(ARRAYS, uint32_t* count) {
    asc_vf_call<ScatterStrided>(dim3(kThreads), x, y, places, z, *count);
}

__global__ __aicore__ void barrier(ARRAYS, uint32_t* count) {
    for (uint32_t first = 0; first < *count; first += kThreads)
        asc_vf_call<AddMirrored>(dim3(kThreads), x, y, places, z, first);
}
