#pragma once

#include "platform/soc_spec.h"
#include "register/op_impl_registry.h"

namespace Ops {
namespace Base {

// Whether the SoC's vector cores compute in registers, as the Ascend950's do.
bool IsRegbaseSocVersion(const gert::TilingContext* context);
bool IsRegbaseSocVersion(const gert::TilingParseContext* context);
// The shape [1] in place of a scalar's.
const gert::Shape& EnsureNotScalar(const gert::Shape& shape);

}  // namespace Base
}  // namespace Ops
