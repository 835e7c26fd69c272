#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "platform/platform_infos_def.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ComputeNodeInfo& node, fe::PlatFormInfos* platform, void* compileInfo,
                       const char* json = "{}")
        : ExtendedKernelContext(node), platform_(platform), compileInfo_(compileInfo), json_(json) {}

    fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
    const char* GetCompiledJson() const { return json_; }
    template <typename T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compileInfo_);
    }

private:
    fe::PlatFormInfos* platform_;
    void* compileInfo_;
    const char* json_;
};

}  // namespace gert
