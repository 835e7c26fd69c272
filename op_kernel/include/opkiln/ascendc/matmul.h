// Matmul.
#pragma once

#include "kernel_operator.h"
#include "opkiln/ascendc/matmul_types.h"

namespace opkiln::sim {

constexpr const MatmulConfig& ConfigOf(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ConfigOf(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <bool kDriven, class A, class B, class C, class Bias, const auto& kConfig, class Callbacks, MatmulShape kShape>
class MatmulObject {
    template <typename T>
    using Global = AscendC::GlobalTensor<T>;
    template <typename T>
    using Local = AscendC::LocalTensor<T>;
    using SrcAT = typename A::T;
    using SrcBT = typename B::T;
    using DstT = typename C::T;

    static constexpr MatmulKind kKind = {
        A::kOpkilnKind, B::kOpkilnKind, C::kOpkilnKind,          Bias::kOpkilnKind,       ConfigOf(kConfig),
        kShape,         kDriven,        Callbacks::kOpkilnLoadA, Callbacks::kOpkilnLoadB, Callbacks::kOpkilnStore};

public:
    static constexpr bool kOpkilnIsDual = kKind.config.enableMixDualMaster;
    // Whether the cube core of a mixed kernel does nothing but work for this object.
    static constexpr bool kOpkilnIsServed = kDriven && !kOpkilnIsDual;

    MatmulObject() {
        state_.kind = &kKind;
        Init(nullptr);
    }

    void Init(const TCubeTiling* given, AscendC::TPipe* = nullptr) {
        TCubeTiling& tiling = state_.tiling;
        if (given != nullptr) tiling = *given;
        if constexpr (std::is_base_of_v<TCubeTiling, std::decay_t<decltype(kConfig)>>) {
            if (given == nullptr) tiling = kConfig;
            for (const auto field :
                 {&TCubeTiling::baseM, &TCubeTiling::baseN, &TCubeTiling::baseK, &TCubeTiling::depthA1,
                  &TCubeTiling::depthB1, &TCubeTiling::dbL0A, &TCubeTiling::dbL0B, &TCubeTiling::dbL0C})
                if (kConfig.*field > 0) tiling.*field = kConfig.*field;
        }
        SetBatchNum(tiling.BatchNum, tiling.BatchNum);
        state_.holdsBlock = false;
        End();
    }

    void End() { state_.nextBlock = 0; }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        TCubeTiling& tiling = state_.tiling;
        tiling.M = m, tiling.N = n, tiling.Ka = ka, tiling.Kb = kb;
        state_.resultPitch = kc;
    }

    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        if (m != -1) state_.tiling.singleCoreM = m;
        if (n != -1) state_.tiling.singleCoreN = n;
        if (k != -1) state_.tiling.singleCoreK = k;
        End();
    }

#define OPKILN_INPUT(Name, input, Element, scalesTurned)                                                            \
    void SetTensor##Name(const Global<Element>& matrix, bool transposed = false) {                                  \
        Give(state_.input, PlaceOf(matrix), transposed, false);                                                     \
    }                                                                                                               \
    void SetTensor##Name(const Local<Element>& matrix, bool transposed = false) {                                   \
        Give(state_.input, PlaceOf(matrix), transposed, false);                                                     \
    }                                                                                                               \
    void SetTensor##Name(Element value) {                                                                           \
        Give(state_.input, {}, false, true);                                                                        \
        state_.input.value = Scalar::Of(value);                                                                     \
    }                                                                                                               \
    template <template <typename> class Tensor>                                                                     \
    void SetTensorScale##Name(const Tensor<NarrowFloat<Minifloat::E8M0>>& scales, bool transposed = scalesTurned) { \
        state_.input.scales = PlaceOf(scales);                                                                      \
        state_.input.scalesTransposed = transposed;                                                                 \
    }
    OPKILN_INPUT(A, a, SrcAT, false)
    OPKILN_INPUT(B, b, SrcBT, true)
