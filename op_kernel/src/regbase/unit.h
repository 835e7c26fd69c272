// A core's vector unit as registers see it: their way into the unified buffer, and what the checker makes of that.
//
// A vector function touches memory a register at a time, which is too often to state each access. So the accesses of
// one line and one register form a stream, and the stretches that a stream covers are stated when the function ends.
//
// A load takes a whole register, however few lanes the kernel wants. What may be wrong with some of its lanes, such as
// lying past the tensor, is therefore only a doubt that travels with them. It is reported if they are stored.
#pragma once

#include <optional>

#include "instructions/lane_arithmetic.h"
#include "regbase/pieces.h"

namespace opkiln::sim::reg {

inline uint8_t* EndOf(const LocalRef& tensor) { return tensor.data + tensor.bytes; }
inline bool Holds(const LocalRef& tensor, const uint8_t* address) {
    return address >= tensor.data && address < EndOf(tensor);
}

// Bytes that one call covered, within the tensor that holds them.
struct Stretch {
    Call call;
    const Register* through;  // null for a mask
    LocalRef owner;
    uint8_t* begin;
    uint8_t* end;
    bool stores;
};

struct alignas(64) Stream : Stretch {
    // Takes in a whole register at `address`, if that goes on where this left off and needs no closer look.
    bool Extend(const uint8_t* address, Site site) {
        if (address != end || address >= clear || !(call.site == site)) return false;
        latest = std::exchange(end, end + kRegisterBytes);
        step = kRegisterBytes;
        return true;
    }

    const uint8_t* clear;  // a register that starts before this is aligned, in the tensor and, for a load, defined
    uint8_t* latest;       // where the last access began
    uint8_t* marked;       // a store's bytes from here on are not yet marked as defined
    int64_t step;          // between the last two accesses
    uint32_t serial;       // of the register
};

// One call's access. One that comes in pieces has the address that they count from, which settles their tensor.
struct Transfer {
    const Call& call;
    Register* through;
    const void* base = nullptr;
    const LocalRef* owner = nullptr;  // of the pieces, if that is settled already
};

class Unit final : public DeferredWork {
public:
    explicit Unit(Core& of) : core(of) {}
    static Unit& Current() { return static_cast<Unit&>(*Core::Current().vectorUnit); }

    void StartBlock() override;
    void Settle() override;
    void Expose(const LocalRef& tensor) override;
    void Anticipate(const uint8_t* next, uint64_t bytes) override { ahead_[tiles_++ % 2] = {next, next + bytes}; }

    // Tiles that raw pointers read must be copied, so the host would wait for memory and compute by turns. This lets it
    // fetch the next tiles while it computes.
    void Prefetch() {
        if (loads % 2 != 0) return;
        auto& [next, end] = ahead_[loads / 2 % 2];
        if (next >= end) return;
#pragma GCC unroll 8
        for (uint32_t line = 0; line < 2 * kRegisterBytes; line += 64) __builtin_prefetch(next + line);
        next += 2 * kRegisterBytes;
    }

    void Enter(Site site);
    void Leave();
    uint32_t Declare();
    void OrderLoadsAfterStores();

    // Whether a whole register may simply be copied, in which case that has been noted.
    bool AdmitsLoad(const Register& dst, const uint8_t* address, Site site) {
        if (!checks) return IsInWindow(address);
        return !MayBePending(address, kRegisterBytes) && streams_[0][dst.loadStream].Extend(address, site);
    }
    bool AdmitsStore(const Register& src, const uint8_t* address, Site site) {
        if (!checks) return IsInWindow(address);
        Stream& stream = streams_[1][src.storeStream];
        if (stream.through != &src || !stream.Extend(address, site)) return false;
        NotePending(address, kRegisterBytes);
        unmarked_ = true;
        return true;
    }

    // The same for elements of `bytes`, a power of two, at these offsets from the transfer's base. Stored ones must be
    // defined.
    enum class Admission : uint8_t { Refused, Fresh, MayRepeat };
    Admission AdmitElements(const Transfer& transfer, const uint64_t* offsets, uint32_t count, uint32_t bytes,
                            bool storing);

    // The tensor of a store at `address` that comes in pieces, but may stride as a whole one does. Null without checks.
    const LocalRef* OwnerOfPieces(const Transfer& transfer, void* address);

    void RequireAligned(const Call& call, const void* address, uint32_t alignment);
    // Between memory and the bytes of a value from `first` on.
    void Read(const Transfer& transfer, const void* address, Value& to, uint32_t first, uint32_t bytes);
    void Write(const Transfer& transfer, void* address, const Value& from, uint32_t first, uint32_t bytes);
    // Reports undefined bits that steer a call. `what` goes on from "Scatter's ".
    void RequireDefined(const Call& call, const char* what, Doubt doubt);

    // The bytes of an unaligned store that pass the last block's edge wait in `held` for the next call.
    void Hold(const Unaligned& held, const uint8_t* address, uint64_t bytes, const Call& call);
    void Release(const Unaligned& held);

    // What remains of a doubt if every loop that has moved on to another tensor was meant to.
    Doubt Certain(Doubt doubt) const;

    // A Squeeze that counts its bytes must be followed by the StoreUnAlign that takes them.
    void CountSqueezed(const Call& call, uint32_t bytes);
    uint32_t TakeSqueezed() { return std::exchange(squeezed_, {}).bytes; }

