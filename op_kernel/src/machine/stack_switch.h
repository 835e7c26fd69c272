// Going from one stack to another, for cores and for SIMT threads.
#pragma once

#include <cstddef>
#include <cstdint>

// Leaves what resumes the caller in `from`. Unlike swapcontext, it makes no system call.
extern "C" __attribute__((visibility("hidden"))) void opkiln_switch_stack(void** from, void* to);
// The same, for a stack that starts or waits elsewhere. The processor takes a return to go back to the latest call,
// which holds only while the two wait at the same place. A jump it predicts from its history.
extern "C" __attribute__((visibility("hidden"))) void opkiln_jump_to_stack(void** from, void* to);

namespace opkiln::sim {

// The words that a switch pops, and which of them it returns to. On x86-64 a null return address follows.
#if defined(__x86_64__)
inline constexpr size_t kFrameWords = 8, kReturnWord = 6;
#else
inline constexpr size_t kFrameWords = 20, kReturnWord = 1;
#endif

// What to switch to in order to call `body` on the stack that ends at `top`. It must not return.
inline void* FirstFrame(void* top, void (*body)()) {
    uint64_t* const frame = static_cast<uint64_t*>(top) - kFrameWords;
    __builtin_memset(frame, 0, kFrameWords * sizeof *frame);
    frame[kReturnWord] = reinterpret_cast<uint64_t>(body);
    return frame;
}

}  // namespace opkiln::sim
