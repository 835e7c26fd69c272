// The library's entry point. No exception gets past it.
#include <cxxabi.h>

#include "opkiln/abi/host.h"
#include "refusal.h"
#include "steps.h"

namespace opkiln {
namespace {

template <typename Step>
OpkilnStatus Guarded(const OpkilnSoc& soc, OpkilnTextSink errors, Step step) {
    fe::PlatFormInfos platform(soc);
    HostCall call(&platform, errors);
    try {
        step(Operator::For(soc));
        return OPKILN_OK;
    } catch (const OperatorFailure& failure) {
        if (!call.reported) {
            ReportError("the operator's %s returned %#x and logged no reason", failure.function, failure.status);
        }
    } catch (const Refusal& refusal) {
        ReportError("%s", refusal.what());
    } catch (const std::exception& exception) {
        ReportError("the operator's host code threw an exception: %s", exception.what());
    } catch (const abi::__forced_unwind&) {
        throw;  // the thread is being ended, which must go on
    } catch (...) {
        ReportError("the operator's host code threw something other than a std::exception");
    }
    return OPKILN_FAILED;
}

const OpkilnOpDef* Definition(const OpkilnSoc* soc, OpkilnTextSink errors) {
    const OpkilnOpDef* definition = nullptr;
    Guarded(*soc, errors, [&](const Operator& op) { definition = &op.Abi(); });
    return definition;
}

template <void (*kStep)(const Operator&, OpkilnCall&)>
OpkilnStatus Infer(OpkilnCall* call) {
    return Guarded(*call->soc, call->errors, [&](const Operator& op) { kStep(op, *call); });
}

OpkilnStatus TileCall(const OpkilnCall* call, OpkilnTiling* tiling) {
    return Guarded(*call->soc, call->errors, [&](const Operator& op) { Tile(op, *call, *tiling); });
}

constexpr OpkilnHost kHost = {sizeof(OpkilnHost),  OPKILN_ABI_VERSION, &Definition,
                              &Infer<InferShapes>, &TileCall,          &Infer<InferDataTypes>};

}  // namespace
}  // namespace opkiln

const OpkilnHost* opkiln_host() { return &opkiln::kHost; }
