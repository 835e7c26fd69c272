// The Tensor API's copies and products.
#pragma once

#include "opkiln/tensor_api/tensors.h"

namespace AscendC::Te {

enum class RoundMode : uint8_t { DEFAULT, HYBRID };
enum DualDstMode : uint8_t { DUAL_DST_DISABLE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };
enum class MmadType : uint8_t { NORMAL, MX };

struct CopyL0C2GMTrait {
    RoundMode roundMode = RoundMode::DEFAULT;
    bool enableRelu = false;
    bool enableChannelSplit = false;
};

struct CopyL0C2UBTrait {
    RoundMode roundMode = RoundMode::DEFAULT;
    bool enableRelu = false;
    bool enableChannelSplit = false;
    DualDstMode dualDstCtl = DUAL_DST_DISABLE;
};

struct FixpipeParams {
    constexpr FixpipeParams(uint8_t unitFlag = 0, bool subBlockId = false)
        : unitFlag(unitFlag), subBlockId(subBlockId) {}

    uint8_t unitFlag;
    bool subBlockId;
};

// The first two are reserved.
struct MmadTrait {
    constexpr MmadTrait(int32_t fmOffset = 0, bool kDirectionAlign = false, bool cmatrixSource = false,
                        bool disableGemv = true, MmadType mmadType = MmadType::NORMAL)
        : fmOffset(fmOffset),
          kDirectionAlign(kDirectionAlign),
          cmatrixSource(cmatrixSource),
          disableGemv(disableGemv),
          mmadType(mmadType) {}

    int32_t fmOffset;
    bool kDirectionAlign;
    bool cmatrixSource;
    bool disableGemv;
    MmadType mmadType;
};

struct MmadParams {
    constexpr MmadParams(uint16_t m = 0, uint16_t n = 0, uint16_t k = 0, uint8_t unitFlag = 0,
                         bool cmatrixInitVal = false)
        : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixInitVal(cmatrixInitVal) {}

    uint16_t m;
    uint16_t n;
    uint16_t k;
    uint8_t unitFlag;
    bool cmatrixInitVal;
};

// An operation, the trait that it is compiled with, and the parameters that `with` gives it.
#define OPKILN_ATOM(name, Params)                                                            \
    template <typename Operation, typename Trait>                                            \
    struct name##Atom {                                                                      \
        constexpr name##Atom with(const Params& given) const { return {given}; }             \
                                                                                             \
        Params params;                                                                       \
    };                                                                                       \
    template <typename Operation, typename Trait = typename Operation::OpkilnDefault>        \
    constexpr name##Atom<Operation, Trait> Make##name(const Operation&, const Trait& = {}) { \
        return {};                                                                           \
    }
OPKILN_ATOM(Copy, FixpipeParams)
OPKILN_ATOM(Mmad, MmadParams)
#undef OPKILN_ATOM

#define OPKILN_OPERATION(name, Trait)         \
    struct Trait##Default {                   \
        using TraitType = Trait;              \
        static constexpr Trait value{};       \
    };                                        \
    struct name {                             \
        using OpkilnDefault = Trait##Default; \
    };
OPKILN_OPERATION(MmadOperation, MmadTrait)
OPKILN_OPERATION(CopyL0C2GM, CopyL0C2GMTrait)
OPKILN_OPERATION(CopyL0C2UB, CopyL0C2UBTrait)

