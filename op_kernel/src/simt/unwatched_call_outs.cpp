// The other calls that -fsanitize=thread puts into a source. GCC turns the atomics of a program's host code into these.
#include <cstdint>

#define OPKILN_UPDATE(bits, name, builtin)                                                            \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t value, int) { \
        return builtin(address, value, __ATOMIC_SEQ_CST);                                             \
    }
#define OPKILN_SWAP(bits, strength)                                                                              \
    int __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t* address, uint##bits##_t* expected,     \
                                                          uint##bits##_t value, int, int) {                      \
        return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }
#define OPKILN_ATOMICS(bits)                                                               \
    uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* address, int) {        \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                 \
    }                                                                                      \
    void __tsan_atomic##bits##_store(uint##bits##_t* address, uint##bits##_t value, int) { \
        __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                \
    }                                                                                      \
    OPKILN_UPDATE(bits, exchange, __atomic_exchange_n)                                     \
    OPKILN_UPDATE(bits, fetch_add, __atomic_fetch_add)                                     \
    OPKILN_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                     \
    OPKILN_UPDATE(bits, fetch_and, __atomic_fetch_and)                                     \
    OPKILN_UPDATE(bits, fetch_or, __atomic_fetch_or)                                       \
    OPKILN_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                     \
    OPKILN_UPDATE(bits, fetch_nand, __atomic_fetch_nand)                                   \
    OPKILN_SWAP(bits, strong)                                                              \
    OPKILN_SWAP(bits, weak)

extern "C" {

OPKILN_ATOMICS(8)
OPKILN_ATOMICS(16)
OPKILN_ATOMICS(32)
OPKILN_ATOMICS(64)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}

}  // extern "C"
