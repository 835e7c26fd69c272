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
    explicit PlatFormInfos(const OpkilnSoc& soc);
    // A platform with nothing in it, for a test to describe with SetPlatformRes.
    PlatFormInfos();
    PlatFormInfos(const PlatFormInfos& other);
    PlatFormInfos& operator=(const PlatFormInfos& other);
    ~PlatFormInfos();
    bool Init();  // empties it

    // Replaces a section with a map from keys to values.
    template <typename Map>
    void SetPlatformRes(const std::string& section, const Map& values) {
        ClearSection(section);
        for (const auto& entry : values) Set(section, entry.first, entry.second);
    }
    template <typename Map>
    void SetPlatformResWithLock(const std::string& section, const Map& values) {
        SetPlatformRes(section, values);
    }

    // Unless it is set: vector cores where they are separate from cube cores, else AI cores.
    uint32_t GetCoreNum() const { return coreCount_; }
    void SetCoreNum(uint32_t count) { coreCount_ = count; }
    void SetCoreNumByCoreType(const std::string& type) { coreCount_ = GetCoreNumByType(type); }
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
    bool HasSeparateCores() const { return separateCores_; }

private:
    struct Described;

    void ClearSection(const std::string& section);
    void Set(const std::string& section, const std::string& key, const std::string& value);
    void ReadDescribed();

    OpkilnSoc soc_;
    bool separateCores_ = false;
    uint32_t coreCount_ = 0;
    Described* described_ = nullptr;  // every key, once any has been set
};

}  // namespace fe
