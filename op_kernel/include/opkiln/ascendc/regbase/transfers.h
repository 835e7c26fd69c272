// RegBase: loads and stores of registers. The older names, DataCopy and its kin, take the same forms.
#pragma once

#include "opkiln/ascendc/regbase/registers.h"

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };

}  // namespace AscendC::Reg

namespace opkiln::sim::reg {

template <typename T>
inline T* Offset(T* address, int64_t bytes) {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

// The address to use now. Without POST_MODE_UPDATE the step comes first, and the pointer stays.
template <AscendC::Reg::PostLiteral kPost, typename T>
inline T* Step(T*& address, int64_t bytes) {
    T* const before = address;
    if constexpr (kPost == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return Offset(before, bytes);
    address = Offset(before, bytes);
    return before;
}

template <typename T>
constexpr int64_t BytesOf(int64_t elements) {
    return elements * static_cast<int64_t>(sizeof(T));
}

// Whether registers of type V hold an index for each element of an S.
template <typename V, typename S, size_t kIndex = sizeof(ElementOf<V>), size_t kLane = sizeof(ElementOf<S>)>
inline constexpr bool kIndexes = kLane == 8 ? kIndex >= 4 && V::REG_NUM * kLane >= S::REG_NUM * kIndex
                                            : kIndex == (kLane == 1 ? 2 : kLane) && S::REG_NUM == 1;

template <LoadDist kDist, typename U>
inline void LoadOne(U& dst, const void* address, const char* call, Site site) {
    static_assert(kDist < LoadDist::DIST_DINTLV_B8, "the DINTLV modes load two registers");
    static_assert(kDist == LoadDist::DIST_NORM || U::REG_NUM == 1, "RegTraitNumTwo takes only DIST_NORM");
    if constexpr (kDist == LoadDist::DIST_NORM && U::REG_NUM == 1) return LoadPlain(*dst.reg, address, call, site);
    LoadSpread(RefTo(dst), nullptr, address, kDist, {call, site});
}

template <LoadDist kDist, typename U>
void LoadTwo(U& even, U& odd, const void* address, const Call& call) {
    static_assert(kDist >= LoadDist::DIST_DINTLV_B8 && U::REG_NUM == 1,
                  "two registers take a DINTLV mode and RegTraitNumOne");
    LoadSpread(RefTo(even), odd.reg, address, kDist, call);
}

template <StoreDist kDist, typename U>
inline void StoreOne(void* address, U& src, const Predicate& mask, const char* call, Site site) {
    static_assert(kDist < StoreDist::DIST_INTLV_B8, "the INTLV modes store two registers");
    static_assert(kDist <= StoreDist::DIST_NORM_B32 || U::REG_NUM == 1, "RegTraitNumTwo takes only DIST_NORM");
    if constexpr (kDist <= StoreDist::DIST_NORM_B32 && U::REG_NUM == 1) {
        constexpr uint32_t kBytes = sizeof(ElementOf<U>);
        constexpr uint32_t kStride =
            kDist == StoreDist::DIST_NORM || kBytes == 8 ? kBytes : 1 << static_cast<int>(kDist) >> 1;
        StorePlain<kStride>(address, *RefTo(src).parts, mask, call, site);
    } else {
        StoreSpread(address, RefTo(src), nullptr, U::REG_NUM == 1 ? kDist : StoreDist::DIST_NORM, mask, {call, site});
    }
}

template <StoreDist kDist, typename U>
void StoreTwo(void* address, U& even, U& odd, const Call& call) {
    static_assert(kDist >= StoreDist::DIST_INTLV_B8 && U::REG_NUM == 1,
                  "two registers take an INTLV mode and RegTraitNumOne");
    StoreSpread(address, RefTo(even), RefTo(odd).parts, kDist, kEveryLane, call);
}

}  // namespace opkiln::sim::reg

namespace AscendC::Reg {

#define OPKILN_ALIGNED_LOADS(name)                                                                                    \
    template <typename T = DefaultType, LoadDist kDist = LoadDist::DIST_NORM, typename U>                             \
    void name(U& dstReg, T* srcAddr, OPKILN_SITE) {                                                                   \
        engine::LoadOne<kDist>(dstReg, srcAddr, #name, site);                                                         \
    }                                                                                                                 \
    template <typename T = DefaultType, PostLiteral kPost, LoadDist kDist = LoadDist::DIST_NORM, typename U>          \
    void name(U& dstReg, T*& srcAddr, int32_t step, OPKILN_SITE) {                                                    \
        engine::LoadOne<kDist>(dstReg, engine::Step<kPost>(srcAddr, engine::BytesOf<T>(step)), #name, site);          \
    }                                                                                                                 \
    template <typename T = DefaultType, LoadDist kDist = LoadDist::DIST_NORM, typename U>                             \
    void name(U& dstReg, T* srcAddr, AddrReg offset, OPKILN_SITE) {                                                   \
        engine::LoadOne<kDist>(dstReg, engine::Offset(srcAddr, offset.bytes), #name, site);                           \
    }                                                                                                                 \
    template <typename T = DefaultType, LoadDist kDist, typename U>                                                   \
    void name(U& dstReg0, U& dstReg1, T* srcAddr, OPKILN_SITE) {                                                      \
        engine::LoadTwo<kDist>(dstReg0, dstReg1, srcAddr, {#name, site});                                             \
    }                                                                                                                 \
    template <typename T = DefaultType, PostLiteral kPost, LoadDist kDist, typename U>                                \
    void name(U& dstReg0, U& dstReg1, T*& srcAddr, int32_t step, OPKILN_SITE) {                                       \
        engine::LoadTwo<kDist>(dstReg0, dstReg1, engine::Step<kPost>(srcAddr, engine::BytesOf<T>(step)),              \
                               {#name, site});                                                                        \
    }                                                                                                                 \
    template <typename T = DefaultType, LoadDist kDist, typename U>                                                   \
    void name(U& dstReg0, U& dstReg1, T* srcAddr, AddrReg offset, OPKILN_SITE) {                                      \
        engine::LoadTwo<kDist>(dstReg0, dstReg1, engine::Offset(srcAddr, offset.bytes), {#name, site});               \
    }                                                                                                                 \
    template <typename T = DefaultType, DataCopyMode, typename U>                                                     \
    void name(U& dstReg, T* srcAddr, uint32_t blockStride, MaskReg& mask, OPKILN_SITE) {                              \
        static_assert(U::REG_NUM == 1, #name " by blocks takes only RegTraitNumOne");                                 \
        engine::LoadBlocks(engine::RefTo(dstReg), srcAddr, blockStride, mask, {#name, site});                         \
    }                                                                                                                 \
    template <typename T = DefaultType, DataCopyMode kMode, PostLiteral kPost, typename U>                            \
    void name(U& dstReg, T*& srcAddr, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask, OPKILN_SITE) {      \
        name<T, kMode>(dstReg, engine::Step<kPost>(srcAddr, int64_t{repeatStride} * ONE_BLK_SIZE), blockStride, mask, \
                       site);                                                                                         \
    }                                                                                                                 \
    template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                                       \
    void name(MaskReg& mask, T* srcAddr, OPKILN_SITE) {                                                               \
        engine::LoadMask(mask, srcAddr, kDist, {#name, site});                                                        \
    }                                                                                                                 \
    template <typename T, PostLiteral kPost, MaskDist kDist = MaskDist::DIST_NORM>                                    \
    void name(MaskReg& mask, T*& srcAddr, int32_t bytes, OPKILN_SITE) {                                               \
        engine::LoadMask(mask, engine::Step<kPost>(srcAddr, bytes), kDist, {#name, site});                            \
    }                                                                                                                 \
    template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                                       \
    void name(MaskReg& mask, T* srcAddr, AddrReg offset, OPKILN_SITE) {                                               \
        engine::LoadMask(mask, engine::Offset(srcAddr, offset.bytes), kDist, {#name, site});                          \
    }

#define OPKILN_ALIGNED_STORES(name)                                                                                   \
    template <typename T = DefaultType, StoreDist kDist = StoreDist::DIST_NORM, typename U>                           \
    void name(T* dstAddr, U& srcReg, MaskReg& mask, OPKILN_SITE) {                                                    \
        engine::StoreOne<kDist>(dstAddr, srcReg, mask, #name, site);                                                  \
    }                                                                                                                 \
    template <typename T = DefaultType, PostLiteral kPost, StoreDist kDist = StoreDist::DIST_NORM, typename U>        \
    void name(T*& dstAddr, U& srcReg, int32_t step, MaskReg& mask, OPKILN_SITE) {                                     \
        engine::StoreOne<kDist>(engine::Step<kPost>(dstAddr, engine::BytesOf<T>(step)), srcReg, mask, #name, site);   \
    }                                                                                                                 \
    template <typename T = DefaultType, StoreDist kDist = StoreDist::DIST_NORM, typename U>                           \
    void name(T* dstAddr, U& srcReg, AddrReg offset, MaskReg& mask, OPKILN_SITE) {                                    \
        engine::StoreOne<kDist>(engine::Offset(dstAddr, offset.bytes), srcReg, mask, #name, site);                    \
    }                                                                                                                 \
    template <typename T = DefaultType, StoreDist kDist, typename U>                                                  \
    void name(T* dstAddr, U& srcReg0, U& srcReg1, MaskReg&, OPKILN_SITE) {                                            \
        engine::StoreTwo<kDist>(dstAddr, srcReg0, srcReg1, {#name, site});                                            \
    }                                                                                                                 \
    template <typename T = DefaultType, StoreDist kDist, typename U>                                                  \
    void name(T* dstAddr, U& srcReg0, U& srcReg1, AddrReg offset, MaskReg&, OPKILN_SITE) {                            \
        engine::StoreTwo<kDist>(engine::Offset(dstAddr, offset.bytes), srcReg0, srcReg1, {#name, site});              \
    }                                                                                                                 \
    template <typename T = DefaultType, DataCopyMode, typename U>                                                     \
    void name(T* dstAddr, U& srcReg, uint32_t blockStride, MaskReg& mask, OPKILN_SITE) {                              \
        static_assert(U::REG_NUM == 1, #name " by blocks takes only RegTraitNumOne");                                 \
        engine::StoreBlocks(dstAddr, engine::RefTo(srcReg), blockStride, mask, {#name, site});                        \
    }                                                                                                                 \
    template <typename T = DefaultType, DataCopyMode kMode, PostLiteral kPost, typename U>                            \
    void name(T*& dstAddr, U& srcReg, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask, OPKILN_SITE) {      \
        name<T, kMode>(engine::Step<kPost>(dstAddr, int64_t{repeatStride} * ONE_BLK_SIZE), srcReg, blockStride, mask, \
                       site);                                                                                         \
    }                                                                                                                 \
    template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                                       \
    void name(T* dstAddr, MaskReg& mask, OPKILN_SITE) {                                                               \
        engine::StoreMask(dstAddr, mask, kDist, {#name, site});                                                       \
    }                                                                                                                 \
    template <typename T, PostLiteral kPost, MaskDist kDist = MaskDist::DIST_NORM>                                    \
    void name(T*& dstAddr, MaskReg& mask, int32_t bytes, OPKILN_SITE) {                                               \
        engine::StoreMask(engine::Step<kPost>(dstAddr, bytes), mask, kDist, {#name, site});                           \
    }                                                                                                                 \
    template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                                       \
    void name(T* dstAddr, MaskReg& mask, AddrReg offset, OPKILN_SITE) {                                               \
        engine::StoreMask(engine::Offset(dstAddr, offset.bytes), mask, kDist, {#name, site});                         \
    }

#define OPKILN_UNALIGNED_LOADS(name)                                                                         \
    template <typename T>                                                                                    \
    void name##Pre(UnalignReg& ureg, T* srcAddr) {                                                           \
        ureg.prepared = reinterpret_cast<const uint8_t*>(srcAddr);                                           \
    }                                                                                                        \
    template <typename T>                                                                                    \
    void name##Pre(UnalignReg& ureg, T* srcAddr, AddrReg& areg) {                                            \
        name##Pre(ureg, engine::Offset(srcAddr, areg.bytes));                                                \
    }                                                                                                        \
    template <typename T = DefaultType, typename U>                                                          \
    void name(U& dstReg, UnalignReg& ureg, T* srcAddr, OPKILN_SITE) {                                        \
        static_assert(U::REG_NUM == 1, #name " without a step takes only RegTraitNumOne");                   \
        engine::LoadUnaligned(engine::RefTo(dstReg), &ureg, srcAddr, engine::kRegisterBytes, {#name, site}); \
    }                                                                                                        \
    template <typename T = DefaultType, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE, typename U>       \
    void name(U& dstReg, UnalignReg& ureg, T*& srcAddr, uint32_t step, OPKILN_SITE) {                        \
        static_assert(kPost == PostLiteral::POST_MODE_UPDATE, #name " takes only POST_MODE_UPDATE");         \
        engine::LoadUnaligned(engine::RefTo(dstReg), &ureg, srcAddr, step * sizeof(T), {#name, site});       \
        srcAddr += step;                                                                                     \
    }                                                                                                        \
    template <typename T = DefaultType, typename U>                                                          \
    void name(U& dstReg, UnalignReg& ureg, T*& srcAddr, AddrReg& areg, uint32_t, OPKILN_SITE) {              \
        name(dstReg, ureg, engine::Offset(srcAddr, areg.bytes), site);                                       \
    }

#define OPKILN_UNALIGNED_STORES(name)                                                                             \
    template <typename T = DefaultType, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE, typename U,            \
              typename = engine::ElementOf<U>>                                                                    \
    void name(T*& dstAddr, U& srcReg, UnalignReg& ureg, uint32_t count, OPKILN_SITE) {                            \
        static_assert(kPost == PostLiteral::POST_MODE_UPDATE, #name " with a count takes only POST_MODE_UPDATE"); \
        engine::StoreUnaligned(dstAddr, engine::RefTo(srcReg), &ureg, count * sizeof(T), {#name, site});          \
        dstAddr += count;                                                                                         \
    }                                                                                                             \
    template <typename T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, typename U>                  \
    void name(T*& dstAddr, U& srcReg, UnalignReg& ureg, AddrReg& areg, OPKILN_SITE) {                             \
        static_assert(U::REG_NUM == 1, #name " with an AddrReg takes only RegTraitNumOne");                       \
        engine::StoreUnaligned(engine::Offset(dstAddr, areg.bytes), engine::RefTo(srcReg), &ureg,                 \
                               engine::kRegisterBytes, {#name, site});                                            \
        areg.bytes += engine::kRegisterBytes;                                                                     \
    }                                                                                                             \
    template <typename T = DefaultType, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE, typename U,            \
              typename = engine::ElementOf<U>>                                                                    \
    void name(T* dstAddr, U& srcReg, UnalignReg& ureg, OPKILN_SITE) {                                             \
        engine::StoreSqueezed(dstAddr, engine::RefTo(srcReg), ureg, kPost == PostLiteral::POST_MODE_UPDATE,       \
                              {#name, site});                                                                     \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void name(T*& dstAddr, MaskReg& mask, UnalignReg& ureg, OPKILN_SITE) {                                        \
        static_assert(sizeof(T) == 2 || sizeof(T) == 4, #name " stores the masks of types of 16 and 32 bits");    \
        engine::StoreMaskUnaligned(dstAddr, mask, ureg, sizeof(T), {#name, site});                                \
        dstAddr = engine::Offset(dstAddr, sizeof(mask.bits) / sizeof(T));                                         \
    }                                                                                                             \
    template <typename T, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE>                                      \
    void name##Post(T*& dstAddr, UnalignReg& ureg, int32_t step) {                                                \
        engine::FinishUnaligned(ureg);                                                                            \
        engine::Step<kPost>(dstAddr, engine::BytesOf<T>(step));                                                   \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void name##Post(T*&, UnalignReg& ureg, AddrReg&) {                                                            \
        engine::FinishUnaligned(ureg);                                                                            \
    }                                                                                                             \
    template <typename T>                                                                                         \
    void name##Post(T*, UnalignReg& ureg) {                                                                       \
        engine::FinishUnaligned(ureg);                                                                            \
    }

#define OPKILN_INDEXED(gather, scatter)                                                                             \
    template <typename = DefaultType, typename T, typename = DefaultType, typename S, typename V>                   \
    void gather(S& dstReg, T* baseAddr, V& index, MaskReg& mask, OPKILN_SITE) {                                     \
        static_assert(engine::kIndexes<V, S> && sizeof(T) <= sizeof(engine::ElementOf<S>),                          \
                      #gather " needs an index of the lanes' width: 16 bits for bytes, and 32 or 64 for 64 bits");  \
        engine::GatherElements(engine::RefTo(dstReg), baseAddr, sizeof(T), engine::RefTo(index), mask,              \
                               {#gather, site});                                                                    \
    }                                                                                                               \
    template <typename T = DefaultType, typename U, typename S>                                                     \
    void gather##B(U& dstReg, T* baseAddr, S& index, MaskReg& mask, OPKILN_SITE) {                                  \
        static_assert(sizeof(engine::ElementOf<S>) == 4 && U::REG_NUM == 1,                                         \
                      #gather "B takes 32-bit offsets and RegTraitNumOne");                                         \
        engine::GatherBlocks(engine::RefTo(dstReg), baseAddr, engine::RefTo(index), mask, {#gather "B", site});     \
    }                                                                                                               \
    template <typename T = DefaultType, typename = DefaultType, typename S, typename V>                             \
    void scatter(T* baseAddr, S& srcReg, V& index, MaskReg& mask, OPKILN_SITE) {                                    \
        static_assert(engine::kIndexes<V, S>,                                                                       \
                      #scatter " needs an index of the lanes' width: 16 bits for bytes, and 32 or 64 for 64 bits"); \
        engine::ScatterElements(baseAddr, engine::RefTo(srcReg), engine::RefTo(index), mask, {#scatter, site});     \
    }

OPKILN_ALIGNED_LOADS(LoadAlign)
OPKILN_ALIGNED_LOADS(DataCopy)
OPKILN_ALIGNED_STORES(StoreAlign)
OPKILN_ALIGNED_STORES(DataCopy)
OPKILN_UNALIGNED_LOADS(LoadUnAlign)
OPKILN_UNALIGNED_LOADS(DataCopyUnAlign)
OPKILN_UNALIGNED_STORES(StoreUnAlign)
OPKILN_UNALIGNED_STORES(DataCopyUnAlign)
OPKILN_INDEXED(Gather, Scatter)
OPKILN_INDEXED(DataCopyGather, DataCopyScatter)
#undef OPKILN_ALIGNED_LOADS
#undef OPKILN_ALIGNED_STORES
#undef OPKILN_UNALIGNED_LOADS
#undef OPKILN_UNALIGNED_STORES
#undef OPKILN_INDEXED

template <typename T = DefaultType, typename U>
void Load(U& dstReg, T* srcAddr, OPKILN_SITE) {
    engine::LoadUnaligned(engine::RefTo(dstReg), nullptr, srcAddr, 0, {"Load", site});
}

template <typename T = DefaultType, typename U>
void Store(T* dstAddr, U& srcReg, uint32_t count = U::REG_NUM * engine::kRegisterBytes / sizeof(T), OPKILN_SITE) {
    engine::StoreUnaligned(dstAddr, engine::RefTo(srcReg), nullptr, count * sizeof(T), {"Store", site});
}

}  // namespace AscendC::Reg
