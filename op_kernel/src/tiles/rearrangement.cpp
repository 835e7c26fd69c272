// Gathers, scatters, and joins of two tiles.
#include "loops/rearrangement.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;

// One of every `step` lanes, starting from `first`.
struct Pattern {
    explicit Pattern(pto::MaskPattern pattern) {
        const int code = static_cast<int>(pattern);
        step = pattern == pto::MaskPattern::P1111 ? 1 : pattern <= pto::MaskPattern::P1010 ? 2 : 4;
        first = step == 1 ? 0 : step == 2 ? code - 1 : code - 3;
    }

    int64_t step;
    int64_t first;
};

// Each index selects `run` elements of `src`, counting in memory.
Matrix Gathered(TileCall& call, const TileRef& src, const Matrix& indices, int64_t run, DType dtype) {
    const Alias flat(src, dtype, 1, src.format->bytes * 8 / BitsOf(dtype));
    const int64_t count = indices.Count();
    const uint32_t* const list = call.Indices("indices", indices, flat.validColumns - run);
    const OffsetSummary reach = OPKILN_BEST_LEVEL(SummariseOffsets)(reinterpret_cast<const uint8_t*>(list), count);
    const Matrix span =
        call.Load("src", flat, count == 0 ? Window{} : Window{0, reach.least, 1, reach.most - reach.least + run});
    const Matrix result = call.New(dtype, indices.rows, indices.columns * run);
    const auto size = static_cast<uint32_t>(result.Size());
    const Matrix offsets = NewMatrix(call.core, DType::U32, 1, count, false);
    std::memcpy(offsets.bytes.data, list, count * sizeof(uint32_t));
    Compute(call, Arithmetic::Mul, offsets, offsets, Scalar::Of(size));
    MoveBoth(result.bytes, span.bytes, [&](uint8_t* to, const uint8_t* from) {
        OPKILN_BEST_LEVEL(FindMoveLoops)(size * run).gather(to, from, offsets.bytes.data, size * reach.least, count);
    });
    return result;
}

}  // namespace

void Gather(const TileRef& dst, const TileRef& src, const TileRef& indices, const TileRef& tmp, Site site) {
    TileCall call("TGATHER", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords, kAll);
    call.RequireTypes(indices.format->dtype, kInt32s, kInt16s);
    call.RequireWidth("src", src.format->dtype, dst.format->dtype);
    const Matrix list = call.LoadAs("indices", indices, indices.format->dtype, dst.validRows, dst.validColumns);
    const Matrix result = Gathered(call, src, list, 1, dst.format->dtype);
    call.Spoil(&tmp);
    call.Store("dst", dst, result);
    call.Finish();
}

void GatherBlocks(const TileRef& dst, const TileRef& src, const TileRef& offsets, Site site) {
    TileCall call("TGATHERB", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords | kInt8s, kNone);
    const int64_t bytes = dst.validColumns * BitsOf(dst.format->dtype) / 8;
    const Matrix list = call.LoadAs("offset", offsets, DType::U32, dst.validRows, CeilDivide(bytes, kBlockBytes));
    call.Store("dst", Alias::AsBytes(dst),
               Gathered(call, src, list, kBlockBytes, DType::U8).Part(0, 0, list.rows, bytes));
    call.Finish();
}

void GatherPattern(const TileRef& dst, const TileRef& src, pto::MaskPattern mask, bool alongRows, Site site) {
    TileCall call("TGATHER", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords, kAll | kFloat8s);
    const Pattern pattern(mask);
    const Matrix all = call.LoadBits("src", src, ValidOf(src), dst.format->dtype);
    const Matrix kept = all.TransposedIf(!alongRows).Every(pattern.step, pattern.first).TransposedIf(!alongRows);
    // What is kept of the rows lies back to back.
    alongRows ? call.Store("dst", Alias::Flat(dst), Packed(call.core, kept).Reshaped(1, kept.Count()))
              : call.Store("dst", dst, kept);
    call.Finish();
}

void Scatter(const TileRef& dst, const TileRef& src, const TileRef& indices, Site site) {
    TileCall call("TSCATTER", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords | kInt8s, kInt64s);
    call.RequireTypes(indices.format->dtype, kInt16s | kInt32s, kNone);
    const Matrix list = call.LoadLike("indexes", indices, indices);
    const Matrix values = call.LoadAs("src", src, dst.format->dtype, list.rows, list.columns);
    const Alias flat = Alias::Flat(dst);
    const Matrix result = call.Result("dst", flat, ValidOf(flat), Overlap::Never);
    result.Fill({});
    const uint32_t* const places = call.Indices("indexes", list, result.columns - 1);
    MoveBoth(result.bytes, Packed(call.core, values).bytes, [&](uint8_t* to, const uint8_t* from) {
        WithSize(result.Size(), [=, count = list.Count()](auto size) {
            for (int64_t at = 0; at < count; ++at) std::memcpy(to + places[at] * size, from + at * size, size);
        });
    });
    call.Finish();
}

