// Moves between tiles, fills and transposes.
#include "tiles/moves.h"

#include <cmath>

#include "instructions/flow.h"
#include "instructions/matrix.h"

namespace opkiln::sim::tiles {
namespace {

using namespace types;
using pto::AccToVecMode;
using pto::TileType;

void RequireOutflow(const TileCall& call, const TileRef& src, DType to, const Outflow& outflow) {
    const DType from = src.format->dtype;
    const bool late = call.core.arch != 2201;
    const uint32_t plain = from == DType::F32 ? kFloats | BF16 : I32;
    const uint32_t scaled = kInt8s | (from == DType::I32 ? F16 | (late ? BF16 : I16)
                                      : late             ? kFloats | BF16 | HiF8 | E4M3
                                                         : kNone);
    call.RequirePlace("src", src, TileType::Acc);
    if (!IsAmong(to, outflow.quantiser.given ? scaled : plain)) {
        call.core.Report(rules::kUnsupported, call.site, "on %s %s does not turn %s into %s %s a quantiser",
                         call.core.machine->soc.family, call.name, NameOf(from), NameOf(to),
                         outflow.quantiser.given ? "with" : "without");
    }
}

// A tile of quantisers has one for each column of the source, and `given` starts at column `first`.
Matrix Quantised(TileCall& call, const Matrix& given, int64_t first, DType dtype, const Outflow& outflow) {
    Core& core = call.core;
    const TileRef* const tile = outflow.quantiser.tile;
    const uint64_t* quantisers = &outflow.quantiser.scalar;
    if (tile != nullptr) {
        call.RequirePlace("fp", *tile, TileType::Scaling);
        // A float is a quantiser's lower half, which is its scale.
        const DType held = tile->format->dtype == DType::F32 ? DType::U32 : DType::U64;
        const Alias all(*tile, held, 1, first + given.columns);
        const Matrix row = ConvertedTo(core, DType::U64, call.Load("fp", all, {0, first, 1, given.columns}));
        call.RequireKnown("fp", row, "used as quantisers");
        quantisers = reinterpret_cast<const uint64_t*>(row.bytes.data);
    }
    Matrix sums = call.New(AccumulatorOf(given.dtype), given.rows, given.columns);
    sums.Take(ConvertedTo(core, sums.dtype, given));
    const bool relu = outflow.relu == pto::ReluPreMode::NormalRelu;
    if (dtype == DType::I16) {
        // Four bits of the quantiser hold one less than a shift.
        for (int64_t lane = 0; lane < sums.Count(); ++lane) {
            const int shift = static_cast<int>(quantisers[tile != nullptr ? lane % sums.columns : 0] >> 32 & 0xF) + 1;
            const Number shifted = std::floor(std::ldexp(sums.Get(0, lane), -shift));
            sums.Put(0, lane, relu ? std::max<Number>(shifted, 0) : shifted);
        }
        return ConvertedTo(core, dtype, sums);
    }
    const DType direct = IsAmong(dtype, kInt8s | kFloats | BF16 | HiF8 | E4M3) ? dtype : DType::F32;
    const Matrix result = call.New(direct, sums.rows, sums.columns);
    FlowLanes(sums.bytes.undefined, 32, result.bytes.undefined, BitsOf(direct), sums.Count());
    Quantise(core, {tile != nullptr ? VDEQF16 : DEQF16, sums.dtype, direct, relu, quantisers}, sums.bytes.data,
             sums.rows, sums.columns, result.bytes.data);
    return ConvertedTo(core, dtype, result);
}

}  // namespace

Pipe PipeBetween(OpkilnMemory from, OpkilnMemory to) {
    if (from == OPKILN_MEMORY_GM) return Pipe::MTE2;
    if (from == OPKILN_MEMORY_L0C || to == OPKILN_MEMORY_FB) return Pipe::FIX;
    if (from == OPKILN_MEMORY_UB) return to == from ? Pipe::V : Pipe::MTE3;
    return to == OPKILN_MEMORY_GM ? Pipe::MTE3 : Pipe::MTE1;
}

bool Carries(const TileCall& call, OpkilnMemory from, OpkilnMemory to) {
    const OpkilnSoc& soc = call.core.machine->soc;
    if ((soc.direct_paths >> (kMemoryCount * from + to) & 1) == 0)
        call.core.Report(rules::kUnsupported, call.site, "%s has no path from %s to %s", soc.family, NameOf(from),
                         NameOf(to));
    return call.Runs((from == OPKILN_MEMORY_GM ? to : from) == OPKILN_MEMORY_UB ? CoreKind::Vector : CoreKind::Cube);
}

Matrix Drain(TileCall& call, const TileRef& src, const Window& window, DType dtype, const Outflow& outflow) {
    if (outflow.phase != pto::STPhase::Unspecified) {
        const Cover cover = call.CoverOf("src", src, window);
        PassUnitFlags(call, static_cast<uint32_t>(outflow.phase), cover.memory, cover.footprint);
    }
    Matrix matrix = call.Load("src", src, window);
    ReleaseUnitFlags(call, static_cast<uint32_t>(outflow.phase));
    const bool relu = outflow.relu == pto::ReluPreMode::NormalRelu;
    if (!outflow.quantiser.given && !relu && matrix.dtype == dtype) return matrix;
    RequireOutflow(call, src, dtype, outflow);
    // The quantisers go with the elements that are neighbours in memory.
    const bool down = !src.format->rowMajor && src.format->depth == 1;
    if (outflow.quantiser.given)
        return Quantised(call, matrix.TransposedIf(down), down ? window.row : window.column, dtype, outflow)
            .TransposedIf(down);
    if (relu) {
        const Matrix rectified = call.New(matrix.dtype, matrix.rows, matrix.columns);
        Compute(call, Arithmetic::Relu, rectified, matrix);
        matrix = rectified;
    }
    return ConvertedTo(call.core, dtype, matrix);
}

Scalar PaddingOf(const TileFormat& format) {
    using pto::PadValue;
    if (format.pad >= PadValue::CustomBase) return {static_cast<uint32_t>(format.pad)};
    if (format.pad < PadValue::Max || format.dtype >= DType::E4M3) return {};
    const bool most = format.pad == PadValue::Max;
    if (IsAmong(format.dtype, kIntegers)) {
        const uint64_t sign = IsAmong(format.dtype, kSigned) ? uint64_t{1} << (BitsOf(format.dtype) - 1) : 0;
        return {most ? sign - 1 : sign};
    }
    Scalar value;
    Matrix::Of(value, format.dtype).Put(0, 0, most ? INFINITY : -INFINITY);
    return value;
}

void Move(MoveCall which, const TileRef& dst, const TileRef& src, int64_t row, int64_t column, const Outflow& outflow,
          Site site) {
    static constexpr const char* kNames[] = {"TMOV", "TEXTRACT", "TINSERT"};
    const OpkilnMemory from = MemoryOf(src), to = MemoryOf(dst);
    TileCall call(kNames[static_cast<int>(which)], PipeBetween(from, to), site);
    Core& core = call.core;
    if (!(from == OPKILN_MEMORY_UB && to == from ? call.Runs() : Carries(call, from, to))) return;
    const bool byRows = outflow.cores == AccToVecMode::DualModeSplitM,
               byColumns = outflow.cores == AccToVecMode::DualModeSplitN;
    const bool inserts = which == MoveCall::TINSERT;
    Window window{row, column, dst.validRows << byRows, dst.validColumns << byColumns};
    if (inserts) window = ValidOf(src);
    if (which == MoveCall::TMOV) {
        // All that is valid in an accumulator leaves it, whatever is valid in dst.
        if (from == OPKILN_MEMORY_L0C) window = {0, 0, dst.format->rows << byRows, dst.format->columns << byColumns};
        // The matrix unit may need the padding of a Mat tile too.
        const Window most = from == OPKILN_MEMORY_L1 ? WholeOf(src) : ValidOf(src);
        window = {0, 0, std::min(window.rows, most.rows), std::min(window.columns, most.columns)};
    }
    const DType dtype = dst.format->dtype;
    const Matrix matrix = to == OPKILN_MEMORY_BT ? ConvertedTo(core, dtype, call.Load("src", src, window))
                                                 : Drain(call, src, window, dtype, outflow);
    const bool crosses = (from == OPKILN_MEMORY_UB) != (to == OPKILN_MEMORY_UB) && !IsDirect(core);
    if (crosses && !core.machine->type.IsMixed())
        core.Fail(rules::kOtherCore, site, "%s from %s to %s needs both kinds of core", call.name, NameOf(from),
                  NameOf(to));
    const Matrix half = matrix.Part(0, 0, (matrix.rows + byRows) >> byRows, (matrix.columns + byColumns) >> byColumns);
    for (uint32_t part = 0; part <= (crosses && (byRows || byColumns)); ++part) {
        TileCall step(core, call.name, call.pipe, site);
        TileCall& writer = crosses ? step : call;
        writer.doubtful = call.doubtful;
        if (crosses)
            step.owner = core.cube ? &VectorCoreFor(call, part + (outflow.cores == AccToVecMode::SingleModeVec1))
                                   : &core.machine->CubeCoreOf(core);
        const Matrix piece = part == 0 ? half
                             : byRows  ? matrix.Part(half.rows, 0, matrix.rows - half.rows, matrix.columns)
                                       : matrix.Part(0, half.columns, matrix.rows, matrix.columns - half.columns);
        writer.Store("dst", dst, piece, Overlap::Checked, inserts ? row : 0, inserts ? column : 0);
        writer.Finish();
    }
}

void Fill(const TileRef& dst, Scalar value, Site site) {
    const bool onCube = dst.format->place == TileType::Mat;
    TileCall call("TEXPANDS", onCube ? Pipe::MTE2 : Pipe::V, site);
    if (!call.Runs(onCube ? CoreKind::Cube : CoreKind::Vector)) return;
    call.RequireTypes(dst.format->dtype, kWords | kInt8s, kInt64s);
    if (!onCube) call.RequirePlace("dst", dst, TileType::Vec);
    call.Result("dst", dst, onCube && dst.format->rows > 1 ? WholeOf(dst) : ValidOf(dst)).Fill(value);
    call.Finish();
}

void FillPadding(const TileRef& dst, const TileRef& src, bool expands, Site site) {
    const bool onCube = dst.format->place == TileType::Mat;
    // It follows the load whose padding it fills.
    if (onCube) PipeBarrier(Pipe::MTE2, site);
    TileCall call("TFILLPAD", onCube ? Pipe::MTE2 : Pipe::V, site);
    if (!call.Runs(onCube ? CoreKind::Cube : CoreKind::Vector)) return;
    const TileFormat &to = *dst.format, &from = *src.format;
    if (!onCube && to.pad == pto::PadValue::Null)
        call.core.Report(rules::kUnsupported, site, "TFILLPAD's dst must have a PadValue");
    if (!expands && (to.rows != from.rows || to.columns != from.columns)) {
        call.core.Report(rules::kTileShape, site,
                         "TFILLPAD's dst is %ld x %ld and src is %ld x %ld; only TFILLPAD_EXPAND lets them differ",
                         to.rows, to.columns, from.rows, from.columns);
    }
    call.CoverOf("dst", dst, ValidOf(src));
    // The vector unit fills whole rows, but none below the valid ones.
    const int64_t rows = onCube || !to.rowMajor ? to.rows : std::max(dst.validRows, src.validRows);
    const Matrix given = call.LoadBits("src", src, ValidOf(src), to.dtype),
                 padded = call.New(to.dtype, rows, to.columns);
    padded.Fill(PaddingOf(to));
    padded.Take(given);
    call.Store("dst", dst, padded, Overlap::Checked);
    call.Finish();
}

void Transpose(const char* name, const TileRef& dst, const TileRef& src, const TileRef& tmp, Site site) {
    TileCall call(name, Pipe::V, site);
    if (!call.Runs()) return;
    call.RequireTypes(src.format->dtype, kWords | kInt8s, kFloat8s);
    call.RequireVector("src", src);
    const Matrix given = call.LoadBits("src", src, ValidOf(src), dst.format->dtype);
    call.Spoil(&tmp);
    call.Store("dst", dst, given.Transposed(), Overlap::Never);
    call.Finish();
}

}  // namespace opkiln::sim::tiles
