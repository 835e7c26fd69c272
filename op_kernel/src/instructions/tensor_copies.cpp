// A layout is known by its strides. A copy whose result is stored column by column is that of the transposes.
#include "opkiln/engine/tensor_copies.h"

#include "instructions/fractals.h"
#include "opkiln/engine/core.h"
#include "opkiln/engine/cube_loads.h"
#include "opkiln/engine/pointer_calls.h"
#include "opkiln/engine/pointers.h"

namespace opkiln::sim {
namespace {

enum class Form : uint8_t { ND, NZ, ZZ, ScaleADN, DN, ZN, NN, ScaleBND, Other };
constexpr const char* kFormNames[] = {"ND", "NZ", "ZZ", "ScaleADN", "DN", "ZN", "NN", "ScaleBND", "an unknown layout"};
constexpr int kRowForms = 4;

Form RowFormOf(const MatrixFrame& frame) {
    const MatrixAxis &rows = frame.rows, &columns = frame.columns;
    if (columns.inner == 1) return rows.inner == 1 && columns.outerStride == 1 ? Form::ND : Form::Other;
    if (columns.innerStride != 1) return Form::Other;
    if (rows.inner == 1) return columns.inner == 2 && rows.outerStride == 2 ? Form::ScaleADN : Form::Other;
    if (rows.inner != kFractalRows || rows.innerStride != columns.inner) return Form::Other;
    const uint64_t fractal = kFractalRows * columns.inner;
    if (columns.inner == 2) return columns.outerStride == fractal ? Form::ZZ : Form::Other;
    return rows.outerStride == fractal ? Form::NZ : Form::Other;
}

Form FormOf(const MatrixFrame& frame) {
    if (const Form form = RowFormOf(frame); form != Form::Other) return form;
    const Form turned = RowFormOf(frame.Transposed());
    return turned == Form::Other ? turned : static_cast<Form>(static_cast<int>(turned) + kRowForms);
}

uint64_t BytesOf(const Matrices& matrices, uint64_t elements) {
    return CeilDivide(elements * BitsOf(matrices.dtype), 8);
}

Matrices Turned(Matrices matrices) {
    std::swap(matrices.rows, matrices.columns);
    return matrices;
}

Matrices Nth(Matrices matrices, uint64_t index) {
    matrices.data += BytesOf(matrices, index * matrices.stride);
    return matrices;
}

GlobalRef GlobalOf(const Matrices& matrices) { return {matrices.data, matrices.anchor}; }

// A count that is too large for a parameter stays so, for the instruction to refuse.
template <typename Field>
Field Capped(uint64_t value) {
    return static_cast<Field>(std::min<uint64_t>(value, std::numeric_limits<Field>::max()));
}

// One matrix of a copy. Each function is false if it has no way for the two layouts.
struct MatrixCopy {
    bool Rows(Position position, bool loads) const {
        if (FormOf(dst) != Form::ND || FormOf(src) != Form::ND) return false;
        const Bursts bursts{src.rows.outer, BytesOf(src, src.columns.outer), BytesOf(src, src.rows.outerStride),
                            BytesOf(dst, dst.rows.outerStride)};
        loads ? CopyBursts(LocalOf(dst, position, site), GlobalOf(src), bursts, {}, site)
              : CopyBursts(GlobalOf(dst), LocalOf(src, position, site), bursts, site);
        return true;
    }

    // Each of `bands` is one stretch of whole fractals.
    bool Bands(MatrixAxis MatrixFrame::* bands, uint64_t elements) const {
        const Bursts bursts{(src.*bands).outer, BytesOf(src, elements), BytesOf(src, (src.*bands).outerStride),
                            BytesOf(dst, (dst.*bands).outerStride)};
        CopyBursts(LocalOf(dst, Position::A1, site), GlobalOf(src), bursts, {}, site);
        return true;
    }

    template <typename Params>
    bool ToFractals(DType dtype, uint64_t n, uint64_t d, uint64_t lineStride, uint64_t columnStride) const {
        LocalRef to = LocalOf(dst, Position::A1, site);
        to.dtype = dtype;
        const Params params(1, Capped<uint16_t>(n), Capped<uint32_t>(d), 0, lineStride,
                            Capped<uint16_t>(BytesOf(dst, columnStride) / kBlockBytes), 1, 0);
        CopyToFractals(to, GlobalOf(src), params, false, site);
        return true;
    }

