// z = x + y. The tensors are cut into tiles, which the cores take in turn.
#include "add_tiling_data.h"
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
class AddKernel {
public:
    __aicore__ inline AddKernel(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddTilingData& tiling, TPipe& pipe)
        : elements_(tiling.elements), tileElements_(tiling.tileElements) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x), elements_);
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y), elements_);
        z_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z), elements_);
        pipe.InitBuffer(xQueue_, kBuffers, tileElements_ * sizeof(T));
        pipe.InitBuffer(yQueue_, kBuffers, tileElements_ * sizeof(T));
        pipe.InitBuffer(zQueue_, kBuffers, tileElements_ * sizeof(T));
    }

    __aicore__ inline void Process() {
        const int64_t stride = GetBlockNum() * tileElements_;
        for (int64_t start = GetBlockIdx() * tileElements_; start < elements_; start += stride) {
            const int64_t left = elements_ - start;
            const auto count = static_cast<int32_t>(left < tileElements_ ? left : tileElements_);
            CopyIn(xQueue_, x_[start], count);
            CopyIn(yQueue_, y_[start], count);
            Compute(count);
            CopyOut(z_[start], count);
        }
    }

private:
    // With two buffers per queue, one tile is copied while the one before it is added.
    static constexpr int32_t kBuffers = 2;
    using InputQueue = TQue<TPosition::VECIN, 1>;

    // DataCopy moves whole 32-byte blocks. DataCopyPad moves exactly these bytes, which the last tile needs.
    __aicore__ inline static DataCopyExtParams Exactly(int32_t count) {
        return DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(InputQueue& queue, const GlobalTensor<T>& source, int32_t count) {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, source, Exactly(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(tile);
    }

    __aicore__ inline void Compute(int32_t count) {
        LocalTensor<T> x = xQueue_.DeQue<T>();
        LocalTensor<T> y = yQueue_.DeQue<T>();
        LocalTensor<T> z = zQueue_.AllocTensor<T>();
        Add(z, x, y, count);
        zQueue_.EnQue(z);
        xQueue_.FreeTensor(x);
        yQueue_.FreeTensor(y);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T>& destination, int32_t count) {
        LocalTensor<T> tile = zQueue_.DeQue<T>();
        DataCopyPad(destination, tile, Exactly(count));
        zQueue_.FreeTensor(tile);
    }

    int64_t elements_;
    int64_t tileElements_;
    GlobalTensor<T> x_, y_, z_;
    InputQueue xQueue_, yQueue_;
    TQue<TPosition::VECOUT, 1> zQueue_;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    (void)workspace;
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AddTilingData);
    GET_TILING_DATA_WITH_STRUCT(AddTilingData, data, tiling);
    TPipe pipe;
    AddKernel<DTYPE_X>(x, y, z, data, pipe).Process();
}
