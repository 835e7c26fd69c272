#include "one_tile.h"

namespace ops {
struct Aided : OneTile {
    explicit Aided(const char* name) : OneTile(name, OneCore) {}
};
OP_ADD(Aided);
}  // namespace ops
