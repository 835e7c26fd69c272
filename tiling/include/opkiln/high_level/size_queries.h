// The host's questions about temporary space.
#pragma once

#include "graph/tensor.h"
#include "opkiln/high_level/temporary_sizes.h"
#include "tiling/platform/platform_ascendc.h"

namespace opkiln {
namespace temporary {

// That of the running call. Without one the answers are those of arch 2201.
uint32_t CurrentArch();
// These fail the running call, and give 0, for a negative, missing or surplus axis and for a size beyond 32 bits.
size_t Rank(const ge::Shape& shape, size_t most);
uint64_t Count(const ge::Shape& shape);
uint32_t Axis(const ge::Shape& shape, size_t axis);
uint32_t Narrow(uint64_t bytes);
// The pattern R counts as one row. Those of more than two axes fail the running call.
Size OfReduction(AxisReduction kind, AscendC::ReducePattern pattern, const ge::Shape& shape, ge::DataType type,
                 bool reusesSource);
// Values that Sort does not take are reported, and get no space.
Size OfSort(const ge::Shape& shape, ge::DataType valueType, ge::DataType indexType, bool reusesSource,
            const AscendC::SortConfig& config);

inline uint32_t Columns(const ge::Shape& shape) { return Axis(shape, shape.GetDimNum() - 1); }
inline uint32_t Rows(const ge::Shape& shape) { return Narrow(Count(shape) / std::max(Columns(shape), 1u)); }
inline uint32_t SizeOf(ge::DataType type) { return static_cast<uint32_t>(std::max(ge::GetSizeByDataType(type), 1)); }

inline Size OfRows(const ge::Shape& shape) { return ByRows(CurrentArch(), Rows(shape), Columns(shape)); }
inline Size OfElements(const ge::Shape& shape) { return ByRepeats(Count(shape)); }
// The shape is {B, S, H} and perhaps the unpadded H.
inline Size OfSequences(const ge::Shape& shape) {
    return ByRows(CurrentArch(), uint64_t{Axis(shape, 0)} * Axis(shape, 1), Axis(shape, 2));
}

inline Recipe RecipeOf(Pointwise call, uint32_t typeSize, bool reusesSource = false, bool wholeRange = false) {
    return RecipeOf(call, {CurrentArch(), typeSize, reusesSource, false, false, wholeRange});
}
inline Size Of(Pointwise call, const ge::Shape& shape, uint32_t typeSize, bool reusesSource, bool wholeRange = false) {
    return RecipeOf(call, typeSize, reusesSource, wholeRange).For(Count(shape) * typeSize);
}

inline bool Tell(Size size, uint32_t& most, uint32_t& least) {
    most = Narrow(size.most);
    least = Narrow(size.least);
    return true;
}
inline void Tell(Recipe recipe, uint32_t& copies, uint32_t& extra) {
    copies = recipe.copies;
    extra = recipe.extra;
}

}  // namespace temporary
}  // namespace opkiln

namespace AscendC {

namespace opkiln_sizes = ::opkiln::temporary;

#define OPKILN_SHAPE const ge::Shape& shape
#define OPKILN_PLATFORM const platform_ascendc::PlatformAscendC&
#define OPKILN_RANGE uint32_t &most, uint32_t &least
#define OPKILN_FACTOR uint32_t &copies, uint32_t &extra
#define OPKILN_SIZE(...) opkiln_sizes::Tell(opkiln_sizes::__VA_ARGS__, most, least)
#define OPKILN_RECIPE(...) opkiln_sizes::Tell(opkiln_sizes::__VA_ARGS__, copies, extra)
#define OPKILN_LIST(...) __VA_ARGS__
// Get<name>MaxTmpSize and Get<name>MinTmpSize.
#define OPKILN_EACH_END(name, parameters, ...)                                                                        \
    inline uint32_t Get##name##MaxTmpSize parameters { return opkiln_sizes::Narrow(opkiln_sizes::__VA_ARGS__.most); } \
    inline uint32_t Get##name##MinTmpSize parameters { return opkiln_sizes::Narrow(opkiln_sizes::__VA_ARGS__.least); }
// Those two, and Get<name>MaxMinTmpSize.
#define OPKILN_BOTH_ENDS(name, parameters, ...)    \
    OPKILN_EACH_END(name, parameters, __VA_ARGS__) \
    inline void Get##name##MaxMinTmpSize(OPKILN_LIST parameters, OPKILN_RANGE) { OPKILN_SIZE(__VA_ARGS__); }

#define OPKILN_POINTWISE_QUERIES(name, wholeRange, ...)                                                            \
    inline void Get##name##MaxMinTmpSize(__VA_ARGS__ OPKILN_SHAPE, uint32_t typeSize, bool reuses, OPKILN_RANGE) { \
        OPKILN_SIZE(Of(opkiln_sizes::Pointwise::name, shape, typeSize, reuses, wholeRange));                       \
    }                                                                                                              \
    inline void Get##name##TmpBufferFactorSize(__VA_ARGS__ uint32_t typeSize, OPKILN_FACTOR) {                     \
        OPKILN_RECIPE(RecipeOf(opkiln_sizes::Pointwise::name, typeSize, false, wholeRange));                       \
    }
