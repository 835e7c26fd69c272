// A program's start and end.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "fault_guard.h"
#include "opkiln/simulated_acl.h"
#include "streams.h"

namespace opkiln::acl {
namespace {

void FinishProgram(int status, void*) {
    Call("exit", [] {
        FinishDevice(-1);
        for (const auto& [data, memory] : Allocation::All()) memory->ReportWaste("never freed", "free it");
    });
    if (status == 0 && HasPrintedFindings()) {
        std::fflush(nullptr);
        _exit(1);
    }
}

// `opkiln run` finds the source line of the frames, which follow the text on a line of their own.
[[noreturn]] void ReportCrash(const runtime::HostCrash& crash) {
    const std::shared_ptr<Allocation> memory = Allocation::Find(crash.address);
    const std::string text =
        memory != nullptr && memory->kind == Allocation::Kind::kDevice
            ? Text("error: runtime-misuse: host code touches byte %lu of device memory; copy it with aclrtMemcpy",
                   memory->OffsetOf(crash.address))
            : Text("error: crash: %s", crash.what());
    std::fflush(nullptr);
    const char* descriptor = std::getenv("OPKILN_CRASH_DESCRIPTOR");
    const int output = descriptor != nullptr ? std::atoi(descriptor) : STDERR_FILENO;
    dprintf(output, "%s\n", text.c_str());
    for (const uintptr_t frame : crash.frames) dprintf(output, "0x%lx ", frame);
    dprintf(output, "\n");
    _exit(1);
}

}  // namespace
}  // namespace opkiln::acl

int opkiln_acl_run_main(int (*function)(int, char**, char**), int count, char** arguments) {
    using namespace opkiln;
    acl::PrintFailedCalls();
    on_exit(acl::FinishProgram, nullptr);
    runtime::InstallFaultHandlers();
    int status = 0;
    try {
        runtime::HostCode{arguments[0], reinterpret_cast<void*>(function), "host code", 0}.Run(
            [&] { status = function(count, arguments, environ); });
    } catch (const runtime::HostCrash& crash) {
        acl::ReportCrash(crash);
    }
    return status;
}
