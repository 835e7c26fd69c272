// Pointwise high-level calls. This file is read twice: see opkiln/ascendc/high_level.h.

#define OPKILN_POINTWISE(name, reuses, ...) opkiln::sim::pointwise::name(OPKILN_ROUTINE(name, reuses), {__VA_ARGS__})
#define OPKILN_ANY_COUNT int64_t count = opkiln::sim::kWholeTensor, OPKILN_SITE
#define OPKILN_CONFIG const auto& kConfig = opkiln::sim::kNoConfig

#define OPKILN_FORM_Own(name)
#define OPKILN_FORM_Unary(name)                                                                               \
    template <typename T, bool kReuses = false, OPKILN_CONFIG>                                                \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP OPKILN_ANY_COUNT) {            \
        OPKILN_POINTWISE(name, kReuses, dst, count, src, {}, {}, {}, opkiln::sim::CoversWholeRange(kConfig)); \
    }
#define OPKILN_FORM_Gelu(name)                                                                               \
    template <typename T, bool kPrecise = false, bool kFast = false>                                         \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP int64_t count, OPKILN_SITE) { \
        OPKILN_POINTWISE(name, false, dst, count, src);                                                      \
    }
#define OPKILN_TWO_OPERANDS(name, First, Second)                                                               \
    template <typename T, bool kReuses = false, OPKILN_CONFIG>                                                 \
    void name(const LocalTensor<T>& dst, const First& src0, const Second& src1, OPKILN_TMP OPKILN_ANY_COUNT) { \
        OPKILN_POINTWISE(name, kReuses, dst, count, OPKILN_AS(T, src0), OPKILN_AS(T, src1));                   \
    }
#define OPKILN_FORM_Binary(name) OPKILN_TWO_OPERANDS(name, LocalTensor<T>, LocalTensor<T>)
#define OPKILN_FORM_Bounded(name)                                                                            \
    template <typename T, bool kReuses = false>                                                              \
    void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP const T bound, int64_t count, \
              OPKILN_SITE) {                                                                                 \
        OPKILN_POINTWISE(name, kReuses, dst, count, src, OPKILN_AS(T, bound));                               \
    }
#define OPKILN_FORM_ConfiguredUnary(name)                                                                    \
    template <OPKILN_CONFIG, typename T, typename U>                                                         \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, OPKILN_TMP int64_t count, OPKILN_SITE) { \
        OPKILN_POINTWISE(name, false, dst, count, src);                                                      \
    }
#define OPKILN_FORM_ConfiguredBinary(name)                                                       \
    template <OPKILN_CONFIG, typename T, typename U>                                             \
    void name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              OPKILN_TMP int64_t count, OPKILN_SITE) {                                           \
        OPKILN_POINTWISE(name, false, dst, count, src0, src1);                                   \
    }
// Of two tensors, the configuration names the one whose first element is the scalar.
#define OPKILN_FORM_ConfiguredScalar(name)                                                                 \
    template <OPKILN_CONFIG, typename T, typename First, typename Second>                                  \
    void name(const LocalTensor<T>& dst, const First& src0, const Second& src1, OPKILN_TMP int64_t count,  \
              OPKILN_SITE) {                                                                               \
        constexpr bool kTwo = std::is_convertible_v<First, opkiln::sim::TensorRef> &&                      \
                              std::is_convertible_v<Second, opkiln::sim::TensorRef>;                       \
        OPKILN_POINTWISE(name, false, dst, count,                                                          \
                         opkiln::sim::Argument::As<First>(src0, kTwo && kConfig.scalarTensorIndex == 0),   \
                         opkiln::sim::Argument::As<Second>(src1, kTwo && kConfig.scalarTensorIndex != 0)); \
    }

namespace AscendC {

#define OPKILN_ROW(name, form, ...) OPKILN_FORM_##form(name)
OPKILN_POINTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
OPKILN_TWO_OPERANDS(Power, LocalTensor<T>, T)
OPKILN_TWO_OPERANDS(Power, T, LocalTensor<T>)

template <typename T, uint8_t kTerms, bool kReuses = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, OPKILN_TMP int64_t count, OPKILN_SITE) {
    OPKILN_POINTWISE(Exp, kReuses, dst, count, src, OPKILN_AS(uint8_t, kTerms));
}

template <typename T, bool kReuses = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta,
            OPKILN_TMP OPKILN_ANY_COUNT) {
    OPKILN_POINTWISE(SwiGLU, kReuses, dst, count, src0, src1, OPKILN_AS(float, beta));
}

template <OPKILN_CONFIG, typename T>
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, const LocalTensor<T>& src2,
         OPKILN_TMP int64_t count, OPKILN_SITE) {
    OPKILN_POINTWISE(Fma, false, dst, count, src0, src1, src2);
}

template <OPKILN_CONFIG, typename T>
void SinCos(const LocalTensor<T>& sines, const LocalTensor<T>& cosines, const LocalTensor<T>& src,
            OPKILN_TMP int64_t count, OPKILN_SITE) {
    OPKILN_POINTWISE(SinCos, false, sines, count, src, {}, {}, cosines);
}

}  // namespace AscendC
