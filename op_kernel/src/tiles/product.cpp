// Matrix products.
#include "instructions/matrix.h"
#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;
using pto::TileType;

void RequireOperands(const TileCall& call, const TileRef& dst, const Factors& factors) {
    const DType a = factors.left.format->dtype, b = factors.right.format->dtype;
    const auto both = [&](uint32_t set) { return IsAmong(a, set) && IsAmong(b, set); };
    call.RequirePlace("c", dst, TileType::Acc);
    call.RequirePlace("a", factors.left, TileType::Left);
    call.RequirePlace("b", factors.right, TileType::Right);
    factors.leftScales != nullptr ? call.RequireTypes(a, kNone, E4M3 | E5M2 | E2M1 | E1M2)
                                  : call.RequireTypes(a, I8 | kFloats | BF16, E4M3 | E5M2 | HiF8);
    if (!both(E4M3 | E5M2) && !both(E2M1 | E1M2)) call.RequireSameType("b", factors.right, a);
    call.RequireSameType("c", dst, AccumulatorOf(a));
}

// The lines of a factor as accumulators: rows of the left one, or columns of the right one.
Matrix LoadFactor(TileCall& call, const char* role, const TileRef& tile, const TileRef* scales, DType dtype,
                  int64_t lines, int64_t k, bool right) {
    const auto window = [&](int64_t along) { return right ? Window{0, 0, along, lines} : Window{0, 0, lines, along}; };
    const Matrix wide = ConvertedTo(call.core, dtype, call.Load(role, tile, window(k)));
    if (scales == nullptr) return wide;
    const char* const scalesRole = right ? "bScale" : "aScale";
    call.RequirePlace(scalesRole, *scales, right ? TileType::ScaleRight : TileType::ScaleLeft);
    const Matrix given = call.LoadBits(scalesRole, *scales, window(CeilDivide(k, kElementsPerScale)), DType::E8M0);
    const Matrix each = ConvertedTo(call.core, dtype, given).TransposedIf(right);
    const Matrix scaled = call.New(dtype, wide.rows, wide.columns);
    for (int64_t at = 0; at < k; at += kElementsPerScale) {
        scaled.TransposedIf(right)
            .Part(0, at, lines, 0)
            .Take(each.Part(0, at / kElementsPerScale, lines, 1).Spread(lines, std::min(kElementsPerScale, k - at)));
    }
    Compute(call, Arithmetic::Mul, scaled, scaled, wide);
    return scaled;
}

}  // namespace

void Multiply(const char* name, const TileRef& dst, const Factors& factors, const TileRef* addend, bool vector,
              pto::AccPhase phase, Site site) {
    TileCall call(name, Pipe::M, site);
    Core& core = call.core;
    if (!call.Runs(CoreKind::Cube)) return;
    const int64_t m = factors.left.validRows, n = factors.right.validColumns;
    const int64_t k = vector ? factors.right.validRows : factors.left.validColumns;
    if (core.checks) RequireOperands(call, dst, factors);
    if (vector && m != 1) core.Report(rules::kTileShape, site, "%s's a has %ld valid rows; it must have 1", name, m);
    call.RequireRange("m", m, 1, 4095);
    call.RequireRange("n", n, 1, 4095);
    call.RequireRange("k", k, 1, 4095);
    const DType dtype = AccumulatorOf(factors.left.format->dtype);
    const Matrix a = LoadFactor(call, "a", factors.left, factors.leftScales, dtype, m, k, false);
    Matrix b = LoadFactor(call, "b", factors.right, factors.rightScales, dtype, n, k, true);

    const Cover cover = call.CoverOf("c", dst, {0, 0, m, n});
    PassUnitFlags(call, static_cast<uint32_t>(phase), cover.memory, cover.footprint);
    Matrix start{};
    if (addend != nullptr) {
        const bool bias = addend->format->place != TileType::Acc;
        if (bias) call.RequirePlace("bias", *addend, TileType::Bias);
        if (!bias && addend->address != dst.address && core.registers.automaticTiles == nullptr)
            core.Report(rules::kUnsupported, site, "%s adds to what c holds, so cIn must be at c's address", name);
        call.RequireSameType(bias ? "bias" : "cIn", *addend, dtype);
        start =
            ConvertedTo(core, dtype, call.Load(bias ? "bias" : "cIn", *addend, {0, 0, bias ? 1 : m, n})).Spread(m, n);
    }
    const auto padded = static_cast<int64_t>(CeilTo(n, kPanelColumns));
    if (padded != n) {
        const Matrix wider = call.New(dtype, k, padded);
        wider.Fill({});
        wider.Take(b);
        b = wider;
    }
    const Matrix c = call.New(dtype, m, padded);
    std::memset(c.bytes.data, 0, c.Count() * c.Size());
    if (addend != nullptr) c.Take(start);
    MultiplyAdd(dtype, {c.bytes.data, size_t(padded), kPanelColumns, a.bytes.data, size_t(k), b.bytes.data,
                        size_t(padded), kPanelColumns, size_t(m), padded / kPanelColumns, size_t(k)});
    for (int64_t row = 0; a.bytes.undefined != nullptr && row < m; ++row) {
        if (a.Row(row).AnyUndefined()) c.Row(row).MarkUndefined();
    }
    for (int64_t column = 0; b.bytes.undefined != nullptr && column < n; ++column) {
        if (b.Transposed().Row(column).AnyUndefined()) c.Transposed().Row(column).MarkUndefined();
    }
    const DType input = factors.left.format->dtype;
    call.Performs(Work::MultiplyAdds, CeilTo(m, kFractalRows) * padded * CeilTo(k, 8 * kBlockBytes / BitsOf(input)),
                  input);
    call.Store("c", dst, c.Part(0, 0, m, n), Overlap::Checked);
    call.Finish();
    ReleaseUnitFlags(call, static_cast<uint32_t>(phase));
    // Products follow each other.
    KeepInOrder(core, Pipe::M);
}

}  // namespace opkiln::sim::tiles
