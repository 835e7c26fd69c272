// Happens-before between the pipes of all cores, as vector clocks.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "opkiln/engine/sync.h"

namespace opkiln::sim {

// A stretch of one pipe's instructions between two of its releases.
struct Epoch {
    uint32_t time = 0;  // 0: none
    uint16_t core = 0;
    Pipe pipe = Pipe::S;

    bool operator==(const Epoch& other) const { return time == other.time && core == other.core && pipe == other.pipe; }
};

// For each pipe of one core, the last epoch that is known to be complete.
using CoreClock = std::array<uint32_t, kPipeCount>;

// The same for every core. Cores past the end are at 0.
class LaunchClock {
public:
    uint32_t At(uint16_t core, Pipe pipe) const {
        return core < cores_.size() ? cores_[core][static_cast<int>(pipe)] : 0;
    }
    void Clear() { cores_.clear(); }

    void Join(uint16_t core, const CoreClock& clock) {
        if (core >= cores_.size()) cores_.resize(core + size_t{1});
        Join(cores_[core], clock);
    }

    void Join(const LaunchClock& other) {
        if (other.cores_.size() > cores_.size()) cores_.resize(other.cores_.size());
        for (size_t core = 0; core < other.cores_.size(); ++core) Join(cores_[core], other.cores_[core]);
    }

    static void Join(CoreClock& clock, const CoreClock& other) {
        for (int pipe = 0; pipe < kPipeCount; ++pipe) clock[pipe] = std::max(clock[pipe], other[pipe]);
    }

private:
    std::vector<CoreClock> cores_;
};

// What is complete once one instruction is. It is small enough to keep for every store.
struct Progress {
    Epoch reached;
    CoreClock own;
    std::shared_ptr<const LaunchClock> others;
};

// What each pipe of one core knows to be complete.
class PipeOrder {
public:
    void Reset(uint16_t core) {
        core_ = core;
        known_ = {};
        now_.fill(1);
        remote_.Clear();
        sharedRemote_.reset();
        pipeWaits_.clear();
    }

    Epoch Now(Pipe pipe) const { return {now_[Index(pipe)], core_, pipe}; }

    // Whether the next instruction on `pipe` starts only after `epoch` is complete.
    bool Follows(Pipe pipe, Epoch epoch) const {
        if (epoch.core != core_) return FollowsOtherCore(pipe, epoch);
        return known_[Index(pipe)][Index(epoch.pipe)] >= epoch.time;
    }

    // What is complete once `pipe` has drained.
    CoreClock Release(Pipe pipe) {
        if (pipe == Pipe::All) {
            const CoreClock all = now_;
            for (uint32_t& time : now_) ++time;
            return all;
        }
        CoreClock clock = known_[Index(pipe)];
        clock[Index(pipe)] = now_[Index(pipe)]++;
        return clock;
    }

    // The scalar pipe issues every instruction, so all the pipes wait with it.
    void Acquire(Pipe pipe, const CoreClock& clock) {
        if (pipe != Pipe::S && pipe != Pipe::All) return LaunchClock::Join(known_[Index(pipe)], clock);
        for (CoreClock& known : known_) LaunchClock::Join(known, clock);
    }

    // Tells other cores what `pipe` has completed, and what the scalar pipe did before it issued this.
    void ReleaseTo(LaunchClock& shared, Pipe pipe) {
        shared.Join(remote_);
        JoinWaits(shared, pipe);
        shared.Join(core_, Release(pipe));
        shared.Join(core_, Release(Pipe::S));
    }

    // Most waits between cores stop the scalar pipe.
    void AcquireFrom(const LaunchClock& shared) {
        remote_.Join(shared);
        sharedRemote_.reset();
        Acquire(Pipe::S, OwnPart(shared));
    }

    // A wait that stops only one pipe, and so reaches the others through their flags.
    void AcquireFrom(std::shared_ptr<const LaunchClock> shared, Pipe pipe) {
        if (pipe == Pipe::S || pipe == Pipe::All) return AcquireFrom(*shared);
        Acquire(pipe, OwnPart(*shared));
        pipeWaits_.push_back({pipe, now_[Index(pipe)], std::move(shared)});
        // The oldest is let through to every pipe, so that the list stays short.
        if (pipeWaits_.size() <= kMostPipeWaits) return;
        remote_.Join(*pipeWaits_.front().clock);
        sharedRemote_.reset();
        pipeWaits_.erase(pipeWaits_.begin());
    }

    // Of the instruction that `pipe` is given now.
    Progress ProgressOf(Pipe pipe) {
        if (sharedRemote_ == nullptr) sharedRemote_ = std::make_shared<const LaunchClock>(remote_);
        CoreClock own = known_[Index(pipe)];
        for (const Pipe each : {pipe, Pipe::S}) own[Index(each)] = now_[Index(each)];
        if (pipeWaits_.empty()) return {Now(pipe), own, sharedRemote_};
        const auto others = std::make_shared<LaunchClock>(remote_);
        JoinWaits(*others, pipe);
        return {Now(pipe), own, others};
    }

    void AcquireFrom(const Progress& progress) {
        remote_.Join(progress.reached.core, progress.own);
        AcquireFrom(*progress.others);
    }

private:
    struct PipeWait {
        Pipe pipe;
        uint32_t time;
        std::shared_ptr<const LaunchClock> clock;
    };
    static constexpr size_t kMostPipeWaits = 16;

    static int Index(Pipe pipe) { return static_cast<int>(pipe); }

    __attribute__((noinline)) bool FollowsOtherCore(Pipe pipe, Epoch epoch) const {
        return remote_.At(epoch.core, epoch.pipe) >= epoch.time ||
               std::any_of(pipeWaits_.begin(), pipeWaits_.end(), [&](const PipeWait& wait) {
                   return IsPast(pipe, wait) && wait.clock->At(epoch.core, epoch.pipe) >= epoch.time;
               });
    }

    bool IsPast(Pipe pipe, const PipeWait& wait) const {
        return pipe == wait.pipe || pipe == Pipe::All || known_[Index(pipe)][Index(wait.pipe)] >= wait.time;
    }

    void JoinWaits(LaunchClock& clock, Pipe pipe) const {
        for (const PipeWait& wait : pipeWaits_) {
            if (IsPast(pipe, wait)) clock.Join(*wait.clock);
        }
    }

    CoreClock OwnPart(const LaunchClock& shared) const {
        CoreClock own;
        for (int pipe = 0; pipe < kPipeCount; ++pipe) own[pipe] = shared.At(core_, static_cast<Pipe>(pipe));
        return own;
    }

    uint16_t core_ = 0;
    CoreClock now_;
    std::array<CoreClock, kPipeCount> known_;
    LaunchClock remote_;
    std::shared_ptr<const LaunchClock> sharedRemote_;  // a copy of it, or null
    std::vector<PipeWait> pipeWaits_;
};

}  // namespace opkiln::sim