    // Null until it has been learnt, and if there is none.
    ArithmeticLoop KnownLoop(const Operation& operation) const { return loops_[operation.slot]; }
    ArithmeticLoop LearnLoop(Arithmetic arithmetic, DType dtype) {
        ArithmeticLoop& loop = loops_[SlotOf(arithmetic, dtype)];
        if (loop == nullptr) loop = OPKILN_BEST_LEVEL(FindArithmeticLoop)(arithmetic, dtype);
        return loop;
    }

    Core& core;
    void (*const copy)(uint8_t* to, const uint8_t* from) = OPKILN_BEST_LEVEL(CopyRepeat);
    bool checks = false;
    uint64_t operations = 0, loads = 0, stores = 0;  // since it last settled

private:
    struct Tail {
        const Unaligned* held;
        Call call;
        const uint8_t* end;
    };
    struct Pending {
        bool operator==(const Pending& other) const { return through == other.through && call.site == other.call.site; }
        Call call;
        const Register* through;
    };
    struct Squeezed {
        uint32_t bytes;
        Site site;  // none once its function has ended
    };
    struct Scattered : Stretch {
        Pieces pieces;
    };
    // What a Doubt stands for. Where a loop has moved on to another tensor, that is a fault only if the function has
    // another use for the tensor, which may come before or after the lanes are stored.
    struct Suspicion {
        Finding finding;
        const uint8_t* movedTo;  // null if it is a fault in any case
        Doubt otherwise;         // of the lanes, if it is none
        bool confirmed, stored;  // in this function
    };
    static constexpr uint32_t kStreams = 32;

    // The loads or the stores that are open.
    struct Streams {
        Stream* begin() const { return first; }
        Stream* end() const { return last; }
        Stream *first, *last;
    };
    Streams StreamsOf(bool storing) {
        return {streams_[storing], streams_[storing] + std::min(streamCounts_[storing], kStreams)};
    }

    static bool IsAligned(const void* address) { return reinterpret_cast<uintptr_t>(address) % kBlockBytes == 0; }
    uint64_t OffsetOf(const void* address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_);
    }
    bool IsInWindow(const void* address) const { return OffsetOf(address) < window_ && IsAligned(address); }
    bool MayBePending(const uint8_t* address, uint32_t bytes) const {
        return address < pendingEnd_ && pendingBegin_ < address + bytes;
    }
    void NotePending(const uint8_t* address, uint32_t bytes) {
        pendingBegin_ = std::min(pendingBegin_, address);
        pendingEnd_ = std::max(pendingEnd_, address + bytes);
    }

    void Open(Site site);
    void Forget();
    void StateStretches();
    uint8_t* Reach(const Call& call, const void* address, uint32_t bytes, bool storing);
    LocalRef OwnerOf(const uint8_t* address);
    const Stretch& Note(const Transfer& transfer, uint8_t* address, uint32_t bytes, bool storing);
    Stream& Follow(const Transfer& transfer, uint8_t* address, uint32_t bytes, bool storing);
    Scattered& FindScattered(const Transfer& transfer, bool storing);
    LocalRef StartIn(const uint8_t* address);
    bool MayMoveOn(const Stream& stream, const uint8_t* address, uint32_t bytes);
    void DoubtMove(Value& loaded, uint32_t first, uint32_t bytes);
    void Close(Stream& stream);
    void CloseScattered(bool storing);
    void MarkStored();
    void LookAhead(Stream& stream);
    void DoubtPendingBytes(const Stretch& load, const uint8_t* address, Value& to, uint32_t first, uint32_t bytes);
    Finding About(const Rule& rule, const Stretch& stretch, const uint8_t* address, uint64_t bytes);
    Finding OutOfBounds(const Stretch& stretch, const uint8_t* address, uint32_t bytes);
    Doubt DoubtOf(Finding finding, const uint8_t* movedTo = nullptr, Doubt otherwise = kNoDoubt);
    void Raise(const Finding& finding);
    // For lanes that are stored. Returns whether they are to count as unwritten.
    bool Raise(Doubt doubt);
    void ReportLost(const Tail& tail);

    uint8_t* base_ = nullptr;
    uint64_t capacity_ = 0;
    uint64_t window_ = 0;  // the offsets at which a register may start; none until it is open
    bool open_ = false;
    bool unmarked_ = false;
    uint32_t depth_ = 0;
    uint32_t serial_ = 0;
    Site site_;
    std::pair<const uint8_t*, const uint8_t*> ahead_[2];
    uint32_t tiles_ = 0;

    Stream streams_[2][kStreams] = {};  // loads, then stores
    uint32_t streamCounts_[2] = {};
    std::vector<Scattered> scattered_;
    uint32_t scatteredCount_ = 0;  // the rest wait to be used again
    std::vector<Stretch> stretches_;
    std::vector<LocalRef> placed_;  // tensors that only GetPhyAddr has told of
    // The pointers that GetPhyAddr has given for this function, to tensors that no line has started in.
    std::vector<const uint8_t*> unused_;
    std::optional<Suspicion> move_;  // of the load that is under way

    // The stores that no barrier has followed: a range around them all, and those of `stretches_` before `mapped_`.
    const uint8_t* pendingBegin_ = nullptr;
    const uint8_t* pendingEnd_ = nullptr;
    IntervalMap<Pending> pending_;
    size_t mapped_ = 0;

    std::vector<Suspicion> doubts_;
    std::vector<Tail> tails_;
    Squeezed squeezed_{};
    ArithmeticLoop loops_[SlotOf(Arithmetic::FlushedDiv, DType::Other)] = {};
};

}  // namespace opkiln::sim::reg