#define OPKILN_QUERY_Own(name)
#define OPKILN_QUERY_Plain(name) OPKILN_POINTWISE_QUERIES(name, false, )
#define OPKILN_QUERY_Platform(name) OPKILN_POINTWISE_QUERIES(name, false, OPKILN_PLATFORM, )
#define OPKILN_QUERY_Periodic(name) \
    OPKILN_QUERY_Plain(name)        \
        OPKILN_POINTWISE_QUERIES(name, config.algo == name##Algo::RADIAN_REDUCTION, const name##Config& config, )
#define OPKILN_ROW(name, form, query, ...) OPKILN_QUERY_##query(name)
OPKILN_POINTWISE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW

// Math and activations whose queries have a form of their own.
inline bool GetExpMaxMinTmpSize(OPKILN_SHAPE, uint32_t typeSize, bool reuses, OPKILN_RANGE) {
    return OPKILN_SIZE(Of(opkiln_sizes::Pointwise::Exp, shape, typeSize, reuses));
}
inline void GetExpTmpBufferFactorSize(uint32_t typeSize, OPKILN_FACTOR) {
    OPKILN_RECIPE(RecipeOf(opkiln_sizes::Pointwise::Exp, typeSize));
}
inline void GetSwiGLUMaxMinTmpSize(OPKILN_SHAPE, uint32_t typeSize, OPKILN_RANGE, bool reuses) {
    OPKILN_SIZE(Of(opkiln_sizes::Pointwise::SwiGLU, shape, typeSize, reuses));
}
inline void GetSwiGLUTmpBufferFactorSize(uint32_t typeSize, OPKILN_FACTOR) {
    OPKILN_RECIPE(RecipeOf(opkiln_sizes::Pointwise::SwiGLU, typeSize));
}
inline void GetSiluTmpSize(OPKILN_SHAPE, uint32_t typeSize, bool reuses, OPKILN_RANGE) {
    OPKILN_SIZE(Of(opkiln_sizes::Pointwise::Silu, shape, typeSize, reuses));
}
inline void GetSwishTmpSize(OPKILN_SHAPE, uint32_t typeSize, bool reuses, OPKILN_RANGE) {
    OPKILN_SIZE(Of(opkiln_sizes::Pointwise::Swish, shape, typeSize, reuses));
}
OPKILN_BOTH_ENDS(Gelu, (OPKILN_SHAPE, uint32_t typeSize), Of(opkiln_sizes::Pointwise::Gelu, shape, typeSize, false))
// A scalar operand has the shape {1}.
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool integers, uint32_t typeSize,
                                  bool reuses, OPKILN_RANGE) {
    const uint64_t bases = opkiln_sizes::Count(base), exponents = opkiln_sizes::Count(exponent);
    const opkiln_sizes::Use use{opkiln_sizes::CurrentArch(),  typeSize, reuses, integers,
                                bases == 1 || exponents == 1, false};
    OPKILN_SIZE(RecipeOf(opkiln_sizes::Pointwise::Power, use).For(std::max(bases, exponents) * typeSize));
}
inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool exponentIsTensor, bool integers, uint32_t typeSize,
                                        OPKILN_FACTOR) {
    const opkiln_sizes::Use use{opkiln_sizes::CurrentArch(),        typeSize, false, integers,
                                !baseIsTensor || !exponentIsTensor, false};
    OPKILN_RECIPE(RecipeOf(opkiln_sizes::Pointwise::Power, use));
}
inline void GetCumSumMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, bool, OPKILN_RANGE) { OPKILN_SIZE(OfElements(shape)); }

