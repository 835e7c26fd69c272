// The vector registers of arch 3510, and the instructions on them.
#pragma once

#include "opkiln/engine/cast.h"
#include "opkiln/engine/debug.h"
#include "opkiln/engine/elementwise.h"
#include "opkiln/engine/reduce.h"
#include "opkiln/engine/selection.h"

namespace opkiln::sim::reg {

inline constexpr uint32_t kRegisterBytes = kRepeatBytes;

class Unit;

// Why a value has undefined bits. Those above kUnwritten each stand for a finding, which is made if the bits are
// stored.
using Doubt = uint64_t;
inline constexpr Doubt kNoDoubt = 0;
inline constexpr Doubt kUnwritten = 1;

struct alignas(64) Register {
    Register();

    uint8_t data[kRegisterBytes];
    uint8_t undefined[kRegisterBytes];  // only with a doubt
    Unit* unit;
    Doubt doubt;
    uint32_t serial;
    // Where the unit last found its loads and its stores.
    uint8_t loadStream;
    uint8_t storeStream;
};

// One register, or two that hold the low and the high halves of their lanes.
struct Ref {
    constexpr uint32_t LaneBytes() const { return (BitsOf(dtype) + 7) / 8; }
    constexpr uint32_t Bytes() const { return count * kRegisterBytes; }
    constexpr uint32_t Lanes() const { return Bytes() / LaneBytes(); }
    // Bits of a mask per lane.
    constexpr uint32_t Stride() const { return LaneBytes() / count; }

    Register* parts;
    DType dtype;
    uint8_t count;
};

// Registers of the destination's kind, or else a scalar for every lane.
struct Source {
    Register* parts;
    Scalar scalar;
};

// A bit for each byte of a register. A lane goes by its lowest.
struct Predicate {
    static constexpr int kWords = kRegisterBytes / 64;
    static constexpr uint64_t kAll = ~uint64_t{0};

    static constexpr uint64_t LowestBits(uint32_t stride) { return kAll / ((uint64_t{1} << stride) - 1); }
    static constexpr Predicate Repeating(uint64_t word) { return {{word, word, word, word}, {}, kNoDoubt}; }

    uint64_t bits[kWords] = {kAll, kAll, kAll, kAll};
    uint64_t undefined[kWords] = {kAll, kAll, kAll, kAll};
    Doubt doubt = kUnwritten;
};

// The bytes around a block's edge, between the calls of an unaligned access. Data goes straight through; this is for
// the checker.
struct Unaligned {
    const uint8_t* prepared = nullptr;  // the address that a load may come from
};

// The call that touches memory.
struct Call {
    Call() = default;
    Call(const char* call, Site at) : name(at.NameOr(call)), site(at) {}

    const char* name;
    Site site;
};

// Gives each core of this library a vector unit, and has the checker follow the pointers that GetPhyAddr gives.
bool Install();

// One vector function. Without one, it is taken to end at the next declaration of a register or the next other call.
class Function {
public:
    explicit Function(Site site);
    ~Function();
    Function(const Function&) = delete;

