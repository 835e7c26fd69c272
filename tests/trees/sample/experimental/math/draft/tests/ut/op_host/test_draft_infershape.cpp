TEST(Draft, needs_more) { ge::Teleport(Levitate(1)); }
