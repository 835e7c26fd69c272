// Reductions along rows or columns.
#include <numeric>

#include "loops/rearrangement.h"
#include "loops/selection.h"
#include "tiles/call_rows.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;

#define OPKILN_ROW(name, form, first, ...) {#name, Form::form, formulas::first, Arithmetic::Identity, __VA_ARGS__},
constexpr CallRow kReducing[] = {OPKILN_REDUCING_TILE_CALLS(OPKILN_ROW)};
#undef OPKILN_ROW

// Halves the columns by combining neighbours. An odd one at the end is kept.
Matrix FoldPairs(TileCall& call, Formula formula, const Matrix& matrix) {
    const int64_t rows = matrix.rows, pairs = matrix.columns / 2;
    const Bytes both = Packed(call.core, matrix.Part(0, 0, rows, 2 * pairs)).bytes;
    const Matrix even = call.New(matrix.dtype, rows, pairs), odd = call.New(matrix.dtype, rows, pairs);
    const auto unzip = OPKILN_BEST_LEVEL(FindMoveLoops)(matrix.Size()).unzip;
    unzip(even.bytes.data, odd.bytes.data, both.data, even.Count());
    if (both.undefined != nullptr) unzip(even.bytes.undefined, odd.bytes.undefined, both.undefined, even.Count());
    const Matrix folded = call.New(matrix.dtype, rows, pairs);
    Compute(call, formula, folded, even, odd);
    if (matrix.columns == 2 * pairs) return folded;
    const Matrix longer = call.New(matrix.dtype, rows, pairs + 1);
    longer.Take(folded);
    longer.Part(0, pairs, rows, 1).Take(matrix.Part(0, 2 * pairs, rows, 1));
    return longer;
}

// The first place in each packed line that holds its extreme. That is a NaN if the line has one.
Matrix PlacesOf(TileCall& call, const Matrix& extremes, const Matrix& lines) {
    RequireType(call, lines.dtype, {kAll, kAll});
    const Matrix places = call.New(DType::I32, lines.rows, 1);
    const int64_t bytes = CeilDivide(lines.columns, 8);
    uint8_t* const bits = call.core.Scratch(bytes);
    for (int64_t line = 0; line < lines.rows; ++line) {
        const LoopSource lanes{lines.At(line, 0).data, LoopSource::kLanes};
        const auto first = [&](CompareMode mode, LoopSource other) {
            OPKILN_BEST_LEVEL(CompareLanes)(lines.dtype, mode, bits, lanes, other, bytes);
            const uint8_t* const hit = std::find_if(bits, bits + bytes, [](uint8_t each) { return each != 0; });
            return hit == bits + bytes ? lines.columns : 8 * (hit - bits) + __builtin_ctz(*hit);
        };
        Scalar extreme;
        WithSize(lines.Size(), [&](auto size) { std::memcpy(&extreme.bits, extremes.At(line, 0).data, size); });
        int64_t at = first(CompareMode::EQ, RepeatedScalar(extreme, BitsOf(lines.dtype)).Source());
        if (at >= lines.columns) at = first(CompareMode::NE, lanes);
        reinterpret_cast<int32_t*>(places.bytes.data)[line] = static_cast<int32_t>(at);
        if (extremes.Row(line).AnyUndefined()) places.Row(line).MarkUndefined();
    }
    return places;
}

}  // namespace

