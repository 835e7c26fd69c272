// Uses the C API as a user's program would: compiled as C, against the installed header and library.
#include <stdio.h>

#include "opkiln/graph.h"

#define TRY(call) \
    if ((call) != OPKILN_OK) return OPKILN_FAILED

static OpkilnTensor As(const OpkilnTensor* tensor, uint32_t param) {
    OpkilnTensor copy = *tensor;
    copy.param = param;
    return copy;
}

static OpkilnStatus Add(OpkilnGraph* graph, const OpkilnOperator* add, const OpkilnTensor* x, const OpkilnTensor* y,
                        OpkilnTensor* z) {
    const OpkilnTensor inputs[] = {As(x, 0), As(y, 1)};
    const OpkilnOperatorTask task = {add, inputs, 2, z, 1, NULL, 0};
    return opkiln_graph_submit_operator(graph, &task);
}

// total += 2 * x, `rounds` times.
OpkilnStatus accumulate(OpkilnGraph* graph, const OpkilnOperator* add, const OpkilnTensor* x, const OpkilnTensor* total,
                        int64_t rounds) {
    for (int64_t i = 0; i < rounds; ++i) {
        OpkilnTensor doubled = {.rank = -1};
        OpkilnTensor sum = *total;
        opkiln_graph_begin_scope(graph);
        TRY(Add(graph, add, x, x, &doubled));
        TRY(Add(graph, add, &doubled, total, &sum));
        TRY(opkiln_graph_end_scope(graph));
    }
    return OPKILN_OK;
}

// Calls an operator of one input and one integer attribute, and prints why if that fails.
OpkilnStatus call(OpkilnGraph* graph, const OpkilnOperator* op, const OpkilnTensor* x, int64_t param, const char* name,
                  int64_t kind, int64_t value) {
    const OpkilnTensor input = As(x, param);
    const OpkilnNamedAttr attr = {name, {kind, 1, &value}};
    OpkilnTensor output = {.rank = -1};
    const OpkilnOperatorTask task = {op, &input, 1, &output, 1, &attr, 1};
    if (opkiln_graph_submit_operator(graph, &task) == OPKILN_OK && opkiln_graph_wait(graph) == OPKILN_OK) return OPKILN_OK;
    fputs(opkiln_graph_error(graph), stderr);
    return OPKILN_FAILED;
}

static const char* Double(void* context, const OpkilnAccess* accesses) {
    *(int*)accesses[0].data *= 2;
    return (const char*)context;
}

static OpkilnStatus SubmitDouble(OpkilnGraph* graph, int* value, const char* failure) {
    const OpkilnAccess access = {value, sizeof *value, 1};
    const OpkilnFunctionTask task = {"double", Double, (void*)failure, &access, 1};
    return opkiln_graph_submit_function(graph, &task);
}

static void Show(const OpkilnGraph* graph, OpkilnStatus status) {
    puts(status == OPKILN_OK ? "ok" : opkiln_graph_error(graph));
}

int main(void) {
    const OpkilnGraphOptions tooMany = {.workers = 5000};
    if (opkiln_graph_create(&tooMany) == NULL) puts(opkiln_graph_error(NULL));

    int recorded = 1, replayed = 3, follower = 5;
    OpkilnGraph* recording = opkiln_graph_create_recording();
    TRY(SubmitDouble(recording, &recorded, NULL));
    TRY(SubmitDouble(recording, &recorded, NULL));
    Show(recording, opkiln_graph_wait(recording));

    OpkilnGraph* graph = opkiln_graph_create(NULL);
    const OpkilnMove move = {&recorded, &replayed, sizeof recorded};
    TRY(opkiln_graph_replay(graph, recording, &move, 1));
    opkiln_graph_destroy(recording);
    TRY(opkiln_graph_wait_for(graph, (OpkilnAccess){&replayed, sizeof replayed, 0}));
    printf("%d %d\n", recorded, replayed);

    TRY(SubmitDouble(graph, &recorded, "no luck"));
    opkiln_graph_after(graph, opkiln_graph_last_task(graph));
    TRY(SubmitDouble(graph, &follower, NULL));
    Show(graph, opkiln_graph_wait(graph));
    Show(graph, opkiln_graph_end_scope(graph));
    if (opkiln_graph_allocate(graph, UINT64_MAX) == NULL) puts(opkiln_graph_error(graph));
    TRY(SubmitDouble(graph, &follower, NULL));
    opkiln_graph_destroy(graph);
    printf("%d\n", follower);
    return 0;
}
