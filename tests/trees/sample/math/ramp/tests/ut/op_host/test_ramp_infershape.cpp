#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "shapes.h"

TEST(Shapes, right) {
    EXPECT_EQ(InferredLength("Ramp", 5), 16);
    EXPECT_STREQ(BuiltFor(), "ascend910b");
}

TEST(Shapes, wrong) {
    std::printf("about to \"fail\" \xff\n");
    EXPECT_EQ(InferredLength("Ramp", 4), 4);
}

TEST(Shapes, crashes) { std::abort(); }
TEST(Shapes, exits) { std::exit(0); }
TEST(Shapes, overflows) { InferredLength("Ramp", INT64_MAX); }
TEST(Shapes, skips) { GTEST_SKIP() << "not today"; }
TEST(Shapes, DISABLED_sleeps) { FAIL(); }
TEST(Shapes, last) { EXPECT_EQ(InferredLength("Ramp", 0), 0); }

struct Doomed : testing::Test {
    static void SetUpTestSuite() { _exit(3); }
};
TEST_F(Doomed, never_starts) {}

TEST(Slow, hangs) { pause(); }
TEST(Slow, follows) { EXPECT_EQ(InferredLength("Ramp", 1), 8); }

TEST(Memory, reads_past_the_end) {
    int* numbers = new int[2]();
    std::printf("%d\n", numbers[2]);
    delete[] numbers;
}

#include "tiling/context/context_builder.h"

TEST(Platform, is_the_selected_soc) {
    context_ascendc::ContextBuilder builder;
    builder.NodeIoNum(1, 1).AddInputTd(0, ge::DT_FLOAT, ge::FORMAT_ND, ge::FORMAT_ND, {});
    builder.AddOutputTd(0, ge::DT_FLOAT, ge::FORMAT_ND, ge::FORMAT_ND, {});
    const auto holder = builder.AddPlatformInfo("Ascend910B1").BuildTilingContext();
    std::string family;
    holder->GetContext<gert::TilingContext>()->GetPlatformInfo()->GetPlatformRes("version", "Short_SoC_version",
                                                                                 family);
    EXPECT_EQ(family, "Ascend910B");
}

struct Surroundings : testing::Environment {
    void SetUp() override {
        if (const char* command = std::getenv("RAMP_PREPARE")) std::printf("%d\n", std::system(command));
        if (std::getenv("RAMP_SKIP") != nullptr) GTEST_SKIP() << "no data";
    }
};
const auto* const surroundings = testing::AddGlobalTestEnvironment(new Surroundings);
