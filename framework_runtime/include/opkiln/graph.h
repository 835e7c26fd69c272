// Task graphs from C and C++. Link with -lopkiln_runtime. One thread at a time may use a graph.
//
// A call that fails returns OPKILN_FAILED or null, and opkiln_graph_error says why. The graph stays usable.
#ifndef OPKILN_GRAPH_H
#define OPKILN_GRAPH_H

#include "opkiln/abi/host.h"

#define OPKILN_DEFAULT_WINDOW 4096
#define OPKILN_MAX_WINDOW (1 << 20)
#define OPKILN_MAX_WORKERS 1024
#define OPKILN_DEFAULT_RING_BYTES (256u << 20)

// Either a graph that runs its tasks as they come, or a recording that keeps them.
typedef struct OpkilnGraph OpkilnGraph;
// An operator of a loaded package. Python's Graph.orchestrate passes these.
typedef struct OpkilnOperator OpkilnOperator;
// A graph numbers its tasks from 0.
typedef int64_t OpkilnTaskId;

// A field that is 0 takes its default.
typedef struct OpkilnGraphOptions {
    uint32_t workers;     // how many tasks may run at once
    uint32_t window;      // how many tasks submission may be ahead of the oldest that has not ended
    uint64_t ring_bytes;  // for opkiln_graph_allocate and new outputs
} OpkilnGraphOptions;

typedef struct OpkilnAccess {
    void* data;
    uint64_t bytes;
    uint32_t writes;  // 0 if the task only reads these bytes
} OpkilnAccess;

typedef struct OpkilnFunctionTask {
    const char* name;  // must outlive the graph; may be null
    // Is given a copy of `accesses`, moved if this is a replay. Returns null, or why it failed.
    const char* (*run)(void* context, const OpkilnAccess* accesses);
    void* context;
    const OpkilnAccess* accesses;
    uint32_t access_count;
} OpkilnFunctionTask;

typedef struct OpkilnNamedAttr {
    const char* name;
    OpkilnAttr value;
} OpkilnNamedAttr;

// Tensors are in OpDef order, each with its `param`. An output of rank -1 is sized, allocated in the innermost scope
// and described in place. If it is optional and nothing sizes it, it keeps that rank.
typedef struct OpkilnOperatorTask {
    const OpkilnOperator* op;
    const OpkilnTensor* inputs;
    uint32_t input_count;
    OpkilnTensor* outputs;
    uint32_t output_count;
    const OpkilnNamedAttr* attrs;
    uint32_t attr_count;
} OpkilnOperatorTask;

// A replay uses the bytes at `to` wherever the recording has those at `from`.
typedef struct OpkilnMove {
    const void* from;
    void* to;
    uint64_t bytes;
} OpkilnMove;

// `options` may be null. Null if an option is past its limit; opkiln_graph_error(NULL) says which.
OPKILN_EXPORT OpkilnGraph* opkiln_graph_create(const OpkilnGraphOptions* options);
OPKILN_EXPORT OpkilnGraph* opkiln_graph_create_recording(void);
// Lets the tasks finish, and reports no failure of theirs.
OPKILN_EXPORT void opkiln_graph_destroy(OpkilnGraph* graph);
// Valid until the next call that fails.
OPKILN_EXPORT const char* opkiln_graph_error(const OpkilnGraph* graph);

// Both wait while the window or the ring is full. The memory that a task touches must last until it has ended.
OPKILN_EXPORT OpkilnStatus opkiln_graph_submit_function(OpkilnGraph* graph, const OpkilnFunctionTask* task);
OPKILN_EXPORT OpkilnStatus opkiln_graph_submit_operator(OpkilnGraph* graph, const OpkilnOperatorTask* task);
// -1 before the first.
OPKILN_EXPORT OpkilnTaskId opkiln_graph_last_task(const OpkilnGraph* graph);
// Makes the next task that is submitted follow `task`, whatever memory they touch.
OPKILN_EXPORT void opkiln_graph_after(OpkilnGraph* graph, OpkilnTaskId task);
OPKILN_EXPORT OpkilnStatus opkiln_graph_replay(OpkilnGraph* graph, const OpkilnGraph* recording,
                                               const OpkilnMove* moves, uint32_t move_count);

// What a scope allocates is released once it has ended, and so have the tasks submitted until then. What is allocated
// outside any scope lasts as long as the graph.
OPKILN_EXPORT void opkiln_graph_begin_scope(OpkilnGraph* graph);
OPKILN_EXPORT OpkilnStatus opkiln_graph_end_scope(OpkilnGraph* graph);
// Aligned to 64 bytes.
OPKILN_EXPORT void* opkiln_graph_allocate(OpkilnGraph* graph, uint64_t bytes);

OPKILN_EXPORT OpkilnStatus opkiln_graph_wait(OpkilnGraph* graph);
// Waits only until the caller may make this access itself.
OPKILN_EXPORT OpkilnStatus opkiln_graph_wait_for(OpkilnGraph* graph, OpkilnAccess access);

#endif  // OPKILN_GRAPH_H
