// LocalTensor and GlobalTensor.
#pragma once

#include "opkiln/ascendc/layout.h"
#include "opkiln/ascendc/shape_info.h"
#include "opkiln/engine/buffers.h"
#include "opkiln/engine/debug.h"
#include "opkiln/engine/memory.h"

namespace opkiln::sim {

// Elements of 4 bits, where the index counts those. The first of a byte is its low half, and so is a value.
template <typename T, typename Ref>
T LoadNibble(const Ref& tensor, uint64_t index, Site site) {
    const uint8_t pair = ElementAt<uint8_t, ScalarAccess::Load>(tensor, index / 2, site);
    return __builtin_bit_cast(T, static_cast<uint8_t>(pair >> index % 2 * 4 & 0xF));
}

inline void StoreNibble(const LocalRef& tensor, uint64_t index, uint8_t value, Site site) {
    uint8_t& pair = ElementAt<uint8_t, ScalarAccess::Store>(tensor, index / 2, site);
    pair = static_cast<uint8_t>(index % 2 == 0 ? (pair & 0xF0) | (value & 0xF) : (pair & 0xF) | value << 4);
}

}  // namespace opkiln::sim

namespace AscendC {

using QuePosition = TPosition;
using TTagType = int32_t;

enum class CacheMode { CACHE_MODE_DISABLE = 0, CACHE_MODE_NORMAL = 1, CACHE_MODE_LAST = 2, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE = 2, RW = 3 };

template <typename T>
class LocalTensor : public opkiln::sim::Shaped {
    using Access = opkiln::sim::ScalarAccess;
    static constexpr int64_t kBits = opkiln::sim::kBitsOf<T>;

public:
    using PrimType = PrimT<T>;

    LocalTensor() { ref_.dtype = opkiln::sim::kDTypeOf<T>; }
    explicit LocalTensor(const opkiln::sim::LocalRef& ref) : ref_(ref) { ref_.dtype = opkiln::sim::kDTypeOf<T>; }
    LocalTensor(TPosition position, uint32_t address, uint32_t size, OPKILN_SITE)
        : LocalTensor(opkiln::sim::PlaceLocal(position, address, size * kBits / 8, site)) {}
    explicit LocalTensor(uint32_t address, OPKILN_SITE)
        : LocalTensor(T::tPos, address, static_cast<uint32_t>(opkiln::sim::SpanOf(T().GetLayout())), site) {}

    // Carries out `dst = a + b` and its like.
    template <typename Call, typename = decltype(Call::OpkilnStore)>
    LocalTensor& operator=(const Call& call) {
        call.OpkilnStore(*this);
        return *this;
    }

    PrimType GetValue(uint32_t index, OPKILN_SITE) const {
        if constexpr (std::is_same_v<PrimType, int4b_t>) return opkiln::sim::LoadNibble<PrimType>(ref_, index, site);
        return opkiln::sim::ElementAt<PrimType, Access::Load>(ref_, index, site);
    }

    template <typename U>
    void SetValue(uint32_t index, U value, OPKILN_SITE) const {
        if constexpr (!std::is_same_v<PrimType, int4b_t>) {
            opkiln::sim::ElementAt<PrimType, Access::Store>(ref_, index, site) = static_cast<PrimType>(value);
        } else if constexpr (std::is_same_v<U, int4b_t>) {
            opkiln::sim::StoreNibble(ref_, index, value.pair, site);
        } else {
            opkiln::sim::StoreNibble(ref_, index, static_cast<uint8_t>(static_cast<int>(value)), site);
        }
    }

    PrimType& operator()(opkiln::sim::Located<uint32_t> index) const {
        return opkiln::sim::ElementAt<PrimType, Access::Either>(ref_, index.value, index.site);
    }

    LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        rest.ref_.data += offset * kBits / 8;
        rest.ref_.bytes -= offset * kBits / 8;
        return rest;
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(ref_);
    }

