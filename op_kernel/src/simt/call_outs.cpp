// Sources that use SIMT are compiled with -fsanitize=thread, which calls these before every load and store. The
// sanitizer's own library is not linked.
#include "machine/code_sites.h"
#include "simt/shortcut.h"

namespace opkiln::sim::simt {
namespace {

OPKILN_SIDE_PATH void CheckInFull(ThreadBlock& block, void* address, size_t bytes, Touch touch, size_t alignment,
                                  const void* code) {
    if (block.IsPrivate(address) || bytes == 0) return;
    const ThreadBlock::Entered entered(block);
    if (touch >= Touch::VolatileWrite) block.KeepInStep(SiteOfCall(code));
    // The compilers promise no more than 8.
    if (block.watched)
        block.watch.See(static_cast<uint8_t*>(address), bytes, touch, std::min<size_t>(alignment, 8) & 0xF, code);
}

// Each step is apart, so that a call-out that ends sooner saves no registers. The alignment has passed.
template <uint32_t kBytes, Touch kTouch>
OPKILN_SIDE_PATH void CheckInRecord(ThreadBlock& block, void* address, const Shortcut& shortcut) {
    if (!block.watch.RememberIfHarmless<kBytes, Writes(kTouch)>(block, address, shortcut))
        CheckInFull(block, address, kBytes, kTouch, 1, shortcut.code);
}

template <uint32_t kBytes, Touch kTouch>
OPKILN_IN_THREAD void CheckInPage(ThreadBlock& block, void* address, const Shortcut& shortcut) {
    if (shortcut.page->record != nullptr) return CheckInRecord<kBytes, kTouch>(block, address, shortcut);
    if (!block.watch.SweepOn<kBytes, Writes(kTouch)>(block, address, shortcut))
        CheckInFull(block, address, kBytes, kTouch, 1, shortcut.code);
}

template <uint32_t kBytes, Touch kTouch>
OPKILN_SIDE_PATH void CheckInOtherPage(ThreadBlock& block, void* address, Shortcut& shortcut) {
    if (block.watch.TurnPage(shortcut, address)) return CheckInPage<kBytes, kTouch>(block, address, shortcut);
    CheckInFull(block, address, kBytes, kTouch, 1, shortcut.code);
}

// `kBytes` is 0 if the size may differ from one call to the next.
template <uint32_t kBytes, Touch kTouch>
OPKILN_IN_THREAD void CallOut(void* address, size_t bytes, size_t alignment, const void* code) {
    // Most of a function's own variables lie just above, where no buffer can.
    constexpr uintptr_t kNearBytes = 1024;
    const auto above = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
    if (__builtin_expect(above < kNearBytes, 0)) return;
    ThreadBlock* const block = ThreadBlock::RunningOrNull();
    if (block == nullptr) return;
    if constexpr (kBytes != 0 && kTouch <= Touch::Write) {
        if (Shortcut* shortcut = block->watch.FindShortcut<kBytes>(address, code)) {
            if (shortcut->page == nullptr) return;
            return shortcut->page->Holds(address) ? CheckInPage<kBytes, kTouch>(*block, address, *shortcut)
                                                  : CheckInOtherPage<kBytes, kTouch>(*block, address, *shortcut);
        }
    }
    CheckInFull(*block, address, bytes, kTouch, alignment, code);
}

// A struct, whose size is fixed at each place in the code.
template <Touch kTouch>
OPKILN_IN_THREAD void CallOutForStruct(void* address, size_t bytes, const void* code) {
    if (bytes == 2) return CallOut<2, kTouch>(address, bytes, 1, code);
    if (bytes == 4) return CallOut<4, kTouch>(address, bytes, 1, code);
    if (bytes == 8) return CallOut<8, kTouch>(address, bytes, 1, code);
    if (bytes == 16) return CallOut<16, kTouch>(address, bytes, 1, code);
    if (bytes == 32) return CallOut<32, kTouch>(address, bytes, 1, code);
    CallOut<0, kTouch>(address, bytes, 1, code);
}

}  // namespace

#define OPKILN_CALL_OUT(name, bytes, touch, alignment)                                        \
    extern "C" void __tsan_##name(void* address) {                                            \
        CallOut<bytes, Touch::touch>(address, bytes, alignment, __builtin_return_address(0)); \
    }
#define OPKILN_CALL_OUTS(prefix, bytes, alignment)                                \
    OPKILN_CALL_OUT(prefix##read##bytes, bytes, Read, alignment)                  \
    OPKILN_CALL_OUT(prefix##write##bytes, bytes, Write, alignment)                \
    OPKILN_CALL_OUT(prefix##volatile_read##bytes, bytes, VolatileRead, alignment) \
    OPKILN_CALL_OUT(prefix##volatile_write##bytes, bytes, VolatileWrite, alignment)
#define OPKILN_SIZE(bytes) OPKILN_CALL_OUTS(, bytes, bytes) OPKILN_CALL_OUTS(unaligned_, bytes, 1)

OPKILN_SIZE(1)
OPKILN_SIZE(2)
OPKILN_SIZE(4)
OPKILN_SIZE(8)
OPKILN_SIZE(16)

extern "C" {

void __tsan_read_range(void* address, size_t bytes) {
    CallOutForStruct<Touch::Read>(address, bytes, __builtin_return_address(0));
}

void __tsan_write_range(void* address, size_t bytes) {
    CallOutForStruct<Touch::Write>(address, bytes, __builtin_return_address(0));
}

// Later versions of Clang turn copies into these.
void* __tsan_memset(void* to, int value, size_t bytes) {
    CallOut<0, Touch::Write>(to, bytes, 1, __builtin_return_address(0));
    return __builtin_memset(to, value, bytes);
}

void* __tsan_memmove(void* to, void* from, size_t bytes) {
    // Reads and writes need a place in the code each.
    const auto* const code = static_cast<const char*>(__builtin_return_address(0));
    CallOut<0, Touch::Read>(from, bytes, 1, code - 1);
    CallOut<0, Touch::Write>(to, bytes, 1, code);
    return __builtin_memmove(to, from, bytes);
}

void* __tsan_memcpy(void* to, void* from, size_t bytes) __attribute__((alias("__tsan_memmove")));

}  // extern "C"
}  // namespace opkiln::sim::simt
