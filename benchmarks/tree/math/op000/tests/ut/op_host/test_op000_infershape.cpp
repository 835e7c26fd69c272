#include <gtest/gtest.h>

#include "cases.h"

TEST(Op000Shape, follows_the_input) { EXPECT_EQ(InferredLength("Op000", 100), 100); }
