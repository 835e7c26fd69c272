// The scalar unit's loads and stores. The front end makes the access itself, once it is checked here.
#include <cstring>
#include <utility>

#include "checker/scalar_run.h"
#include "checker/watch.h"
#include "machine/current_core.h"

namespace opkiln::sim {
namespace {

// A run pays for itself from a few accesses on.
constexpr uint32_t kAccessesBeforeRun = 3;

uint32_t AlignmentFor(uint32_t bytes) { return std::min(bytes & -bytes, 8u); }

template <typename Ref>
constexpr bool kIsLocal = std::is_same_v<Ref, LocalRef>;

LocalRef ElementOf(LocalRef tensor, int64_t offset) {
    tensor.data += offset;
    tensor.bytes -= offset;
    return tensor;
}

GlobalRef ElementOf(const GlobalRef& tensor, int64_t offset) { return {tensor.data + offset, tensor.anchor}; }

template <typename Ref>
const Operand& Load(Instruction& instruction, const Ref& element, uint32_t bytes) {
    const Operand& source = instruction.Read("element", element, Footprint::Contiguous(bytes), AlignmentFor(bytes));
    instruction.RequireDefined(source, "read by the scalar unit");
    return source;
}

template <typename Ref>
void Store(Instruction& instruction, const Ref& element, uint32_t bytes) {
    if constexpr (kIsLocal<Ref>) {
        instruction.Write("element", element, Footprint::Contiguous(bytes), Overlap::Checked, AlignmentFor(bytes));
    } else {
        instruction.Write("element", element, Footprint::Contiguous(bytes), AlignmentFor(bytes));
    }
    instruction.Retire();
}

// An undefined element is poisoned, so that a store to it shows.
template <typename Ref>
void OpenReferenceTo(Core& core, const Ref& element, uint32_t bytes, const uint8_t* undefined, Site site) {
    OpenReference& reference = core.reference;
    if constexpr (kIsLocal<Ref>) {
        reference.local = element;
        reference.global.data = element.data;
    } else {
        reference.local.data = nullptr;
        reference.global = element;
    }
    reference.site = site;
    reference.bytes = bytes;
    reference.undefined = undefined != nullptr;
    for (uint32_t i = 0; undefined != nullptr && i < bytes; ++i) {
        if (undefined[i] == 0xFF) element.data[i] = OPKILN_POISON_BYTE;
    }
    if (reference.before.size() < bytes) reference.before.resize(bytes);
    CopyElement(reference.before.data(), element.data, bytes);
    (core.scalarRun != nullptr ? core.scalarRun->nextLook : core.nextLook) = 0;
}

// Only the bounds can be checked yet.
template <typename Ref>
void OpenFor(Instruction& instruction, const Ref& element, uint32_t bytes) {
    Core& core = instruction.core;
    const bool checks = std::exchange(core.checks, false);
    const Operand& operand = Load(instruction, element, bytes);
    core.checks = checks;
    if (checks) OpenReferenceTo(core, element, bytes, LoadUndefined(core, operand), instruction.site);
}

bool WasStored(const OpenReference& reference) {
    // Real data is often the poison's value in one byte, and now and then in two.
    const bool mayStorePoison = reference.bytes == 1 || (reference.bytes == 2 && reference.site == reference.lastStore);
    return !SameElement(reference.before.data(), reference.global.data, reference.bytes) ||
           (reference.undefined && mayStorePoison);
}

template <typename Ref>
void* Perform(Instruction& instruction, const Ref& element, uint32_t bytes, ScalarAccess access) {
    if (access == ScalarAccess::Load || access == ScalarAccess::LoadUncached)
        return Load(instruction, element, bytes).data;
    access == ScalarAccess::Either ? OpenFor(instruction, element, bytes) : Store(instruction, element, bytes);
    return element.data;
}

// An access as an instruction of its own.
void* State(const LocalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Instruction instruction(CallName(access), Pipe::S, site);
    const LocalRef element = ElementOf(tensor, offset);
    // No rounding to blocks here: an index past the tensor's size is wrong even inside its buffer.
    if (element.bytes < bytes && tensor.position != Position::MAX) {
        instruction.core.Fail(rules::kLocalBounds, site, "%s's index is %ld, and the tensor has %ld elements",
                              instruction.name, offset / bytes, std::max<int64_t>(tensor.bytes, 0) / bytes);
    }
    if (access == ScalarAccess::Either) instruction.core.memory.loans.End(element.data, bytes, false);
    return Perform(instruction, element, bytes, access);
}

void* State(const GlobalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Instruction instruction(CallName(access), Pipe::S, site);
    instruction.cached = access < ScalarAccess::LoadUncached;
    return Perform(instruction, ElementOf(tensor, offset), bytes, access);
}

// GetValue or SetValue as a part of the core's run, or null if that refuses it.
template <bool kMaySurvey, typename Ref>
void* JoinRun(Core& core, const Ref& tensor, int64_t offset, uint32_t bytes, bool stores, Site site) {
    uint8_t* const address = tensor.data + offset;
    uint8_t* held = address;
    if constexpr (kIsLocal<Ref>) {
        if (tensor.bytes - offset < bytes) return nullptr;
        held = core.memory.loans.Peek(address, bytes);
        if (held == nullptr || (stores && held != address)) return nullptr;
    }
    ScalarUse use{address, bytes, stores, false, site};
    if (!core.scalarRun->Admit<kMaySurvey>(core, tensor, use)) return nullptr;
    ++core.calls;
    core.lastSite = site;
    return kIsLocal<Ref> ? held : use.address;
}

// The same for operator().
template <typename Ref>
void* OpenInRun(Core& core, const Ref& element, uint32_t bytes, Site site) {
    uint64_t undefined = 0;
    bool known = true;  // whether that holds its undefined bits
    if constexpr (kIsLocal<Ref>) {
        if (element.bytes < bytes || !core.scalarRun->Reaches(core, element, element.data, bytes)) return nullptr;
        core.memory.loans.End(element.data, bytes, false);
        if (core.checks) undefined = core.memory.definedness.BitsOf(core.memory.Locate(element.data), bytes);
        known = undefined == 0 || !core.memory.pointedAt;
    } else {
        const GlobalBuffer* buffer = ScalarRun::Holder(core, element, {element.data, bytes, false, true, site});
        if (buffer == nullptr || core.PollMakesWay(element.data)) return nullptr;
        const std::optional<bool> defined =
            buffer->region != nullptr ? core.scalarRun->Definition(*buffer->region, element.data, bytes) : true;
        if (!defined) return nullptr;
        known = *defined;
        if (known) core.CountPoll(element.data);
    }
    ++core.calls;
    core.lastSite = site;
    if (!known) {
        Instruction instruction(core, CallName(ScalarAccess::Either), Pipe::S, site);
        OpenFor(instruction, element, bytes);
    } else if (core.checks) {
        OpenReferenceTo(core, element, bytes, undefined != 0 ? reinterpret_cast<uint8_t*>(&undefined) : nullptr, site);
    }
    return element.data;
}

// Does for a run what the core does at a look, unless that would end the run.
OPKILN_HOT_PATH bool LookInRun(Core& core) {
    ScalarRun& run = *core.scalarRun;
    if (core.calls + 1 < run.nextLook) return true;
    if (core.MustPauseBy(core.calls + 2)) return false;
    const uint64_t nextLook = core.calls + 1 + Core::kCallsPerLook;
    if (OpenReference& reference = core.reference; reference.bytes != 0) {
        ScalarUse use{reference.global.data, reference.bytes, WasStored(reference), true, reference.site};
        const bool onChip = reference.local.data != nullptr;
        if (!(onChip ? run.Admit<true>(core, reference.local, use) : run.Admit<true>(core, reference.global, use)))
            return false;
        if (use.stores) reference.lastStore = reference.site;
        reference.bytes = 0;
        ++core.calls;
    }
    run.nextLook = nextLook;
    return true;
}

template <typename Ref>
OPKILN_SIDE_PATH void* AccessAny(const Ref& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    Core& core = Core::Current();
    const uint32_t streak = core.calls == core.lastScalarCall ? core.scalarStreak : 0;
    if (access < ScalarAccess::LoadUncached && core.calls >= core.noRunBefore) {
        if (streak >= kAccessesBeforeRun && core.scalarRun == nullptr) ScalarRun::Start(core);
        if (core.scalarRun != nullptr && LookInRun(core)) {
            void* const joined = access == ScalarAccess::Either
                                     ? OpenInRun(core, ElementOf(tensor, offset), bytes, site)
                                     : JoinRun<true>(core, tensor, offset, bytes, access == ScalarAccess::Store, site);
            if (joined != nullptr) return joined;
        }
    }
    core.scalarStreak = core.scalarRun == nullptr ? streak + 1 : 0;
    void* const held = State(tensor, offset, bytes, access, site);
    core.lastScalarCall = core.calls;
    return held;
}

}  // namespace

void CloseReference(Core& core) {
    OpenReference& reference = core.reference;
    const bool stored = WasStored(reference), onChip = reference.local.data != nullptr;
    const uint32_t bytes = std::exchange(reference.bytes, 0);
    Instruction instruction(core, CallName(ScalarAccess::Either), Pipe::S, reference.site);
    instruction.cached = !onChip;
    if (stored) {
        reference.lastStore = reference.site;
        onChip ? Store(instruction, reference.local, bytes) : Store(instruction, reference.global, bytes);
    } else if (onChip) {
        Load(instruction, reference.local, bytes);
    } else if (const Operand& element = Load(instruction, reference.global, bytes);
               element.global->region != nullptr && element.undefined == nullptr) {
        // It may have been a store of the value that was there, which covers that part of an output.
        StoreUndefined(instruction, element);
    }
    ++core.calls;
}

void* AccessScalar(const LocalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    return AccessAny(tensor, offset, bytes, access, site);
}

void* AccessScalar(const GlobalRef& tensor, int64_t offset, uint32_t bytes, ScalarAccess access, Site site) {
    return AccessAny(tensor, offset, bytes, access, site);
}

template <ScalarAccess kAccess, uint32_t kBytes, typename Ref>
OPKILN_HOT_PATH void* AccessNumber(const Ref& tensor, int64_t offset, Site site) {
    Core* const core = currentCore;
    if (core != nullptr && core->scalarRun != nullptr && core->calls + 1 < core->scalarRun->nextLook) {
        if (void* joined = JoinRun<false>(*core, tensor, offset, kBytes, kAccess == ScalarAccess::Store, site))
            return joined;
    }
    return AccessAny(tensor, offset, kBytes, kAccess, site);
}

#define OPKILN_ACCESSES(bytes, Ref)                                                    \
    template void* AccessNumber<ScalarAccess::Load, bytes>(const Ref&, int64_t, Site); \
    template void* AccessNumber<ScalarAccess::Store, bytes>(const Ref&, int64_t, Site);
#define OPKILN_SIZES(Ref) \
    OPKILN_ACCESSES(1, Ref) OPKILN_ACCESSES(2, Ref) OPKILN_ACCESSES(4, Ref) OPKILN_ACCESSES(8, Ref)
OPKILN_SIZES(LocalRef)
OPKILN_SIZES(GlobalRef)

}  // namespace opkiln::sim
