#error "the SDK has a header of this name, which is the one meant"
