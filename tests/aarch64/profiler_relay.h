// Carries a profiler's calls from the server, where they come from several threads, to the bridge.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "channel.h"
#include "opkiln/abi/profile.h"

namespace profiler_relay {

enum class Call { kStartLaunch, kStartBlock, kStep, kFinishBlock };

inline constexpr const char* OpkilnStep::* kStepTexts[] = {&OpkilnStep::file, &OpkilnStep::name, &OpkilnStep::dtype};

// The server's end. A block is known by a number, and `Original` gives the bridge's address for one here.
template <const Channel& channel, uint64_t Original(uint64_t)>
struct Sender {
    static std::unique_lock<std::mutex> Begin(Call call, void* block) {
        static std::mutex mutex;
        std::unique_lock lock(mutex);
        channel.Send(Reply::kProfile);
        channel.Send(call);
        channel.Send(block);
        return lock;
    }
    static void StartLaunch(void*, const char* file, uint32_t line) {
        const auto lock = Begin(Call::kStartLaunch, nullptr);
        channel.SendStatic(file);
        channel.Send(line);
    }
    static void* StartBlock(void*, const OpkilnProfiledBlock* block) {
        static uintptr_t count = 0;
        void* const number = reinterpret_cast<void*>(__atomic_add_fetch(&count, 1, __ATOMIC_RELAXED));
        const auto lock = Begin(Call::kStartBlock, number);
        channel.Send(*block);
        return number;
    }
    static void Step(void* block, const OpkilnStep* step) {
        const auto lock = Begin(Call::kStep, block);
        channel.Send(*step);
        for (const auto field : kStepTexts) channel.SendStatic(step->*field);
        if (step->operand == nullptr) return;
        OpkilnOperand operand = *step->operand;
        if (operand.memory == OPKILN_MEMORY_GM) operand.address = Original(operand.address);
        channel.Send(operand);
    }
    static void FinishBlock(void* block, uint32_t memories, const uint64_t* used, const uint64_t* capacity) {
        const auto lock = Begin(Call::kFinishBlock, block);
        channel.Send(memories);
        for (const uint64_t* sizes : {used, capacity}) channel.SendBytes(sizes, memories * sizeof *sizes);
    }

    static constexpr OpkilnProfiler kProfiler = {
        sizeof(OpkilnProfiler), nullptr, StartLaunch, StartBlock, Step, FinishBlock};
};

// The bridge's end: makes the one call that is in the channel.
inline void Receive(const Channel& channel, const OpkilnProfiler& profiler) {
    static std::map<void*, void*> blocks;
    const auto call = channel.Receive<Call>();
    void*& block = blocks[channel.Receive<void*>()];
    if (call == Call::kStartLaunch) {
        const char* const file = channel.ReceiveStatic();
        profiler.start_launch(profiler.context, file, channel.Receive<uint32_t>());
    } else if (call == Call::kStartBlock) {
        const auto started = channel.Receive<OpkilnProfiledBlock>();
        block = profiler.start_block(profiler.context, &started);
    } else if (call == Call::kStep) {
        auto step = channel.Receive<OpkilnStep>();
        for (const auto field : kStepTexts) step.*field = channel.ReceiveStatic();
        const auto operand = step.operand != nullptr ? channel.Receive<OpkilnOperand>() : OpkilnOperand{};
        if (step.operand != nullptr) step.operand = &operand;
        profiler.step(block, &step);
    } else {
        const auto memories = channel.Receive<uint32_t>();
        std::vector<uint64_t> sizes(2 * memories);
        channel.ReceiveBytes(sizes.data(), sizes.size() * sizeof(uint64_t));
        profiler.finish_block(block, memories, sizes.data(), sizes.data() + memories);
    }
}

}  // namespace profiler_relay
