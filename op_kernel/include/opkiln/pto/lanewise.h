// Elementwise instructions, reductions, comparisons and conversions.
#pragma once

#include "opkiln/pto/events.h"

// Explicit template arguments are accepted in the ISA's order.
#define OPKILN_HEAD_Plain
#define OPKILN_HEAD_Precise auto kPrecision = 0,
#define OPKILN_IS_HIGH_Plain false
#define OPKILN_IS_HIGH_Precise static_cast<int>(kPrecision) != 0
#define OPKILN_ON_TILES(name, head, sources, tmp, ...)                          \
    template <OPKILN_HEAD_##head typename...>                                   \
    RecordEvent name(OPKILN_TILE dst, __VA_ARGS__, OPKILN_EVENTS) OPKILN_ISSUE( \
        Lanewise, opkiln_tiles::LanewiseCall::name, dst, {OPKILN_LIST sources}, tmp, OPKILN_IS_HIGH_##head)
#define OPKILN_WITH_SCALAR(name, head, sources, tmp, ...)                \
    template <OPKILN_HEAD_##head typename Dst, typename...>              \
    RecordEvent name(Dst& dst, __VA_ARGS__, OPKILN_EVENTS) OPKILN_ISSUE( \
        Lanewise, opkiln_tiles::LanewiseCall::name, dst, {OPKILN_LIST sources}, tmp, OPKILN_IS_HIGH_##head)
#define OPKILN_SCALAR typename Dst::DType
#define OPKILN_VALUE(value) opkiln::sim::Scalar::Of(static_cast<OPKILN_SCALAR>(value))

// clang-format off
#define OPKILN_Unary(...) OPKILN_ON_TILES(__VA_ARGS__, (a), nullptr, OPKILN_TILE a)
#define OPKILN_Binary(...) OPKILN_ON_TILES(__VA_ARGS__, (a, b), nullptr, OPKILN_TILE a, OPKILN_TILE b)
#define OPKILN_BinaryTmp(...) OPKILN_ON_TILES(__VA_ARGS__, (a, b), &tmp, OPKILN_TILE a, OPKILN_TILE b, OPKILN_TILE tmp)
#define OPKILN_Ternary(...) OPKILN_ON_TILES(__VA_ARGS__, (a, b, c), nullptr, OPKILN_TILE a, OPKILN_TILE b, OPKILN_TILE c)
#define OPKILN_AddsDst(...) OPKILN_ON_TILES(__VA_ARGS__, (a, b, dst), nullptr, OPKILN_TILE a, OPKILN_TILE b)
#define OPKILN_ScalesDst(...) OPKILN_ON_TILES(__VA_ARGS__, (a, dst, b), nullptr, OPKILN_TILE a, OPKILN_TILE b)
#define OPKILN_Partial OPKILN_Binary
#define OPKILN_ByColumn OPKILN_Binary
#define OPKILN_ByRow(...) OPKILN_Binary(__VA_ARGS__) OPKILN_BinaryTmp(__VA_ARGS__)
#define OPKILN_Negated(...) OPKILN_WITH_SCALAR(__VA_ARGS__, (a, OPKILN_VALUE(-1)), nullptr, OPKILN_TILE a)
#define OPKILN_Inverted(...) OPKILN_WITH_SCALAR(__VA_ARGS__, (OPKILN_VALUE(1), a), nullptr, OPKILN_TILE a)
#define OPKILN_Scalar(...) OPKILN_WITH_SCALAR(__VA_ARGS__, (a, OPKILN_VALUE(s)), nullptr, OPKILN_TILE a, OPKILN_SCALAR s)
#define OPKILN_ScalarTmp(...) \
    OPKILN_WITH_SCALAR(__VA_ARGS__, (a, OPKILN_VALUE(s)), &tmp, OPKILN_TILE a, OPKILN_SCALAR s, OPKILN_TILE tmp)
#define OPKILN_ScalarBetween(...) \
    OPKILN_WITH_SCALAR(__VA_ARGS__, (a, OPKILN_VALUE(s), b), nullptr, OPKILN_TILE a, OPKILN_SCALAR s, OPKILN_TILE b)
// The scalar has the source's type, which may be narrower.
#define OPKILN_ScalarAddsDst(name, head) \
    template <typename Dst, typename Src> \
    RecordEvent name(Dst& dst, Src& a, typename Src::DType s, OPKILN_EVENTS) \
        OPKILN_ISSUE(Lanewise, opkiln_tiles::LanewiseCall::name, dst, {a, OPKILN_VALUE(s), dst}, nullptr, false)

#define OPKILN_REDUCE(name, values, indices, tmp, ...) \
    template <typename...> \
    RecordEvent name(__VA_ARGS__, OPKILN_EVENTS) \
        OPKILN_ISSUE(Reduce, opkiln_tiles::ReducingCall::name, values, indices, src, tmp)
#define OPKILN_OfRows(name) OPKILN_REDUCE(name, &dst, nullptr, &tmp, OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE tmp)
#define OPKILN_OfColumns(name) OPKILN_REDUCE(name, &dst, nullptr, nullptr, OPKILN_TILE dst, OPKILN_TILE src)
#define OPKILN_IndexInRows(name) \
    OPKILN_REDUCE(name, nullptr, &indices, &tmp, OPKILN_TILE indices, OPKILN_TILE src, OPKILN_TILE tmp) \
    OPKILN_REDUCE(name, &values, &indices, &tmp, OPKILN_TILE values, OPKILN_TILE indices, OPKILN_TILE src, OPKILN_TILE tmp)
#define OPKILN_IndexInColumns OPKILN_IndexInRows

namespace pto {

#define OPKILN_ROW(name, head, form, ...) OPKILN_##form(name, head)
OPKILN_LANEWISE_TILE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
OPKILN_WITH_SCALAR(TDIVS, Precise, (OPKILN_VALUE(s), a), nullptr, OPKILN_SCALAR s, OPKILN_TILE a)
OPKILN_ON_TILES(TRSQRT, Precise, (a), nullptr, OPKILN_TILE a, OPKILN_TILE)

#define OPKILN_ROW(name, form, ...) OPKILN_##form(name)
OPKILN_REDUCING_TILE_CALLS(OPKILN_ROW)
#undef OPKILN_ROW
OPKILN_REDUCE(TCOLSUM, &dst, nullptr, pairwise ? &tmp : nullptr, OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE tmp,
              bool pairwise)

template <typename Dst>
RecordEvent TEXPANDS(Dst& dst, OPKILN_SCALAR value, OPKILN_EVENTS) OPKILN_ISSUE(Fill, dst, OPKILN_VALUE(value))

OPKILN_INSTRUCTION(TROWEXPAND, (OPKILN_TILE dst, OPKILN_TILE src), Expand, dst, src, true)
OPKILN_INSTRUCTION(TCOLEXPAND, (OPKILN_TILE dst, OPKILN_TILE src), Expand, dst, src, false)
OPKILN_INSTRUCTION(TPAIRREDUCESUM, (OPKILN_TILE dst, OPKILN_TILE src), SumPairs, dst, src)

#define OPKILN_ROW(name, largest) \
    OPKILN_INSTRUCTION(name, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b, OPKILN_TILE dstIndices, \
                              OPKILN_TILE aIndices, OPKILN_TILE bIndices), \
                       ChooseExtremes, largest, {&dst, &a, &b}, {&dstIndices, &aIndices, &bIndices})
OPKILN_ROW(TPARTARGMAX, true)
OPKILN_ROW(TPARTARGMIN, false)
#undef OPKILN_ROW

OPKILN_INSTRUCTION(TCMP, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b, CmpMode mode), Compare, dst, a, b, false, mode)
OPKILN_INSTRUCTION(TCMPS, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b, CmpMode mode), Compare, dst, a, b, true, mode)
OPKILN_INSTRUCTION(TSEL, (OPKILN_TILE dst, OPKILN_TILE mask, OPKILN_TILE a, OPKILN_TILE b, OPKILN_TILE tmp),
                   Select, dst, mask, a, b, tmp)