void Reduce(ReducingCall which, const TileRef* values, const TileRef* indices, const TileRef& src, const TileRef* tmp,
            Site site) {
    const CallRow& row = kReducing[static_cast<int>(which)];
    TileCall call(row.name, Pipe::V, site);
    if (!call.Runs()) return;
    const DType dtype = src.format->dtype;
    const bool ofColumns = row.form == Form::OfColumns || row.form == Form::IndexInColumns;
    call.RequireTypes(dtype, row.on2201, row.addedOn3510);
    const Matrix lines = call.LoadLike("src", src, src).TransposedIf(ofColumns);
    if (lines.Count() == 0) {
        if (!ofColumns) call.core.Report(rules::kTileShape, site, "%s's src has an empty valid region", call.name);
        return;
    }
    Matrix totals = lines;
    if (ofColumns && tmp == nullptr) {
        totals = call.New(dtype, lines.rows, 1);
        totals.Take(lines.Part(0, 0, lines.rows, 1));
        for (int64_t at = 1; at < lines.columns; ++at)
            Compute(call, row.first, totals, totals, lines.Part(0, at, lines.rows, 1));
    }
    while (totals.columns > 1) totals = FoldPairs(call, row.first, totals);
    const Matrix found = indices != nullptr ? PlacesOf(call, totals, Packed(call.core, lines)) : Matrix{};
    call.Spoil(tmp);
    const auto store = [&](const char* role, const TileRef& dst, const Matrix& column) {
        const Matrix result = column.TransposedIf(ofColumns);
        call.RequireVector(role, dst);
        call.RequireValid(role, dst, result.rows, result.columns);
        call.Store(role, dst, result);
    };
    if (values != nullptr) {
        call.RequireSameType("dst", *values, dtype);
        store("dst", *values, totals);
    }
    if (indices != nullptr) {
        call.RequireTypes(indices->format->dtype, kInt32s | (values != nullptr ? kInt16s : kNone), kNone);
        store("dstIdx", *indices, found);
    }
    call.Finish();
}

void SumPairs(const TileRef& dst, const TileRef& src, Site site) {
    TileCall call("TPAIRREDUCESUM", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kFloats, kNone);
    const Matrix sums = FoldPairs(call, Arithmetic::Add, call.LoadLike("src", src, dst));
    const Matrix result = call.New(sums.dtype, dst.validRows, dst.validColumns);
    result.Fill({});
    result.Take(sums);
    call.Store("dst", dst, result);
    call.Finish();
}

void Histogram(const TileRef& dst, const TileRef& src, const TileRef& prefixes, int byte, Site site) {
    constexpr int64_t kBins = 256;
    TileCall call("THISTOGRAM", Pipe::V, site);
    if (!call.Runs()) return;
    RequireType(call, src.format->dtype, {call.core.checks ? kNone : U16 | U32, U16 | U32});
    call.RequireSameType("dst", dst, DType::U32);
    const Matrix values = call.LoadLike("src", src, src);
    call.RequireRange("byte", byte, 0, values.Size() - 1);
    // The bytes above the one that is counted must match. Those of 16-bit values are given for each row.
    const int64_t above = values.Size() - 1 - byte;
    const bool perRow = values.dtype == DType::U16;
    const Matrix wanted =
        above != 0 ? call.LoadAs("idx", prefixes, DType::U8, perRow ? values.rows : above, 1) : Matrix{};
    const Matrix counts = call.New(DType::U32, values.rows, kBins);
    const Matrix words = ConvertedTo(call.core, DType::U32, values);
    counts.Fill({});
    for (int64_t row = 0; row < values.rows; ++row) {
        auto* const bins = reinterpret_cast<uint32_t*>(counts.At(row, 0).data);
        const Matrix own = wanted.Part(perRow ? row : 0, 0, above, 1);
        uint64_t prefix = 0;
        for (int64_t at = 0; at < above; ++at) prefix = prefix << 8 | static_cast<uint64_t>(own.Get(at, 0));
        for (int64_t column = 0; column < values.columns; ++column) {
            const uint64_t rest = reinterpret_cast<const uint32_t*>(words.At(row, 0).data)[column] >> 8 * byte;
            bins[rest % kBins] += rest / kBins == prefix;
        }
        std::partial_sum(bins, bins + kBins, bins);
        counts.Row(row).MarkUndefined(values.Row(row).AnyUndefined() || own.AnyUndefined());
    }
    call.Store("dst", dst, counts);
    call.Finish();
}

}  // namespace opkiln::sim::tiles
