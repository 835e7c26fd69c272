// What the simulator's ACL library exports besides ACL.
#ifndef OPKILN_SIMULATED_ACL_H
#define OPKILN_SIMULATED_ACL_H

#include "opkiln/abi/kernel.h"

// An operator that aclnn can call, and the paths of its libraries.
typedef struct OpkilnAclOperator {
    const char* type;
    const char* host_library;
    const char* kernel_library;
} OpkilnAclOperator;

typedef struct OpkilnAclSettings {
    const OpkilnSoc* soc;
    uint32_t check;    // run the optional checks, and poison new memory
    uint32_t threads;  // of a launch; 0 for every CPU of the process
    double time_limit_seconds;
    uint32_t zero_shared_memory;  // as in CANN, whose tests count on it; a workspace stays undefined
    const OpkilnAclOperator* operators;
    uint32_t operator_count;
} OpkilnAclSettings;

// Sets the chip, the options and the operators. A context keeps those that it was created with.
OPKILN_EXPORT void opkiln_acl_configure(const OpkilnAclSettings* settings);

// Sends every finding and its text to `listener`. Without one, findings are printed and make the exit status 1. A test
// program sets one to fail the test that is running. Both pointers are valid during the call only.
typedef void (*OpkilnFindingListener)(void* context, const OpkilnFinding* finding, const char* text);
OPKILN_EXPORT void opkiln_acl_listen(OpkilnFindingListener listener, void* context);

// Sends what kernels print to `output`, instead of standard output.
OPKILN_EXPORT void opkiln_acl_capture(OpkilnTextSink output);

// Runs a program's `main`. Failed calls are then printed, a crash is explained, and streams are finished at exit.
OPKILN_EXPORT int opkiln_acl_run_main(int (*function)(int, char**, char**), int count, char** arguments);

// The bytes of one argument of a kernel, which may hold addresses.
typedef struct OpkilnArgument {
    const void* data;
    size_t bytes;
    uint32_t is_pointer;
} OpkilnArgument;

typedef struct OpkilnProgramLaunch {
    const OpkilnKernels* kernels;
    void* call;  // the only argument of `kernels`; it goes to `release` when the launch is over
    void (*release)(void* call);
    const OpkilnArgument* arguments;
    uint32_t argument_count;
    uint32_t blocks;
    uint64_t dynamic_ub_bytes;
    uint64_t tiling_key;
    void* stream;
    uint32_t at_once;  // as ICPU_RUN_KF does: with no context and on no stream
    uint32_t line;
    const char* file;
    uint32_t freed_ub_bytes;  // what the kernel is compiled not to reserve
} OpkilnProgramLaunch;

OPKILN_EXPORT void opkiln_acl_launch(const OpkilnProgramLaunch* launch);

// Memory that both the host and kernels may touch.
OPKILN_EXPORT void* opkiln_acl_allocate_shared(size_t bytes, const char* file, uint32_t line);
OPKILN_EXPORT void opkiln_acl_free_shared(void* data, const char* file, uint32_t line);

#endif  // OPKILN_SIMULATED_ACL_H