template <typename = void, typename Src>
RecordEvent TCMPS(OPKILN_TILE dst, Src& a, typename Src::DType b, CmpMode mode, OPKILN_EVENTS)
    OPKILN_ISSUE(Compare, dst, a, opkiln::sim::Scalar::Of(b), true, mode)

template <typename Dst, typename...>
RecordEvent TSELS(Dst& dst, OPKILN_TILE mask, OPKILN_TILE a, OPKILN_TILE tmp, OPKILN_SCALAR b, OPKILN_EVENTS)
    OPKILN_ISSUE(Select, dst, mask, a, OPKILN_VALUE(b), tmp)

#define OPKILN_ROW(saturation, ...) \
    template <bool = true, typename...> \
    RecordEvent TCVT(OPKILN_TILE dst, OPKILN_TILE src, __VA_ARGS__, OPKILN_EVENTS) \
        OPKILN_ISSUE(Convert, "TCVT", dst, src, mode, saturation)
OPKILN_ROW(nullptr, RoundMode mode)
OPKILN_ROW(nullptr, OPKILN_TILE, RoundMode mode)
OPKILN_ROW(&saturation, RoundMode mode, SaturationMode saturation)
OPKILN_ROW(&saturation, OPKILN_TILE, RoundMode mode, SaturationMode saturation)
#undef OPKILN_ROW