OPKILN_EACH_END(SoftMax, (OPKILN_SHAPE, uint32_t, bool), OfRows(shape))
OPKILN_EACH_END(LogSoftMax, (OPKILN_SHAPE, uint32_t, bool), OfRows(shape))
OPKILN_EACH_END(SoftMaxFlash, (OPKILN_SHAPE, uint32_t, bool, bool), OfRows(shape))
OPKILN_EACH_END(SoftMaxGrad, (OPKILN_SHAPE, uint32_t, bool, bool), OfRows(shape))
OPKILN_EACH_END(SoftMaxFlashV2, (OPKILN_SHAPE, uint32_t, uint32_t, bool, bool = false, bool = false), OfRows(shape))
inline void GetSoftMaxFlashV3MaxMinTmpSize(OPKILN_SHAPE, uint32_t, uint32_t, OPKILN_RANGE, bool, bool = false) {
    OPKILN_SIZE(OfRows(shape));
}

inline void GetLayerNormMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, OPKILN_RANGE) { OPKILN_SIZE(OfSequences(shape)); }
inline void GetLayerNormMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, bool, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfRows(shape));
}
inline void GetLayerNormGradMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfSequences(shape));
}
inline void GetLayerNormGradBetaMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfSequences(shape));
}
inline void GetNormalizeMaxMinTmpSize(OPKILN_SHAPE, uint32_t, uint32_t, bool, bool, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfRows(shape));
}
inline bool GetRmsNormMaxMinTmpSize(OPKILN_SHAPE, uint32_t, OPKILN_RANGE, bool = false) {
    return OPKILN_SIZE(OfRows(shape));
}
inline bool GetDeepNormMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, bool, OPKILN_RANGE) {
    return OPKILN_SIZE(OfRows(shape));
}
inline bool GetBatchNormMaxMinTmpSize(OPKILN_SHAPE, const ge::Shape&, uint32_t, bool, OPKILN_RANGE, bool = false) {
    return OPKILN_SIZE(OfElements(shape));
}
inline void GetGroupNormMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, uint32_t, OPKILN_RANGE) {
    OPKILN_SIZE(OfElements(shape));
}
inline void GetWelfordUpdateMaxMinTmpSize(OPKILN_SHAPE, uint32_t, uint32_t, bool, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfElements(shape));
}
inline void GetWelfordFinalizeMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, OPKILN_RANGE) {
    OPKILN_SIZE(OfElements(shape));
}

#define OPKILN_ROW(kind)                                                                                     \
    inline void GetReduce##kind##MaxMinTmpSize(OPKILN_SHAPE, ge::DataType type, ReducePattern pattern, bool, \
                                               bool reuses, OPKILN_RANGE) {                                  \
        OPKILN_SIZE(OfReduction(opkiln::AxisReduction::kind, pattern, shape, type, reuses));                 \
    }
OPKILN_AXIS_REDUCTIONS(OPKILN_ROW)
#undef OPKILN_ROW
inline void GetSumMaxMinTmpSize(uint32_t columns, uint32_t typeSize, bool, OPKILN_RANGE) {
    OPKILN_SIZE(RowSum(columns, typeSize));
}
inline void GetMeanMaxMinTmpSize(uint32_t columns, uint32_t, uint32_t sumSize, bool, OPKILN_RANGE) {
    OPKILN_SIZE(RowSum(columns, sumSize));
}
inline void GetReduceXorSumMaxMinTmpSize(OPKILN_SHAPE, uint32_t, bool, OPKILN_RANGE) { OPKILN_SIZE(OfElements(shape)); }

inline uint32_t GetConcatTmpSize(OPKILN_PLATFORM, uint32_t, uint32_t) { return 0; }
inline uint32_t GetSortTmpSize(OPKILN_PLATFORM, uint32_t count, uint32_t) {
    return opkiln_sizes::Narrow(opkiln_sizes::Records(count).least);
}
inline void GetSortMaxMinTmpSize(OPKILN_SHAPE, ge::DataType valueType, ge::DataType indexType, bool reuses,
                                 const SortConfig& config, OPKILN_RANGE) {
    OPKILN_SIZE(OfSort(shape, valueType, indexType, reuses, config));
}
inline bool GetTopKMaxMinTmpSize(OPKILN_PLATFORM, uint32_t columns, uint32_t rows, bool, bool, TopKMode mode, bool,
                                 uint32_t, OPKILN_RANGE) {
    return OPKILN_SIZE(TopK(mode, rows, columns));
}
inline bool GetTopKMaxMinTmpSize(uint32_t columns, uint32_t rows, int32_t, bool, bool, TopKMode mode, bool,
                                 ge::DataType, const TopKConfig&, OPKILN_RANGE) {
    return OPKILN_SIZE(TopK(mode, rows, columns));
}

