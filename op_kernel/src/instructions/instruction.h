// The one statement of an instruction: its pipe, its call site and the bytes that it reads and writes.
//
// An instruction names its sources, then its results, computes on packed data, and retires:
//
//     Instruction add("Add", Pipe::V, site);
//     const Operand& x = add.Read("src0", ...);
//     Operand& z = add.Write("dst", ...);
//     if (z.undefined != nullptr) { /* say which source bits feed which result bits */ }
//     /* compute z.data from x.data */
//     add.Retire();
//
// Bounds, alignment, strides, masks, races and the record of undefined bits all follow from that, and so does
// its cost in a profile. There, one that starts while another of its pipe is alive counts as a step of that one.
#pragma once

#include "checker/access.h"
#include "instructions/footprint.h"
#include "machine/machine.h"

// A hot path has everything that it calls inlined, except the side paths.
#define OPKILN_HOT_PATH __attribute__((flatten))
#define OPKILN_SIDE_PATH __attribute__((noinline))

namespace opkiln::sim {

// How a result may share memory with the sources.
enum class Overlap : uint8_t {
    Lanewise,  // within a repeat exactly or not at all, and never with what a later repeat reads
    Forward,   // anyhow within a repeat, but never with what a later repeat reads
    Never,
    Checked,  // the instruction has seen to it
};

enum class CoreKind : uint8_t { Vector, Cube };

struct Operand {
    // Packed. A source can be read kSlackBytes past its end, unless it is in global memory.
    uint8_t* data;
    // One bit for each of `data`, set where that is undefined. Null for a source that is wholly defined, and for a
    // result when every source is; always null without the optional checks.
    uint8_t* undefined;

    const char* role;
    uint8_t* address;
    Footprint footprint;
    uint64_t extent;
    LocalMemory* memory;
    const LocalRef* local;  // or else
    const GlobalBuffer* global;
    Access::Kind kind;
    DType dtype;  // of a local one
};

class Instruction {
public:
    Instruction(const char* call, Pipe unit, Site at) : Instruction(Core::Enter(at), call, unit, at) {}
    Instruction(Core& on, const char* call, Pipe unit, Site at)
        : core(Started(on, call, unit, at)),
          name(at.NameOr(call)),
          pipe(unit),
          site(at),
          memory_(&on.memory),
          scratchMark_(on.scratchUsed) {}
    ~Instruction() {
        core.scratchUsed = scratchMark_;
        if (core.profiled != nullptr) profiling::Finish(core, operands_, count_);
    }

    // False on the other kind of core of a mixed kernel, which skips the call. Fails a kernel that has no such cores.
    bool IsFor(CoreKind kind) const {
        if (core.cube == (kind == CoreKind::Cube)) return true;
        if (!core.machine->type.IsMixed()) FailOtherCore();
        return false;
    }
    // The same addresses in another core of the block. The operands that are named from here on lie in that core.
    LocalRef CrossTo(Core& owner, const LocalRef& tensor);

    const Operand& Read(const char* role, const LocalRef& tensor, const Footprint& footprint,
                        uint32_t alignment = kBlockBytes);
    const Operand& Read(const char* role, const GlobalRef& tensor, const Footprint& footprint, uint32_t alignment);
    Operand& Write(const char* role, const LocalRef& tensor, const Footprint& footprint, Overlap overlap,
                   uint32_t alignment = kBlockBytes);
    // The result of an atomic starts as what is in memory.
    Operand& Write(const char* role, const GlobalRef& tensor, const Footprint& footprint, uint32_t alignment,
                   bool atomic = false);
    // Temporary space, which the instruction leaves undefined.
    void Spoil(const char* role, const LocalRef& tensor, const Footprint& footprint, Overlap overlap,
               uint32_t alignment = kBlockBytes);
    void LoadAtomic(Operand& result);
    // Makes `result` a copy of `source`, undefined bits and all.
    void Forward(const Operand& source, Operand& result);
    void Retire();
    // Adds work that the operands do not show, for a profile. `dtype` is that of the inputs.
    void Performs(Work work, uint64_t count, DType dtype = DType::Other) const {
        if (core.profiled != nullptr) profiling::Perform(core, work, count, dtype);
    }

    // The undefined bits of an operand, even when it has none. For a result, call it to add undefined bits of your own.
    uint8_t* UndefinedBits(const Operand& operand);
    // Reports undefined bits in a source whose value steers the instruction. `use` goes on from "src is ".
    void RequireDefined(const Operand& source, const char* use);
    void RequireRange(const char* parameter, int64_t value, int64_t least, int64_t most) const {
        if (value < least || value > most) FailRange(parameter, value, least, most);
    }
    // For the calls that use the last 8 KiB of the unified buffer on arch 2201.
    void RequireSpareBuffer();

    // A finding about bytes of an operand, counted from its address, for the caller to give a message. Null for a
    // repeat.
    Finding* Note(const Rule& rule, const Operand& operand, int64_t begin, int64_t end,
                  Site relatedSite = Site()) const;
    Access AccessBy(const Operand& operand) const { return AccessOfKind(operand.kind); }
    Access AccessOfKind(Access::Kind kind) const {
        return {site, name, core.order.Now(pipe), static_cast<uint32_t>(core.calls), kind};
    }

    Core& core;
    const char* const name;
    const Pipe pipe;
    const Site site;
    bool cached = false;      // a scalar access that goes through the data cache
    bool reachesAll = false;  // its operands may be in any memory of the core

private:
    static Core& Started(Core& on, const char* call, Pipe unit, Site at) {
        if (on.profiled != nullptr) profiling::Start(on, call, unit, at);
        return on;
    }
    Operand& Add(const char* role, uint8_t* address, const Footprint& footprint, Access::Kind kind);
    Operand& AddLocal(const char* role, const LocalRef& tensor, const Footprint& footprint, Access::Kind kind,
                      uint32_t alignment);
    Operand& AddGlobal(const char* role, const GlobalRef& tensor, const Footprint& footprint, Access::Kind kind,
                       uint32_t alignment);
    [[noreturn]] void FailOtherCore() const;
    [[noreturn]] void FailReach(const Operand& operand) const;
    [[noreturn]] void FailRange(const char* parameter, int64_t value, int64_t least, int64_t most) const;
    [[noreturn]] void FailOn(const Rule& rule, const Operand& operand, const char* format, ...) const OPKILN_PRINTF(4);
    bool Lend(const Operand& source, const Operand& result);
    void CheckOverlap(const Operand& result, const Operand& source, Overlap overlap) const;

    // TransDataTo5HD has sixteen of each.
    static constexpr int kMaxOperands = 32;

    LocalMemory* memory_;
    const size_t scratchMark_;
    int count_ = 0;
    bool anyUndefined_ = false;
    Operand operands_[kMaxOperands];
};

}  // namespace opkiln::sim
