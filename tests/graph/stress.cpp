// Random graphs against serial execution, for ThreadSanitizer. With an argument, it first races on purpose.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

// The scheduler must be instrumented too, and compiles fastest as one file.
#include "graph/memory_order.cpp"
#include "graph/recording.cpp"
#include "graph/ring.cpp"
#include "graph/scheduler.cpp"
#include "graph/stream.cpp"
#include "graph/worker_pool.cpp"

using namespace opkiln::runtime;

#define CHECK(condition) \
    if (!(condition)) std::printf("line %d: not %s\n", __LINE__, #condition), std::exit(1)

namespace {

constexpr size_t kBytes = 512;
constexpr Cores kChip = {4, 8};
const Caller kCaller;

void Pause(int microseconds) { std::this_thread::sleep_for(std::chrono::microseconds(microseconds)); }

// Relaxed, so that counting orders no task after another and hides no race.
struct Gauge {
    void Add(int amount, int limit) { CHECK(level.fetch_add(amount, std::memory_order_relaxed) + amount <= limit); }
    std::atomic<int> level{0};
};

struct Usage {
    Gauge workers, cube, vector;
    int workerLimit;
};

struct Mix final : Work {
    Mix(Access from, Access to) : from(from), to(to) {}

    void Apply() const {
        uint8_t sum = 1;
        for (uint64_t i = 0; i < from.bytes; ++i) sum = sum * 31 + static_cast<uint8_t*>(from.data)[i];
        for (uint64_t i = 0; i < to.bytes; ++i) static_cast<uint8_t*>(to.data)[i] = sum += 7;
    }

    void Occupy(int sign) const {
        usage->workers.Add(sign, usage->workerLimit);
        usage->cube.Add(sign * static_cast<int>(placement.needed.cube), kChip.cube);
        usage->vector.Add(sign * static_cast<int>(placement.needed.vector), kChip.vector);
    }

    void Run(const std::atomic<bool>&) override {
        if (fails) throw std::runtime_error("as planned");
        Occupy(1);
        if (delay > 0) Pause(delay);
        Apply();
        Occupy(-1);
    }

    void ForEachOperand(const OperandVisitor& visit) const override {
        visit(&from, 1);
        visit(&to, 1);
    }

    std::unique_ptr<Work> Moved(const Relocation&, Orchestrator&) const override { std::abort(); }
    std::string Name() const override { return "mix"; }

    Access from, to;
    Usage* usage = nullptr;
    int delay = 0;
    bool fails = false;
};

class Trial {
public:
    explicit Trial(unsigned seed)
        : random_(seed), slow_(seed % 2), usage_{{}, {}, {}, 1 + static_cast<int>(Below(5))} {}

    void Run() {
        Graph graph({static_cast<uint32_t>(usage_.workerLimit), 1u << Below(9), 64u << Below(6)}, Below(4) == 0,
                    kCaller);
        for (int step = 0; step < 400; ++step) Step(graph);
        graph.Wait();
        CHECK(actual_ == expected_);
        for (int step = 0; step < 20; ++step) Submit(graph, Range(0), Range(1));
        if (Below(2) == 0) graph.Cancel();
    }

private:
    uint32_t Below(uint32_t end) { return random_() % end; }

    Access Range(uint32_t writes) { return {&actual_[Below(kBytes - 32)], Below(33), writes}; }

    Access Twin(Access access) {
        access.data = &expected_[static_cast<uint8_t*>(access.data) - actual_.data()];
        return access;
    }

    TaskId Submit(Graph& graph, Access from, Access to, std::shared_ptr<void> owner = nullptr, bool fails = false) {
        auto work = std::make_unique<Mix>(from, to);
        work->usage = &usage_;
        work->delay = slow_ && Below(8) == 0 ? Below(100) : 0;
        work->placement = {Below(2) == 0 ? Cores{} : Cores{Below(kChip.cube + 1), Below(kChip.vector + 1)}, kChip};
        work->owner = std::move(owner);
        work->fails = fails;
        return graph.Submit(std::move(work), {});
    }

    void Step(Graph& graph) {
        const Access from = Range(0);
        const Access to = Range(1);
        const uint32_t kind = Below(100);
        if (kind < 75) {
            Submit(graph, from, to);
            Mix(Twin(from), Twin(to)).Apply();
        } else if (kind < 95) {
            std::vector<uint8_t> twin(1 + Below(100));
            const std::shared_ptr<void> block = graph.Allocate(twin.size());
            Submit(graph, from, {block.get(), twin.size(), 1}, block);
            Submit(graph, {block.get(), twin.size(), 0}, to, block);
            Mix(Twin(from), {twin.data(), twin.size(), 1}).Apply();
            Mix({twin.data(), twin.size(), 0}, Twin(to)).Apply();
        } else if (kind < 98) {
            graph.Settle({to});
            Mix({}, to).Apply();
            Mix({}, Twin(to)).Apply();
        } else if (kind < 99) {
            Pause(Below(400));  // about when the lookout leaves
        } else {
            Fail(graph, {to.data, 1, 0}, {to.data, 1, 1});
        }
    }

    void Fail(Graph& graph, Access read, Access written) {
        const TaskId failed = Submit(graph, read, written, nullptr, true);
        try {
            Submit(graph, read, Range(1));
            graph.Wait();
            CHECK(false);
        } catch (const TaskFailure& failure) {
            CHECK(failure.task == failed && static_cast<TaskId>(failure.skipped) == graph.Count() - failed - 1);
        }
    }

    std::mt19937 random_;
    const bool slow_;
    Usage usage_;
    std::vector<uint8_t> actual_ = std::vector<uint8_t>(kBytes);
    std::vector<uint8_t> expected_ = actual_;
};

// Declares no memory.
struct Plain final : Work {
    explicit Plain(std::function<void()> run) : run(std::move(run)) {}
    void Run(const std::atomic<bool>&) override { run(); }
    void ForEachOperand(const OperandVisitor&) const override {}
    std::unique_ptr<Work> Moved(const Relocation&, Orchestrator&) const override { std::abort(); }
    std::string Name() const override { return "plain"; }

    std::function<void()> run;
};

// Nobody waits in the graph, so only a worker can run the task, whenever in the lookout's watch it comes.
void NoTaskIsOverlooked() {
    std::atomic<bool> ran;
    Graph graph({}, false, kCaller);
    for (int pause = 0; pause < 400; ++pause) {
        ran.store(false);
        graph.Submit(std::make_unique<Plain>([&] { ran.store(true); }), {});
        while (!ran.load()) Pause(10);
        Pause(pause);
    }
}

void Race() {
    std::atomic<int> arrived{0};
    int shared = 0;
    const auto write = [&] {
        for (++arrived; arrived.load() < 2;) Pause(10);
        for (int i = 0; i < 100; ++i, Pause(10)) ++shared;
    };
    Graph graph({}, false, kCaller);
    graph.Submit(std::make_unique<Plain>(write), {});
    graph.Submit(std::make_unique<Plain>(write), {});
}

}  // namespace

int main(int argumentCount, char**) {
    if (argumentCount > 1) Race();
    constexpr unsigned kTrials = 60;
    const auto run = [](unsigned first) {
        for (unsigned seed = first; seed < kTrials; seed += 2) Trial(seed).Run();
    };
    std::thread other(run, 1);  // graphs share the pool
    run(0);
    other.join();
    NoTaskIsOverlooked();
    std::printf("%u graphs\n", kTrials);
}
