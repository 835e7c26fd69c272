// This one compiles, but its function is in the source that does not.
#include "register/op_impl_registry.h"

ge::graphStatus TileRamp(gert::TilingContext* context);

IMPL_OP_OPTILING(Ramp).Tiling(TileRamp);
