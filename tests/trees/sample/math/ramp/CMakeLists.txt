add_all_modules_sources(OPTYPE ramp ACLNNTYPE aclnn COMPUTE_UNIT ascend910b TILING_DIR arch22)
add_kernel_sources(AUTO_SYNC false)
