// The names of pipes and events.
#pragma once

#include "opkiln/ascendc/language.h"
#include "opkiln/engine/sync.h"

// clang-format off
#define OPKILN_HARD_EVENTS(X) \
    X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) \
    X(V, MTE3) X(M, V) X(V, M) X(V, V) X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) \
    X(MTE2, M) X(M, MTE2) X(V, MTE1) X(M, FIX) X(FIX, M) X(MTE3, MTE2) X(MTE2, MTE3) \
    X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX) \
    X(FIX, MTE2) X(FIX, S) X(M, S) X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)
// clang-format on

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
#define OPKILN_ROW(from, to) from##_##to,
    OPKILN_HARD_EVENTS(OPKILN_ROW)
#undef OPKILN_ROW
        MAX
};

}  // namespace AscendC

namespace opkiln::sim {

inline constexpr Event kHardEvents[] = {
#define OPKILN_ROW(from, to) {Pipe::from, Pipe::to},
    OPKILN_HARD_EVENTS(OPKILN_ROW)
#undef OPKILN_ROW
};

constexpr Event EventOf(AscendC::HardEvent event) { return kHardEvents[static_cast<int>(event)]; }

constexpr Pipe PipeOf(pipe_t pipe) {
    return pipe == PIPE_ALL ? Pipe::All : pipe == PIPE_FIX ? Pipe::FIX : static_cast<Pipe>(pipe);
}

}  // namespace opkiln::sim
