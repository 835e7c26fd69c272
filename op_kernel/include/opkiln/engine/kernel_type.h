// Which cores a kernel runs on.
#pragma once

#include <cstdint>

#include "opkiln/engine/site.h"

namespace opkiln::sim {

// The cores of one block.
struct KernelType {
    constexpr bool operator==(KernelType other) const { return cube == other.cube && vector == other.vector; }
    constexpr bool IsMixed() const { return cube != 0 && vector != 0; }

    uint32_t cube = 0;
    uint32_t vector = 1;
};

// Where a type comes from. A later one overrides an earlier one.
enum class TypeSource : uint8_t { Build, Launcher, Kernel, Key };

// If the launch has other cores than these, it starts again.
void StateKernelType(KernelType type, TypeSource source, Site site = Site::Here());
KernelType LaunchType();
bool OnCubeCore();

}  // namespace opkiln::sim