    bool IntoL1() const {
        const Form from = FormOf(src), to = FormOf(dst);
        const MatrixAxis &rows = src.rows, &columns = src.columns;
        if (to == Form::ZZ) {
            // A pair of scales moves as one element, and the pairs of 16 rows make a block.
            const uint64_t pairs = CeilDivide(columns.Size(), 2), stride = dst.rows.outerStride;
            if (from == Form::ZZ) return Bands(&MatrixFrame::rows, columns.Size() * kFractalRows);
            if (from == Form::ND)
                return ToFractals<Dn2NzParams>(DType::U16, pairs, rows.outer, rows.outerStride / 2, stride);
            return from == Form::ScaleADN &&
                   ToFractals<Nd2NzParams>(DType::U16, pairs, rows.outer, columns.outerStride / 2, stride);
        }
        if (to != Form::NZ || BytesOf(dst, dst.columns.inner) != kBlockBytes) return Rows(Position::A1, true);
        const uint64_t perByte = BitsOf(src.dtype) < 8 ? 2 : 1, stride = dst.columns.outerStride;
        if (from == Form::NZ)
            return columns.inner == dst.columns.inner && Bands(&MatrixFrame::columns, rows.Size() * columns.inner);
        if (from == Form::ND)
            return ToFractals<Nd2NzParams>(dst.dtype, rows.outer, CeilDivide(columns.outer, perByte),
                                           rows.outerStride / perByte, stride);
        return from == Form::DN && perByte == 1 &&
               ToFractals<Dn2NzParams>(dst.dtype, rows.outer, columns.outer, columns.outerStride, stride);
    }

    bool IntoL0(Position position) const {
        const bool turns = FormOf(src) == Form::ZN;
        const Matrices from = turns ? Turned(src) : src;
        for (const Matrices* each : {&dst, &from}) {
            if (FormOf(*each) != Form::NZ || BytesOf(*each, each->columns.inner) != kBlockBytes) return false;
        }
        const uint64_t c0 = dst.columns.inner, m = dst.rows.Size(), k = dst.columns.Size();
        if (turns && (m % c0 != 0 || k % kFractalRows != 0)) {
            const uint64_t side = std::max(c0, kFractalRows);
            Core::Enter(site).Fail(rules::kOffFractal, site,
                                   "Copy transposes %s in squares of %lu; a side of dst has %lu",
                                   sim::NameOf(dst.dtype), side, m % side != 0 ? m : k);
        }
        const LoadData2DParamsV2 params(
            0, 0, Capped<uint16_t>((turns ? k : m) / kFractalRows), Capped<uint16_t>((turns ? m : k) / c0),
            Capped<int32_t>(BytesOf(from, from.columns.outerStride) / kFractalBytes),
            Capped<uint16_t>(BytesOf(dst, dst.columns.outerStride) / kFractalBytes), turns, 0);
        LoadFractals(LocalOf(dst, position, site), LocalOf(src, Position::A1, site), params, site);
        return true;
    }

    // The address of the scales is a sixteenth of their matrix's.
    bool Scales(Position position) const {
        if (FormOf(dst) != Form::ZZ || FormOf(src) != Form::ZZ) return false;
        RequireRange("Copy", "count of scale fractals along a side",
                     static_cast<int64_t>(std::max(dst.rows.outer, dst.columns.outer)), 0, UINT8_MAX, site);
        const LoadData2DMxParams params(0, 0, Capped<uint8_t>(dst.rows.outer), Capped<uint8_t>(dst.columns.outer),
                                        Capped<uint16_t>(src.rows.outerStride / kBlockBytes),
                                        Capped<uint16_t>(dst.rows.outerStride / kBlockBytes));
        const auto* const matrix = reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(dst.data) * kScaleRatio);
        LoadScales(TensorAt(matrix, position, DType::U8, site), LocalOf(src, Position::A1, site), params, site);
        return true;
    }

    bool IntoTable(Position position, uint64_t unit) const {
        if (FormOf(dst) != Form::ND || FormOf(src) != Form::ND) return false;
        const CopyShape shape{CopyShape::Unit::Blocks, 1,
                              static_cast<int64_t>(CeilDivide(BytesOf(src, src.columns.outer), unit))};
        for (uint64_t row = 0; row < src.rows.outer; ++row) {
            CopyAcross(From(LocalOf(dst, position, site), BytesOf(dst, row * dst.rows.outerStride)),
                       From(LocalOf(src, Position::A1, site), BytesOf(src, row * src.rows.outerStride)), shape, 0,
                       site);
        }
        return true;
    }

    bool Along(TensorCopy path) const {
        const MatrixCopy turned{Turned(dst), Turned(src), site};
        switch (path) {
            case TensorCopy::GM2L1:
                return static_cast<int>(FormOf(dst)) < kRowForms ? IntoL1() : turned.IntoL1();
            case TensorCopy::L12L0A:
                return IntoL0(Position::A2);
            case TensorCopy::L12L0B:
                return turned.IntoL0(Position::B2);
            case TensorCopy::L12L0ScaleA:
                return Scales(Position::A2);
            case TensorCopy::L12L0ScaleB:
                return turned.Scales(Position::B2);
            case TensorCopy::L12BT:
                return IntoTable(Position::C2, kBlockBytes);
            case TensorCopy::L12FB:
                return IntoTable(Position::C2PIPE2GM, 2 * kBlockBytes);
            case TensorCopy::GM2UB:
            case TensorCopy::UB2GM:
                break;
        }
        const bool loads = path == TensorCopy::GM2UB;
        return Rows(Position::VECCALC, loads) || turned.Rows(Position::VECCALC, loads);
    }

