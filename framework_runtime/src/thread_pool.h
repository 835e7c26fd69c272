// The host threads that launches borrow.
#ifndef OPKILN_RUNTIME_SRC_THREAD_POOL_H
#define OPKILN_RUNTIME_SRC_THREAD_POOL_H

#include <cstdint>
#include <functional>

namespace opkiln::runtime {

// Calls `own` on this thread and, meanwhile, `shared` on up to `helpers` others; returns when all have returned. A
// helper that is not ready by the time `own` returns is not waited for. Neither function may throw.
void RunWithHelpers(uint32_t helpers, const std::function<void()>& own, const std::function<void()>& shared);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_THREAD_POOL_H
