// The role of the cube and vector cores: what a task occupies while it runs.
#ifndef OPKILN_RUNTIME_CORES_H
#define OPKILN_RUNTIME_CORES_H

#include <cstdint>

namespace opkiln::runtime {

struct Cores {
    bool operator==(const Cores& other) const { return cube == other.cube && vector == other.vector; }

    uint32_t cube = 0;
    uint32_t vector = 0;
};

// Where a task runs. It gets all its cores at once or waits, so its blocks can meet at a barrier.
struct Placement {
    Cores needed;
    Cores chip;            // how many there are; a graph has as many as the largest chip among its tasks
    uint32_t workers = 0;  // how many such launches are worth keeping under way, if more than this machine has CPUs
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_CORES_H
