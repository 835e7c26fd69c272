// The C interface between an operator's libraries and the runtime.
//
// Released wheels are compiled against these headers, so they are append-only: a struct that starts with `size` may
// gain fields at its end, an enum may gain values, and nothing else changes. Read a field only if `size` covers it.
#ifndef OPKILN_ABI_COMMON_H
#define OPKILN_ABI_COMMON_H

#include <stddef.h>
#include <stdint.h>

#define OPKILN_ABI_VERSION 1

#ifdef __cplusplus
#define OPKILN_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define OPKILN_EXPORT __attribute__((visibility("default")))
#endif

typedef enum OpkilnStatus { OPKILN_OK = 0, OPKILN_FAILED = 1 } OpkilnStatus;

typedef enum OpkilnMemory {
    OPKILN_MEMORY_GM = 0,
    OPKILN_MEMORY_UB = 1,
    OPKILN_MEMORY_L1 = 2,
    OPKILN_MEMORY_L0A = 3,
    OPKILN_MEMORY_L0B = 4,
    OPKILN_MEMORY_L0C = 5,
    OPKILN_MEMORY_BT = 6,
    OPKILN_MEMORY_FB = 7
} OpkilnMemory;

// The resources that an operator may use. Sizes are in bytes.
typedef struct OpkilnSoc {
    uint32_t size;
    uint32_t arch;       // NpuArch, such as 3510
    const char* family;  // Short_SoC_version, such as "Ascend950"
    const char* part;    // SoC_version, such as "Ascend950PR_9599"
    uint32_t aic_cores;
    uint32_t aiv_cores;
    uint64_t ub_bytes;
    uint64_t l1_bytes;
    uint64_t l0a_bytes;
    uint64_t l0b_bytes;
    uint64_t l0c_bytes;
    uint64_t bias_table_bytes;
    uint64_t fixpipe_bytes;
    uint64_t l2_bytes;
    uint64_t memory_bytes;
    uint64_t system_workspace_bytes;
    uint32_t ddr_rate;  // bytes per cycle
    uint32_t l2_rate;
    uint64_t direct_paths;  // bit 8 * from + to is set where one copy leads from one OpkilnMemory to the other
} OpkilnSoc;

// Receives text. `text` is UTF-8 and is valid during the call only.
typedef struct OpkilnTextSink {
    void* context;
    void (*write)(void* context, const char* text, size_t bytes);
} OpkilnTextSink;

#endif  // OPKILN_ABI_COMMON_H
