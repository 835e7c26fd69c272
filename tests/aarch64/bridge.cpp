// A kernel library that hands each launch to an aarch64 library, which server.cpp runs under qemu-user.
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "channel.h"
#include "profiler_relay.h"

// emulation.py writes the command that starts the server over this, in a copy of the library.
char serverCommand[2048] = "the server's command";

namespace {

Channel channel;
pid_t server;

std::vector<Region> RegionsOf(const OpkilnLaunch& launch) {
    std::vector<Region> all, merged;
    for (uint32_t index = 0; index < launch.buffer_count; ++index) {
        const OpkilnBuffer& buffer = launch.buffers[index];
        const uint64_t system = launch.soc->system_workspace_bytes;
        const bool skips = static_cast<int32_t>(index) == launch.workspace_buffer && buffer.bytes >= system &&
                           (buffer.flags & OPKILN_BUFFER_UNDEFINED) != 0;
        all.push_back({static_cast<char*>(buffer.data), buffer.bytes, skips ? system : 0,
                       (buffer.flags & OPKILN_BUFFER_WRITABLE) != 0});
    }
    std::sort(all.begin(), all.end(), [](const Region& a, const Region& b) { return a.start < b.start; });
    for (const Region& region : all) {
        if (merged.empty() || region.start >= merged.back().start + merged.back().bytes) {
            merged.push_back(region);
        } else {
            merged.back().bytes =
                std::max<uint64_t>(merged.back().bytes, region.start + region.bytes - merged.back().start);
            merged.back().writable |= region.writable;
        }
    }
    return merged;
}

Reply AwaitReply(const OpkilnLaunch& launch) {
    constexpr int kMilliseconds = 300;
    for (pollfd ready = {channel.socket, POLLIN, 0}; poll(&ready, 1, kMilliseconds) <= 0;) {
        if (__atomic_load_n(launch.stop, __ATOMIC_RELAXED) != OPKILN_STOP_NONE) kill(server, SIGUSR1);
    }
    return channel.Receive<Reply>();
}

void Deliver(Reply reply, const OpkilnLaunch& launch) {
    if (reply == Reply::kOutput) {
        const std::string text = channel.ReceiveText();
        launch.output.write(launch.output.context, text.data(), text.size());
    } else if (reply == Reply::kFinding) {
        auto finding = channel.Receive<OpkilnFinding>();
        std::string texts[std::size(kFindingTexts)], *text = texts;
        for (const auto field : kFindingTexts) finding.*field = (*text++ = channel.ReceiveText()).c_str();
        launch.report(launch.report_context, &finding);
    } else if (reply == Reply::kContent) {
        auto content = channel.Receive<OpkilnContent>();
        content.file = channel.ReceiveStatic();
        launch.keep(launch.keep_context, &content);
    } else {
        profiler_relay::Receive(channel, *launch.profiler);
    }
}

OpkilnStatus Forward(const OpkilnLaunch& launch) {
    const std::vector<Region> regions = RegionsOf(launch);
    channel.Send(launch);
    channel.Send(*launch.soc);
    channel.SendText(launch.soc->family);
    channel.SendText(launch.soc->part);
    channel.SendText(getenv("PATH"));
    channel.Send(regions.size());
    for (const Region& region : regions) {
        channel.Send(region);
        channel.SendBytes(region.start + region.skipped, region.bytes - region.skipped);
    }
    for (uint32_t index = 0; index < launch.argument_count; ++index) channel.Send(launch.arguments[index]);
    for (uint32_t index = 0; index < launch.buffer_count; ++index) {
        channel.Send(launch.buffers[index]);
        channel.SendText(launch.buffers[index].name);
    }

    for (Reply reply; (reply = AwaitReply(launch)) != Reply::kDone;) Deliver(reply, launch);
    for (const Region& region : regions) {
        if (region.writable) channel.ReceiveBytes(region.start + region.skipped, region.bytes - region.skipped);
    }
    return channel.Receive<OpkilnStatus>();
}

OpkilnStatus Launch(const OpkilnLaunch* launch) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    try {
        return Forward(*launch);
    } catch (Channel::Closed) {
        const OpkilnFinding finding = {
            sizeof finding, 0, "", "emulation", "the aarch64 process ended", "", "", "", 0, 0, -1, 1, "", "", 0, 0};
        launch->report(launch->report_context, &finding);
        return OPKILN_FAILED;
    }
}

// The server ends when this process does, since its socket closes.
OpkilnKernels Connect() {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const char* const command[] = {"sh", "-c", serverCommand, nullptr};
    posix_spawnp(&server, command[0], &actions, nullptr, const_cast<char* const*>(command), environ);
    close(ends[1]);
    channel.socket = ends[0];

    auto table = channel.Receive<OpkilnKernels>();
    auto* const names = new const char*[table.entry_count];
    for (uint32_t entry = 0; entry < table.entry_count; ++entry)
        names[entry] = (new std::string(channel.ReceiveText()))->c_str();
    table.entry_names = names;
    table.launch = Launch;
    table.abandon = [](int, const void*) {};
    table.block_cores = nullptr;
    return table;
}

}  // namespace

const OpkilnKernels* opkiln_kernels(void) {
    static const OpkilnKernels table = Connect();
    return &table;
}
