// Linked into each program, beside its own copy of the simulator.
#include "opkiln/bound_kernel.h"

// The program's generated source defines these.
extern "C" const OpkilnSoc opkiln_program_soc;
extern "C" const bool opkiln_auto_sync;
extern "C" const uint32_t opkiln_freed_ub_bytes;
extern "C" const OpkilnBlockCores opkiln_block_cores;

namespace opkiln::sim {
namespace {

const BoundKernel& KernelOf(void* const* arguments) { return *static_cast<const BoundKernel*>(arguments[0]); }

OpkilnStatus LaunchBound(const OpkilnLaunch* launch) {
    const auto run = [](void* const* arguments) { KernelOf(arguments).Run(); };
    const KernelType type{opkiln_block_cores.cube, opkiln_block_cores.vector};
    return Launch({run, 1, opkiln_auto_sync, opkiln_freed_ub_bytes, KernelOf(launch->arguments).site, type, nullptr},
                  *launch);
}

}  // namespace

void Submit(BoundKernel* kernel, OpkilnProgramLaunch launch, std::initializer_list<OpkilnArgument> arguments) {
    static const char* const name = "launch";
    static const OpkilnKernels table = {
        sizeof(OpkilnKernels), OPKILN_ABI_VERSION, opkiln_program_soc.arch, 1, &name, LaunchBound, Abandon, nullptr};
    kernel->site = Site::Here(launch.file, launch.line);
    launch.kernels = &table;
    launch.call = kernel;
    launch.freed_ub_bytes = opkiln_freed_ub_bytes;
    launch.release = [](void* call) { delete static_cast<BoundKernel*>(call); };
    launch.arguments = arguments.begin();
    launch.argument_count = static_cast<uint32_t>(arguments.size());
    opkiln_acl_launch(&launch);
}

}  // namespace opkiln::sim
