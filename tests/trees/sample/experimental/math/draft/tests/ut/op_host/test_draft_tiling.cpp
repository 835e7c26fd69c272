TEST(Draft, has_a_typo) { EXPECT_EQ(lenght, 1); }