    PrimType* GetPhyAddr(uint32_t offset = 0) const {
        return reinterpret_cast<PrimType*>(opkiln::sim::Expose((*this)[offset].ref_));
    }
    int32_t GetPosition() const { return static_cast<int32_t>(ref_.position); }
    uint32_t GetLength() const { return ref_.bytes > 0 ? static_cast<uint32_t>(ref_.bytes) : 0; }
    uint32_t GetSize() const { return static_cast<uint32_t>(GetLength() * int64_t{8} / kBits); }
    void SetSize(uint32_t size, OPKILN_SITE) { opkiln::sim::Resize(ref_, size * kBits / 8, site); }
    void SetBufferLen(uint32_t bytes, OPKILN_SITE) { opkiln::sim::Resize(ref_, bytes, site); }
    void SetUserTag(TTagType tag, OPKILN_SITE) { opkiln::sim::UserTag(ref_, site) = tag; }
    TTagType GetUserTag(OPKILN_SITE) const { return opkiln::sim::UserTag(ref_, site); }

    template <typename U>
    void SetAddrWithOffset(const LocalTensor<U>& base, uint32_t offset) {
        *this = base[offset].template ReinterpretCast<T>();
    }

    void Print(OPKILN_SITE) const { Print(GetSize(), site); }
    void Print(uint32_t count, OPKILN_SITE) const { opkiln::sim::PrintBlocks(ref_, count, site); }
    int32_t ToFile(const char* path, OPKILN_SITE) const { return opkiln::sim::SaveToFile(ref_, path, site) ? 0 : -1; }

    template <typename String>
    auto ToFile(const String& path, OPKILN_SITE) const -> decltype(path.c_str(), int32_t{}) {
        return ToFile(path.c_str(), site);
    }

    const opkiln::sim::LocalRef& OpkilnRef() const { return ref_; }

private:
    opkiln::sim::LocalRef ref_;
};

template <typename T>
class GlobalTensor : public opkiln::sim::Shaped {
    using Access = opkiln::sim::ScalarAccess;
    static constexpr uint64_t kBits = opkiln::sim::kBitsOf<T>;

public:
    using PrimType = PrimT<T>;

    // Accesses are held to the buffer of the launch that `buffer` points into; `size` is only what GetSize reports.
    void SetGlobalBuffer(PrimType* buffer, uint64_t size = 0) {
        ref_.anchor = ref_.data = reinterpret_cast<uint8_t*>(const_cast<std::remove_cv_t<PrimType>*>(buffer));
        size_ = size;
    }

    PrimType GetValue(uint64_t index, OPKILN_SITE) const {
        if constexpr (kBits == 4) return opkiln::sim::LoadNibble<PrimType>(ref_, index, site);
        return opkiln::sim::ElementAt<PrimType, Access::Load>(ref_, index, site);
    }
    void SetValue(uint64_t index, PrimType value, OPKILN_SITE) const {
        opkiln::sim::ElementAt<PrimType, Access::Store>(ref_, index, site) = value;
    }
    PrimType& operator()(opkiln::sim::Located<uint64_t> index) const {
        return opkiln::sim::ElementAt<PrimType, Access::Either>(ref_, index.value, index.site);
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.ref_.data += static_cast<int64_t>(offset * kBits) / 8;
        rest.size_ -= offset < size_ ? offset : size_;
        return rest;
    }

    template <typename U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.ref_ = ref_;
        other.size_ = size_ * kBits / opkiln::sim::kBitsOf<U>;
        return other;
    }

    const PrimType* GetPhyAddr() const { return GetPhyAddr(0); }
    PrimType* GetPhyAddr(uint64_t offset) const { return reinterpret_cast<PrimType*>((*this)[offset].ref_.data); }
    uint64_t GetSize() const { return size_; }

    // A hint changes speed, never results.
    template <CacheRwMode kAccesses = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        opkiln::sim::HintL2Cache(ref_, static_cast<uint32_t>(kAccesses), mode != CacheMode::CACHE_MODE_DISABLE);
    }

    const opkiln::sim::GlobalRef& OpkilnRef() const { return ref_; }

private:
    template <typename>
    friend class GlobalTensor;

    opkiln::sim::GlobalRef ref_;
    uint64_t size_ = 0;
};

}  // namespace AscendC
