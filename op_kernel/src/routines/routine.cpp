#include "routines/routine.h"

#include "instructions/control.h"
#include "instructions/lanes.h"
#include "instructions/places.h"

namespace opkiln::sim {
namespace {

// More than any on-chip memory holds, and small enough that products of two stay in range.
constexpr int64_t kMaxLength = 1 << 24;

}  // namespace

Routine::Routine(const RoutineCall& call) : Instruction(call.name, Pipe::V, call.site), call_(call) {
    // Like a call with a count, it leaves the mask register full.
    Lanes::Resolve(*this, LaneRequest::First(0), 32);
}

uint64_t Routine::RequireCount(const char* parameter, int64_t count, int64_t least) const {
    RequireRange(parameter, count, least, kMaxLength);
    return static_cast<uint64_t>(count);
}

void Routine::RequireMultiple(const char* parameter, uint64_t value, uint64_t unit) const {
    if (value % unit != 0)
        core.Fail(rules::kRaggedShape, site, "%s's %s is %lu; it must be a multiple of %lu", name, parameter, value,
                  unit);
}

void Routine::RequireRows(const PaddedRows& shape, DType dtype) const {
    RequireMultiple("padded row length", shape.columns, PerBlock(dtype));
    RequireRange("row length", static_cast<int64_t>(shape.used), 1, static_cast<int64_t>(shape.columns));
}

Footprint Routine::FootprintOf(const char* role, TensorRef tensor, Grid grid) const {
    if (std::max({grid.rows, grid.columns, grid.stride}) > kMaxLength) {
        core.Fail(rules::kLocalBounds, site, "%s's %s is to have %lu rows of %lu elements, and it has %ld bytes", name,
                  role, grid.rows, grid.stride, tensor->bytes);
    }
    const uint64_t bits = BitsOf(tensor->dtype);
    return Footprint::Rows(grid.rows, (grid.columns * bits + 7) / 8, grid.stride * bits / 8);
}

uint8_t* Routine::Zeros(uint64_t bytes) { return static_cast<uint8_t*>(std::memset(core.Scratch(bytes), 0, bytes)); }

Packed Routine::Source(const char* role, TensorRef tensor, Grid grid, uint32_t alignment) {
    if (!tensor) return {};
    const Operand& source = Read(role, *tensor.ref, FootprintOf(role, tensor, grid), alignment);
    const uint64_t bytes = source.footprint.bytes;
    largestBytes_ = std::max(largestBytes_, bytes);
    // Consume may overwrite it.
    void* const data = call_.reusesSource ? std::memcpy(core.Scratch(bytes), source.data, bytes) : source.data;
    return {static_cast<uint8_t*>(data), source.undefined, tensor->dtype, grid.Count()};
}

Packed Routine::Source(const char* role, const Argument& argument, Grid grid) {
    if (!argument.single) return Source(role, argument.tensor, grid);
    Scalar scalar = argument.scalar;
    const Packed one = argument.tensor ? Source(role, argument.tensor, Grid::Flat(1), 1)
                                       : Packed{reinterpret_cast<uint8_t*>(&scalar.bits), nullptr, argument.dtype, 1};
    const Packed all = SparePacked(one.dtype, grid.Count(), one.undefined != nullptr);
    ForEachPlane(all, one, [&](uint8_t* to, const uint8_t* from) { FillLanes(all.dtype, to, from, all.count); });
    return all;
}

Packed Routine::Target(const char* role, TensorRef tensor, Grid grid, Overlap overlap, uint32_t alignment) {
    if (!tensor) return {};
    const Operand& result = Write(role, *tensor.ref, FootprintOf(role, tensor, grid), overlap, alignment);
    largestBytes_ = std::max(largestBytes_, result.footprint.bytes);
    results_[resultCount_++] = {&result, {result.data, result.undefined, tensor->dtype, grid.Count()}, {}, {}};
    return results_[resultCount_ - 1].packed;
}

Packed Routine::SparePacked(DType dtype, uint64_t count, bool withUndefined) {
    const uint64_t bytes = count * BytesOf(dtype);
    return {core.Scratch(bytes), withUndefined ? Zeros(bytes) : nullptr, dtype, count};
}

void Routine::FeedLanes(const Packed& result, std::initializer_list<Packed> sources) {
    if (result.undefined == nullptr) return;
    uint8_t* const flags = Zeros(result.count);
    for (const Packed& source : sources) FlagNonZero(flags, source.dtype, source.undefined, result.count);
    MakeUndefined(result, flags);
}

void Routine::Choose(const Packed& result, const Packed& condition, const Packed& ifSet, const Packed& otherwise) {
    const uint64_t count = result.count;
    uint8_t* const flags = Zeros(count);
    FlagNonZero(flags, condition.dtype, condition.data, count);
    const auto choose = [&](uint8_t* to, const uint8_t* first, const uint8_t* second) {
        WithWidthOf(result.dtype, [=](auto zero) {
            using Element = decltype(zero);
            for (uint64_t i = 0; i < count; ++i) {
                const Element a = reinterpret_cast<const Element*>(first)[i],
                              b = reinterpret_cast<const Element*>(second)[i];
                reinterpret_cast<Element*>(to)[i] = b ^ ((a ^ b) & -Element{flags[i]});
            }
        });
    };
    choose(result.data, ifSet.data, otherwise.data);
    if (result.undefined == nullptr) return;
    // The result's undefined bits start as zeros.
    const auto planeOf = [&](const Packed& source) { return source.undefined ? source.undefined : result.undefined; };
    choose(result.undefined, planeOf(ifSet), planeOf(otherwise));
    FeedLanes(result, {condition});
}

void Routine::Saturate(const Packed& result) const {
    if (result) SaturateConverted(core, result.dtype, result.data, result.count * BytesOf(result.dtype));
}

void Routine::Consume(const char* role, TensorRef tensor, Grid grid) {
    if (call_.reusesSource && tensor) Spoil(role, *tensor.ref, FootprintOf(role, tensor, grid), Overlap::Checked);
}

void Routine::UseTemporary(temporary::Size need) {
    // Arch 3510 has registers for what it would keep there.
    if (need.most == 0 || (!call_.temporary && core.arch == 3510)) return;
    const LocalMemory& memory = core.memory;
    const bool hasPipe = !core.buffers.pools.empty();
    const uint64_t taken =
        hasPipe ? core.buffers.pools.front().next[OPKILN_MEMORY_UB] : memory.Claimed(OPKILN_MEMORY_UB);
    const uint64_t room =
        call_.temporary
            ? temporary::RoundUp(static_cast<uint64_t>(std::max<int64_t>(call_.temporary->bytes, 0)), kBlockBytes)
            : (hasPipe ? core.buffers.pools.front().end[OPKILN_MEMORY_UB] : memory.Capacity(OPKILN_MEMORY_UB)) - taken;
    if (room < need.least) {
        core.Report(rules::kTemporarySize, site, "%s needs %lu bytes of temporary space, and %s has %lu", name,
                    need.least, call_.temporary ? "its sharedTmpBuffer" : "the unused part of UB", room);
    }
    const uint64_t bytes = std::min(room, need.most);
    // Among tensors that were placed by address, nothing says where a device would put it.
    if (bytes == 0 || (!call_.temporary && !hasPipe)) return;
    if (!call_.temporary) unused_ = PlaceLocal(Position::VECCALC, taken, bytes, site);
    const LocalRef& space = call_.temporary ? *call_.temporary.ref : unused_;
    for (int i = 0; i < resultCount_; ++i) {
        if (Reaches(space, bytes, *results_[i].operand))
            core.Report(rules::kOverlap, site, "%s's temporary space shares memory with %s", name,
                        results_[i].operand->role);
    }
    Spoil("temporary space", space, Footprint::Contiguous(bytes), Overlap::Never);
}

void Routine::Finish(temporary::Size need) {
    // However much temporary space it has, that is no work.
    Performs(Work::Repeats, CeilDivide(largestBytes_, kRepeatBytes));
    UseTemporary(need);
    for (const Pending* result = results_; result != results_ + resultCount_; ++result) {
        if (result->words) Pack(result->packed, result->words);
        if (!result->reals) continue;
        Pack(result->packed, result->reals);
        Saturate(result->packed);
    }
    Retire();
}

}  // namespace opkiln::sim