    // A cube core passes over it.
    bool Runs() const { return unit_ != nullptr; }

private:
    Unit* unit_;
};

// Later loads wait for earlier stores.
void OrderLoadsAfterStores();
uint64_t& SqueezedBytes();
void DumpRegister(const uint8_t* data, const DumpRequest& request, Site site);

// These three are in Ascend C's spelling.
enum class LoadDist : uint8_t {
    DIST_NORM,
    DIST_BRC_B8,
    DIST_BRC_B16,
    DIST_BRC_B32,
    DIST_BLK,
    DIST_US_B8,
    DIST_US_B16,
    DIST_DS_B8,
    DIST_DS_B16,
    DIST_UNPACK_B8,
    DIST_UNPACK_B16,
    DIST_UNPACK_B32,
    DIST_UNPACK4_B8,
    DIST_E2B_B16,
    DIST_E2B_B32,
    DIST_DINTLV_B8,
    DIST_DINTLV_B16,
    DIST_DINTLV_B32,
};
enum class StoreDist : uint8_t {
    DIST_NORM,
    DIST_NORM_B8,
    DIST_NORM_B16,
    DIST_NORM_B32,
    DIST_FIRST_ELEMENT_B8,
    DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16,
    DIST_PACK_B32,
    DIST_PACK_B64,
    DIST_PACK4_B32,
    DIST_INTLV_B8,
    DIST_INTLV_B16,
    DIST_INTLV_B32,
};
enum class MaskDist : uint8_t { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };

// DIST_NORM for one register. These two are the hot ones.
void LoadPlain(Register& dst, const void* address, const char* call, Site site);
template <uint32_t kStride>
void StorePlain(void* address, Register& src, const Predicate& mask, const char* call, Site site);
// `second` is for the modes that deal lanes out to two registers.
void LoadSpread(Ref dst, Register* second, const void* address, LoadDist dist, const Call& call);
void StoreSpread(void* address, Ref src, Register* second, StoreDist dist, const Predicate& mask, const Call& call);
void LoadBlocks(Ref dst, const void* address, uint32_t blockStride, const Predicate& mask, const Call& call);
void StoreBlocks(void* address, Ref src, uint32_t blockStride, const Predicate& mask, const Call& call);
void LoadMask(Predicate& dst, const void* address, MaskDist dist, const Call& call);
void StoreMask(void* address, const Predicate& src, MaskDist dist, const Call& call);

// `held` is null for the calls that do their own preparing and finishing. It is left ready for the address `step` on.
void LoadUnaligned(Ref dst, Unaligned* held, const void* address, uint64_t step, const Call& call);
void StoreUnaligned(void* address, Ref src, Unaligned* held, uint64_t bytes, const Call& call);
// The lanes that the last counted Squeeze kept, after those of the ones before it.
void StoreSqueezed(void* address, Ref src, Unaligned& held, bool advances, const Call& call);
void StoreMaskUnaligned(void* address, const Predicate& src, Unaligned& held, uint32_t stride, const Call& call);
void FinishUnaligned(Unaligned& held);

// Elements narrower than the lanes are their low bytes.
void GatherElements(Ref dst, const void* base, uint32_t elementBytes, Ref index, const Predicate& mask,
                    const Call& call);
void GatherBlocks(Ref dst, const void* base, Ref offsets, const Predicate& mask, const Call& call);
void ScatterElements(void* base, Ref src, Ref index, const Predicate& mask, const Call& call);

// One lane in each `every` among the first `count`.
Predicate FirstLanes(uint32_t count, uint32_t stride, uint32_t every = 1);
// Each bit of a tensor's mask, or of the bytes from `offset` of a register, for a whole lane.
Predicate MaskOfRepeats(uint32_t stride);
Predicate MaskOfBits(Ref src, uint32_t offset, uint32_t stride);
enum class Logic : uint8_t { And, Or, Xor, Not, Same };
void CombineMasks(Logic logic, Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask);
void SelectMasks(Predicate& dst, const Predicate& a, const Predicate& b, const Predicate& mask);
void ShuffleMasks(bool zips, uint32_t stride, Predicate& low, Predicate& high, const Predicate& a, const Predicate& b);
void ResizeMask(bool packs, bool high, Predicate& dst, const Predicate& src);

// A number for each kind of loop.
constexpr uint32_t SlotOf(Arithmetic arithmetic, DType dtype) {
    return static_cast<uint32_t>(arithmetic) * static_cast<uint32_t>(DType::Other) + static_cast<uint32_t>(dtype);
}

// Lanes that a mask leaves out become zero, unless the call `merges`.
struct Operation {
    Arithmetic arithmetic;
    DType dtype;
    uint8_t count;
    bool merges;
    bool flushes;  // takes subnormals as zero
    uint64_t lanes = Predicate::LowestBits(BitsOf(dtype) / 8 / count);
    uint64_t slot = SlotOf(arithmetic, dtype);
};

void Compute(const Operation& operation, Register* dst, Register* a, Source b, const Predicate& mask);
// The same for single registers, where nothing is flushed.
void ComputePlain(const Operation& operation, Register* dst, Register* a, Register* b, const Predicate& mask);
void ExclusiveOr(Ref dst, Ref a, Ref b, const Predicate& mask, bool merges);
void LogarithmTo(int base, Ref dst, Ref src, const Predicate& mask, bool merges, bool flushes);
// Floats are rounded once.
void MultiplyAdd(Ref dst, Ref a, Source b, Ref addend, const Predicate& mask, bool merges);
void MultiplyWide(Ref low, Ref high, Ref a, Ref b, const Predicate& mask);
// Without `carried`, a sum starts from no carry and a difference from no borrow.
void AddWithCarry(bool subtracts, Predicate& carry, Ref dst, Ref a, Ref b, const Predicate* carried,
                  const Predicate& mask);
void Magnitude(Ref dst, Ref src, const Predicate& mask, bool merges);
void CompareInto(CompareMode mode, Predicate& dst, Ref a, Source b, const Predicate& mask);
void Choose(Ref dst, Source set, Source clear, const Predicate& mask);
void BroadcastLane(Ref dst, Ref src, bool highest, const Predicate& mask, bool merges);
void Count(Ref dst, Scalar first, bool descends);

enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };

struct Recast {
    uint32_t place;  // of the narrower type's lane, within the wider one's
    SatMode saturation;
    RoundMode rounding;
    bool merges;
};

void Convert(Ref dst, Ref src, const Predicate& mask, Recast recast, Site site);
void RoundToWhole(Ref dst, Ref src, const Predicate& mask, RoundMode rounding, bool merges);
void ExpOfDifference(Ref dst, Ref a, Ref b, const Predicate& mask, uint32_t place, bool merges);
void ScaleToHalf(Ref dst, Ref src, float scale, const Predicate& mask, uint32_t place);

// The results fill the lowest lanes. Over a whole register, the index of an extreme follows it.
void Fold(ReduceType type, ReduceSpan span, Ref dst, Ref src, const Predicate& mask);
void AddHistogram(Ref dst, Ref src, const Predicate& mask, bool upperBins, bool accumulates);

void Shuffle(bool zips, Ref low, Ref high, Ref a, Ref b);
void PackHalves(Ref dst, Ref src, bool high);
void UnpackHalves(Ref dst, Ref src, bool high);
void Permute(Ref dst, Ref src, Ref index);
// `counted` is the call, if it adds the bytes that it keeps to AR.
void Compact(Ref dst, Ref src, const Predicate& mask, const Call* counted);
void CountBefore(Ref dst, const Predicate& mask);

}  // namespace opkiln::sim::reg
