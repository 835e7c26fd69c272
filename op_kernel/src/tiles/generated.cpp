// Tiles that are made from nothing.
#include "instructions/philox.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {

using namespace types;

void Count(const TileRef& dst, Scalar start, bool descending, const TileRef* tmp, Site site) {
    TileCall call("TCI", tmp != nullptr ? Pipe::V : Pipe::S, site);
    if (!call.Runs()) return;
    const DType dtype = dst.format->dtype;
    if (call.core.checks) RequireType(call, dtype, {kWords, kInt16s | kInt32s});
    const Number first = Matrix::Of(start, dtype).Get(0, 0);
    call.Spoil(tmp);
    call.RequireVector("dst", dst);
    const Matrix result = call.Result("dst", dst, {0, 0, 1, dst.validColumns});
    for (int64_t at = 0; at < result.columns; ++at) result.Put(0, at, descending ? first - at : first + at);
    call.Finish();
}

void Triangle(const TileRef& dst, bool upper, int64_t diagonal, Site site) {
    TileCall call("TTRI", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kSummable, kAll);
    call.RequireVector("dst", dst);
    const Matrix result = call.Result("dst", dst, ValidOf(dst));
    Scalar one;
    Matrix::Of(one, result.dtype).Put(0, 0, 1);
    result.Fill({});
    for (int64_t row = 0; row < result.rows; ++row) {
        const int64_t edge = std::clamp<int64_t>(row + diagonal + !upper, 0, result.columns);
        (upper ? result.Part(row, edge, 1, result.columns - edge) : result.Part(row, 0, 1, edge)).Fill(one);
    }
    call.Finish();
}

void Random(const TileRef& dst, const uint32_t* key, const uint32_t* counter, int rounds, Site site) {
    TileCall call("TRANDOM", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kNone, kInt32s);
    call.RequireWidth("dst", dst.format->dtype, DType::U32);
    if (rounds != 7 && rounds != 10)
        call.core.Fail(rules::kUnsupported, site, "TRANDOM takes 7 or 10 rounds, not %d", rounds);
    call.RequireVector("dst", dst);
    call.CoverOf("dst", dst, ValidOf(dst));
    const Matrix words = call.New(dst.format->dtype, dst.validRows, dst.validColumns);
    // The last four may reach into the slack of scratch memory.
    for (int64_t at = 0; at < words.Count(); at += 4)
        std::memcpy(words.At(0, at).data, Philox(counter, at / 4, key, rounds).data(), 4 * sizeof(uint32_t));
    call.Store("dst", dst, words);
    call.Finish();
}

}  // namespace opkiln::sim::tiles