#undef OPKILN_INPUT

    void SetBias(const Global<typename Bias::T>& bias) { state_.bias = PlaceOf(bias); }
    void SetBias(const Local<typename Bias::T>& bias) { state_.bias = PlaceOf(bias); }
    void DisableBias() { state_.bias = {}; }
    void ClearBias() { DisableBias(); }
    void SetSparseIndex(const Global<uint8_t>& indices) { state_.indices = PlaceOf(indices); }

    void SetQuantScalar(uint64_t quantiser) {
        state_.hasQuantiser = true;
        state_.quantiser = quantiser;
        state_.quantisers = {};
    }
    void SetQuantVector(const Global<uint64_t>& quantisers) { state_.quantisers = PlaceOf(quantisers); }
    void SetQuantVector(const Local<uint64_t>& quantisers) { state_.quantisers = PlaceOf(quantisers); }

    void SetHF32(bool enable = false, int32_t transMode = 0) {
        state_.hf32 = enable;
        state_.hf32TiesAway = transMode == 1;
    }

    template <typename T>
    void SetWorkspace(const Global<T>& workspace) {
        state_.workspace = PlaceOf(workspace);
    }

    template <typename T>
    void SetWorkspace(const T* workspace, int) {
        auto* const bytes = reinterpret_cast<uint8_t*>(const_cast<T*>(workspace));
        state_.workspace = {{bytes, bytes}, {}};
    }

    // The SoCs that are simulated need no room in the unified buffer.
    void SetLocalWorkspace(const Local<uint8_t>&) {}
    void SetUserDefInfo(uint64_t info) { state_.userInfo = info; }
    void SetSelfDefineData(uint64_t data) { state_.userData = data; }
    void SetSubBlockIdx(uint8_t subBlock) { state_.subBlock = subBlock; }
    uint8_t GetSubBlockIdx() const { return state_.subBlock; }
    void SetBatchNum(int32_t batchA, int32_t batchB) { batchA_ = batchA, batchB_ = batchB; }

    template <bool kSync = true>
    bool Iterate(bool partialSum = false, OPKILN_SITE) {
        return IterateMatmul(state_, partialSum, nullptr, kSync, site);
    }

    template <bool kSync = true, typename T>
    bool Iterate(bool partialSum, const Local<T>& l0c, OPKILN_SITE) {
        return IterateMatmul(state_, partialSum, &l0c.OpkilnRef(), kSync, site);
    }

    template <bool kSync = true, template <typename> class Tensor>
    void GetTensorC(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false, OPKILN_SITE) {
        TakeMatmulBlock(state_, {PlaceOf(c), atomic, sequential, kSync}, site);
    }

    template <bool kSync = true>
    void GetTensorC(const Global<DstT>& c, const Local<DstT>& copy, uint8_t atomic = 0, bool sequential = false,
                    OPKILN_SITE) {
        GetTensorC<kSync>(c, atomic, sequential, site);
        GetTensorC(copy, 0, sequential || !kSync, site);
    }

    template <bool kSync = true>
    Global<DstT> GetTensorC(uint8_t atomic = 0, bool sequential = false, OPKILN_SITE) {
        return TensorAt(TakeMatmulBlock(state_, {{}, atomic, sequential, kSync}, site).data);
    }

    void AsyncGetTensorC(const Local<DstT>& c, OPKILN_SITE) { GetTensorC<false>(c, 0, true, site); }

    template <bool kSync = true>
    void IterateAll(const Global<DstT>& c, uint8_t atomic = 0, bool sequential = false, bool /*waited*/ = false,
                    bool fakeMsg = false, OPKILN_SITE) {
        IterateMatmulAll(state_, {PlaceOf(c), atomic, sequential, kSync}, fakeMsg, site);
    }

    template <bool kSync = true>
    void IterateAll(const Local<DstT>& c, uint8_t atomic = 0, OPKILN_SITE) {
        IterateMatmulAll(state_, {PlaceOf(c), atomic, false, kSync}, false, site);
    }

    template <bool kSync = true, bool /*kWaited*/ = false, template <typename> class Tensor, bool kCounts = kDriven>
    std::enable_if_t<kCounts> IterateBatch(const Tensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool sequential,
                                           uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /*strideC*/ = 0,
                                           bool partialSum = false, uint8_t atomic = 0, OPKILN_SITE) {
        IterateMatmulBatch(state_, {PlaceOf(c), atomic, sequential, kSync},
                           {1, batchA, batchB, strideA, strideB, false, partialSum}, site);
    }

    // Without vector cores, SetBatchNum gives the counts.
    template <template <typename> class Tensor, bool kCounts = kDriven>
    std::enable_if_t<!kCounts> IterateBatch(const Tensor<DstT>& c, bool partialSum, uint8_t atomic, bool sequential,
                                            uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /*strideC*/ = 0,
                                            OPKILN_SITE) {
        IterateMatmulBatch(state_, {PlaceOf(c), atomic, sequential, true},
                           {1, batchA_, batchB_, strideA, strideB, false, partialSum}, site);
    }

    template <bool kSync = true, bool /*kWaited*/ = false>
    void IterateNBatch(uint32_t groups, uint32_t batchA, uint32_t batchB, bool sequential, uint32_t strideA = 0,
                       uint32_t strideB = 0, uint32_t /*strideC*/ = 0, OPKILN_SITE) {
        groupsTaken_ = 0;
        IterateMatmulBatch(state_, {state_.workspace, 0, sequential, kSync},
                           {groups, batchA, batchB, strideA, strideB, true, false}, site);
    }

    template <bool kSync = true>
    Global<DstT> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool /*sequential*/ = false, OPKILN_SITE) {
        AwaitMatmul(state_, site);
        return TensorAt(state_.workspace.global.data)[groupsTaken_++ * GroupSize(batchA, batchB)];
    }

    template <bool kSync = true>
    void GetBatchTensorC(const Local<DstT>& c, uint32_t batchA, uint32_t batchB, bool sequential = false, OPKILN_SITE) {
        const Global<DstT> group = GetBatchTensorC(batchA, batchB, sequential, site);
        PipeBarrier(Pipe::All, site);
        AscendC::DataCopy(c, group, static_cast<int64_t>(GroupSize(batchA, batchB)), site.Named("GetBatchTensorC"));
        PipeBarrier(Pipe::All, site);
    }

    template <bool kSync = true>
    Global<DstT> GetBatchC(uint32_t batchA, uint32_t batchB, bool sequential = false, OPKILN_SITE) {
        return GetBatchTensorC(batchA, batchB, sequential, site);
    }

    template <bool kSync = true>
    void GetBatchC(const Local<DstT>& c, uint32_t batchA, uint32_t batchB, bool sequential = false, OPKILN_SITE) {
        GetBatchTensorC(c, batchA, batchB, sequential, site);
    }

    void WaitGetTensorC(OPKILN_SITE) { AwaitMatmul(state_, site); }
    void WaitIterateAll(OPKILN_SITE) { AwaitMatmul(state_, site); }
    void WaitIterateBatch(OPKILN_SITE) { AwaitMatmul(state_, site); }

