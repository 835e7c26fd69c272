// Tasks that each increment an integer, submitted through the C API. Each function fails if a count is wrong.
#include <algorithm>
#include <chrono>
#include <memory>
#include <numeric>
#include <vector>

#include "opkiln/graph.h"

namespace {

using Clock = std::chrono::steady_clock;

const char* Increment(void*, const OpkilnAccess* accesses) {
    ++*static_cast<int64_t*>(accesses[0].data);
    return nullptr;
}

bool SubmitIncrement(OpkilnGraph* graph, int64_t* counter) {
    const OpkilnAccess access = {counter, sizeof *counter, 1};
    const OpkilnFunctionTask task = {"increment", Increment, nullptr, &access, 1};
    return opkiln_graph_submit_function(graph, &task) == OPKILN_OK;
}

// The seconds from making a graph to having destroyed it, or -1 if `submit(graph, index)` or a task fails.
template <typename Submit>
double Time(int64_t count, Submit submit) {
    const auto start = Clock::now();
    OpkilnGraph* graph = opkiln_graph_create(nullptr);
    bool ok = true;
    for (int64_t i = 0; ok && i < count; ++i) ok = submit(graph, i);
    ok = ok && opkiln_graph_wait(graph) == OPKILN_OK;
    opkiln_graph_destroy(graph);
    return ok ? std::chrono::duration<double>(Clock::now() - start).count() : -1;
}

}  // namespace

extern "C" double chain(int64_t tasks) {
    int64_t counter = 0;
    const double seconds = Time(tasks, [&](OpkilnGraph* graph, int64_t) { return SubmitIncrement(graph, &counter); });
    return counter == tasks ? seconds : -1;
}

extern "C" double independent(int64_t tasks) {
    std::vector<std::unique_ptr<int64_t>> counters(tasks);
    for (auto& counter : counters) counter = std::make_unique<int64_t>(0);
    const double seconds =
        Time(tasks, [&](OpkilnGraph* graph, int64_t i) { return SubmitIncrement(graph, &*counters[i]); });
    return std::all_of(counters.begin(), counters.end(), [](auto& counter) { return *counter == 1; }) ? seconds : -1;
}

extern "C" double views(int64_t tasks) {
    std::vector<int64_t> buffer(tasks);
    const double seconds =
        Time(tasks, [&](OpkilnGraph* graph, int64_t i) { return SubmitIncrement(graph, &buffer[i]); });
    return std::count(buffer.begin(), buffer.end(), 1) == tasks ? seconds : -1;
}

// Each scope has an intermediate from the ring, which one task fills and another adds to a total.
extern "C" double scopes(int64_t tasks) {
    const auto fill = [](void*, const OpkilnAccess* accesses) -> const char* {
        *static_cast<int64_t*>(accesses[0].data) = 1;
        return nullptr;
    };
    const auto add = [](void*, const OpkilnAccess* accesses) -> const char* {
        *static_cast<int64_t*>(accesses[1].data) += *static_cast<int64_t*>(accesses[0].data);
        return nullptr;
    };
    int64_t total = 0;
    const double seconds = Time(tasks / 2, [&](OpkilnGraph* graph, int64_t) {
        opkiln_graph_begin_scope(graph);
        void* intermediate = opkiln_graph_allocate(graph, sizeof total);
        const OpkilnAccess filled = {intermediate, sizeof total, 1};
        const OpkilnAccess added[] = {{intermediate, sizeof total, 0}, {&total, sizeof total, 1}};
        const OpkilnFunctionTask pair[] = {{"fill", fill, nullptr, &filled, 1}, {"add", add, nullptr, added, 2}};
        return intermediate != nullptr && opkiln_graph_submit_function(graph, &pair[0]) == OPKILN_OK &&
               opkiln_graph_submit_function(graph, &pair[1]) == OPKILN_OK && opkiln_graph_end_scope(graph) == OPKILN_OK;
    });
    return total == tasks / 2 ? seconds : -1;
}
