// The sizes of the on-chip memories. This is never precompiled, since the build's options change one of them.
#pragma once

#include <cstdint>

#ifndef OPKILN_UNRESERVED_UB_BYTES
#define OPKILN_UNRESERVED_UB_BYTES 0
#endif

inline constexpr uint64_t ASC_UB_SIZE =
    __NPU_ARCH__ == 2201 ? (192 << 10) - 256 : (248 << 10) + OPKILN_UNRESERVED_UB_BYTES;
inline constexpr uint64_t ASC_L1_SIZE = __NPU_ARCH__ == 2201 ? (512 << 10) - 256 : 512 << 10;
inline constexpr uint64_t ASC_L0A_SIZE = 64 << 10;
inline constexpr uint64_t ASC_L0B_SIZE = 64 << 10;
inline constexpr uint64_t ASC_L0C_SIZE = __NPU_ARCH__ == 2201 ? 128 << 10 : 256 << 10;
inline constexpr uint64_t ASC_BT_SIZE = __NPU_ARCH__ == 2201 ? 1 << 10 : 4 << 10;
