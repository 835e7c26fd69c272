// The host's class and the kernel's struct have one name.
#include "../../../op_host/arch22/ramp_tiling.h"

using namespace optiling;

TEST(Kernel, may_use_the_hosts_class) {
    RampTiling plan;
    plan.set_step(7);
    EXPECT_EQ(reinterpret_cast<OpkilnDefaultTiling&>(plan).step, 7);
}
