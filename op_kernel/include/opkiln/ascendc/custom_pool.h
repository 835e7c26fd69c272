// Pools whose class, and whose way of placing buffers, are the kernel's own.
#pragma once

#include "opkiln/ascendc/pipe.h"

// A handle only stands for its place among the pool's buffers.
#define EXTERN_IMPL_BUFPOOL(Pool, position, bufferIds)                                          \
public:                                                                                         \
    static constexpr ::AscendC::TPosition kPoolPosition = position;                             \
    void Init() { opkilnAddress_ = opkilnBuffers_ = 0; }                                        \
    void Reset(OPKILN_SITE) {                                                                   \
        ::opkiln::sim::ResetPool(opkilnId_, site);                                              \
        OpkilnOpen(opkilnId_, site);                                                            \
    }                                                                                           \
    ::AscendC::TBufHandle GetBufHandle(uint8_t index, OPKILN_SITE) {                            \
        ::opkiln::sim::RequireRange("GetBufHandle", "offset", index, 0, (bufferIds) - 1, site); \
        return opkilnHandles_ + index;                                                          \
    }                                                                                           \
    void SetCurAddr(uint32_t address) { opkilnAddress_ = address; }                             \
    uint32_t GetCurAddr() const { return opkilnAddress_; }                                      \
    void SetCurBufSize(uint8_t buffers) { opkilnBuffers_ = buffers; }                           \
    uint8_t GetCurBufSize() const { return opkilnBuffers_; }                                    \
    ::opkiln::sim::PoolId OpkilnId() const { return opkilnId_; }                                \
    void OpkilnOpen(::opkiln::sim::PoolId id, ::opkiln::sim::Site site) {                       \
        opkilnId_ = id;                                                                         \
        opkilnAddress_ = ::opkiln::sim::PoolStart(id, position, site);                          \
        opkilnBuffers_ = 0;                                                                     \
    }                                                                                           \
                                                                                                \
private:                                                                                        \
    ::opkiln::sim::PoolId opkilnId_ = 0;                                                        \
    uint32_t opkilnAddress_ = 0;                                                                \
    uint8_t opkilnBuffers_ = 0;                                                                 \
    uint8_t opkilnHandles_[bufferIds]
