// The tensors of a dynamic input or output.
//
// The argument points to 64-bit words: the byte offset of the addresses; for each tensor, its rank (low half) and index
// (high half; the count, for the first), then its dimensions; and the addresses. All tensors have one rank.
#pragma once

#include "opkiln/ascendc/debug.h"
#include "opkiln/ascendc/tensor.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint32_t axis = 0; axis < rank_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(void* list, uint32_t bytes = UINT32_MAX, uint32_t count = UINT32_MAX, OPKILN_SITE) {
        Init(list, bytes, count, site);
    }

    // `bytes` and `count`, where given, are checked against the list.
    void Init(void* list, uint32_t bytes = UINT32_MAX, uint32_t count = UINT32_MAX, OPKILN_SITE) {
        words_ = static_cast<const uint64_t*>(list);
        const uint64_t needed = words_[0] + GetSize() * sizeof(uint64_t);
        if (bytes < needed) OpkilnFailAssertion(site, "length >= needed", "%u bytes for a list of %lu", bytes, needed);
        if (count != UINT32_MAX && count != GetSize())
            OpkilnFailAssertion(site, "shapeSize == GetSize()", "%u for a list of %u", count, GetSize());
    }

    uint32_t GetSize() const {
        const uint64_t described = words_[0] / sizeof(uint64_t) - 1;
        return described == 0 ? 0 : static_cast<uint32_t>(described / Stride());
    }

    template <typename T>
    T* GetDataPtr(uint32_t index, OPKILN_SITE) const {
        if (index >= GetSize())
            OpkilnFailAssertion(site, "index < GetSize()", "tensor %u of a list of %u", index, GetSize());
        return reinterpret_cast<T*>(words_[words_[0] / sizeof(uint64_t) + index]);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, OPKILN_SITE) const {
        desc.data_ = GetDataPtr<T>(index, site);
        if (desc.shape_ == nullptr) OpkilnFailAssertion(site, "shape != nullptr", "call SetShapeAddr before GetDesc");
        desc.rank_ = Rank();
        desc.index_ = index;
        __builtin_memcpy(desc.shape_, words_ + 2 + index * Stride(), Rank() * sizeof(uint64_t));
    }

private:
    uint32_t Rank() const { return static_cast<uint32_t>(words_[1]); }
    // A scalar still takes one word for its shape.
    uint64_t Stride() const { return 1 + (Rank() != 0 ? Rank() : 1); }

    const uint64_t* words_ = nullptr;
};

}  // namespace AscendC