#define OPKILN_ROW(path)                                                                                               \
    struct Copy##path##Trait {};                                                                                       \
    OPKILN_OPERATION(Copy##path, Copy##path##Trait)                                                                    \
    template <typename Trait, typename Dst, typename Src>                                                              \
    void Copy(const CopyAtom<Copy##path, Trait>&, const Dst& dst, const Src& src, OPKILN_SITE) {                       \
        static_assert(                                                                                                 \
            Std::is_same_v<Copy##path, CopyL12BT> || Std::is_same_v<typename Dst::valueType, typename Src::valueType>, \
            "this copy does not convert, so the tensors need one element type");                                       \
        opkiln::sim::CopyTensor(opkiln::sim::TensorCopy::path, dst.OpkilnMatrices(), src.OpkilnMatrices(), site);      \
    }
struct CopyL12BT;  // every row names it, as the one copy that converts
OPKILN_TENSOR_COPIES(OPKILN_ROW)
#undef OPKILN_ROW
#undef OPKILN_OPERATION

template <typename Operation, typename Trait>
constexpr opkiln::sim::ResultOptions OpkilnOptionsOf(const CopyAtom<Operation, Trait>& atom) {
    constexpr bool kToUb = Std::is_same_v<Operation, CopyL0C2UB>;
    static_assert(kToUb || Std::is_same_v<Operation, CopyL0C2GM>, "only a copy out of L0C takes a quantiser");
    constexpr auto kTrait = Trait::value;
    opkiln::sim::ResultOptions options{kToUb,
                                       kTrait.roundMode == RoundMode::HYBRID,
                                       kTrait.enableRelu,
                                       kTrait.enableChannelSplit,
                                       0,
                                       atom.params.unitFlag,
                                       atom.params.subBlockId};
    if constexpr (kToUb) options.halves = kTrait.dualDstCtl;
    return options;
}

template <typename Operation, typename Trait, typename Dst, typename Src>
void Copy(const CopyAtom<Operation, Trait>& atom, const Dst& dst, const Src& src, OPKILN_SITE) {
    opkiln::sim::CopyResult(dst.OpkilnMatrices(), src.OpkilnMatrices(), OpkilnOptionsOf(atom), site);
}

template <typename Operation, typename Trait, typename Dst, typename Src>
void Copy(const CopyAtom<Operation, Trait>& atom, const Dst& dst, const Src& src, uint64_t quantiser, OPKILN_SITE) {
    opkiln::sim::ResultOptions options = OpkilnOptionsOf(atom);
    options.quantiser = &quantiser;
    opkiln::sim::CopyResult(dst.OpkilnMatrices(), src.OpkilnMatrices(), options, site);
}

template <typename Operation, typename Trait, typename Dst, typename Src, typename LayoutType>
void Copy(const CopyAtom<Operation, Trait>& atom, const Dst& dst, const Src& src,
          const OpkilnTensor<uint64_t, LayoutType>& quantisers, OPKILN_SITE) {
    opkiln::sim::ResultOptions options = OpkilnOptionsOf(atom);
    const opkiln::sim::Matrices table = quantisers.OpkilnMatrices();
    options.quantisers = &table;
    opkiln::sim::CopyResult(dst.OpkilnMatrices(), src.OpkilnMatrices(), options, site);
}

template <typename Trait, typename Dst, typename Left, typename Right>
void OpkilnMmad(const MmadParams& given, const Dst& c, const Left& a, const Right& b, const opkiln::sim::LocalRef* bias,
                opkiln::sim::Site site) {
    using opkiln::sim::LocalOf, opkiln::sim::ProductForm;
    constexpr MmadTrait kTrait = Trait::value;
    opkiln::sim::MmadParams params(given.m, given.n, given.k, given.unitFlag, kTrait.cmatrixSource,
                                   given.cmatrixInitVal && bias == nullptr);
    params.disableGemv = kTrait.disableGemv;
    opkiln::sim::Mmad(kTrait.mmadType == MmadType::MX ? ProductForm::Scaled : ProductForm::Dense,
                      LocalOf(c.OpkilnMatrices(), TPosition::CO1, site),
                      LocalOf(a.OpkilnMatrices(), TPosition::A2, site),
                      LocalOf(b.OpkilnMatrices(), TPosition::B2, site), bias, params, site);
}

template <typename Trait, typename Dst, typename Left, typename Right>
void Mmad(const MmadAtom<MmadOperation, Trait>& atom, const Dst& c, const Left& a, const Right& b, OPKILN_SITE) {
    OpkilnMmad<Trait>(atom.params, c, a, b, nullptr, site);
}

template <typename Trait, typename Dst, typename Left, typename Right, typename T, typename LayoutType>
void Mmad(const MmadAtom<MmadOperation, Trait>& atom, const Dst& c, const Left& a, const Right& b,
          const OpkilnTensor<T, LayoutType>& bias, OPKILN_SITE) {
    static_assert(Std::is_same_v<T, typename Dst::valueType>, "the bias needs the result's element type");
    const opkiln::sim::LocalRef table = opkiln::sim::LocalOf(bias.OpkilnMatrices(), TPosition::C2, site);
    OpkilnMmad<Trait>(atom.params, c, a, b, &table, site);
}

}  // namespace AscendC::Te
