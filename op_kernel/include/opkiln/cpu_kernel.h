// What a host kernel, in an operator's op_kernel_cpu/, is written against. See docs/host-kernels.md.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "opkiln/abi/kernel.h"
#include "opkiln/engine/site.h"

// Fails the launch unless the condition holds. A format and integers follow; as on a device, %d takes any of them.
#define OPKILN_REQUIRE(condition, ...) \
    (__builtin_expect(!!(condition), 1) ? void() : ::opkiln::cpu::Fail(::opkiln::sim::Site::Here(), __VA_ARGS__))

namespace opkiln::cpu {

struct ParameterDtype {
    const char* name;
    int32_t dtype;
};

// One call of a host kernel.
class Launch {
public:
    // `parameters` ends with a null name.
    Launch(const OpkilnLaunch& request, const ParameterDtype* parameters)
        : request_(request), parameters_(parameters) {}

    uint32_t Blocks() const { return request_.blocks; }
    uint64_t TilingKey() const { return request_.tiling_key; }
    const OpkilnSoc& Soc() const { return *request_.soc; }

    // The dtype of an input or output, to compare with DT_FLOAT16 and the like.
    int32_t Dtype(const char* parameter, sim::Site site = sim::Site::Here()) const;

    // The part of the workspace that is not the system's.
    uint8_t* UserWorkspace(uint8_t* workspace) const { return workspace + Soc().system_workspace_bytes; }

    // Calls `task(index)` for each index below `count`, and returns when all are done. `bytes` is about how much memory
    // they work on together, which decides how many threads are worth waking. If tasks fail, the launch fails as the
    // one with the lowest index does, whatever the number of threads.
    template <typename Task>
    void ForEach(int64_t count, int64_t bytes, const Task& task) const {
        Spread(
            count, bytes, [](const void* erased, int64_t index) { (*static_cast<const Task*>(erased))(index); }, &task);
    }

private:
    void Spread(int64_t count, int64_t bytes, void (*run)(const void*, int64_t), const void* task) const;

    const OpkilnLaunch& request_;
    const ParameterDtype* parameters_;
};

[[noreturn]] void FailWith(sim::Site site, const char* format, std::initializer_list<int64_t> values);

template <typename... Integers>
[[noreturn]] __attribute__((cold, noinline)) void Fail(sim::Site site, const char* format, Integers... values) {
    FailWith(site, format, {static_cast<int64_t>(values | 0)...});  // only integers compile
}

}  // namespace opkiln::cpu
