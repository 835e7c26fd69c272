// An operator that so far has only tests.
