// Elementwise instructions, also with a row or a column, and over partial regions.
#include "tiles/call_rows.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;

#define OPKILN_ROW(name, head, form, first, then, ...) \
    {#name, Form::form, formulas::first, Arithmetic::then, __VA_ARGS__},
constexpr CallRow kLanewise[] = {OPKILN_LANEWISE_TILE_CALLS(OPKILN_ROW)};
#undef OPKILN_ROW

bool HasBlockForRows(const TileRef& src, DType dtype) {
    return src.format->rowMajor && src.validColumns * BitsOf(dtype) == 8 * kBlockBytes;
}

// One value for each row, or for each row a block that repeats along it.
Matrix LoadForRows(TileCall& call, const char* role, const TileRef& src, const TileRef& dst, const TileRef* tmp) {
    const DType dtype = dst.format->dtype;
    const int64_t rows = dst.validRows, columns = dst.validColumns, block = 8 * kBlockBytes / BitsOf(dtype);
    const bool blocks = HasBlockForRows(src, dtype);
    if (src.format->rowMajor && !blocks) {
        call.core.Report(
            rules::kUnsupported, call.site,
            "%s's %s must be one column of a column-major tile, or 32 bytes of each row of a row-major one", call.name,
            role);
    }
    const Matrix given = call.LoadAs(role, src, dtype, rows, blocks ? block : 1);
    if (blocks) {
        const Matrix repeated = call.New(dtype, rows, columns);
        for (int64_t at = 0; at < columns; at += block)
            repeated.Part(0, at, rows, 0).Take(given.Part(0, 0, rows, std::min(block, columns - at)));
        return repeated;
    }
    if (tmp == nullptr && call.core.arch == 2201 && call.core.registers.automaticTiles == nullptr) {
        // It spreads the values to blocks in the last 8 KiB of the unified buffer.
        constexpr TileFormat kSpare{pto::TileType::Vec, DType::U8, 256, kBlockBytes};
        constexpr uint64_t kSpareAddress = 184 << 10;
        call.core.memory.Open(OPKILN_MEMORY_UB, kSpareAddress + kSpare.bytes);
        const TileRef used{call.core.memory.Base(OPKILN_MEMORY_UB) + kSpareAddress, &kSpare,
                           std::min<int64_t>(CeilTo(rows, 8), kSpare.rows), kSpare.columns};
        call.Spoil(&used);
    }
    return given.Spread(rows, columns);
}

bool Covers(const TileRef& src, const TileRef& dst) {
    return src.validRows >= dst.validRows && src.validColumns >= dst.validColumns;
}

// Which source is spread over dst. Either may cover a narrow dst, and then the layout tells which is for the rows.
size_t SpreadSource(Form form, const Source* sources, const TileRef& dst) {
    if (form != Form::ByRow && form != Form::ByColumn) return 1;
    const TileRef &src0 = *sources[0].tile, &src1 = *sources[1].tile;
    if (form == Form::ByColumn) return Covers(src0, dst) || !Covers(src1, dst) ? 1 : 0;
    const auto suits = [&](const TileRef& src) {
        return !src.format->rowMajor || HasBlockForRows(src, dst.format->dtype);
    };
    return Covers(src0, dst) && (suits(src1) || !suits(src0)) ? 1 : 0;
}

// Arch 2201 takes several steps for these, and writes dst before it has last read the sources.
bool WorksInDst(LanewiseCall which, const Source& first, DType dtype) {
    using Call = LanewiseCall;
    if (which == Call::TDIVS) return first.tile == nullptr && IsAmong(dtype, kFloats);
    if (which == Call::TPOW || which == Call::TPOWS) return IsAmong(dtype, kFloats);
    constexpr Call kCalls[] = {Call::TRECIP, Call::TFMOD, Call::TFMODS, Call::TREM, Call::TREMS,
                               Call::TPRELU, Call::TANDS, Call::TORS,   Call::TXOR, Call::TXORS};
    return std::find(std::begin(kCalls), std::end(kCalls), which) != std::end(kCalls);
}

// The part of a source that lies in dst's valid region.
Matrix LoadPart(TileCall& call, const char* role, const TileRef& src, const TileRef& dst) {
    return call.LoadAs(role, src, dst.format->dtype, std::min(src.validRows, dst.validRows),
                       std::min(src.validColumns, dst.validColumns));
}

// `dst` becomes whichever source has each lane. Returns the part that both have.
Matrix Overlay(TileCall& call, const Matrix& dst, const Matrix& a, const Matrix& b) {
    if (a.Count() != dst.Count() && b.Count() != dst.Count()) {
        call.core.Report(rules::kTileShape, call.site, "one of %s's sources must have the valid region of dst",
                         call.name);
        dst.Fill({});
    }
    dst.Take(a);
    dst.Take(b);
    return dst.Part(0, 0, std::min(a.rows, b.rows), std::min(a.columns, b.columns));
}

OPKILN_SIDE_PATH void CombineParts(TileCall& call, Formula formula, const TileRef& dst, const Source* sources) {
    const Matrix a = LoadPart(call, "src0", *sources[0].tile, dst), b = LoadPart(call, "src1", *sources[1].tile, dst);
    const Matrix result = call.New(a.dtype, dst.validRows, dst.validColumns), shared = Overlay(call, result, a, b);
    const Matrix both = call.New(a.dtype, shared.rows, shared.columns);
    Compute(call, formula, both, a.Part(0, 0, both.rows, both.columns), b.Part(0, 0, both.rows, both.columns));
    shared.Take(both);
    call.Store("dst", dst, result);
    call.Finish();
}

}  // namespace

