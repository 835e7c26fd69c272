// TBuf and the queues. A queue orders its pipes with the same flags, and the same eight ids, that kernels use.
#include "machine/queues.h"

#include "machine/machine.h"

namespace opkiln::sim {
namespace {

using State = Allocation::State;

// From the pipe that fills a buffer on this path to the pipe that consumes it.
Event EventOf(Position from, Position to) {
    const OpkilnMemory source = MemoryOf(from);
    switch (MemoryOf(to)) {
        case OPKILN_MEMORY_UB:
            if (source == OPKILN_MEMORY_GM) return {Pipe::MTE2, Pipe::V};
            return from == Position::VECIN && to == Position::VECOUT ? Event{Pipe::MTE2, Pipe::MTE3}
                                                                     : Event{Pipe::V, Pipe::V};
        case OPKILN_MEMORY_GM:
            return source == OPKILN_MEMORY_L0C ? Event{Pipe::M, Pipe::FIX} : Event{Pipe::V, Pipe::MTE3};
        case OPKILN_MEMORY_L1:
            return {source == OPKILN_MEMORY_UB ? Pipe::MTE3 : Pipe::MTE2, Pipe::MTE1};
        default:
            return {Pipe::MTE1, Pipe::M};
    }
}

Allocation* BuffersOf(Core& core, const BufferSet& set, const char* call, Site site) {
    Allocation* first = core.buffers.Find({nullptr, 0, set.serial, set.first});
    if (first == nullptr) {
        core.Fail(rules::kQueueSetUp, site, "%s comes %s", call,
                  set.serial == 0 ? "before InitBuffer" : "after the TPipe or pool was reset or destroyed");
    }
    return first;
}

int CountIn(const BufferSet& queue, State state) {
    const Allocation* first = Core::Current().buffers.Find({nullptr, 0, queue.serial, queue.first});
    int count = 0;
    for (int i = 0; first != nullptr && i < queue.count; ++i) count += first[i].state == state;
    return count;
}

LocalRef RefTo(Core& core, const Allocation& allocation) {
    return {core.memory.Base(MemoryOf(allocation.position)) + allocation.offset, allocation.bytes, allocation.serial,
            static_cast<uint8_t>(&allocation - core.buffers.allocations.data()), allocation.position};
}

// The buffer of a tensor that the kernel holds and hands back to `queue`.
Allocation& Held(Core& core, const BufferSet& queue, const LocalRef& tensor, const char* call, Site site) {
    BuffersOf(core, queue, call, site);
    Allocation* allocation = core.buffers.Find(tensor);
    if (allocation == nullptr || allocation->serial != queue.serial) {
        core.Fail(rules::kQueueOrder, site, "%s is given a tensor that does not come from this queue", call);
    }
    if (allocation->state != State::Held) {
        const bool free = allocation->state == State::Free;
        if (Finding* finding = core.Note(rules::kQueueOrder, site, allocation->changed)) {
            finding->message =
                Format("%s is given a tensor that is %s", call, free ? "already freed" : "still in the queue");
            finding->related = free ? "freed" : "enqueued";
        }
        core.Halt();
    }
    return *allocation;
}

void Signal(Core& core, Allocation& allocation, Event event, State state, Site site) {
    allocation.event = event;
    allocation.eventId = static_cast<int8_t>(core.events.FindId(core, event, true, site));
    core.events.Set(core, event, allocation.eventId, site);
    allocation.state = state;
    allocation.changed = site;
}

void Settle(Core& core, Allocation& allocation, Site site) {
    if (allocation.eventId < 0) return;
    core.events.Wait(core, allocation.event, allocation.eventId, site);
    core.events.ReleaseId(core, allocation.event, allocation.eventId, site);
    allocation.eventId = -1;
}

LocalRef Take(Core& core, Allocation& allocation, Site site) {
    Settle(core, allocation, site);
    allocation.state = State::Held;
    allocation.changed = site;
    return RefTo(core, allocation);
}

}  // namespace

Position BufferPosition(const BufferSet& set) {
    if (MemoryOf(set.to) == OPKILN_MEMORY_GM) return set.from;
    return MemoryOf(set.from) == MemoryOf(set.to) ? set.from : set.to;
}

void EndAllocation(Core& core, Allocation& allocation, Site site) {
    if (allocation.state == State::Held)
        core.Report(rules::kQueueOrder, allocation.changed, "this tensor is never freed");
    if (allocation.state == State::Queued)
        core.Report(rules::kQueueOrder, allocation.changed, "this tensor is never dequeued");
    Settle(core, allocation, site);
    allocation.serial = 0;
}

LocalRef GetBuffer(const BufferSet& set, int64_t offset, int64_t bytes, Site site) {
    Core& core = Core::Enter(site);
    LocalRef tensor = RefTo(core, *BuffersOf(core, set, "Get", site));
    if (bytes < 0) bytes = tensor.bytes - offset;
    if (offset % kBlockBytes != 0)
        core.Fail(rules::kMisaligned, site, "the offset is %ld bytes; it must be a multiple of %u", offset,
                  kBlockBytes);
    if (offset + bytes > tensor.bytes) {
        core.Fail(rules::kLocalBounds, site, "the tensor would end at byte %ld of a TBuf of %ld bytes", offset + bytes,
                  tensor.bytes);
    }
    tensor.data += offset;
    tensor.bytes = bytes;
    return tensor;
}

LocalRef AllocBuffer(BufferSet& queue, Site site) {
    Core& core = Core::Enter(site);
    Allocation* buffers = BuffersOf(core, queue, "AllocTensor", site);
    for (int tries = 0; tries < queue.count; ++tries) {
        Allocation& allocation = buffers[queue.next];
        queue.next = queue.next + 1 == queue.count ? 0 : queue.next + 1;
        if (allocation.state != State::Free) continue;
        const LocalRef tensor = Take(core, allocation, site);
        // Only the in-place form, which has depth 0, promises anything about the contents.
        if (core.checks && queue.depth != 0)
            core.memory.definedness.Fill(core.memory.Locate(tensor.data), allocation.bytes, true);
        return tensor;
    }
    core.Fail(rules::kQueueOrder, site, "AllocTensor finds no free buffer: the queue has %u, and none has been freed",
              queue.count);
}

void EnqueueBuffer(BufferSet& queue, const LocalRef& tensor, Position from, Position to, Site site) {
    Core& core = Core::Enter(site);
    Allocation& allocation = Held(core, queue, tensor, "EnQue", site);
    if (queue.depth > 0 && queue.count > queue.depth && CountIn(queue, State::Queued) >= queue.depth) {
        core.Fail(rules::kQueueOrder, site, "EnQue finds the queue full: its depth is %d", queue.depth);
    }
    allocation.queuedAt = core.calls;
    Signal(core, allocation, EventOf(from, to), State::Queued, site);
}

LocalRef DequeueBuffer(BufferSet& queue, Site site) {
    Core& core = Core::Enter(site);
    Allocation* buffers = BuffersOf(core, queue, "DeQue", site);
    Allocation* oldest = nullptr;
    for (Allocation* at = buffers; at != buffers + queue.count; ++at) {
        if (at->state == State::Queued && (oldest == nullptr || at->queuedAt < oldest->queuedAt)) oldest = at;
    }
    if (oldest == nullptr) core.Fail(rules::kQueueOrder, site, "DeQue finds the queue empty");
    return Take(core, *oldest, site);
}

void FreeBuffer(BufferSet& queue, const LocalRef& tensor, Site site) {
    Core& core = Core::Enter(site);
    const Event forward = EventOf(queue.from, queue.to);
    Signal(core, Held(core, queue, tensor, "FreeTensor", site), {forward.to, forward.from}, State::Free, site);
}

void FreeQueueEvents(BufferSet& queue, Site site) {
    Core& core = Core::Enter(site);
    Allocation* buffers = BuffersOf(core, queue, "FreeAllEvent", site);
    for (int i = 0; i < queue.count; ++i) {
        if (buffers[i].state == State::Free) Settle(core, buffers[i], site);
    }
}

int QueuedBuffers(const BufferSet& queue) { return CountIn(queue, State::Queued); }
int IdleBuffers(const BufferSet& queue) { return CountIn(queue, State::Free); }

int32_t& UserTag(const LocalRef& tensor, Site site) {
    Core& core = Core::Enter(site);
    Allocation* allocation = core.buffers.Find(tensor);
    if (allocation == nullptr)
        core.Fail(rules::kQueueSetUp, site, "only a tensor from a queue or a TBuf has a user tag");
    return allocation->userTag;
}

}  // namespace opkiln::sim
