// Comparisons, and the choices that their masks steer.
#include "loops/selection.h"

#include "instructions/flow.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;

// A bit for each lane, in whole elements of the mask.
Window MaskWindow(const TileRef& mask, int64_t rows, int64_t lanes) {
    return {0, 0, rows, static_cast<int64_t>(CeilTo(lanes, BitsOf(mask.format->dtype)) / 8)};
}

LoopSource RowOf(const uint8_t* plane, const Matrix& matrix, int64_t row, const RepeatedScalar& otherwise) {
    return plane != nullptr ? LoopSource{plane + row * matrix.columns * matrix.Size(), LoopSource::kLanes}
                            : otherwise.Source();
}

struct Lines {
    int64_t count;
    int64_t lanes;
};

// Rows whose bits lie back to back are worked on as one.
Lines LinesOf(const Matrix& values, const Matrix& bits) {
    return values.columns == 8 * bits.columns ? Lines{1, values.Count()} : Lines{values.rows, values.columns};
}

}  // namespace

void Compare(const TileRef& dst, const TileRef& src0, Source src1, bool onlyFirst, pto::CmpMode mode, Site site) {
    static constexpr CompareMode kModes[] = {CompareMode::EQ, CompareMode::NE, CompareMode::LT,
                                             CompareMode::LE, CompareMode::GT, CompareMode::GE};
    TileCall call(onlyFirst ? "TCMPS" : "TCMP", Pipe::V, site);
    if (!call.Runs()) return;
    const DType dtype = src0.format->dtype;
    RequireType(call, dtype, {call.core.checks ? kFloats | I32 | (onlyFirst ? kInt16s : kNone) : kAll, kAll});
    call.RequireRange("mode", static_cast<int>(mode), 0, std::size(kModes) - 1);
    if (call.core.arch == 2201 && dtype == DType::I32 && mode != pto::CmpMode::EQ)
        call.core.Report(rules::kUnsupported, site, "on %s %s compares int32_t only with EQ",
                         call.core.machine->soc.family, call.name);
    const Matrix a = call.LoadLike("src0", src0, src0);
    Matrix b{};
    if (src1.tile != nullptr) {
        b = onlyFirst ? call.LoadAs("src1", *src1.tile, dtype, 1, 1).Spread(a.rows, a.columns)
                      : call.LoadLike("src1", *src1.tile, src0);
        b = Packed(call.core, b);
    }
    const Window window = MaskWindow(dst, a.rows, a.columns);
    const Matrix bits = call.New(DType::U8, window.rows, window.columns);
    const RepeatedScalar scalar(src1.scalar, BitsOf(dtype));
    const auto [rows, lanes] = LinesOf(a, bits);
    const int64_t bytes = CeilDivide(lanes, 8);
    bits.Fill({});
    for (int64_t row = 0; row < rows && bytes != 0; ++row) {
        const Bytes line = bits.At(row, 0);
        OPKILN_BEST_LEVEL(CompareLanes)(dtype, kModes[static_cast<int>(mode)], line.data,
                                        RowOf(a.bytes.data, a, row, scalar), RowOf(b.bytes.data, b, row, scalar),
                                        bytes);
        line.data[bytes - 1] &= 0xFF >> (8 * bytes - lanes);
        FlowLanes(a.At(row, 0).undefined, BitsOf(dtype), line.undefined, 1, lanes);
        FlowLanes(b.At(row, 0).undefined, BitsOf(dtype), line.undefined, 1, lanes);
    }
    call.RequireVector("dst", dst);
    call.Store("dst", Alias::AsBytes(dst), bits);
    call.Finish();
}

void Select(const TileRef& dst, const TileRef& mask, const TileRef& src0, Source src1, const TileRef& tmp, Site site) {
    TileCall call(src1.tile != nullptr ? "TSEL" : "TSELS", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords, kAll);
    call.RequireVector("dst", dst);
    const Matrix bits = call.Load("mask", Alias::AsBytes(mask), MaskWindow(mask, dst.validRows, dst.validColumns));
    const Matrix a = call.LoadLike("src0", src0, dst),
                 b = src1.tile != nullptr ? call.LoadLike("src1", *src1.tile, dst) : Matrix{};
    call.Spoil(&tmp);
    const Matrix result = call.Result("dst", dst, ValidOf(dst), Overlap::Lanewise);
    const auto size = static_cast<uint32_t>(result.Size());
    const RepeatedScalar scalar(src1.scalar, 8 * size), defined({}, 64);
    const Lines lines = LinesOf(result, bits);
    for (int64_t row = 0; row < lines.count; ++row) {
        const Bytes line = result.At(row, 0), steering = bits.At(row, 0);
        const auto select = [&](uint8_t* to, const uint8_t* set, const uint8_t* clear,
                                const RepeatedScalar& otherwise) {
            OPKILN_BEST_LEVEL(SelectLanes)(size, to, steering.data, RowOf(set, a, row, otherwise),
                                           RowOf(clear, b, row, otherwise), lines.lanes * size);
        };
        select(line.data, a.bytes.data, b.bytes.data, scalar);
        if (line.undefined != nullptr) select(line.undefined, a.bytes.undefined, b.bytes.undefined, defined);
        FlowLanes(steering.undefined, 1, line.undefined, 8 * size, lines.lanes);
    }
    call.Finish();
}

}  // namespace opkiln::sim::tiles