    Matrices dst;
    Matrices src;
    Site site;
};

[[noreturn]] void RefuseLayouts(const char* path, const Matrices& dst, const Matrices& src, Site site) {
    const auto describe = [](const Matrices& each) {
        const uint64_t width = each.columns.inner;
        return kFormNames[static_cast<int>(FormOf(each))] +
               (width > 1 ? Format(" in fractals of %lu x %lu", each.rows.inner, width) : "");
    };
    Core::Enter(site).Fail(rules::kUnsupported, site, "Copy%s does not take %s from %s to %s", path,
                           sim::NameOf(src.dtype), describe(src).c_str(), describe(dst).c_str());
}

QuantMode_t ModeFor(DType from, DType to, const ResultOptions& options, Site site) {
    using namespace types;
    if (options.quantiser == nullptr && options.quantisers == nullptr)
        return from == to ? NoQuant : to == DType::BF16 ? F322BF16 : F322F16;
#define OPKILN_ROW(name, source, results, ...)                                                                     \
    if (IsAmong(from, source) && IsAmong(to, results) && options.hybridRounding == (name == QF322HIF8_PRE_HYBRID)) \
        return options.quantisers != nullptr ? V##name : name;
    OPKILN_SCALED_QUANT_MODES(OPKILN_ROW)
#undef OPKILN_ROW
    Core::Enter(site).Fail(rules::kUnsupported, site, "Copy does not quantise %s to %s%s", sim::NameOf(from),
                           sim::NameOf(to), options.hybridRounding ? " with RoundMode::HYBRID" : "");
}

}  // namespace

LocalRef LocalOf(const Matrices& matrices, Position expected, Site site) {
    return From(TensorAt(matrices.anchor, expected, matrices.dtype, site),
                static_cast<uint64_t>(matrices.data - matrices.anchor));
}

void CopyTensor(TensorCopy path, const Matrices& dst, const Matrices& src, Site site) {
#define OPKILN_ROW(name) #name,
    static constexpr const char* kNames[] = {OPKILN_TENSOR_COPIES(OPKILN_ROW)};
#undef OPKILN_ROW
    for (uint64_t index = 0; index < std::min(dst.count, src.count); ++index) {
        if (!MatrixCopy{Nth(dst, index), Nth(src, index), site.Named("Copy")}.Along(path))
            RefuseLayouts(kNames[static_cast<int>(path)], dst, src, site);
    }
}

void CopyResult(const Matrices& dst, const Matrices& src, const ResultOptions& options, Site site) {
    site = site.Named("Copy");
    const Form form = FormOf(dst);
    const uint64_t width = options.splitsChannels ? 8 : BitsOf(dst.dtype) == 8 ? 32 : 16;
    const bool isKnown = form == Form::ND || form == Form::DN || (form == Form::NZ && dst.columns.inner == width);
    if (!isKnown || FormOf(src) != Form::NZ || src.columns.inner != kFractalRows)
        RefuseLayouts(options.toUnifiedBuffer ? "L0C2UB" : "L0C2GM", dst, src, site);
    ResultMove move{form == Form::ND   ? ResultLayout::ROW_MAJOR
                    : form == Form::DN ? ResultLayout::COLUMN_MAJOR
                                       : ResultLayout::NZ,
                    Capped<uint32_t>(std::min(dst.columns.Size(), src.columns.Size())),
                    Capped<uint32_t>(std::min(dst.rows.Size(), src.rows.Size())),
                    Capped<uint32_t>(src.columns.outerStride / kFractalRows),
                    Capped<uint32_t>((form == Form::ND ? dst.rows : dst.columns).outerStride),
                    false,
                    ModeFor(src.dtype, dst.dtype, options, site),
                    options.quantiser != nullptr ? *options.quantiser : 0,
                    nullptr,
                    options.relu,
                    options.unitFlag,
                    options.splitsChannels,
                    {},
                    options.halves,
                    options.subBlock};
    for (uint64_t index = 0; index < std::min(dst.count, src.count); ++index) {
        LocalRef quantisers;
        if (options.quantisers != nullptr) {
            quantisers = LocalOf(Nth(*options.quantisers, index), Position::A1, site);
            move.quantisers = &quantisers;
        }
        const LocalRef from = LocalOf(Nth(src, index), Position::CO1, site);
        options.toUnifiedBuffer
            ? MoveResult(LocalOf(Nth(dst, index), Position::VECCALC, site), dst.dtype, from, move, site)
            : MoveResult(GlobalOf(Nth(dst, index)), dst.dtype, from, move, site);
    }
}

}  // namespace opkiln::sim
