// A Matmul's base blocks: their order and their sums.
#include "matmul/call.h"

namespace opkiln::sim {
namespace {

uint64_t Length(int32_t field) { return static_cast<uint64_t>(std::max(field, 0)); }

}  // namespace

Workings& WorkingsOf(Core& cube, const MatmulState& state) {
    std::shared_ptr<MatmulStore>& store = cube.cubeRegisters.matmul;
    if (store == nullptr) store = std::make_shared<MatmulStore>();
    return store->byObject[&state];
}

MatmulCall::MatmulCall(MatmulState& object, Core& cube, Core& asker, const char* call, Site at)
    : state(object),
      workings(WorkingsOf(cube, object)),
      kind(*object.kind),
      tiling(object.tiling),
      core(cube),
      caller(asker),
      name(call),
      site(at),
      accumulator(AccumulatorOf(kind.a.dtype)),
      baseM(Length(tiling.baseM)),
      baseN(Length(tiling.baseN)),
      baseK(Length(tiling.baseK)),
      shareM(Length(tiling.singleCoreM)),
      shareN(Length(tiling.singleCoreN)),
      shareK(Length(tiling.singleCoreK)) {}

int64_t MatmulCall::BlockCount() const {
    return static_cast<int64_t>(CeilDivide(shareM, baseM) * CeilDivide(shareN, baseN) *
                                (kind.config.isPartialOutput ? CeilDivide(shareK, baseK) : 1));
}

// A device's pipes overlap here, a base block apart.
void MatmulCall::Follow(Pipe pipe, Pipe leader) const {
    if (core.checks) core.order.Acquire(pipe, core.order.Release(leader));
    if (core.profiled != nullptr) profiling::Trail(core, pipe, leader);
}

void MatmulCall::ClearSums() {
    // Fractals of bytes are two panels wide.
    workings.sums.assign(CeilTo(baseN, 2 * kPanelColumns) / kPanelColumns * baseM, PanelRow{});
    workings.undefinedRows.assign(baseM, 0);
    workings.undefinedColumns.assign(baseN, 0);
}

void MatmulCall::StartSums() {
    const Block& block = workings.block;
    ClearSums();
    if (!state.bias.IsSet() || block.firstK != 0) return;
    const ScratchScope scope{core};
    const DType dtype = kind.bias.dtype;
    const Bytes bias = Widened(
        core, dtype, ReadRows({"bias", state.bias, BitsOf(dtype), firstBias, 0, 0}, {0, 1}, {block.column, block.n}),
        block.n);
    for (uint64_t column = 0; column < block.n; column += kPanelColumns) {
        CopyRows(workings.sums[column / kPanelColumns * baseM].bytes, kResultRowBytes, bias.data + 4 * column, 0,
                 block.m, 4 * std::min(kPanelColumns, block.n - column));
    }
    for (uint64_t column = 0; bias.undefined != nullptr && column < block.n; ++column)
        workings.undefinedColumns[column] = !AllZero(bias.undefined + 4 * column, 4);
}

void MatmulCall::ResumeSums(const LocalRef& l0c) {
    const Block& block = workings.block;
    ClearSums();
    const Instruction call(core, name, Pipe::M, site);
    RequirePlace(call, "localCmatrix", l0c, {OPKILN_MEMORY_L0C});
    const uint64_t panels = CeilDivide(block.n, kPanelColumns), each = CeilTo(block.m, kFractalRows) * kResultRowBytes;
    KeepInOrder(core, Pipe::M);
    const Bytes held = ReadStep(call, "localCmatrix", Rebased(l0c, caller, core), Footprint::Contiguous(panels * each));
    CopyRows(workings.sums.front().bytes, baseM * kResultRowBytes, held.data, each, panels, block.m * kResultRowBytes);
    // Undefined sums are kept by whole columns, and the rest by their rows.
    for (uint64_t column = 0; held.undefined != nullptr && column < block.n; ++column) {
        const uint8_t* const top = held.undefined + column / kPanelColumns * each + column % kPanelColumns * 4;
        const auto undefined = [&](uint64_t row) { return !AllZero(top + row * kResultRowBytes, 4); };
        bool whole = true;
        for (uint64_t row = 0; row < block.m; ++row) whole &= undefined(row);
        workings.undefinedColumns[column] = whole;
        for (uint64_t row = 0; !whole && row < block.m; ++row) workings.undefinedRows[row] |= undefined(row);
    }
}

void MatmulCall::Compute(int64_t index, bool partialSum, const LocalRef* l0c) {
    Core::Enter(site);
    if (index == 0) workings.a.firstLine = workings.b.firstLine = -1;
    const bool partial = kind.config.isPartialOutput;
    const uint64_t down = CeilDivide(shareM, baseM), across = CeilDivide(shareN, baseN);
    const uint64_t deep = partial ? CeilDivide(shareK, baseK) : 1, place = static_cast<uint64_t>(index) / deep;
    const uint64_t i = tiling.iterateOrder == 0 ? place % down : place / across;
    const uint64_t j = tiling.iterateOrder == 0 ? place / down : place % across;
    const uint64_t firstK = static_cast<uint64_t>(index) % deep * baseK;
    const Block block =
        workings.block = {i * baseM,
                          j * baseN,
                          std::min(baseM, shareM - i * baseM),
                          std::min(baseN, shareN - j * baseN),
                          firstK,
                          partial ? std::min(firstK + baseK, shareK) : shareK,
                          kind.shape == MatmulShape::Upper ? i > j : kind.shape == MatmulShape::Lower && i < j};
    if (block.skipped) return;
    if (partialSum && l0c != nullptr) ResumeSums(*l0c);
    if (partialSum &&
        (down * across != 1 || workings.undefinedRows.size() != baseM || workings.undefinedColumns.size() != baseN)) {
        core.Fail(rules::kMatmulOrder, site,
                  "%s with enPartialSum needs a share of one base block, and an earlier Iterate to add to", name);
    }
    if (!partialSum) StartSums();
    // Bands stay within some megabytes, however long K is. A band of B that serves only a few rows is best used
    // while the host still has it in its cache.
    const bool thin = down == 1 && 4 * block.m <= block.n;
    const bool observed = core.profiled != nullptr || kind.loadA != nullptr || kind.loadB != nullptr;
    const uint64_t span = CeilTo(thin && !observed ? 1 << 8 : 1 << 14, baseK),
                   panels = CeilDivide(block.n, kPanelColumns);
    Band &a = workings.a, &b = workings.b;
    for (uint64_t start = block.firstK; start < block.endK; start += span) {
        const uint64_t k = std::min(span, block.endK - start);
        {
            const Instruction load(core, name, Pipe::MTE2, site);
            Load(false, {block.row, block.m}, {start, k});
            Load(true, {block.column, block.n}, {start, k});
        }
        const uint64_t rows = CeilTo(block.m, kFractalRows), columns = panels * kPanelColumns;
        const uint64_t paddedK = CeilTo(k, 8 * kBlockBytes / BitsOf(kind.a.dtype)) / (kind.b.sparse ? 2 : 1);
        {
            const Instruction move(core, name, Pipe::MTE1, site);
            Follow(Pipe::MTE1, Pipe::MTE2);
            move.Performs(Work::Bytes, (rows + columns) * paddedK * BitsOf(kind.a.dtype) / 8);
        }
        const Instruction multiply(core, name, Pipe::M, site);
        Follow(Pipe::M, Pipe::MTE1);
        multiply.Performs(Work::MultiplyAdds, rows * columns * paddedK, kind.a.dtype);
        for (uint64_t at = 0; at < k; at += baseK) {
            MultiplyAdd(accumulator, {workings.sums.data(), kPanelColumns, baseM * kPanelColumns, a.Data() + 4 * at,
                                      a.stride, b.Data() + at * kResultRowBytes, kPanelColumns, b.stride, block.m,
                                      panels, std::min(baseK, k - at)});
        }
        for (uint64_t row = 0; row < block.m; ++row) workings.undefinedRows[row] |= a.undefined[row];
        for (uint64_t column = 0; column < block.n; ++column) workings.undefinedColumns[column] |= b.undefined[column];
    }
    // The padding is zero, even beside a row of infinities.
    for (uint64_t row = 0, used = block.n % kPanelColumns; used != 0 && row < block.m; ++row)
        std::memset(workings.sums[(panels - 1) * baseM + row].bytes + 4 * used, 0, 4 * (kPanelColumns - used));
    if (accumulator == DType::F32 && core.registers.saturatesFloats)
        SaturateFloats(reinterpret_cast<float*>(workings.sums.data()), workings.sums.size() * kPanelColumns);
    // One block can take long enough for a time limit to pass.
    core.LookAtNextCall();
}

Panels MatmulCall::Sums(uint64_t n) const {
    const Block& block = workings.block;
    const std::vector<uint8_t>&rows = workings.undefinedRows, &columns = workings.undefinedColumns;
    Panels panels{{workings.sums.front().bytes, nullptr}, block.m, n, kResultRowBytes, baseM * kResultRowBytes};
    if (AllZero(rows.data(), rows.size()) && AllZero(columns.data(), columns.size())) return panels;
    const uint64_t bytes = workings.sums.size() * kResultRowBytes;
    panels.bytes.undefined = static_cast<uint8_t*>(std::memset(core.Scratch(bytes), 0, bytes));
    for (uint64_t column = 0; column < block.n; ++column) {
        uint8_t* const top =
            panels.bytes.undefined + column / kPanelColumns * panels.panelStride + column % kPanelColumns * 4;
        for (uint64_t row = 0; row < block.m; ++row)
            if (rows[row] != 0 || columns[column] != 0) std::memset(top + row * kResultRowBytes, 0xFF, 4);
    }
    return panels;
}

}  // namespace opkiln::sim
