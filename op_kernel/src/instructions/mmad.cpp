// Mmad. It computes whole fractals of the result, so the rows and columns past m and n are whatever the inputs' padding
// makes them. Only k is exact.
#include "instructions/fractals.h"
#include "instructions/matrix.h"

namespace opkiln::sim {
namespace {

// An input as accumulators. A line is a row of A or a column of B, and is stored in chunks of what was one block.
struct Input {
    uint64_t OffsetOf(uint64_t line, uint64_t chunk) const {
        return (line / kFractalRows * bandStride + chunk * chunkStride + line % kFractalRows) * chunkLength;
    }

    Bytes wide;
    uint64_t lines;
    uint64_t chunkLength;
    uint64_t bandStride;  // from 16 lines to the next, in chunks
    uint64_t chunkStride;
    uint8_t* undefinedLines = nullptr;
};

// `bandStride` is 0 if the fractals of one chunk are neighbours, and else the fractals from one band to the next.
Input ReadInput(const Instruction& call, const char* role, const LocalRef& tensor, uint64_t lines, uint64_t k,
                uint64_t bandStride) {
    const uint32_t bits = BitsOf(tensor.dtype);
    const uint64_t length = 8 * kBlockBytes / bits, chunks = CeilDivide(k, length);
    const Footprint footprint =
        bandStride == 0 ? Footprint::Contiguous(lines * chunks * kBlockBytes)
                        : Footprint::Rows(lines / kFractalRows, chunks * kFractalBytes, bandStride * kFractalBytes);
    const Bytes wide =
        Widened(call.core, tensor.dtype, ReadStep(call, role, tensor, footprint), footprint.bytes * 8 / bits);
    Input input{wide, lines, length, bandStride == 0 ? kFractalRows : chunks * kFractalRows,
                bandStride == 0 ? lines : kFractalRows};
    if (call.core.checks) input.undefinedLines = static_cast<uint8_t*>(std::memset(call.core.Scratch(lines), 0, lines));
    for (uint64_t line = 0; wide.undefined != nullptr && line < lines; ++line) {
        for (uint64_t chunk = 0; chunk < chunks && input.undefinedLines[line] == 0; ++chunk)
            input.undefinedLines[line] =
                !AllZero(wide.undefined + 4 * input.OffsetOf(line, chunk), 4 * std::min(length, k - chunk * length));
    }
    return input;
}

// Each 16 lines have a block of scales for every 64 of k: two for each line.
void ApplyScales(const Instruction& call, const char* role, const LocalRef& tensor, Input& input, uint64_t k) {
    const uint64_t pairs = k / (2 * kElementsPerScale), count = CeilTo(input.lines, kFractalRows) * pairs * 2;
    const Bytes read = ReadStep(call, role, AnnexOf(call.core, tensor, kScaleRatio), Footprint::Contiguous(count));
    const auto* const scales =
        reinterpret_cast<const float*>(Widened(call.core, DType::E8M0, {read.data, nullptr}, count).data);
    for (uint64_t line = 0; line < input.lines; ++line) {
        for (uint64_t group = 0; group < 2 * pairs; ++group) {
            const uint64_t index =
                ((line / kFractalRows * pairs + group / 2) * kFractalRows + line % kFractalRows) * 2 + group % 2;
            const uint64_t first = group * kElementsPerScale;
            float* const values = reinterpret_cast<float*>(input.wide.data) +
                                  input.OffsetOf(line, first / input.chunkLength) + first % input.chunkLength;
            const float scale = scales[index];
            for (uint64_t i = 0; i < kElementsPerScale; ++i) values[i] *= scale;
            if (read.undefined != nullptr) input.undefinedLines[line] |= read.undefined[index];
        }
    }
}

void Spread(const Instruction& call, const LocalRef& tensor, Input& input, uint64_t denseK) {
    const uint64_t count = input.lines * CeilTo(denseK, input.chunkLength);
    const Bytes indices =
        ReadStep(call, "indices", AnnexOf(call.core, tensor, kIndexRatio), Footprint::Contiguous(count / kIndexRatio));
    auto* const spread = static_cast<int32_t*>(std::memset(call.core.Scratch(8 * count), 0, 8 * count));
    SpreadPairs(reinterpret_cast<const int32_t*>(input.wide.data), indices.data, count, spread);
    for (uint64_t at = 0; indices.undefined != nullptr && at < count; ++at) {
        const uint64_t chunk = at / input.chunkLength;
        const bool used = chunk / input.lines * input.chunkLength + at % input.chunkLength < denseK;
        if (used && (indices.undefined[at / 4] >> at % 4 * 2 & 3) != 0) input.undefinedLines[chunk % input.lines] = 1;
    }
    input.wide = {reinterpret_cast<uint8_t*>(spread), nullptr};
    input.chunkLength *= 2;
}

// A row by row, and B in panels. Both have `stride` elements along k.
uint8_t* Arrange(Core& core, const Input& input, uint64_t k, uint64_t stride, bool panels) {
    uint8_t* const arranged = core.Scratch(4 * input.lines * stride);
    const uint64_t length = input.chunkLength;
    for (uint64_t line = 0; line < input.lines; line += kFractalRows) {
        for (uint64_t first = 0; first < k; first += length) {
            const uint8_t* const from = input.wide.data + 4 * input.OffsetOf(line, first / length);
            uint8_t* const to = arranged + 4 * (line * stride + first * (panels ? kPanelColumns : 1));
            panels ? TransposeElements(to, kResultRowBytes, from, 4 * length, kFractalRows, length, 32)
                   : CopyRows(to, 4 * stride, from, 4 * length, std::min(kFractalRows, input.lines), 4 * length);
        }
    }
    const CubeRegisters& modes = core.cubeRegisters;
    const bool wasFloat = length == kBlockBytes / sizeof(float);
    if (modes.hf32 && wasFloat)
        RoundToHf32(reinterpret_cast<float*>(arranged), input.lines * stride, core.arch,
                    modes.hf32TiesTowardZero ? Ties::TowardZero : Ties::ToEven);
    return arranged;
}

// What the products are added to, with room for undefined bits if `undefined`.
Bytes StartResult(const Instruction& call, const LocalRef& c, const LocalRef* bias, const MmadParams& params,
                  uint64_t rows, uint64_t bytes, bool undefined) {
    Core& core = call.core;
    // Without a tensor, the table is read from its start.
    LocalRef table = bias != nullptr ? *bias : c;
    if (bias == nullptr && params.cmatrixSource)
        table = PlaceLocal(Position::C2, 0, core.memory.Capacity(OPKILN_MEMORY_BT), call.site);
    const bool fromTable = MemoryOf(table.position) == OPKILN_MEMORY_BT;
    const bool zeros = params.cmatrixInitVal && (bias != nullptr || !params.isBias);
    const uint64_t biasBytes = 4 * uint64_t{params.n};
    const Bytes start = zeros ? Bytes{}
                              : ReadStep(call, bias != nullptr || fromTable ? "bias" : "dst", table,
                                         Footprint::Contiguous(fromTable ? biasBytes : bytes));
    const auto cleared = [&] { return static_cast<uint8_t*>(std::memset(core.Scratch(bytes), 0, bytes)); };
    const Bytes result{zeros || fromTable ? cleared() : core.Scratch(bytes),
                       undefined || start.undefined != nullptr ? cleared() : nullptr};
    if (zeros) return result;
    MoveBoth(result, start, [&](uint8_t* to, const uint8_t* from) {
        if (!fromTable) return void(std::memcpy(to, from, bytes));
        for (uint64_t at = 0; at < biasBytes; at += kResultRowBytes)
            CopyRows(to + at * rows, kResultRowBytes, from + at, 0, rows, std::min(kResultRowBytes, biasBytes - at));
    });
    return result;
}

void MarkUndefined(uint8_t* result, uint64_t rows, const Input& a, const Input& b) {
    for (uint64_t panel = 0; panel < b.lines; panel += kPanelColumns) {
        for (uint64_t row = 0; row < rows; ++row) {
            for (uint64_t column = panel; column < panel + kPanelColumns; ++column, result += 4) {
                if (row >= a.lines || a.undefinedLines[row] != 0 || b.undefinedLines[column] != 0)
                    std::memset(result, 0xFF, 4);
            }
        }
    }
}

}  // namespace

void Mmad(ProductForm form, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
          const MmadParams& params, Site site) {
    static constexpr const char* kNames[] = {"Mmad", "MmadWithSparse", "MmadMx"};
    const Instruction call(kNames[static_cast<int>(form)], Pipe::M, site);
    Core& core = call.core;
    if (!call.IsFor(CoreKind::Cube)) return;
    RequireProductTypes(call, form, c.dtype, a.dtype, b.dtype);
    RequirePlace(call, "dst", c, {OPKILN_MEMORY_L0C});
    RequirePlace(call, "fm", a, {OPKILN_MEMORY_L0A});
    RequirePlace(call, "filter", b, {OPKILN_MEMORY_L0B});
    if (bias != nullptr) RequirePlace(call, "bias", *bias, {OPKILN_MEMORY_BT, OPKILN_MEMORY_L0C});
    call.RequireRange("m", params.m, 0, 4095);
    call.RequireRange("n", params.n, 0, 4095);
    call.RequireRange("k", params.k, 0, 4095);
    const uint64_t k = params.k, rows = CeilTo(params.m, kFractalRows), columns = CeilTo(params.n, kPanelColumns);
    if (rows * columns * k == 0) return;
    if (form == ProductForm::Scaled && k % (2 * kElementsPerScale) != 0)
        core.Fail(rules::kOffFractal, site, "MmadMx's k is %lu; it must be a multiple of 64", k);

    // A single row is a plain vector. Arch 2201 keeps A's fractals row after row, and arch 3510 in columns.
    const bool sparse = form == ProductForm::Sparse;
    const bool vector = params.m == 1 && !sparse && (core.arch == 2201 || !params.disableGemv);
    const uint64_t perBlock = 8 * kBlockBytes / BitsOf(a.dtype);
    const uint64_t paddedK =
        CeilTo(k, sparse || (params.kDirectionAlign && a.dtype == DType::F32) ? 2 * perBlock : perBlock);
    // HF32 goes at half the speed of 16-bit floats.
    const bool hf32 = a.dtype == DType::F32 && core.cubeRegisters.hf32;
    const uint64_t depth = sparse ? paddedK / 2 : hf32 ? 2 * paddedK : paddedK;
    call.Performs(Work::MultiplyAdds, rows * columns * depth, hf32 ? DType::F16 : a.dtype);
    Input left = ReadInput(call, "fm", a, vector ? 1 : rows, k, vector || core.arch != 2201 ? 0 : paddedK / perBlock);
    Input right = ReadInput(call, "filter", b, columns, sparse ? CeilDivide(k, 2) : k, 0);
    if (sparse) Spread(call, b, right, CeilDivide(k, 2));
    if (form == ProductForm::Scaled) {
        ApplyScales(call, "fm's scales", a, left, k);
        ApplyScales(call, "filter's scales", b, right, k);
    }

    const Footprint footprint = Footprint::Contiguous(4 * rows * columns);
    PassUnitFlags(call, params.unitFlag, c, footprint);
    const bool undefined = core.checks && (vector || !AllZero(left.undefinedLines, left.lines) ||
                                           !AllZero(right.undefinedLines, right.lines));
    const Bytes result = StartResult(call, c, bias, params, rows, footprint.bytes, undefined);
    if (undefined) MarkUndefined(result.undefined, rows, left, right);
    MultiplyAdd(c.dtype, {result.data, kPanelColumns, rows * kPanelColumns, Arrange(core, left, k, paddedK, false),
                          paddedK, Arrange(core, right, k, paddedK, true), kPanelColumns, paddedK * kPanelColumns,
                          left.lines, columns / kPanelColumns, k});
    if (c.dtype == DType::F32 && core.registers.saturatesFloats)
        SaturateFloats(reinterpret_cast<float*>(result.data), rows * columns);
    WriteStep(call, c, footprint, result);
    ReleaseUnitFlags(call, params.unitFlag);
    // The hardware keeps a product of this many fractals ahead of the next.
    constexpr uint64_t kFewestOrdered = 10;
    if (rows * columns >= kFewestOrdered * kFractalRows * kPanelColumns)
        core.order.Acquire(Pipe::M, core.order.Release(Pipe::M));
}

void SetHf32(bool on, Site site) { Core::Enter(site).cubeRegisters.hf32 = on; }
void SetHf32Ties(bool towardZero, Site site) { Core::Enter(site).cubeRegisters.hf32TiesTowardZero = towardZero; }

}  // namespace opkiln::sim
