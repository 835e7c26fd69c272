// Stands in for add's host kernel. x[0] says what to do, and z receives what it finds.
#include <stdexcept>

#include "../op_kernel/add_tiling_data.h"
#include "opkiln/cpu_kernel.h"

enum Mode { kReport, kFailTasks, kCrashTask, kThrow, kSpinInTasks, kEndlessTasks, kMeet, kMisspell };

void add(const opkiln::cpu::Launch& launch, const int32_t* x, const int32_t*, int32_t* z, void*,
         const AddTilingData* tiling) {
    constexpr int64_t kLarge = int64_t{1} << 30;
    const auto forEach = [&](int64_t count, auto task) { launch.ForEach(count, kLarge, task); };
    volatile bool forever = true;
    int32_t arrived = 0;
    switch (x[0]) {
        case kReport:
            z[0] = launch.Dtype("z") == DT_INT32 ? 1 : launch.Dtype("z") == DT_FLOAT ? 2 : 0;
            z[1] = static_cast<int32_t>(launch.Soc().aiv_cores);
            z[2] = static_cast<int32_t>(launch.Blocks());
            z[3] = static_cast<int32_t>(tiling->elements);
#if defined(__AVX512VBMI2__)
            z[4] = 2;
#elif defined(__AVX2__)
            z[4] = 1;
#else
            z[4] = 0;
#endif
            return;
        case kFailTasks:  // the first to fail is not the lowest, if there is a second thread
            return forEach(1000, [&](int64_t task) {
                while (task == 7 && x[1] > 1 && __atomic_load_n(&arrived, __ATOMIC_RELAXED) == 0) {
                }
                if (task == 9) __atomic_store_n(&arrived, 1, __ATOMIC_RELAXED);
                const int64_t wide = -(int64_t{1} << 40);
                OPKILN_REQUIRE(task != 7 && task != 9, "task %d has %d, 100% of %d\n", task, wide, uint8_t{200});
            });
        case kCrashTask:
            return forEach(4, [&](int64_t) { *reinterpret_cast<volatile int*>(static_cast<intptr_t>(x[0]) * 8) = 0; });
        case kThrow:
            throw std::runtime_error("no luck");
        case kSpinInTasks:
            return forEach(2, [&](int64_t) {
                while (forever) {
                }
            });
        case kEndlessTasks:
            return forEach(INT64_MAX / 2, [](int64_t) {});
        case kMeet:  // ends only if x[1] tasks run at once
            return forEach(x[1], [&](int64_t task) {
                __atomic_add_fetch(&arrived, 1, __ATOMIC_RELAXED);
                while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < x[1]) {
                }
                z[task] = static_cast<int32_t>(task);
            });
        case kMisspell:
            launch.Dtype("w");
    }
}
