#include <pto/pto-inst.hpp>

#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kTile = 1024;
constexpr uint32_t kRow = 8;

// A core's share of the arrays. Its places are counted from the start of the share.
struct Share {
    Share(float* values, uint32_t* allPlaces, float* output, uint32_t total) : count(total / GetBlockNum()) {
        const uint32_t first = GetBlockIdx() * count;
        x.SetGlobalBuffer(values + first), z.SetGlobalBuffer(output + first);
        indices.SetGlobalBuffer(allPlaces + first);
        places = allPlaces + first;
    }

    // Calls `step(first)` for each tile, with that of `x` in `tile` and its places in `tilePlaces`.
    template <typename Step>
    void ForEachTile(Step step) {
        for (uint32_t first = 0; first < count; first += kTile) {
            DataCopy(tile, x[first], kTile), DataCopy(tilePlaces, indices[first], kTile);
            PipeBarrier<PIPE_ALL>();
            step(first);
            PipeBarrier<PIPE_ALL>();
        }
    }

    template <typename T>
    static auto AsTile(const LocalTensor<T>& tensor) {
        pto::Tile<pto::TileType::Vec, T, 1, kTile> view;
        TASSIGN(view, reinterpret_cast<uint64_t>(tensor.OpkilnRef().data));
        return view;
    }

    auto AsTable(const GlobalTensor<float>& tensor) const {
        using Table = pto::GlobalTensor<float, pto::TileShape2D<float, -1, -1>, pto::BaseShape2D<float, -1, -1>>;
        return Table(const_cast<float*>(tensor.GetPhyAddr()), {1, count}, {1, count});
    }

    const uint32_t count;
    GlobalTensor<float> x, z;
    GlobalTensor<uint32_t> indices;
    const uint32_t* places;
    LocalMemAllocator<> memory;
    LocalTensor<float> tile = memory.Alloc<float>(kTile);
    LocalTensor<uint32_t> tilePlaces = memory.Alloc<uint32_t>(kTile);
};

}  // namespace

#define PATTERN(name, ...)                                                                                    \
    extern "C" __global__ __aicore__ void name(float* values, uint32_t* places, float* output, uint32_t* n) { \
        Share s(values, places, output, *n);                                                                  \
        __VA_ARGS__;                                                                                          \
    }
#define EACH_ELEMENT for (uint32_t i = 0; i < s.count; ++i)
#define EACH_ROW for (uint32_t i = 0; i < kTile; i += kRow)

PATTERN(scalar_copy, EACH_ELEMENT s.z.SetValue(i, s.x.GetValue(i)))
PATTERN(scalar_gather, EACH_ELEMENT s.z.SetValue(i, s.x.GetValue(s.places[i])))
PATTERN(scalar_scatter, EACH_ELEMENT s.z.SetValue(s.places[i], s.x.GetValue(i)))
PATTERN(scalar_atomic, EACH_ELEMENT AtomicAdd(const_cast<float*>(s.z.GetPhyAddr()) + s.places[i], s.x.GetValue(i)))
PATTERN(copy_gather, s.ForEachTile([&](uint32_t first) {
    EACH_ROW DataCopy(s.tile[i], s.x[s.places[first + i] / kRow * kRow], kRow);
    PipeBarrier<PIPE_ALL>();
    DataCopy(s.z[first], s.tile, kTile);
}))
PATTERN(copy_scatter, s.ForEachTile([&](uint32_t first) {
    EACH_ROW DataCopy(s.z[s.places[first + i] / kRow * kRow], s.tile[i], kRow);
}))
PATTERN(copy_atomic, SetAtomicAdd<float>(); s.ForEachTile([&](uint32_t first) {
    EACH_ROW DataCopy(s.z[s.places[first + i] / kRow * kRow], s.tile[i], kRow);
});
        SetAtomicNone())
PATTERN(tile_gather, s.ForEachTile([&](uint32_t first) {
    auto tile = s.AsTile(s.tile);
    pto::MGATHER<pto::Coalesce::Elem>(tile, s.AsTable(s.x), s.AsTile(s.tilePlaces));
    PipeBarrier<PIPE_ALL>();
    DataCopy(s.z[first], s.tile, kTile);
}))
PATTERN(tile_scatter, s.ForEachTile([&](uint32_t) {
    pto::MSCATTER<pto::Coalesce::Elem>(s.AsTable(s.z), s.AsTile(s.tile), s.AsTile(s.tilePlaces));
}))