void ScatterPattern(const TileRef& dst, const TileRef& src, pto::MaskPattern mask, bool alongRows, Site site) {
    TileCall call("TSCATTER", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords | kInt8s, kInt64s);
    const Pattern pattern(mask);
    const Matrix values = call.LoadAs("src", src, dst.format->dtype, src.validRows, src.validColumns);
    if (pattern.step == 1) {
        // This is a move, which clears nothing.
        call.Store("dst", dst, values, Overlap::Checked);
        return call.Finish();
    }
    call.CoverOf("dst", dst,
                 {0, 0, values.rows * (alongRows ? 1 : pattern.step), values.columns * (alongRows ? pattern.step : 1)});
    const Matrix result = call.Result("dst", dst, WholeOf(dst), Overlap::Never);
    result.Fill({});
    result.TransposedIf(!alongRows).Every(pattern.step, pattern.first).TransposedIf(!alongRows).Take(values);
    call.Finish();
}

void Concatenate(const TileRef& dst, const TileRef& src0, const TileRef& src1, const TileRef* const (&lengths)[3],
                 Site site) {
    TileCall call("TCONCAT", Pipe::V, site);
    if (!call.Runs()) return;
    const DType dtype = dst.format->dtype;
    const int64_t rows = dst.validRows;
    call.RequireTypes(dtype, kWords | kInt8s, kNone);
    const Matrix a = call.LoadAs("src0", src0, dtype, rows, src0.validColumns),
                 b = call.LoadAs("src1", src1, dtype, rows, src1.validColumns);
    if (lengths[1] == nullptr) {
        const Matrix result = call.Result("dst", dst, {0, 0, rows, a.columns + b.columns}, Overlap::Never);
        result.Take(a);
        result.Part(0, a.columns, rows, b.columns).Take(b);
        return call.Finish();
    }
    // Lengths are in units of their own type's size. The rest of each row stays as it is.
    const DType counter = lengths[1]->format->dtype;
    const Matrix aLengths = call.LoadAs("src0Idx", *lengths[1], counter, rows, 1),
                 bLengths = call.LoadAs("src1Idx", *lengths[2], counter, rows, 1);
    const Matrix before = call.Load("dst", dst), result = call.New(dtype, rows, before.columns),
                 sums = call.New(counter, rows, 1);
    const int64_t unit = aLengths.Size();
    result.Take(before);
    for (int64_t row = 0; row < rows; ++row) {
        const auto length = [&](const char* role, const Matrix& given, int64_t most) {
            return call.IndexAt(role, given, row, 0, (most + 1) * unit - 1) / unit;
        };
        const int64_t first = length("src0Idx", aLengths, std::min(a.columns, result.columns));
        result.Row(row).Take(a.Part(row, 0, 1, first));
        result.Lane(row, first)
            .Take(b.Part(row, 0, 1, length("src1Idx", bLengths, std::min(b.columns, result.columns - first))));
    }
    Compute(call, Arithmetic::Add, sums, aLengths, bLengths);
    call.Store("dst", dst, result);
    if (lengths[0] != nullptr) call.Store("dstIdx", *lengths[0], sums);
    call.Finish();
}

void Interleave(bool splits, const TileRef& dst0, const TileRef& dst1, const TileRef& src0, const TileRef* src1,
                Site site) {
    TileCall call(splits ? "TDEINTERLEAVE" : "TINTERLEAVE", Pipe::V, site);
    if (!call.Runs()) return;
    const DType dtype = dst0.format->dtype;
    const int64_t rows = dst0.validRows, columns = src1 != nullptr ? dst0.validColumns : src0.validColumns / 2;
    call.RequireTypes(dtype, kNone, kWords | kInt8s);
    const Matrix a = call.LoadAs("src0", src0, dtype, rows, src1 != nullptr ? columns : 2 * columns);
    const Matrix b =
        src1 != nullptr ? call.LoadAs("src1", *src1, dtype, rows, columns) : a.Part(0, columns, rows, columns);
    const Matrix stream = call.New(dtype, rows, 2 * columns);
    const auto side = [&](bool alternate, int64_t which) {
        return alternate ? stream.Every(2, which) : stream.Part(0, which * columns, rows, columns);
    };
    side(!splits, 0).Take(a.Part(0, 0, rows, columns));
    side(!splits, 1).Take(b);
    call.Store("dst0", dst0, side(splits, 0));
    call.Store("dst1", dst1, side(splits, 1));
    call.Finish();
}

}  // namespace opkiln::sim::tiles
