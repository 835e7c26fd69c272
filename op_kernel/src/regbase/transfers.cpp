// Loads and stores of neighbouring bytes, and of blocks.
#include "regbase/elements.h"

namespace opkiln::sim::reg {
namespace {

constexpr uint32_t kMaskBytes = kRegisterBytes / 8;

enum class Pattern : uint8_t { Plain, Single, Doubled, Halved, Spaced, Blocks, Dealt };

struct Distribution {
    Pattern pattern;
    uint32_t laneBytes;  // 0: those of the register's type
    uint32_t bytes;      // in memory
};

// In the order of LoadDist and of StoreDist.
constexpr Distribution kLoads[] = {{Pattern::Plain, 0, 256},   {Pattern::Single, 1, 1},   {Pattern::Single, 2, 2},
                                   {Pattern::Single, 4, 4},    {Pattern::Single, 32, 32}, {Pattern::Doubled, 1, 128},
                                   {Pattern::Doubled, 2, 128}, {Pattern::Halved, 1, 512}, {Pattern::Halved, 2, 512},
                                   {Pattern::Spaced, 1, 128},  {Pattern::Spaced, 2, 128}, {Pattern::Spaced, 4, 128},
                                   {Pattern::Spaced, 1, 64},   {Pattern::Blocks, 2, 16},  {Pattern::Blocks, 4, 32},
                                   {Pattern::Dealt, 1, 512},   {Pattern::Dealt, 2, 512},  {Pattern::Dealt, 4, 512}};
constexpr Distribution kStores[] = {{Pattern::Plain, 0, 256},  {Pattern::Plain, 1, 256},  {Pattern::Plain, 2, 256},
                                    {Pattern::Plain, 4, 256},  {Pattern::Single, 1, 1},   {Pattern::Single, 2, 2},
                                    {Pattern::Single, 4, 4},   {Pattern::Spaced, 1, 128}, {Pattern::Spaced, 2, 128},
                                    {Pattern::Spaced, 4, 128}, {Pattern::Spaced, 1, 64},  {Pattern::Dealt, 1, 512},
                                    {Pattern::Dealt, 2, 512},  {Pattern::Dealt, 4, 512}};

const uint8_t* Past(const void* address, uint64_t bytes) { return static_cast<const uint8_t*>(address) + bytes; }
uint8_t* Past(void* address, uint64_t bytes) { return static_cast<uint8_t*>(address) + bytes; }

Value Fetch(Unit& unit, const Transfer& transfer, const void* address, uint32_t bytes, uint32_t alignment) {
    unit.RequireAligned(transfer.call, address, alignment);
    Value value(bytes);
    unit.Read(transfer, address, value, 0, bytes);
    ++unit.loads;
    return value;
}

void Put(Unit& unit, const Transfer& transfer, void* address, const Value& value, uint32_t bytes, uint32_t alignment) {
    unit.RequireAligned(transfer.call, address, alignment);
    unit.Write(transfer, address, value, 0, bytes);
    ++unit.stores;
}

// Stores those of the lanes from `first` to `end` that are selected, the first of them all at `address`.
void PutLanes(Unit& unit, const Transfer& transfer, void* address, const Value& value, const Predicate& lanes,
              uint32_t laneBytes, uint32_t first, uint32_t end) {
    ForEachRunOfBits(lanes.bits, first, end, [&](uint32_t from, uint32_t to) {
        unit.Write(transfer, Past(address, (from - first) * laneBytes), value, from * laneBytes,
                   (to - from) * laneBytes);
    });
}

// The same for all the lanes. False if one of them needs a closer look.
bool PutLanesAtOnce(Unit& unit, const Transfer& transfer, Value& value, const Predicate& lanes, uint32_t laneBytes) {
    if (value.doubt != kNoDoubt) return false;
    Elements elements;
    for (uint32_t lane = 0, at = 0; at < value.bytes; ++lane, at += laneBytes)
        elements.AddIf(IsSet(lanes.bits, lane), at, at);
    return elements.Move(unit, transfer, value, laneBytes, true) != Unit::Admission::Refused;
}

// All the blocks of a register. False if one of them needs a closer look.
bool MoveBlocksAtOnce(Unit& unit, const Transfer& transfer, Value& value, uint32_t blockStride, bool storing) {
    if (value.doubt != kNoDoubt) return false;
    Elements blocks;
    for (uint32_t at = 0; at < kRegisterBytes; at += kBlockBytes) blocks.AddIf(true, uint64_t{at} * blockStride, at);
    return blocks.Move(unit, transfer, value, kBlockBytes, storing) != Unit::Admission::Refused;
}

void PutMasked(Unit& unit, const Transfer& transfer, void* address, const Value& value, const Predicate& mask,
               uint32_t laneBytes) {
    const uint32_t count = value.bytes / laneBytes, stride = kRegisterBytes / count;
    if (SelectsAll(mask, stride)) return Put(unit, transfer, address, value, value.bytes, kBlockBytes);
    unit.RequireAligned(transfer.call, address, kBlockBytes);
    const Predicate lanes = Thinned(mask, stride);
    const bool hasHoles = FindBit(lanes.bits, true, FindBit(lanes.bits, false, 0, count), count) < count;
    const Transfer each =
        hasHoles ? Transfer{transfer.call, transfer.through, address, unit.OwnerOfPieces(transfer, address)} : transfer;
    Value blended = Blended(lanes, laneBytes, value, value);
    if (!hasHoles || !PutLanesAtOnce(unit, each, blended, lanes, laneBytes))
        PutLanes(unit, each, address, blended, lanes, laneBytes, 0, count);
    ++unit.stores;
}

Value Distributed(const Value& loaded, const Distribution& how) {
    switch (how.pattern) {
        case Pattern::Single:
            return Repeated(loaded, how.laneBytes, kRegisterBytes);
        case Pattern::Doubled:
            return Zipped(loaded, loaded, how.laneBytes);
        case Pattern::Spaced:
            return Spaced(loaded, how.laneBytes, kRegisterBytes / how.bytes);
        case Pattern::Blocks:
            return Moved(
                kRegisterBytes,
                [&](uint8_t* to, const uint8_t* from) { Moves(how.laneBytes).fillBlocks(to, from, kBlocksPerRepeat); },
                loaded);
        default:
            return Unzipped(loaded, how.laneBytes);
    }
}

OPKILN_SIDE_PATH void LoadInFull(Register& dst, const void* address, const char* call, Site site) {
    LoadSpread({&dst, DType::U8, 1}, nullptr, address, LoadDist::DIST_NORM, {call, site});
}

template <uint32_t kStride>
OPKILN_SIDE_PATH void StoreInFull(void* address, Register& src, const Predicate& mask, const char* call, Site site) {
    StoreSpread(address, {&src, UnsignedOf(kStride), 1}, nullptr, StoreDist::DIST_NORM, mask, {call, site});
}

}  // namespace

void LoadPlain(Register& dst, const void* address, const char* call, Site site) {
    const auto* from = static_cast<const uint8_t*>(address);
    Unit& unit = *dst.unit;
    if (__builtin_expect(!unit.AdmitsLoad(dst, from, site), 0)) return LoadInFull(dst, address, call, site);
    ++unit.loads;
    unit.Prefetch();
    dst.doubt = kNoDoubt;
    unit.copy(dst.data, from);
}

template <uint32_t kStride>
void StorePlain(void* address, Register& src, const Predicate& mask, const char* call, Site site) {
    auto* const to = static_cast<uint8_t*>(address);
    Unit& unit = *src.unit;
    const bool whole = (MissingFrom(mask, Predicate::LowestBits(kStride)) | src.doubt) == 0;
    if (__builtin_expect(!whole || !unit.AdmitsStore(src, to, site), 0))
        return StoreInFull<kStride>(address, src, mask, call, site);
    ++unit.stores;
    unit.copy(to, src.data);
}

template void StorePlain<1>(void*, Register&, const Predicate&, const char*, Site);
template void StorePlain<2>(void*, Register&, const Predicate&, const char*, Site);
template void StorePlain<4>(void*, Register&, const Predicate&, const char*, Site);
template void StorePlain<8>(void*, Register&, const Predicate&, const char*, Site);

void LoadSpread(Ref dst, Register* second, const void* address, LoadDist dist, const Call& call) {
    Unit& unit = *dst.parts->unit;
    const Distribution& how = kLoads[static_cast<int>(dist)];
    const Value loaded =
        Fetch(unit, {call, dst.parts}, address, how.bytes * dst.count, std::min(how.bytes, kBlockBytes));
    if (how.pattern == Pattern::Plain) return Assign(dst, loaded);
    const Value lanes = Distributed(loaded, how);
    Assign(dst, lanes);
    if (second != nullptr) Assign({second, dst.dtype, 1}, Part(lanes, kRegisterBytes, kRegisterBytes));
}

void StoreSpread(void* address, Ref src, Register* second, StoreDist dist, const Predicate& mask, const Call& call) {
    Unit& unit = *src.parts->unit;
    const Distribution& how = kStores[static_cast<int>(dist)];
    const Transfer transfer{call, src.parts};
    const Value value = Value::Of(src);
    switch (how.pattern) {
        case Pattern::Plain:
            return PutMasked(unit, transfer, address, value, mask, src.LaneBytes());
        case Pattern::Spaced:
            return PutMasked(unit, transfer, address, Thinned(value, how.laneBytes, kRegisterBytes / how.bytes), mask,
                             how.laneBytes);
        case Pattern::Single:
            return Put(unit, transfer, address, value, how.bytes, how.bytes);
        default:
            return Put(unit, transfer, address, Zipped(value, Value::Of({second, src.dtype, 1}), how.laneBytes),
                       how.bytes, kBlockBytes);
    }
}

void LoadBlocks(Ref dst, const void* address, uint32_t blockStride, const Predicate& mask, const Call& call) {
    Unit& unit = *dst.parts->unit;
    unit.RequireAligned(call, address, kBlockBytes);
    Value value = Value::Zeros(kRegisterBytes);
    const auto* const blocks = reinterpret_cast<const uint32_t*>(mask.bits);
    const auto* const unknown = reinterpret_cast<const uint32_t*>(mask.undefined);
    const Transfer transfer{call, dst.parts, address};
    const bool isDone = SelectsAll(mask, dst.Stride()) && MoveBlocksAtOnce(unit, transfer, value, blockStride, false);
    for (uint32_t block = 0; !isDone && block < kBlocksPerRepeat; ++block) {
        const uint32_t first = block * kBlockBytes;
        if ((blocks[block] & ~unknown[block]) != 0 || (blocks[block] != 0 && !unit.checks)) {
            unit.Read(transfer, Past(address, uint64_t{first} * blockStride), value, first, kBlockBytes);
        } else if (unknown[block] != 0) {
            value.Spoil(mask.doubt, first, kBlockBytes);
        }
    }
    ++unit.loads;
    Assign(dst, value);
}

void StoreBlocks(void* address, Ref src, uint32_t blockStride, const Predicate& mask, const Call& call) {
    Unit& unit = *src.parts->unit;
    unit.RequireAligned(call, address, kBlockBytes);
    const uint32_t laneBytes = src.LaneBytes(), perBlock = kBlockBytes / laneBytes;
    const Transfer transfer{call, src.parts, address};
    Value plain = Value::Of(src);
    ++unit.stores;
    if (SelectsAll(mask, laneBytes) && MoveBlocksAtOnce(unit, transfer, plain, blockStride, true)) return;
    const Predicate lanes = Thinned(mask, laneBytes);
    const Value value = Blended(lanes, laneBytes, plain, plain);
    for (uint32_t block = 0; block < kBlocksPerRepeat; ++block) {
        PutLanes(unit, transfer, Past(address, uint64_t{block} * kBlockBytes * blockStride), value, lanes, laneBytes,
                 block * perBlock, (block + 1) * perBlock);
    }
}

void LoadMask(Predicate& dst, const void* address, MaskDist dist, const Call& call) {
    constexpr uint32_t kBytes[] = {kMaskBytes, kMaskBytes / 2, 2 * kMaskBytes};
    const uint32_t bytes = kBytes[static_cast<int>(dist)];
    const Value loaded = Fetch(Unit::Current(), {call, nullptr}, address, bytes, std::min(bytes, kBlockBytes));
    if (dist != MaskDist::DIST_DS) return void(dst = Spaced(BitsOfValue(loaded), kMaskBytes / bytes, true));
    Predicate high;
    ShuffleMasks(false, 1, dst, high, BitsOfValue(Part(loaded, 0, kMaskBytes)),
                 BitsOfValue(Part(loaded, kMaskBytes, kMaskBytes)));
}

void StoreMask(void* address, const Predicate& src, MaskDist dist, const Call& call) {
    const uint32_t stride = dist == MaskDist::DIST_PACK ? 2 : 1, bytes = kMaskBytes / stride;
    Put(Unit::Current(), {call, nullptr}, address, ValueOfBits(Thinned(src, stride), bytes), bytes, bytes);
}

void LoadUnaligned(Ref dst, Unaligned* held, const void* address, uint64_t step, const Call& call) {
    static constexpr Rule kUnprepared{"uninitialized", "call LoadUnAlignPre with this address first"};
    Unit& unit = *dst.parts->unit;
    if (held != nullptr) {
        const auto at = reinterpret_cast<uintptr_t>(address);
        if (at % kBlockBytes != 0 && at / kBlockBytes != reinterpret_cast<uintptr_t>(held->prepared) / kBlockBytes) {
            unit.core.Report(kUnprepared, call.site, "%s takes its first %lu bytes from ureg, which does not hold them",
                             call.name, -at % kBlockBytes);
        }
        held->prepared = Past(address, step);
    }
    Assign(dst, Fetch(unit, {call, dst.parts}, address, dst.Bytes(), 1));
}

void StoreUnaligned(void* address, Ref src, Unaligned* held, uint64_t bytes, const Call& call) {
    Unit& unit = *src.parts->unit;
    if (bytes > src.Bytes()) {
        unit.core.Fail(rules::kOutOfRange, call.site, "%s's count is %lu; it must be 0 to %u", call.name,
                       bytes / src.LaneBytes(), src.Lanes());
    }
    Put(unit, {call, src.parts}, address, Value::Of(src), static_cast<uint32_t>(bytes), 1);
    if (held != nullptr) unit.Hold(*held, Past(address, 0), bytes, call);
}

void StoreSqueezed(void* address, Ref src, Unaligned& held, bool advances, const Call& call) {
    uint64_t& total = SqueezedBytes();
    const uint64_t bytes = std::min<uint64_t>(src.parts->unit->TakeSqueezed(), total);
    StoreUnaligned(Past(address, total - bytes), src, &held, bytes, call);
    if (!advances) total -= bytes;
}

void StoreMaskUnaligned(void* address, const Predicate& src, Unaligned& held, uint32_t stride, const Call& call) {
    Unit& unit = Unit::Current();
    const uint32_t bytes = kMaskBytes / stride;
    Put(unit, {call, nullptr}, address, ValueOfBits(Thinned(src, stride), bytes), bytes, bytes);
    unit.Hold(held, Past(address, 0), bytes, call);
}

void FinishUnaligned(Unaligned& held) { Unit::Current().Release(held); }

}  // namespace opkiln::sim::reg
