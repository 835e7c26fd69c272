if(UT_TEST_ALL OR OP_KERNEL_UT)
  file(COPY ramp_data/compare.py DESTINATION ${CMAKE_BINARY_DIR}/tests/ut/op_kernel)
  AddOpTestCase(ramp "ascend910b" "-DDTYPE_X=int32_t" "${CMAKE_CURRENT_SOURCE_DIR}/../../../op_host/arch22/ramp_tiling.cpp")
endif()
