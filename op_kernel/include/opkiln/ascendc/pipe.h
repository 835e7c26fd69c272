// TPipe, TBufPool and the other ways to get on-chip memory.
#pragma once

#include "opkiln/ascendc/events.h"
#include "opkiln/ascendc/queue.h"

namespace opkiln::sim {

// What a TPipe and a TBufPool have in common.
class BufferSource {
public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, int64_t count, uint32_t bytes, OPKILN_SITE) {
        InitBuffers(id_, queue.OpkilnBuffers(), count, bytes, site);
        return true;
    }

    template <Position kPosition>
    bool InitBuffer(AscendC::TBuf<kPosition>& buffer, uint32_t bytes, OPKILN_SITE) {
        return InitBuffer(buffer, 1, bytes, site);
    }

    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes, OPKILN_SITE) {
        pool.id_ = OpenPool(id_, Pool::kPoolPosition, bytes, 0, site);
        return true;
    }

    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared, OPKILN_SITE) {
        pool.id_ = OpenPool(id_, Pool::kPoolPosition, bytes, shared.id_, site);
        return true;
    }

    void Reset(OPKILN_SITE) { ResetPool(id_, site); }

protected:
    PoolId id_ = 0;
};

}  // namespace opkiln::sim

namespace AscendC {

class TPipe : public opkiln::sim::BufferSource {
public:
    TPipe(OPKILN_SITE) { id_ = opkiln::sim::OpenPipe(this, site); }
    ~TPipe() { opkiln::sim::ClosePipe(id_, true, opkiln::sim::Site()); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;

    void Init(OPKILN_SITE) {
        DestroyWithoutPipeAll(site);
        id_ = opkiln::sim::OpenPipe(this, site);
    }

    void Destroy(OPKILN_SITE) { opkiln::sim::ClosePipe(id_, true, site); }
    void DestroyWithoutPipeAll(OPKILN_SITE) { opkiln::sim::ClosePipe(id_, false, site); }

    template <HardEvent kEvent>
    TEventID AllocEventID(OPKILN_SITE) {
        return static_cast<TEventID>(opkiln::sim::FindEventId(opkiln::sim::EventOf(kEvent), true, site));
    }

    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id, OPKILN_SITE) {
        opkiln::sim::ReleaseEventId(opkiln::sim::EventOf(kEvent), id, site);
    }

    TEventID FetchEventID(HardEvent event, OPKILN_SITE) {
        return static_cast<TEventID>(opkiln::sim::FindEventId(opkiln::sim::EventOf(event), false, site));
    }

    template <HardEvent kEvent>
    TEventID FetchEventID(OPKILN_SITE) {
        return FetchEventID(kEvent, site);
    }
};

template <TPosition kPosition, uint32_t kBufferIds = 4>
class TBufPool : public opkiln::sim::BufferSource {
public:
    static constexpr TPosition kPoolPosition = kPosition;
};

template <typename T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor, OPKILN_SITE) {
    tensor = LocalTensor<T>(opkiln::sim::UnusedMemory(kPosition, site));
    return true;
}

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

template <Hardware kHardware = Hardware::UB>
class LocalMemAllocator {
    static constexpr TPosition kDefaults[8] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                               TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    static constexpr TPosition kDefault = kDefaults[static_cast<int>(kHardware)];

public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition kPosition, typename T>
    LocalTensor<T> Alloc(uint32_t size, OPKILN_SITE) {
        const LocalTensor<T> tensor(kPosition, next_, size, site);
        next_ += (tensor.GetLength() + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
        return tensor;
    }

    template <TPosition kPosition, typename T, uint32_t kSize>
    LocalTensor<T> Alloc(OPKILN_SITE) {
        return Alloc<kPosition, T>(kSize, site);
    }

    template <typename T>
    LocalTensor<T> Alloc(uint32_t size, OPKILN_SITE) {
        return Alloc<kDefault, T>(size, site);
    }

    template <typename T, uint32_t kSize>
    LocalTensor<T> Alloc(OPKILN_SITE) {
        return Alloc<kDefault, T>(kSize, site);
    }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(opkiln::sim::CurrentPipe()); }

namespace AscendC {
using ::GetTPipePtr;
}
