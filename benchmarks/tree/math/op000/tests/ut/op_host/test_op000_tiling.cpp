#include <gtest/gtest.h>

#include "cases.h"

TEST(Op000Split, uses_every_core) { EXPECT_EQ(TiledBlocks("Op000", 4096, R"({"cores": 8})"), 8u); }
