// SIMT qualifiers, built-in variables and the start of threads.
#pragma once

#include "opkiln/ascendc/language.h"
#include "opkiln/engine/pointers.h"
#include "opkiln/engine/simt.h"

// OPKILN_CALL_OUTS is 1 if the source is compiled with the checker's call-outs, and 2 if its threads may also wait for
// each other on volatile memory, which only those call-outs show.
#if OPKILN_CALL_OUTS == 1
#pragma GCC diagnostic ignored "-Wattributes"
#define __simt_vf__ __attribute__((always_inline))
#else
#define __simt_vf__
#endif
#define __simt_callee__ __simt_vf__
#ifndef __callee__
#define __callee__
#endif
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define LAUNCH_BOUND(...)

// The build puts these into the source.
#define OPKILN_BUILT_IN(variable) (+variable)
#define OPKILN_LAUNCH_BOUNDS(...) ::opkiln::sim::simt::RequireBounds((__VA_ARGS__));
#define OPKILN_SCOPE(place)                                          \
    if (::opkiln::sim::simt::Scope opkilnScope##place(place); false) \
        __builtin_unreachable();                                     \
    else
#define OPKILN_LONG_LOOP(place)                  \
    if (uint32_t opkilnPasses##place = 0; false) \
        __builtin_unreachable();                 \
    else
#define OPKILN_PASS(place) \
    (++opkilnPasses##place % ::opkiln::sim::simt::kPassesPerTurn == 0 ? ::opkiln::sim::simt::MakeWay() : void())
#define OPKILN_FUNCTION_SCOPE(place) ::opkiln::sim::simt::Scope opkilnScope##place(place);
#define OPKILN_DYNAMIC_ARRAY(...)    \
    (reinterpret_cast<__VA_ARGS__*>( \
        ::opkiln::sim::ChipAddress(::opkiln::sim::Position::VECCALC, 0, ::opkiln::sim::Site::Here())))

using dim3 = opkiln::sim::simt::Dim3;
namespace cce {
using ::dim3;
}
inline constexpr int32_t warpSize = opkiln::sim::simt::kWarpLanes;

namespace opkiln::sim::simt {

// Without call-outs. Code that has them calls this, and other code inlines it.
template <Dim3 Threads::* kVariable, uint32_t Dim3::* kAxis>
__attribute__((no_sanitize("thread"))) inline uint32_t ReadBuiltIn(const Threads& threads) {
    if constexpr (kVariable == nullptr)
        return threads.current->*kAxis;
    else
        return threads.*kVariable.*kAxis;
}

__attribute__((no_sanitize("thread"))) inline uint32_t CountOf(const Threads& threads) { return threads.count; }

// Objects and not macros, since kernels give these names to their own variables too.
template <Dim3 Threads::* kVariable>
struct BuiltIn {
    template <uint32_t Dim3::* kAxis>
    struct Axis {
        OPKILN_IN_THREAD operator uint32_t() const { return ReadBuiltIn<kVariable, kAxis>(CurrentThreads()); }
    };

    OPKILN_IN_THREAD operator Dim3() const { return {+x, +y, +z}; }

    Axis<&Dim3::x> x;
    Axis<&Dim3::y> y;
    Axis<&Dim3::z> z;
};

OPKILN_IN_THREAD void RequireBounds(uint64_t bounds, const char* file = __builtin_FILE(),
                                    uint32_t line = __builtin_LINE()) {
    if (CountOf(CurrentThreads()) > bounds) FailBounds(bounds, Site::Here(file, line));
}

// By value, so that reading the arguments needs no call-outs.
template <typename Body>
__attribute__((noinline)) void RunWatched(Body body) {
    body();
}

template <typename Body, bool kWatched>
__attribute__((no_sanitize("thread"))) void RunAll(void* given) {
    {
        Body body = *static_cast<Body*>(given);
        Threads& threads = CurrentThreads();
        for (const Dim3* index = threads.current;; threads.current = index) {
            if constexpr (kWatched)
                RunWatched(body);
            else
                body();
            if (++index >= threads.end) break;
        }
    }
    EndThreads();
}

template <typename Body>
OPKILN_IN_THREAD void Start(Body body, Dim3 shape, const Grid* grid = nullptr) {
    Function function{&body, nullptr, nullptr};
#if OPKILN_CALL_OUTS != 0
    function.runWatched = RunAll<Body, true>;
#endif
#if OPKILN_CALL_OUTS != 2
    function.runPlain = RunAll<Body, false>;
#endif
    RunThreads(function, shape, grid);
}

// A struct may be large, so it stays where it is.
template <typename T>
struct InPlace {
    T* value;
};

template <typename T>
OPKILN_IN_THREAD auto Pack(T& argument) {
    if constexpr (std::is_class_v<T>)
        return InPlace<T>{__builtin_addressof(argument)};
    else
        return argument;
}

template <typename T>
OPKILN_IN_THREAD T Unpack(const T& argument) {
    return argument;
}

template <typename T>
OPKILN_IN_THREAD T& Unpack(const InPlace<T>& argument) {
    return *argument.value;
}

template <auto kFunction, typename... Packed>
OPKILN_IN_THREAD void StartFunction(Dim3 shape, Packed... arguments) {
    Start([=]() __attribute__((always_inline)) { kFunction(Unpack(arguments)...); }, shape);
}

// What a launch with four values runs on each core.
template <typename Kernel>
struct GridKernel {
    GridKernel(Kernel given, Dim3 blocks, Dim3 block, uint64_t dynamicBytes, Site site)
        : kernel(given), grid{blocks, dynamicBytes, site}, threads(block) {}

    template <typename... Arguments>
    auto operator()(const Arguments&... arguments) const -> decltype(std::declval<const Kernel&>()(arguments...)) {
        Start([own = kernel, arguments...]() __attribute__((always_inline)) { own(arguments...); }, threads, &grid);
    }

    Kernel kernel;
    Grid grid;
    Dim3 threads;
};

}  // namespace opkiln::sim::simt

inline constexpr opkiln::sim::simt::BuiltIn<nullptr> threadIdx{};
inline constexpr opkiln::sim::simt::BuiltIn<&opkiln::sim::simt::Threads::shape> blockDim{};
inline constexpr opkiln::sim::simt::BuiltIn<&opkiln::sim::simt::Threads::block> blockIdx{};
inline constexpr opkiln::sim::simt::BuiltIn<&opkiln::sim::simt::Threads::grid> gridDim{};

template <auto kFunction, typename... Arguments>
OPKILN_IN_THREAD void asc_vf_call(dim3 threads, Arguments&&... arguments) {
    opkiln::sim::simt::StartFunction<kFunction>(threads, opkiln::sim::simt::Pack(arguments)...);
}
