// From a Matmul's inputs, however they are stored, to bands of accumulators.
#include "matmul/call.h"

namespace opkiln::sim {
namespace {

constexpr uint64_t kIndexSpan = 8;  // elements of K to a byte of indices

}  // namespace

// Accumulators, in the order that they were stored in.
struct MatmulCall::Wide {
    uint8_t* data;
    bool kInner;
    uint64_t stride;     // in elements
    uint8_t* undefined;  // for each line
};

struct MatmulCall::Side {
    const MatmulInput& input;
    const MatrixKind& matrix;
    MatmulKind::Loader loader;
    bool right;
    bool kInner;
    uint64_t wholeLines, wholeK, shareLines;
    Stored stored;
};

MatmulCall::Layout MatmulCall::LayoutOf(const MatrixKind& matrix) const {
    const auto& t = tiling;
    const std::array<int32_t, 5> all[] = {
        {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD},
        {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD},
        {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2}};
    const auto& axes = all[&matrix == &kind.a ? 0 : &matrix == &kind.b ? 1 : 2];
    const auto axis = [&](size_t at) { return static_cast<uint64_t>(std::max(axes[at], 1)); };
    return {matrix.layout, axis(0), axis(1), axis(2) * axis(3), axis(4)};
}

void MatmulCall::Aim(Stored& stored, const MatrixKind& matrix, const BatchPlace& place, uint64_t packed) const {
    const Layout layout = LayoutOf(matrix);
    stored.offset = place.extra;
    if (stored.place.IsLocal() || (layout.mode != LayoutMode::BSNGD && layout.mode != LayoutMode::SBNGD)) {
        stored.offset += place.index * packed;
    } else if (layout.mode == LayoutMode::SBNGD) {
        stored.pitch = layout.b * layout.heads * layout.d;
        stored.offset += place.index * layout.d;
    } else {
        stored.pitch = layout.heads * layout.d;
        stored.offset += place.index / layout.heads * layout.s * stored.pitch + place.index % layout.heads * layout.d;
    }
}

MatmulCall::Side MatmulCall::SideOf(bool right) const {
    const MatmulInput& input = right ? state.b : state.a;
    const MatrixKind& matrix = right ? kind.b : kind.a;
    const auto wholeLines = static_cast<uint64_t>(right ? tiling.N : tiling.M);
    const auto wholeK = static_cast<uint64_t>(right ? tiling.Kb : tiling.Ka);
    const uint64_t shareLines = right ? shareN : shareM, perBlock = 8 * kBlockBytes / BitsOf(matrix.dtype);
    const bool kInner = (input.transposed == right) != (matrix.format == CubeFormat::COLUMN_MAJOR);
    const bool local = input.data.IsLocal(), inL1 = MemoryOf(input.data) == OPKILN_MEMORY_L1;
    // The chip holds just the core's share, except where arch 3510 goes by SetOrgShape for L1 too.
    const bool whole = !batched && (!local || (inL1 && core.arch != 2201 && kind.config.doMultiDataLoad));
    const uint64_t lines = whole ? wholeLines : shareLines, k = (whole ? wholeK : shareK) / (matrix.sparse ? 2 : 1);
    const uint64_t outer = kInner ? lines : k, inner = kInner ? k : lines;
    Stored stored{right ? "B" : "A", input.data, BitsOf(matrix.dtype), 0, local ? CeilTo(inner, perBlock) : inner, 0};
    uint64_t packed = outer * stored.pitch;
    if (matrix.format == CubeFormat::NZ || (inL1 && matrix.format != CubeFormat::VECTOR)) {
        stored.pitch = CeilTo(outer, local && !kInner ? std::max(perBlock, kFractalRows) : kFractalRows);
        stored.fractalWidth = perBlock;
        packed = stored.pitch * CeilTo(inner, perBlock);
    }
    Aim(stored, matrix, right ? placeB : placeA, packed);
    return {input, matrix, right ? kind.loadB : kind.loadA, right, kInner, wholeLines, wholeK, shareLines, stored};
}

void MatmulCall::CheckPitch(bool right) const {
    const Side side = SideOf(right);
    const Stored& stored = side.stored;
    if (stored.fractalWidth != 0 || side.input.uniform || side.loader != nullptr) return;
    if (stored.pitch * stored.bits % 8 != 0)
        core.Fail(rules::kOddCount, site, "%s's %s has rows of %lu 4-bit elements", name, stored.role, stored.pitch);
    if (core.arch == 2201 && stored.pitch > UINT16_MAX && !kind.config.intrinsicsCheck) {
        core.Report(rules::kMatmulTiling, site, "%s's %s has rows of %lu elements; past 65535 it needs intrinsicsCheck",
                    name, stored.role, stored.pitch);
    }
}

Bytes MatmulCall::Read(const Stored& stored, uint64_t offsetBytes, const Footprint& footprint) const {
    const MatrixPlace& place = stored.place;
    const OpkilnMemory memory = MemoryOf(place);
    Bytes read;
    size_t used;
    {
        Instruction step(core, name, memory == OPKILN_MEMORY_L1 ? Pipe::MTE1 : Pipe::MTE2, site);
        LocalRef local = place.IsLocal() ? Rebased(place.local, caller, core) : LocalRef();
        if (memory == OPKILN_MEMORY_UB && &caller != &core) local = step.CrossTo(caller, local);
        local = From(local, offsetBytes);
        const Operand& source = place.IsLocal() ? step.Read(stored.role, local, footprint, 1)
                                                : step.Read(stored.role, From(place.global, offsetBytes), footprint, 1);
        read = {source.data, source.undefined};
        used = core.scratchUsed;
    }
    core.scratchUsed = used;
    // What is not packed is the kernel's own memory, and later steps work in place.
    if (footprint.contiguous)
        read.data = static_cast<uint8_t*>(std::memcpy(core.Scratch(footprint.bytes), read.data, footprint.bytes));
    return read;
}

// Packed, each row in whole bytes.
Bytes MatmulCall::ReadRows(const Stored& stored, Range rows, Range columns) const {
    const auto bytes = [&](uint64_t elements) { return CeilDivide(elements * stored.bits, 8); };
    const uint64_t rowBytes = bytes(columns.count), width = stored.fractalWidth;
    if (width == 0) {
        return Read(stored, bytes(stored.offset + rows.first * stored.pitch + columns.first),
                    Footprint::Rows(rows.count, rowBytes, bytes(stored.pitch)));
    }
    const uint64_t first = columns.first / width, skipped = bytes(columns.first % width), each = bytes(width);
    const uint64_t count = CeilDivide(skipped + rowBytes, each);
    const Bytes fractals = Read(stored, bytes(stored.offset) + (first * stored.pitch + rows.first) * each,
                                Footprint::Rows(count, rows.count * each, stored.pitch * each));
    const Bytes packed = ScratchLike(core, fractals, rows.count * rowBytes);
    MoveBoth(packed, fractals, [&](uint8_t* to, const uint8_t* from) {
        for (uint64_t at = 0, skip = skipped, taken; at < rowBytes; at += taken, skip = 0, from += rows.count * each)
            CopyRows(to + at, rowBytes, from + skip, each, rows.count, taken = std::min(each - skip, rowBytes - at));
    });
    return packed;
}

// The kernel's function puts a base block in L1, as fractals.
Bytes MatmulCall::LoadByCallback(const Side& side, Range lines, Range k) const {
    const uint64_t base = side.right ? baseN : baseM, perBlock = 8 * kBlockBytes / side.stored.bits;
    const uint64_t side16 = std::max(perBlock, kFractalRows);
    const uint64_t bytes = CeilTo(base, side16) * CeilTo(baseK, side16) * side.stored.bits / 8;
    const MatrixPlace block{{}, TopOf(Position::A1, bytes)};
    const int along[] = {static_cast<int>(lines.first / base), static_cast<int>(k.first / baseK)};
    const int counts[] = {static_cast<int>(lines.count), static_cast<int>(k.count)};
    PipeBarrier(Pipe::All, site);
    side.loader(block.local, side.input.data.global.data, along[side.right], along[!side.right], counts[side.right],
                counts[!side.right], state.userInfo, state.userData);
    PipeBarrier(Pipe::All, site);
    const uint64_t rows = side.kInner ? lines.count : k.count, columns = side.kInner ? k.count : lines.count;
    const MatrixPlace asCallerHasIt{{}, Rebased(block.local, core, caller)};
    return ReadRows({side.stored.role, asCallerHasIt, side.stored.bits, 0,
                     CeilTo(rows, side.kInner ? kFractalRows : side16), perBlock},
                    {0, rows}, {0, columns});
}

MatmulCall::Wide MatmulCall::ReadWide(const Side& side, Range lines, Range k) const {
    const DType dtype = side.matrix.dtype;
    auto* const undefined = static_cast<uint8_t*>(std::memset(core.Scratch(lines.count), 0, lines.count));
    if (side.input.uniform) {
        auto* const values = reinterpret_cast<uint32_t*>(core.Scratch(4 * lines.count * k.count));
        Widen(dtype, static_cast<uint8_t*>(std::memcpy(core.Scratch(8), &side.input.value.bits, 8)), 1, values);
        std::fill_n(values, lines.count * k.count, values[0]);
        return {reinterpret_cast<uint8_t*>(values), true, k.count, undefined};
    }
    const Range kept = side.matrix.sparse ? Range{k.first / 2, CeilDivide(k.count, 2)} : k;
    const Range rows = side.kInner ? lines : kept, columns = side.kInner ? kept : lines;
    const Bytes packed = side.loader != nullptr ? LoadByCallback(side, lines, k) : ReadRows(side.stored, rows, columns);
    const uint64_t stride = CeilTo(columns.count, BitsOf(dtype) == 4 ? 2 : 1);
    const Bytes wide = Widened(core, dtype, packed, rows.count * stride);
    for (uint64_t row = 0; wide.undefined != nullptr && row < rows.count; ++row) {
        for (uint64_t column = 0; column < columns.count; ++column)
            undefined[side.kInner ? row : column] |= !AllZero(wide.undefined + 4 * (row * stride + column), 4);
    }
    if (state.hf32 && dtype == DType::F32) {
        RoundToHf32(reinterpret_cast<float*>(wide.data), rows.count * stride, core.arch,
                    state.hf32TiesAway ? Ties::AwayFromZero : Ties::ToEven);
    }
    return {wide.data, side.kInner, stride, undefined};
}

// Scales are stored in pairs along K, so a pair is read as one element.
void MatmulCall::Scale(const Side& side, Range lines, Range k, Wide& wide) const {
    const MatrixPlace& place = side.input.scales;
    const bool fractal = side.matrix.scaleFormat == CubeFormat::NZ, local = place.IsLocal();
    const bool kInner = !fractal && side.input.scalesTransposed == side.right;
    const uint64_t allPairs = CeilDivide(local ? shareK : side.wholeK, 2 * kElementsPerScale);
    const uint64_t inner = kInner ? allPairs : local ? side.shareLines : side.wholeLines;
    const Stored stored{
        side.right ? "scaleB" : "scaleA", place, 16, 0, fractal ? allPairs : CeilTo(inner, local ? kBlockBytes / 2 : 1),
        fractal ? kFractalRows : 0};
    const Range pairs{k.first / (2 * kElementsPerScale), CeilDivide(k.count, 2 * kElementsPerScale)};
    const Bytes read = kInner ? ReadRows(stored, lines, pairs) : ReadRows(stored, pairs, lines);
    const auto* const scales =
        reinterpret_cast<float*>(Widened(core, DType::E8M0, {read.data, nullptr}, 2 * pairs.count * lines.count).data);
    auto* const ofLines = reinterpret_cast<float*>(core.Scratch(4 * lines.count));
    auto* const values = reinterpret_cast<float*>(wide.data);
    for (uint64_t group = 0; group * kElementsPerScale < k.count; ++group) {
        for (uint64_t line = 0; line < lines.count; ++line) {
            const uint64_t at =
                2 * (kInner ? line * pairs.count + group / 2 : group / 2 * lines.count + line) + group % 2;
            ofLines[line] = scales[at];
            if (read.undefined != nullptr) wide.undefined[line] |= read.undefined[at];
        }
        const uint64_t first = group * kElementsPerScale, end = std::min(first + kElementsPerScale, k.count);
        for (uint64_t line = 0; wide.kInner && line < lines.count; ++line)
            for (uint64_t at = first; at < end; ++at) values[line * wide.stride + at] *= ofLines[line];
        for (uint64_t at = first; !wide.kInner && at < end; ++at)
            for (uint64_t line = 0; line < lines.count; ++line) values[at * wide.stride + line] *= ofLines[line];
    }
}

void MatmulCall::Spread(Range lines, Range k, Wide& wide) const {
    const Range bytes{k.first / kIndexSpan, CeilDivide(k.count, kIndexSpan)};
    const uint64_t height = CeilTo(static_cast<uint64_t>(tiling.N), kFractalRows), stride = bytes.count * kIndexSpan;
    const Bytes indices = ReadRows({"the sparse index", state.indices, 8, 0, height, 8}, lines, bytes);
    auto* const spread =
        static_cast<int32_t*>(std::memset(core.Scratch(4 * lines.count * stride), 0, 4 * lines.count * stride));
    for (uint64_t line = 0; line < lines.count; ++line) {
        SpreadPairs(reinterpret_cast<int32_t*>(wide.data) + line * wide.stride, indices.data + line * bytes.count,
                    CeilDivide(k.count, 2), spread + line * stride);
        if (indices.undefined != nullptr)
            wide.undefined[line] |= !AllZero(indices.undefined + line * bytes.count, bytes.count);
    }
    wide.data = reinterpret_cast<uint8_t*>(spread);
    wide.stride = stride;
}

void MatmulCall::Load(bool right, Range lines, Range k) {
    Band& band = right ? workings.b : workings.a;
    // A profile should show the loads of a device, which keeps a band only if its tiling has room for all of it.
    const bool kept = core.profiled == nullptr || (right ? tiling.depthB1 : tiling.depthA1) * baseK >= shareK;
    if (kept && band.firstLine == static_cast<int64_t>(lines.first) && band.firstK == k.first) return;
    const Side side = SideOf(right);
    const uint64_t panels = CeilDivide(lines.count, kPanelColumns);
    // The extra row keeps lines of a power of two apart in the host's caches.
    const uint64_t rowsEach = (right ? k.count : CeilDivide(k.count, kPanelColumns)) + 1;
    band.values.resize((right ? panels : lines.count) * rowsEach);
    band.stride = rowsEach * kPanelColumns;
    band.undefined.assign(lines.count, 0);
    band.firstLine = static_cast<int64_t>(lines.first);
    band.firstK = k.first;
    if (right && lines.count % kPanelColumns != 0)
        std::fill(band.values.end() - rowsEach, band.values.end(), PanelRow{});
    constexpr uint64_t kElementsAtOnce = 1 << 16;
    const uint64_t step = side.loader != nullptr ? baseK : CeilTo(kElementsAtOnce / lines.count, 2 * kElementsPerScale);
    for (uint64_t done = 0; done < k.count; done += step) {
        const ScratchScope scope{core};
        const Range piece{k.first + done, std::min(step, k.count - done)};
        Wide wide = ReadWide(side, lines, piece);
        if (side.matrix.scaled) Scale(side, lines, piece, wide);
        if (side.matrix.sparse) Spread(lines, piece, wide);
        for (uint64_t line = 0; line < lines.count; ++line) band.undefined[line] |= wide.undefined[line];
        const uint64_t from = 4 * wide.stride, to = 4 * band.stride;
        if (!right) {
            wide.kInner ? CopyRows(band.Data() + 4 * done, to, wide.data, from, lines.count, 4 * piece.count)
                        : TransposeElements(band.Data() + 4 * done, to, wide.data, from, piece.count, lines.count, 32);
        }
        for (uint64_t line = 0; right && line < lines.count; line += kPanelColumns) {
            uint8_t* const panel = band.Data() + line / kPanelColumns * to + done * kResultRowBytes;
            const uint64_t width = std::min(kPanelColumns, lines.count - line);
            wide.kInner
                ? TransposeElements(panel, kResultRowBytes, wide.data + line * from, from, width, piece.count, 32)
                : CopyRows(panel, kResultRowBytes, wide.data + 4 * line, from, piece.count, 4 * width);
        }
    }
}

}  // namespace opkiln::sim