inline constexpr SaturationMode kOpkilnSaturates = SaturationMode::ON;
OPKILN_INSTRUCTION(TPACK, (OPKILN_TILE dst, OPKILN_TILE src), Convert, "TPACK", dst, src, RoundMode::CAST_RINT, &kOpkilnSaturates)
OPKILN_INSTRUCTION(TADDRELUCONV, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b), Rectify, dst, a, b, false, nullptr, nullptr)
OPKILN_INSTRUCTION(TSUBRELUCONV, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b), Rectify, dst, a, b, true, nullptr, nullptr)
OPKILN_INSTRUCTION(TADDDEQRELU, (OPKILN_TILE dst, OPKILN_TILE a, OPKILN_TILE b, float scale, OPKILN_TILE tmp),
                   Rectify, dst, a, b, false, &scale, &tmp)
OPKILN_INSTRUCTION(TDEQUANT, (OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE scale, OPKILN_TILE offset),
                   Dequantise, dst, src, scale, offset)

#define OPKILN_TILE_POINTER const opkiln_tiles::TileRef*

template <QuantType, typename...>
RecordEvent TQUANT(OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE scale, OPKILN_TILE_POINTER offset = nullptr, OPKILN_EVENTS)
    OPKILN_ISSUE(QuantiseRows, dst, src, scale, offset, nullptr)

template <QuantType, typename...>
RecordEvent TQUANT(OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE scale, OPKILN_TILE tmp,
                   OPKILN_TILE_POINTER offset = nullptr, OPKILN_EVENTS)
    OPKILN_ISSUE(QuantiseRows, dst, src, scale, offset, &tmp)

template <int kAxis, MxQuantAlg kAlgorithm, typename...>
RecordEvent TQUANT(OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE_POINTER exponents, OPKILN_TILE_POINTER maxima,
                   OPKILN_TILE_POINTER factors, OPKILN_EVENTS)
    OPKILN_ISSUE(QuantiseGroups, kAlgorithm, kAxis, dst, src, {exponents, maxima, factors})

template <QuantType kType, typename = void, typename = void, typename = void, typename = void, typename = void,
          QuantScaleAlg kScale = QuantScaleAlg::OCP>
RecordEvent TQUANT(OPKILN_TILE dst, OPKILN_TILE src, OPKILN_TILE_POINTER exponents, OPKILN_TILE_POINTER maxima,
                   OPKILN_TILE_POINTER factors, OPKILN_EVENTS) {
    static_assert(kType == QuantType::MXFP8 || kType == QuantType::MXFP4_E2M1, "only the MX types have groups");
    constexpr auto kAlgorithm = static_cast<MxQuantAlg>(2 * static_cast<int>(kType) + static_cast<int>(kScale));
    return TQUANT<1, kAlgorithm>(dst, src, exponents, maxima, factors, event0, event1, event2, event3, site);
}

}  // namespace pto
// clang-format on
