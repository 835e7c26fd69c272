#include "one_tile.h"

namespace ops {
struct ByHand : OneTile {
    explicit ByHand(const char* name) : OneTile(name, OneCore) {}
};
OP_ADD(ByHand);
}  // namespace ops
