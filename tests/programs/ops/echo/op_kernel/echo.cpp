#include "echo_data.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void echo(GM_ADDR total, GM_ADDR bias, GM_ADDR extras, GM_ADDR limits, GM_ADDR factor,
                                           GM_ADDR terms, GM_ADDR newTotal, GM_ADDR seen, GM_ADDR workspace,
                                           GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(EchoData, data, tiling);
    printf("count %d\n", int(data.seen[0]));
    if (data.seen[0] == 13) AscendC::Trap();  // the operator's trap
    auto* result = reinterpret_cast<__gm__ float*>(seen);
    for (const float value : data.seen) *result++ = value;
    *result++ = *reinterpret_cast<__gm__ half*>(factor);
    *result++ = reinterpret_cast<__gm__ int32_t*>(terms)[1];
    AscendC::ListTensorDesc list(extras);
    for (int i = 0; i < data.extras; ++i) *reinterpret_cast<__gm__ float*>(newTotal) += list.GetDataPtr<float>(i)[1];
}
