#include "tiles/moves.h"
#include "tiles/table.h"

namespace opkiln::sim::tiles {

void PrintTile(TileOrTensor src, pto::PrintFormat format, void (*sink)(const char*), Site site) {
    PipeBarrier(Pipe::All, site);
    TileCall call("TPRINT", Pipe::S, site);
    call.reachesAll = true;
    if (src.tile != nullptr && !call.Runs(MemoryOf(*src.tile) == OPKILN_MEMORY_UB ? CoreKind::Vector : CoreKind::Cube))
        return;
    Matrix matrix;
    if (src.tile != nullptr) {
        matrix = call.Load("src", *src.tile);
    } else {
        const pto::Layout layout = src.tensor->arrangement;
        const Table table =
            TableOf(call, *src.tensor,
                    ColumnAxes(call, layout, {pto::TileType::Vec, DType::U8, 1, 1, layout != pto::Layout::DN}));
        call.RequireRange("GlobalTensor's rows or columns", std::max(table.rows.total, table.columns.total), 0,
                          UINT16_MAX);
        ReadTable(call, "src", table, matrix = NewForLoads(call, table.dtype, table.rows.total, table.columns.total));
    }
    const bool wide = format == pto::PrintFormat::Width10_Precision6;
    const int places = IsAmong(matrix.dtype, types::kIntegers)         ? 0
                       : wide                                          ? 6
                       : format == pto::PrintFormat::Width8_Precision2 ? 2
                                                                       : 4;
    std::string text = Format("TPRINT %ldx%ld %s\n", matrix.rows, matrix.columns, NameOf(matrix.dtype));
    for (int64_t row = 0; row < matrix.rows; ++row) {
        for (int64_t column = 0; column < matrix.columns; ++column) {
            text += matrix.Lane(row, column).AnyUndefined()
                        ? Format("%*s", wide ? 10 : 8, "?")
                        : Format("%*.*Lf", wide ? 10 : 8, places, matrix.Get(row, column));
            text += column + 1 < matrix.columns ? ' ' : '\n';
        }
    }
    sink != nullptr ? sink(text.c_str()) : call.core.Print(text);
    PipeBarrier(Pipe::All, site);
}

}  // namespace opkiln::sim::tiles
