#pragma once

#include <cstdint>
#include <string>

#include "opkiln/abi/common.h"

namespace fe {

enum class LocalMemType { L0_A = 0, L0_B = 1, L0_C = 2, L1 = 3, L2 = 4, UB = 5, HBM = 6, RESERVED };

// The resources that a call may use, under the names of a CANN platform file.
class PlatFormInfos {
public:
    // The strings of `soc` must outlive this object.
    explicit PlatFormInfos(const OpkilnSoc& soc) : soc_(soc) {}

    // Vector cores where they are separate from cube cores, else AI cores.
    uint32_t GetCoreNum() const;
    // `type` is "AiCore", "CubeCore" or "VectorCore".
    uint32_t GetCoreNumByType(const std::string& type) const;
    void GetLocalMemSize(const LocalMemType& type, uint64_t& bytes) const;
    void GetLocalMemBw(const LocalMemType& type, uint64_t& bytesPerCycle) const;
    // False for a key that the SoC model does not hold.
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
        return GetPlatformRes(section, key, value);
    }

    // The rest is not part of CANN's class.
    const OpkilnSoc& Soc() const { return soc_; }
    bool HasSeparateCores() const;

private:
    OpkilnSoc soc_;
};

}  // namespace fe
