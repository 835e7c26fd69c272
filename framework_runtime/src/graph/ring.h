// The memory that a graph's intermediates come from.
#ifndef OPKILN_RUNTIME_SRC_GRAPH_RING_H
#define OPKILN_RUNTIME_SRC_GRAPH_RING_H

#include <map>
#include <memory>
#include <mutex>

namespace opkiln::runtime {

// Hands out blocks in address order, round and round. It steps over those still in use, so that one long-lived block
// holds back no others. A block may outlive its graph, and be released on any thread.
class Ring : public std::enable_shared_from_this<Ring> {
public:
    explicit Ring(size_t bytes);
    ~Ring();

    // Null if there is no room.
    std::shared_ptr<void> Take(size_t bytes);

private:
    void Give(size_t begin, size_t bytes);

    const size_t bytes_;
    char* data_;
    std::mutex mutex_;
    std::map<size_t, size_t> gaps_;  // the begin of each, by its end
    size_t cursor_ = 0;
    size_t used_ = 0;
};

// A block like the ring's, for when that has no room.
std::shared_ptr<void> AllocateBlock(size_t bytes);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_GRAPH_RING_H
