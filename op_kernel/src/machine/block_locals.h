// The variables that a kernel declares __BLOCK_LOCAL__. They share one section, so a core's own copy is swapped in
// while it runs, and the cores of a library that has any run one at a time.
#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

// The linker defines these if the section exists.
extern "C" __attribute__((weak, visibility("hidden"))) char __start_opkiln_block_local[], __stop_opkiln_block_local[];

namespace opkiln::sim {

class BlockLocals {
public:
    template <typename Run>
    void During(Run run) {
        if (Bytes() == 0) return run();
        const std::lock_guard<std::mutex> alone(mutex_);
        if (initial_.empty()) initial_.assign(__start_opkiln_block_local, __stop_opkiln_block_local);
        std::copy(own_.begin(), own_.end(), __start_opkiln_block_local);
        run();
        own_.assign(__start_opkiln_block_local, __stop_opkiln_block_local);
    }

    // For the running core's next block.
    static void Initialise() { std::copy(initial_.begin(), initial_.end(), __start_opkiln_block_local); }

private:
    static ptrdiff_t Bytes() { return __stop_opkiln_block_local - __start_opkiln_block_local; }

    static inline std::mutex mutex_;
    static inline std::vector<char> initial_;
    std::vector<char> own_;
};

}  // namespace opkiln::sim
