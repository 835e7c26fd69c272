// Layouts, coordinates and tensor traits.
#pragma once

#include "opkiln/ascendc/std.h"
#include "opkiln/engine/memory.h"

namespace AscendC {

using TPosition = opkiln::sim::Position;

#define OPKILN_TUPLE(name)                                       \
    template <typename... Parts>                                 \
    using name = Std::tuple<Parts...>;                           \
    template <typename... Parts>                                 \
    constexpr name<Parts...> Make##name(const Parts&... parts) { \
        return {parts...};                                       \
    }
OPKILN_TUPLE(Shape)
OPKILN_TUPLE(Stride)
OPKILN_TUPLE(Coord)
#undef OPKILN_TUPLE

}  // namespace AscendC

namespace opkiln::sim {

template <typename Shape>
constexpr size_t ElementsOf(const Shape& shape) {
    if constexpr (AscendC::Std::is_tuple_v<Shape>) {
        return std::apply([](const auto&... axes) { return (size_t{1} * ... * ElementsOf(axes)); }, shape);
    } else {
        return shape;
    }
}

// One number that stands for several axes counts the first of them fastest, and the last takes all that is left.
template <size_t kAxis, typename Coord, typename Shape, typename Stride>
constexpr size_t IndexFrom(const Coord& coord, const Shape& shape, const Stride& stride) {
    if constexpr (!AscendC::Std::is_tuple_v<Shape>) {
        return static_cast<size_t>(coord) * static_cast<size_t>(stride);
    } else if constexpr (kAxis == std::tuple_size_v<Shape>) {
        return 0;
    } else if constexpr (AscendC::Std::is_tuple_v<Coord>) {
        static_assert(std::tuple_size_v<Coord> == std::tuple_size_v<Shape>, "give one coordinate for each axis");
        return IndexFrom<0>(std::get<kAxis>(coord), std::get<kAxis>(shape), std::get<kAxis>(stride)) +
               IndexFrom<kAxis + 1>(coord, shape, stride);
    } else {
        const size_t index = coord, size = ElementsOf(std::get<kAxis>(shape));
        const size_t own = kAxis + 1 == std::tuple_size_v<Shape> ? index : index % size;
        return IndexFrom<0>(own, std::get<kAxis>(shape), std::get<kAxis>(stride)) +
               IndexFrom<kAxis + 1>(index / size, shape, stride);
    }
}

// The elements from a layout's first to its last.
template <typename Layout>
constexpr size_t SpanOf(const Layout& layout) {
    const size_t elements = ElementsOf(layout.GetShape());
    return elements == 0 ? 0 : layout(elements - 1) + 1;
}

}  // namespace opkiln::sim

namespace AscendC {

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr size_t Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
    return opkiln::sim::IndexFrom<0>(coord, shape, stride);
}

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr Layout& layout() { return *this; }
    constexpr const Layout& layout() const { return *this; }
    constexpr ShapeType& GetShape() { return shape_; }
    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr StrideType& GetStride() { return stride_; }
    constexpr const StrideType& GetStride() const { return stride_; }

    template <typename CoordType>
    constexpr size_t operator()(const CoordType& coord) const {
        return Crd2Idx(coord, shape_, stride_);
    }

private:
    ShapeType shape_;
    StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
    return {shape, stride};
}

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr size_t Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout) {
    return layout(coord);
}

template <typename T>
struct is_layout : Std::false_type {};
template <typename ShapeType, typename StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : Std::true_type {};
template <typename T>
inline constexpr bool is_layout_v = is_layout<Std::remove_cvref_t<T>>::value;

template <typename T, TPosition kPosition = TPosition::GM, typename LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
public:
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = kPosition;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}

    LayoutType& GetLayout() { return layout_; }
    constexpr const LayoutType& GetLayout() const { return layout_; }
    void SetLayout(const LayoutType& layout) { layout_ = layout; }

private:
    LayoutType layout_;
};

template <typename T, TPosition kPosition, typename LayoutType>
constexpr TensorTrait<T, kPosition, LayoutType> MakeTensorTrait(const LayoutType& layout) {
    return {layout};
}

template <typename T>
struct is_tensorTrait : Std::false_type {
    using OpkilnElement = T;
};
template <typename T, TPosition kPosition, typename LayoutType>
struct is_tensorTrait<TensorTrait<T, kPosition, LayoutType>> : Std::true_type {
    using OpkilnElement = T;
};
template <typename T>
inline constexpr bool is_tensorTrait_v = is_tensorTrait<Std::remove_cvref_t<T>>::value;

template <typename T>
using PrimT = typename is_tensorTrait<T>::OpkilnElement;

}  // namespace AscendC

namespace opkiln::sim {

template <typename T, Position kPosition, typename Layout>
inline constexpr DType kDTypeOf<AscendC::TensorTrait<T, kPosition, Layout>> = kDTypeOf<T>;
template <typename T, Position kPosition, typename Layout>
inline constexpr uint32_t kBitsOf<AscendC::TensorTrait<T, kPosition, Layout>> = kBitsOf<T>;

}  // namespace opkiln::sim