private:
    template <typename T>
    static MatrixPlace PlaceOf(const Global<T>& tensor) {
        return {tensor.OpkilnRef(), {}};
    }

    template <typename T>
    static MatrixPlace PlaceOf(const Local<T>& tensor) {
        return {{}, tensor.OpkilnRef()};
    }

    static Global<DstT> TensorAt(uint8_t* address) {
        Global<DstT> tensor;
        tensor.SetGlobalBuffer(reinterpret_cast<DstT*>(address));
        return tensor;
    }

    uint64_t GroupSize(uint32_t batchA, uint32_t batchB) const {
        const uint32_t unit = C::format == CubeFormat::ND_ALIGN ? kBlockBytes / sizeof(DstT) : 1;
        return uint64_t{batchA > batchB ? batchA : batchB} * state_.tiling.singleCoreM *
               AscendC::AlignUp(state_.tiling.singleCoreN, unit);
    }

    void Give(MatmulInput& input, const MatrixPlace& place, bool transposed, bool uniform) {
        input.data = place;
        input.transposed = transposed;
        input.uniform = uniform;
        End();
    }

    MatmulState state_;
    uint32_t batchA_, batchB_, groupsTaken_ = 0;
};

// Takes objects, each followed by its tiling. Returns whether this core has done all that it has to.
template <bool kAnyServed = false, bool kAnyDual = false, typename Object, typename Tiling = const void*,
          typename... Others>
bool RegisterMatmuls(Site site, Object& object, Tiling tiling = nullptr, Others&&... others) {
    constexpr bool kServed = kAnyServed || Object::kOpkilnIsServed, kDual = kAnyDual || Object::kOpkilnIsDual;
    object.Init(static_cast<const TCubeTiling*>(static_cast<const void*>(tiling)));
    object.SetSubBlockIdx(static_cast<uint8_t>(SubBlockIndex()));
    if constexpr (sizeof...(Others) != 0) return RegisterMatmuls<kServed, kDual>(site, others...);
    if (kServed && kDual)
        Unsupported("enableMixDualMaster must be the same for all of a kernel's Matmul objects", site);
    return kServed && ServeMatmuls(site);
}

}  // namespace opkiln::sim

#define MATMUL_POLICY_DEFAULT_OF(Default) \
    template <const auto&, typename...>   \
    class MATMUL_POLICY = AscendC::Impl::Detail::Default

#ifdef ASCENDC_CUBE_ONLY
#define OPKILN_MATMUL_IS_DRIVEN false
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    (void)(pipe), (void)(workspace), (void)::opkiln::sim::RegisterMatmuls(::opkiln::sim::Site::Here(), __VA_ARGS__)
#else
#define OPKILN_MATMUL_IS_DRIVEN true
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                                    \
    if ((void)(pipe), (void)(workspace), ::opkiln::sim::RegisterMatmuls(::opkiln::sim::Site::Here(), __VA_ARGS__)) \
    return
#endif
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ

namespace AscendC {

#define OPKILN_MATMUL(Name, driven)                                                           \
    template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,      \
              class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)> \
    using Name = opkiln::sim::MatmulObject<driven, A, B, C, Bias, kConfig, Callbacks,         \
                                           MATMUL_POLICY<kConfig, void, A, B, C, Bias, Callbacks>::kOpkilnShape>
OPKILN_MATMUL(Matmul, OPKILN_MATMUL_IS_DRIVEN);
OPKILN_MATMUL(MatmulImpl, false);
#undef OPKILN_MATMUL

// Kernels rely on these coming with the Matmul headers.
template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> Ceil(T value, T divisor) {
    return divisor == 0 ? 0 : (value + divisor - 1) / divisor;
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T value, T unit) {
    return Ceil<T>(value, unit) * unit;
}

constexpr uint16_t CeilDiv(uint16_t value, uint16_t divisor) { return Ceil<uint16_t>(value, divisor); }
constexpr uint16_t CeilAlign(uint16_t value, uint16_t unit) { return CeilAlign<uint16_t>(value, unit); }
inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }

}  // namespace AscendC

namespace matmul = AscendC;
