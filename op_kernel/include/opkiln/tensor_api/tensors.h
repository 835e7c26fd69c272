// The Tensor API's pointers and tensors.
#pragma once

#include "opkiln/engine/tensor_copies.h"
#include "opkiln/tensor_api/layouts.h"

namespace AscendC::Te {

// Scales in L0A or L0B have no position of their own. They borrow GM's, so that MakeMemPtr leaves their address as it
// is.
namespace Location {
#define OPKILN_ROW(name, position)                                        \
    struct name {                                                         \
        static constexpr TPosition kOpkilnPosition = TPosition::position; \
    };
OPKILN_ROW(GM, GM)
OPKILN_ROW(UB, VECCALC)
OPKILN_ROW(L1, A1)
OPKILN_ROW(L0A, A2)
OPKILN_ROW(L0B, B2)
OPKILN_ROW(L0C, CO1)
OPKILN_ROW(BIAS, C2)
OPKILN_ROW(FIXBUF, C2PIPE2GM)
OPKILN_ROW(L0ScaleA, GM)
OPKILN_ROW(L0ScaleB, GM)
#undef OPKILN_ROW
}  // namespace Location

enum class CacheMode : uint8_t { CACHE_MODE_NORMAL, CACHE_MODE_DISABLE = 4, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT };

// The address tells its memory. Accesses are held to the array or buffer that the first pointer was in.
template <typename T>
struct OpkilnMemPtr {
    T* Get() const { return reinterpret_cast<T*>(data); }
    T& operator*() const { return *Get(); }
    T& operator[](size_t index) const { return *(*this + index); }
    OpkilnMemPtr operator+(size_t elements) const { return {data + elements * opkiln::sim::kBitsOf<T> / 8, anchor}; }

    uint8_t* data = nullptr;
    const uint8_t* anchor = nullptr;
};

// The empty pack keeps `T` from being stated, so that an address of 0 is never a null pointer.
template <typename Place = void, typename... None, typename T>
OpkilnMemPtr<Std::remove_cv_t<T>> MakeMemPtr(T* pointer) {
    auto* const data = reinterpret_cast<uint8_t*>(const_cast<Std::remove_cv_t<T>*>(pointer));
    return {data, data};
}

template <typename Place = void, typename T>
OpkilnMemPtr<T> MakeMemPtr(OpkilnMemPtr<T> pointer) {
    return pointer;
}

// An address that came from a pointer is the host's, which is larger than any offset.
template <typename Place, typename T>
OpkilnMemPtr<T> MakeMemPtr(uint64_t address, OPKILN_SITE) {
    const bool isOffset = Place::kOpkilnPosition != TPosition::GM && address <= UINT32_MAX;
    auto* const data = isOffset ? opkiln::sim::ChipAddress(Place::kOpkilnPosition, address, site)
                                : reinterpret_cast<uint8_t*>(address);
    return {data, data};
}

template <typename T, typename LayoutType>
class OpkilnTensor {
public:
    using iterator = OpkilnMemPtr<T>;
    using valueType = T;
    using elementType = T;
    using reference = T&;
    using layoutType = LayoutType;
    static constexpr int rank = LayoutType::rank;

    OpkilnTensor(const iterator& data = {}, const LayoutType& layout = {}) : data_(data), layout_(layout) {}

    const OpkilnTensor& Tensor() const { return *this; }
    const iterator& Data() const { return data_; }
    const LayoutType& Layout() const { return layout_; }
    auto Shape() const { return layout_.Shape(); }
    auto Stride() const { return layout_.Stride(); }
    size_t Size() const { return layout_.Size(); }
    size_t Capacity() const { return layout_.Capacity(); }

    // A hint changes speed, never results.
    void SetL2CacheHint(CacheMode) {}

    template <typename CoordType>
    T& operator[](const CoordType& coord) const {
        return data_[layout_(coord)];
    }

    template <typename CoordType, typename... Sizes>
    auto Slice(const CoordType& coord, const Std::tuple<Sizes...>& shape) const {
        auto layout = layout_.OpkilnSlice(coord, shape);
        return OpkilnTensor<T, decltype(layout)>(data_ + layout_(coord), layout);
    }

    template <typename CoordType, typename... Types>
    auto Slice(const CoordType& coord, const Te::Layout<Types...>& layout) const {
        return Slice(coord, layout.Shape());
    }

    template <typename CoordType>
    auto operator()(const CoordType& coord) const {
        return Slice(coord, Shape());
    }

    template <typename First, typename Second, typename... Rest>
    auto operator()(const First& first, const Second& second, const Rest&... rest) const {
        return (*this)(MakeCoord(first, second, rest...));
    }

    opkiln::sim::Matrices OpkilnMatrices() const {
        static_assert(rank == 2, "a copy or a product takes a matrix, or a batch of them: (batch, (rows, columns))");
        constexpr bool kIsBatch = !Std::is_tuple_v<decltype(layout_.template Shape<0>())> &&
                                  Std::is_tuple_v<decltype(layout_.template Shape<1>())>;
        opkiln::sim::Matrices all{{}, 1, 0, data_.data, data_.anchor, opkiln::sim::kDTypeOf<T>};
        if constexpr (kIsBatch) {
            all.count = layout_.template Shape<0>(), all.stride = layout_.template Stride<0>();
            all.rows = Axis<1, 0>(), all.columns = Axis<1, 1>();
        } else {
            all.rows = Axis<0>(), all.columns = Axis<1>();
        }
        return all;
    }

private:
    template <size_t... kPath>
    opkiln::sim::MatrixAxis Axis() const {
        const auto shape = layout_.template Shape<kPath...>();
        const auto stride = layout_.template Stride<kPath...>();
        // An implicit conversion, which braces would refuse as narrowing.
        const auto wide = [](size_t value) { return value; };
        if constexpr (Std::is_tuple_v<decltype(shape)>) {
            return {wide(std::get<0>(shape)), wide(std::get<1>(shape)), wide(std::get<0>(stride)),
                    wide(std::get<1>(stride))};
        } else {
            return {1, wide(shape), 0, wide(stride)};
        }
    }

    iterator data_;
    LayoutType layout_;
};

template <typename T, typename... Types>
OpkilnTensor<T, Layout<Types...>> MakeTensor(const OpkilnMemPtr<T>& data, const Layout<Types...>& layout) {
    return {data, layout};
}

template <typename T, typename ShapeType, typename StrideType>
auto MakeTensor(const OpkilnMemPtr<T>& data, const ShapeType& shape, const StrideType& stride) {
    return MakeTensor(data, Te::MakeLayout(shape, stride));
}

template <typename T, typename LayoutType, typename CoordType, typename Info>
auto Slice(const OpkilnTensor<T, LayoutType>& tensor, const CoordType& coord, const Info& info) {
    return tensor.Slice(coord, info);
}

}  // namespace AscendC::Te
