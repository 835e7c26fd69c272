TEST(RampTiling, anything) {}
