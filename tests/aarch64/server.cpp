// Runs the launches that bridge.cpp sends, on the kernel library that its argument names.
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <thread>
#include <vector>

#include "channel.h"
#include "profiler_relay.h"

namespace {

constexpr size_t kPageBytes = 4096;
const Channel channel = {STDIN_FILENO};
const OpkilnKernels* kernels;
int32_t stop;

// A region's copy. It has the same place within a page, so alignment is as it was.
struct Copy {
    explicit Copy(const Region& from) : region(from) {
        pages = static_cast<char*>(
            mmap(nullptr, region.bytes + kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        start = pages + reinterpret_cast<uintptr_t>(region.start) % kPageBytes;
    }
    ~Copy() { munmap(pages, region.bytes + kPageBytes); }

    Region region;
    char* pages;
    char* start;
};

std::deque<Copy> copies;  // of the running launch

uint64_t Original(uint64_t address) {
    for (const Copy& copy : copies) {
        const uint64_t offset = address - reinterpret_cast<uintptr_t>(copy.start);
        if (offset < copy.region.bytes) return reinterpret_cast<uintptr_t>(copy.region.start) + offset;
    }
    return address;
}

void* Relocate(void* address) {
    for (auto copy = copies.rbegin(); address != nullptr && copy != copies.rend(); ++copy) {
        if (address >= copy->region.start) return copy->start + (static_cast<char*>(address) - copy->region.start);
    }
    return nullptr;
}

// A tensor list holds its members' addresses. Returns the words that were changed, with their old values.
std::vector<std::pair<void**, void*>> RelocateLists() {
    std::vector<std::pair<void**, void*>> changed;
    for (const Copy& list : copies) {
        if (list.region.bytes > kPageBytes || reinterpret_cast<uintptr_t>(list.start) % sizeof(void*) != 0) continue;
        void** const words = reinterpret_cast<void**>(list.start);
        for (void** word = words; word != words + list.region.bytes / sizeof(void*); ++word) {
            const auto holds = [&](const Copy& copy) {
                return *word >= copy.region.start && *word < copy.region.start + copy.region.bytes;
            };
            if (std::none_of(copies.begin(), copies.end(), holds)) continue;
            changed.emplace_back(word, *word);
            *word = Relocate(*word);
        }
    }
    return changed;
}

void RunOnThreads(void*, uint32_t wanted, void (*work)(void*), void* argument) {
    std::vector<std::thread> helpers;
    while (helpers.size() + 1 < wanted) helpers.emplace_back(work, argument);
    work(argument);
    for (std::thread& helper : helpers) helper.join();
}

void ServeLaunch() {
    auto launch = channel.Receive<OpkilnLaunch>();
    auto soc = channel.Receive<OpkilnSoc>();
    std::deque<std::string> texts;
    const auto text = [&] { return texts.emplace_back(channel.ReceiveText()).c_str(); };
    soc.family = text();
    soc.part = text();
    setenv("PATH", text(), 1);  // where the engine looks for addr2line
    copies.clear();
    for (size_t left = channel.Receive<size_t>(); left > 0; --left) {
        const Copy& copy = copies.emplace_back(channel.Receive<Region>());
        channel.ReceiveBytes(copy.start + copy.region.skipped, copy.region.bytes - copy.region.skipped);
    }
    std::vector<void*> arguments(launch.argument_count);
    for (void*& argument : arguments) argument = Relocate(channel.Receive<void*>());
    std::vector<OpkilnBuffer> buffers(launch.buffer_count);
    for (OpkilnBuffer& buffer : buffers) {
        buffer = channel.Receive<OpkilnBuffer>();
        buffer.data = Relocate(buffer.data);
        buffer.name = text();
    }

    launch.soc = &soc;
    launch.arguments = arguments.data();
    launch.buffers = buffers.data();
    launch.threads.run = RunOnThreads;
    launch.stop = &(stop = OPKILN_STOP_NONE);
    launch.output.write = [](void*, const char* output, size_t bytes) {
        channel.Send(Reply::kOutput);
        channel.SendText({output, bytes});
    };
    launch.report = [](void*, const OpkilnFinding* finding) {
        channel.Send(Reply::kFinding);
        channel.Send(*finding);
        for (const auto field : kFindingTexts) channel.SendText(finding->*field);
    };
    if (launch.keep != nullptr) {
        launch.keep = [](void*, const OpkilnContent* content) {
            channel.Send(Reply::kContent);
            channel.Send(*content);
            channel.SendStatic(content->file);
        };
    }
    if (launch.profiler != nullptr) launch.profiler = &profiler_relay::Sender<channel, Original>::kProfiler;
    const auto addresses = RelocateLists();
    const OpkilnStatus status = kernels->launch(&launch);
    for (const auto& [word, address] : addresses) {
        if (*word == Relocate(address)) *word = address;
    }
    channel.Send(Reply::kDone);
    for (const Copy& copy : copies) {
        if (copy.region.writable)
            channel.SendBytes(copy.start + copy.region.skipped, copy.region.bytes - copy.region.skipped);
    }
    channel.Send(status);
}

// The first SIGUSR1 asks the launch to stop, and later ones drop a core that does not.
void OnSignal(int signal, siginfo_t* info, void*) {
    if (signal != SIGUSR1) {
        kernels->abandon(signal, info->si_addr);
        _exit(128 + signal);
    }
    if (__atomic_exchange_n(&stop, OPKILN_STOP_TIME_LIMIT, __ATOMIC_RELAXED) != OPKILN_STOP_NONE)
        kernels->abandon(0, nullptr);
}

}  // namespace

int main(int, char** arguments) {
    void* const library = dlopen(arguments[1], RTLD_NOW);
    if (library == nullptr) return std::fprintf(stderr, "%s\n", dlerror());
    kernels = reinterpret_cast<decltype(&opkiln_kernels)>(dlsym(library, "opkiln_kernels"))();

    static char signalStack[256 << 10];
    const stack_t stack = {signalStack, 0, sizeof signalStack};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGUSR1}) sigaction(signal, &action, nullptr);

    try {
        channel.Send(*kernels);
        for (uint32_t entry = 0; entry < kernels->entry_count; ++entry) channel.SendText(kernels->entry_names[entry]);
        for (;;) ServeLaunch();
    } catch (Channel::Closed) {
    }
}
