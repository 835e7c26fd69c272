// What `opkiln run` turns a launch into: `kernel<<<config>>>(arguments)` is `OPKILN_LAUNCH(kernel)(config)(arguments)`.
#pragma once

#include <type_traits>

#include "kernel_operator.h"
#include "opkiln/bound_kernel.h"

namespace opkiln::sim {

namespace simt {
template <typename Kernel>
struct GridKernel;
}

template <typename Kernel, typename... Arguments>
void Bind(const Kernel& kernel, const OpkilnProgramLaunch& launch, Arguments... arguments) {
    const auto call = [kernel, arguments...] { kernel(arguments...); };
    struct Bound : BoundKernel {
        explicit Bound(decltype(call)& given) : function(given) {}
        void Run() const override { function(); }

        decltype(call) function;
    };
    Submit(new Bound(call), launch,
           {{__builtin_addressof(arguments), sizeof(Arguments), std::is_pointer_v<Arguments>}...});
}

// A kernel with overloads or template arguments to deduce, which only a call can resolve.
template <typename Kernel, typename Pointer>
struct Launcher {
    template <typename... Arguments>
    void operator()(Arguments... arguments) const {
        Bind(kernel, launch, arguments...);
    }

    Kernel kernel;
    OpkilnProgramLaunch launch;
};

// One function. Its parameter types convert what a copy would spoil: NULL, a braced list, an owning handle.
template <typename Kernel, typename... Parameters>
struct Launcher<Kernel, void (*)(Parameters...)> {
    void operator()(std::decay_t<Parameters>... arguments) const { Bind(kernel, launch, arguments...); }

    template <typename... Arguments,
              typename = std::enable_if_t<(std::is_trivially_copy_constructible_v<std::decay_t<Arguments>> && ...) &&
                                          std::is_invocable_v<const Kernel&, const std::decay_t<Arguments>&...>>>
    void operator()(Arguments&&... arguments) const {
        Bind(kernel, launch, arguments...);
    }

    Kernel kernel;
    OpkilnProgramLaunch launch;
};

// The second place of a configuration, which older code fills with a null pointer.
struct DynamicUbBytes {
    DynamicUbBytes(std::nullptr_t) {}
    template <typename Integer, typename = std::enable_if_t<std::is_convertible_v<Integer, uint64_t>>>
    DynamicUbBytes(Integer given) : bytes(given) {}

    uint64_t bytes = 0;
};

template <typename Kernel, typename Pointer>
struct Configurer {
    Launcher<Kernel, Pointer> operator()(uint32_t blocks, DynamicUbBytes ub = 0, void* stream = nullptr) const {
        return {kernel,
                {nullptr, nullptr, nullptr, nullptr, 0, blocks, ub.bytes, 0, stream, 0, site.line, site.file, 0}};
    }

    template <typename Grid, typename Threads>
    auto operator()(Grid grid, Threads threads, DynamicUbBytes ub, void* stream) const {
        static_assert(__NPU_ARCH__ == 3510 || sizeof(Grid) == 0,
                      "a launch with four values starts SIMT threads, which only ascend950 has");
        const simt::GridKernel<Kernel> whole(kernel, grid, threads, ub.bytes, site);
        return Launcher<simt::GridKernel<Kernel>, Pointer>{whole,
                                                           (*this)(whole.grid.shape.OpkilnCount(), ub, stream).launch};
    }

    Kernel kernel;
    Site site;
};

// Has no value if `Function` stands for more than one function.
template <typename Function>
Function PointerTo(int, Function function);

template <typename Kernel, typename Probe>
auto Configure(Kernel kernel, Probe, Site site) {
    if constexpr (std::is_invocable_v<Probe, int>) {
        return Configurer<Kernel, std::invoke_result_t<Probe, int>>{kernel, site};
    } else {
        return Configurer<Kernel, void>{kernel, site};
    }
}

}  // namespace opkiln::sim

#define OPKILN_LAUNCH(...)                                                                                     \
    ::opkiln::sim::Configure(                                                                                  \
        [=](const auto&... opkilnArguments) -> decltype(__VA_ARGS__(opkilnArguments...)) {                     \
            __VA_ARGS__(opkilnArguments...);                                                                   \
        },                                                                                                     \
        [&](auto opkilnTag) -> decltype(::opkiln::sim::PointerTo(opkilnTag, __VA_ARGS__)) { return nullptr; }, \
        ::opkiln::sim::Site::Here())

// The body of a kernel that is declared __vector__, __cube__ or __mix__ starts with this.
#define OPKILN_KERNEL_CORES(cube, vector) \
    ::opkiln::sim::StateKernelType(::opkiln::sim::KernelType{cube, vector}, ::opkiln::sim::TypeSource::Kernel);
// And that of one with a __kfc_workspace__ parameter with this.
#define OPKILN_SYSTEM_WORKSPACE(name) ::opkiln::sim::SetSystemWorkspace((uint8_t*)name);
