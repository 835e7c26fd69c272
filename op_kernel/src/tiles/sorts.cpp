// Sorts and merges.
#include "instructions/records.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

constexpr Rule kUnsorted{"out-of-range", "sort each list from the highest score to the lowest first, as TSORT32 does"};
constexpr DType kRecord = DType::U64;

Alias RecordsOf(const TileRef& tile) {
    return {tile, kRecord, tile.format->rows, tile.format->bytes / tile.format->rows / 8};
}
int64_t RecordCount(const TileRef& tile) { return tile.validColumns * BitsOf(tile.format->dtype) / 64; }

// `first` is the place of the list in its tile.
RecordList SortedList(const TileCall& call, const char* role, const Matrix& records, uint32_t scoreBytes,
                      int64_t first = 0) {
    const RecordList list{records.bytes, static_cast<uint64_t>(records.columns)};
    if (const uint64_t rise = call.core.checks ? FindRise(list, scoreBytes) : 0) {
        call.core.Report(kUnsorted, call.site,
                         "%s's %s is not sorted: record %lu has a higher score than the one before", call.name, role,
                         first + rise);
    }
    return list;
}

}  // namespace

void SortRuns(const TileRef& dst, const TileRef& src, const TileRef& indices, const TileRef* tmp, Site site) {
    TileCall call("TSORT32", Pipe::V, site);
    if (!call.Runs()) return;
    RequireType(call, dst.format->dtype, support::kSort);
    const int64_t rows = dst.validRows, columns = src.validColumns;
    if (tmp == nullptr && columns % kRunLength != 0)
        call.core.Report(rules::kTileShape, site,
                         "TSORT32's src has %ld valid columns; without a tmp it needs a multiple of 32", columns);
    const Matrix scores = call.LoadAs("src", src, dst.format->dtype, rows, columns);
    const Matrix given = call.LoadBits("idx", indices, {0, 0, indices.validRows == 1 ? 1 : rows, columns}, DType::U32);
    const Matrix records = call.New(kRecord, rows, columns);
    for (int64_t row = 0; row < rows; ++row) {
        for (int64_t at = 0; at < columns; at += kRunLength) {
            SortRun(records.At(row, at), scores.At(row, at), given.At(given.rows == 1 ? 0 : row, at),
                    std::min<int64_t>(kRunLength, columns - at), scores.Size());
        }
    }
    call.Spoil(columns % kRunLength != 0 ? tmp : nullptr);
    call.Store("dst", RecordsOf(dst), records);
    call.Finish();
}

void MergeRuns(const TileRef& dst, const TileRef& src, int64_t runLength, Site site) {
    TileCall call("TMRGSORT", Pipe::V, site);
    if (!call.Runs()) return;
    RequireType(call, src.format->dtype, support::kSort);
    call.RequireWidth("dst", dst.format->dtype, src.format->dtype);
    call.RequireRange("blockLen", runLength, 64, INT32_MAX);
    if (runLength % 64 != 0 || src.validColumns % (4 * runLength) != 0) {
        call.core.Report(rules::kTileShape, site,
                         "TMRGSORT's blockLen is %ld and src has %ld valid columns; they must be multiples of 64 "
                         "and of four blocks",
                         runLength, src.validColumns);
    }
    const uint32_t scoreBytes = BitsOf(src.format->dtype) / 8;
    const int64_t each = runLength * scoreBytes / kRecordBytes, group = kMergeLists * each;
    const Matrix records = call.Load("src", RecordsOf(src), {0, 0, 1, RecordCount(src) / group * group});
    const Matrix merged = call.New(kRecord, 1, records.columns);
    for (int64_t first = 0; first < records.columns; first += group) {
        RecordList lists[kMergeLists];
        for (int64_t list = 0, at = first; list < kMergeLists; ++list, at += each)
            lists[list] = SortedList(call, "src", records.Part(0, at, 1, each), scoreBytes, at);
        MergeRecords(merged.At(0, first), lists, kMergeLists, false, scoreBytes);
    }
    call.Store("dst", RecordsOf(dst), merged);
    call.Finish();
}

void MergeLists(const TileRef& dst, pto::MrgSortExecutedNumList& taken, const TileRef& tmp,
                std::initializer_list<const TileRef*> lists, bool stopsWhenOneEnds, Site site) {
    TileCall call("TMRGSORT", Pipe::V, site);
    if (!call.Runs()) return;
    RequireType(call, dst.format->dtype, support::kSort);
    const uint32_t scoreBytes = BitsOf(dst.format->dtype) / 8;
    RecordList parts[kMergeLists] = {};
    int count = 0;
    int64_t total = 0;
    for (const TileRef* list : lists) {
        static constexpr const char* kRoles[] = {"src0", "src1", "src2", "src3"};
        const char* const role = kRoles[count];
        call.RequireSameType(role, *list, dst.format->dtype);
        parts[count++] =
            SortedList(call, role, call.Load(role, RecordsOf(*list), {0, 0, 1, RecordCount(*list)}), scoreBytes);
        total += RecordCount(*list);
    }
    const Matrix merged = call.New(kRecord, 1, total);
    const int64_t length = MergeRecords(merged.bytes, parts, count, stopsWhenOneEnds, scoreBytes);
    const auto from = [&](int list) { return static_cast<uint16_t>(parts[list].taken); };
    if (stopsWhenOneEnds) taken = {from(0), from(1), from(2), from(3)};
    call.Spoil(&tmp);
    call.Store("dst", RecordsOf(dst), merged.Part(0, 0, 1, std::min(length, RecordCount(dst))));
    call.Finish();
}

}  // namespace opkiln::sim::tiles
