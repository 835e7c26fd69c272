#include "machine/fiber.h"

#include <cstdlib>

#include "machine/stack_switch.h"
#include "opkiln/engine/address_sanitizer.h"

// Present only under AddressSanitizer, which must be told of every change of stack.
extern "C" {
__attribute__((weak, visibility("default"))) void __sanitizer_start_switch_fiber(void**, const void*, size_t);
__attribute__((weak, visibility("default"))) void __sanitizer_finish_switch_fiber(void*, const void**, size_t*);
}

namespace opkiln::sim {
namespace {

thread_local Fiber* resumed = nullptr;

void Depart(void** saved, const void* stack, size_t bytes) {
    if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, stack, bytes);
}

void Land(void* saved, const void** left, size_t* leftBytes) {
    if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, left, leftBytes);
}

}  // namespace

void Fiber::Restart(void (*body)()) {
    AllowAccess(stack_.Data(), stack_.Bytes());
    body_ = body;
    own_ = FirstFrame(stack_.Data() + stack_.Bytes(), Enter);
}

void Fiber::Enter() {
    Fiber& fiber = *resumed;
    Land(nullptr, &fiber.resumerStack_, &fiber.resumerStackBytes_);
    fiber.body_();
}

void Fiber::Resume() {
    void* saved = nullptr;
    resumed = this;
    Depart(&saved, stack_.Data(), stack_.Bytes());
    opkiln_jump_to_stack(&resumer_, own_);
    Land(saved, nullptr, nullptr);
}

void Fiber::Yield() {
    void* saved = nullptr;
    Depart(&saved, resumerStack_, resumerStackBytes_);
    opkiln_jump_to_stack(&own_, resumer_);
    Land(saved, &resumerStack_, &resumerStackBytes_);
}

void Fiber::Leave() {
    Depart(nullptr, resumerStack_, resumerStackBytes_);
    opkiln_jump_to_stack(&own_, resumer_);
    std::abort();
}

}  // namespace opkiln::sim