inline void GetBroadCastMaxMinTmpSize(OPKILN_PLATFORM, OPKILN_SHAPE, const ge::Shape& result, uint32_t, bool,
                                      OPKILN_RANGE) {
    const bool alongRows = shape.GetDimNum() == 2 && opkiln_sizes::Columns(shape) != opkiln_sizes::Columns(result);
    OPKILN_SIZE(Broadcast(opkiln_sizes::CurrentArch(), alongRows, opkiln_sizes::Count(shape)));
}
inline void GetPadMaxMinTmpSize(OPKILN_SHAPE, uint32_t, OPKILN_RANGE) { OPKILN_SIZE(OfElements(shape)); }
inline void GetUnPadMaxMinTmpSize(OPKILN_PLATFORM, OPKILN_SHAPE, uint32_t, OPKILN_RANGE) {
    OPKILN_SIZE(OfElements(shape));
}
inline void GetTransposeMaxMinTmpSize(const ge::Shape&, uint32_t, uint32_t, OPKILN_RANGE) { OPKILN_SIZE(Exactly(0)); }
inline void GetConfusionTransposeMaxMinTmpSize(const ge::Shape&, uint32_t, uint32_t, OPKILN_RANGE) {
    OPKILN_SIZE(Exactly(0));
}
inline bool GetTransDataMaxMinTmpSize(OPKILN_PLATFORM, OPKILN_SHAPE, const ge::Shape& result, ge::DataType,
                                      const TransDataConfig& config, OPKILN_RANGE) {
    return OPKILN_SIZE(OfElements(config.srcFormat == DataFormat::NCDHW ? shape : result));
}
inline void GetArangeMaxMinTmpSize(OPKILN_RANGE) { OPKILN_SIZE(Exactly(0)); }
inline void GetArithProgressionMaxMinTmpSize(OPKILN_RANGE) { OPKILN_SIZE(Exactly(0)); }

OPKILN_BOTH_ENDS(DropOut, (OPKILN_SHAPE, uint32_t, bool), OfElements(shape))
OPKILN_BOTH_ENDS(Select, (const ge::Shape&, const ge::Shape&, uint32_t, const ge::Shape& mask, uint32_t, bool),
                 OfElements(mask))
OPKILN_BOTH_ENDS(SelectWithBytesMask,
                 (const ge::Shape&, const ge::Shape&, uint32_t, const ge::Shape& mask, uint32_t, bool),
                 OfElements(mask))

// A source of half takes two copies to hold floats.
#define OPKILN_QUANTIZATION_QUERIES(name, ofSource, ...)                                                           \
    inline void Get##name##MaxMinTmpSize(OPKILN_SHAPE, uint32_t, OPKILN_RANGE) { OPKILN_SIZE(OfElements(shape)); } \
    inline void Get##name##TmpBufferFactorSize(__VA_ARGS__ OPKILN_FACTOR) { OPKILN_RECIPE(Recipe{ofSource, 0, 0}); }
OPKILN_QUANTIZATION_QUERIES(AscendQuant, 2, )
OPKILN_QUANTIZATION_QUERIES(Quantize, 2, )
OPKILN_QUANTIZATION_QUERIES(AscendDequant, 1, const ge::Shape&, )
OPKILN_QUANTIZATION_QUERIES(Dequantize, 1, const ge::Shape&, )
OPKILN_BOTH_ENDS(AscendAntiQuant, (OPKILN_SHAPE, const ge::Shape&, bool, ge::DataType, ge::DataType result),
                 AntiQuant(opkiln_sizes::Count(shape), result == ge::DT_FLOAT16))
inline void GetAntiQuantizeMaxMinTmpSize(OPKILN_SHAPE, const ge::Shape& scale, bool transposed, ge::DataType source,
                                         ge::DataType result, OPKILN_RANGE) {
    GetAscendAntiQuantMaxMinTmpSize(shape, scale, transposed, source, result, most, least);
}
inline void GetAntiQuantizeTmpBufferFactorSize(const ge::Shape&, const ge::Shape&, ge::DataType, ge::DataType result,
                                               OPKILN_FACTOR) {
    OPKILN_RECIPE(Recipe{result == ge::DT_FLOAT16 ? 0u : 4u, 0, 0});
}
inline void GetAscendAntiQuantTmpBufferFactorSize(OPKILN_SHAPE, const ge::Shape& scale, bool, ge::DataType source,
                                                  ge::DataType result, OPKILN_FACTOR) {
    GetAntiQuantizeTmpBufferFactorSize(shape, scale, source, result, copies, extra);
}
inline void GetMeanTmpBufferFactorSize(uint32_t, OPKILN_FACTOR) { OPKILN_RECIPE(Recipe{1, 0, 0}); }

}  // namespace AscendC
