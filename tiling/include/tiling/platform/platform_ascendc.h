#pragma once

#include <cstdint>

#include "platform/platform_infos_def.h"
#include "platform/soc_spec.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A = 0, L0_B = 1, L0_C = 2, L1 = 3, L2 = 4, UB = 5, HBM = 6, FB = 7, BT = 8, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

// clang-format off
enum class SocVersion {
    ASCEND910 = 0, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND910_95 = ASCEND950,
    AS31XM1 = 6, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A,
    HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350,
    RESERVED_VERSION = 99999
};
// clang-format on

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

    uint32_t GetCoreNum() const;
    uint32_t GetCoreNumAic() const;
    uint32_t GetCoreNumAiv() const;
    // The vector cores that an Ascend310P has beside its AI cores; 0 elsewhere.
    uint32_t GetCoreNumVector() const;
    // The groups of one cube core and its vector cores that `slices` need; 0, with a message, if there are too few.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t aicCores, uint32_t aivCores) const;
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t aicCores, uint32_t aivCores) const {
        return CalcTschNumBlocks(slices, aicCores, aivCores);
    }

    // On architecture 2201, UB and L1 are 256 bytes short of their physical size, as in CANN.
    void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const;
    void GetCoreMemBw(const CoreMemType& type, uint64_t& bytesPerCycle) const;
    void ReserveLocalMemory(ReservedSize size);
    uint32_t GetVecRegLen() const;

    uint32_t GetLibApiWorkSpaceSize() const;
    uint32_t GetResCubeGroupWorkSpaceSize() const;
    uint32_t GetResGroupBarrierWorkSpaceSize() const;

    // ASCEND910B for Ascend910_93 too, as in CANN.
    SocVersion GetSocVersion() const;
    NpuArch GetCurNpuArch() const;

private:
    friend class PlatformAscendCManager;

    fe::PlatFormInfos* platform_;
    uint32_t reservedUbBytes_ = 0;
};

class PlatformAscendCManager {
public:
    // The platform of the call that this thread is running, or else the program's; null if there is neither.
    static PlatformAscendC* GetInstance();
    // The same, but in a call null, with a message, unless `socVersion` names that call's part or family.
    static PlatformAscendC* GetInstance(const char* socVersion);
};

}  // namespace platform_ascendc
