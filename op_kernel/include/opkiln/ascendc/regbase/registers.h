// RegBase: the kinds of register, and the options that calls on them take.
#pragma once

#include "opkiln/ascendc/precision.h"
#include "opkiln/engine/regbase.h"

namespace AscendC {

namespace Reg {

using opkiln::sim::ReduceType;
using opkiln::sim::reg::LoadDist;
using opkiln::sim::reg::MaskDist;
using opkiln::sim::reg::SatMode;
using opkiln::sim::reg::StoreDist;

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class HighLowPart { LOWEST, HIGHEST };

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1};
inline constexpr RegTrait RegTraitNumTwo = {2};

template <typename T, const RegTrait& kTrait = RegTraitNumOne>
struct RegTensor {
    static_assert(kTrait.REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, complex32>,
                  "RegTraitNumTwo is for complex32 and the types of 64 bits");
    using ActualT = T;
    using RegType = opkiln::sim::reg::Register;
    static constexpr RegTrait trait = kTrait;
    static constexpr int REG_NUM = kTrait.REG_NUM;

    RegType reg[REG_NUM];
};

using MaskReg = opkiln::sim::reg::Predicate;
using UnalignReg = opkiln::sim::reg::Unaligned;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    uint32_t bytes = 0;
};

template <typename T>
inline AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                             uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
    return {(index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3) * uint32_t{sizeof(T)}};
}

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace opkiln::sim::reg {

template <typename R>
using ElementOf = typename R::ActualT;

// Integer types that the engine does not know by name go by their size.
template <typename T>
constexpr DType LaneTypeOf() {
    constexpr DType kIntegers[2][4] = {{DType::U8, DType::U16, DType::U32, DType::U64},
                                       {DType::I8, DType::I16, DType::I32, DType::I64}};
    if (kDTypeOf<T> != DType::Other) return kDTypeOf<T>;
    return std::is_same_v<T, int4x2_t> ? DType::I4 : kIntegers[std::is_signed_v<T>][__builtin_ctz(sizeof(T))];
}

template <typename R>
inline constexpr DType kLaneType = LaneTypeOf<ElementOf<R>>();

template <typename R, typename List>
inline constexpr bool kIsAmong = false;
template <typename R, typename... Types>
inline constexpr bool kIsAmong<R, void(Types...)> = ((kLaneType<R> == kDTypeOf<Types>) || ...);

// Kernels are built with -O1, which leaves a template out of line unless it says `inline`.
template <typename R>
inline Ref RefTo(R& tensor) {
    return {const_cast<Register*>(tensor.reg), kLaneType<R>, R::REG_NUM};
}

template <typename R>
inline Source SourceOf(R& tensor) {
    return {const_cast<Register*>(tensor.reg), {}};
}

template <typename R, typename U>
inline Source ScalarFor(U value) {
    return {nullptr, Scalar::Of(static_cast<ElementOf<R>>(value))};
}

inline constexpr Predicate kEveryLane = Predicate::Repeating(Predicate::kAll);

constexpr bool Merges(AscendC::Reg::MaskMergeMode mode) { return mode == AscendC::Reg::MaskMergeMode::MERGING; }
constexpr bool IsHigh(AscendC::Reg::HighLowPart part) { return part == AscendC::Reg::HighLowPart::HIGHEST; }
constexpr uint32_t PlaceOf(AscendC::Reg::RegLayout layout) {
    return layout == AscendC::Reg::RegLayout::UNKNOWN ? 0 : static_cast<uint32_t>(layout);
}

}  // namespace opkiln::sim::reg

namespace AscendC::Reg {
namespace engine = opkiln::sim::reg;
}

#define OPKILN_FLOATS half, float
#define OPKILN_SIGNED int8_t, int16_t, int32_t, int64_t
#define OPKILN_16_AND_32 int16_t, uint16_t, int32_t, uint32_t
#define OPKILN_LONGS int64_t, uint64_t
#define OPKILN_INTEGERS int8_t, uint8_t, OPKILN_16_AND_32, OPKILN_LONGS
#define OPKILN_REALS OPKILN_INTEGERS, OPKILN_FLOATS, bfloat16_t

// `types` is a list in brackets, which the second step puts into the message with its macros expanded.
#define OPKILN_TAKES(name, R, types) OPKILN_TAKES_LISTED(name, R, types)
#define OPKILN_TAKES_LISTED(name, R, types) \
    static_assert(engine::kIsAmong<R, void types>, #name " takes only registers of these types: " #types)
