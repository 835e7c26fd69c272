add_ops_compile_options(ALL OPTIONS -DFACTOR=3)
add_ops_compile_options(ByHand OPTIONS --cce-auto-sync=off)
add_kernels_compile()