void Lanewise(LanewiseCall which, const TileRef& dst, std::initializer_list<Source> sources, const TileRef* tmp,
              bool highPrecision, Site site) {
    const CallRow& row = kLanewise[static_cast<int>(which)];
    TileCall call(row.name, Pipe::V, site);
    if (!call.Runs()) return;
    const DType dtype = dst.format->dtype;
    call.RequireTypes(dtype, row.on2201, row.addedOn3510);
    if (call.core.checks) call.RequireVector("dst", dst);
    if (row.form == Form::Partial) return CombineParts(call, row.first, dst, sources.begin());

    const size_t spread = SpreadSource(row.form, sources.begin(), dst);
    Term terms[3];
    for (size_t i = 0; i < sources.size(); ++i) {
        static constexpr const char* kRoles[] = {"src0", "src1", "src2"};
        const TileRef* const tile = sources.begin()[i].tile;
        const bool addend =
            i > 0 && tile == &dst &&
            (row.form == Form::AddsDst || row.form == Form::ScalesDst || row.form == Form::ScalarAddsDst);
        const char* const role = addend ? "dst" : kRoles[i];
        if (tile == nullptr) {
            terms[i].scalar = sources.begin()[i].scalar;
        } else if (row.form == Form::ByRow && i == spread) {
            terms[i].matrix = LoadForRows(call, role, *tile, dst, tmp);
        } else if (row.form == Form::ByColumn && i == spread) {
            terms[i].matrix =
                call.LoadAs(role, *tile, dtype, 1, dst.validColumns).Spread(dst.validRows, dst.validColumns);
        } else if (row.form == Form::ScalarAddsDst && tile->format->dtype == DType::F16) {
            terms[i].matrix =
                ConvertedTo(call.core, dtype, call.LoadAs(role, *tile, DType::F16, dst.validRows, dst.validColumns));
        } else {
            terms[i].matrix = call.LoadLike(role, *tile, dst);
        }
    }
    call.Spoil(tmp);
    const bool apart = call.core.checks && call.core.arch == 2201 && call.core.registers.automaticTiles == nullptr &&
                       WorksInDst(which, *sources.begin(), dtype);
    const Matrix result = call.Result("dst", dst, ValidOf(dst), apart ? Overlap::Never : Overlap::Lanewise);
    if (which == LanewiseCall::TFUSEDMULADD && dtype == DType::F16) {
        // The product of two halves is exact as a float, so it is not rounded before the sum.
        for (Term& term : terms) term = ConvertedTo(call.core, DType::F32, term.matrix);
        Compute(call, row.first, terms[0].matrix, terms[0], terms[1], terms[2]);
        result.Take(ConvertedTo(call.core, dtype, terms[0].matrix, Rounding::NearestEven, false));
    } else if (row.then == Arithmetic::Identity) {
        Formula formula = row.first;
        formula.exact = highPrecision && call.core.arch != 2201 && dtype == DType::F32;
        Compute(call, formula, result, terms[0], terms[1], terms[2]);
    } else {
        const bool adds = row.then == Arithmetic::Add;
        const Matrix first = call.New(dtype, result.rows, result.columns);
        Compute(call, row.first, first, terms[0], terms[1], adds ? Term() : terms[2]);
        Compute(call, row.then, result, first, adds ? terms[2] : Term());
    }
    call.Finish();
}

void Expand(const TileRef& dst, const TileRef& src, bool alongRows, Site site) {
    TileCall call(alongRows ? "TROWEXPAND" : "TCOLEXPAND", Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(dst.format->dtype, kWords | kInt8s, kInt64s);
    call.RequireVector("dst", dst);
    const Matrix line =
        call.LoadAs("src", src, dst.format->dtype, alongRows ? dst.validRows : 1, alongRows ? 1 : dst.validColumns);
    call.Store("dst", dst, line.Spread(dst.validRows, dst.validColumns));
    call.Finish();
}

void ChooseExtremes(bool largest, const TileRef* const (&values)[3], const TileRef* const (&indices)[3], Site site) {
    TileCall call(largest ? "TPARTARGMAX" : "TPARTARGMIN", Pipe::V, site);
    if (!call.Runs()) return;
    const TileRef &dst = *values[0], &dstIndices = *indices[0];
    call.RequireTypes(dst.format->dtype, kFloats, kNone);
    const Matrix a = LoadPart(call, "src0", *values[1], dst), b = LoadPart(call, "src1", *values[2], dst);
    const Matrix aIndices = call.LoadAs("src0Idx", *indices[1], dstIndices.format->dtype, a.rows, a.columns);
    const Matrix bIndices = call.LoadAs("src1Idx", *indices[2], dstIndices.format->dtype, b.rows, b.columns);
    const Matrix best = call.New(a.dtype, dst.validRows, dst.validColumns), shared = Overlay(call, best, a, b);
    const Matrix places = call.New(aIndices.dtype, best.rows, best.columns);
    Overlay(call, places, aIndices, bIndices);
    for (int64_t row = 0; row < shared.rows; ++row) {
        for (int64_t column = 0; column < shared.columns; ++column) {
            const Matrix value = best.Lane(row, column), place = places.Lane(row, column);
            const Number first = a.Get(row, column), second = b.Get(row, column);
            const Number high = largest ? first : second, low = largest ? second : first;
            // A tie goes to src0. With a NaN, the two archs choose differently.
            if (call.core.arch == 2201 ? high >= low : !(high < low))
                value.Take(a.Lane(row, column)), place.Take(aIndices.Lane(row, column));
            if (a.Lane(row, column).AnyUndefined() || b.Lane(row, column).AnyUndefined())
                value.MarkUndefined(), place.MarkUndefined();
        }
    }
    call.Store("dst", dst, best);
    call.Store("dstIdx", dstIndices, places);
    call.Finish();
}

}  // namespace opkiln::sim::tiles
