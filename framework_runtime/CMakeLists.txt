find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The call path, free of Python. A process has one copy of it, and so one set of signal handlers and threads.
add_library(opkiln_runtime SHARED
  src/attributes.cpp
  src/data_types.cpp
  src/fault_guard.cpp
  src/findings.cpp
  src/graph/c_api.cpp
  src/graph/c_operators.cpp
  src/graph/memory_order.cpp
  src/graph/operator_work.cpp
  src/graph/recording.cpp
  src/graph/ring.cpp
  src/graph/scheduler.cpp
  src/graph/stream.cpp
  src/graph/worker_pool.cpp
  src/host.cpp
  src/initial_value.cpp
  src/kernel_library.cpp
  src/npu/acl_functions.cpp
  src/npu/aclnn_call.cpp
  src/npu/npu_host.cpp
  src/operator.cpp
  src/prepare.cpp
  src/profile/core_recorder.cpp
  src/profile/launch_recorder.cpp
  src/profile/replay.cpp
  src/profile/stream.cpp
  src/profile/tally.cpp
  src/run.cpp
  src/shared_library.cpp
  src/strided_copy.cpp
  src/tensor.cpp
  src/thread_pool.cpp
  src/watchdog.cpp
  src/workspace.cpp)
target_include_directories(opkiln_runtime PUBLIC include PRIVATE src acl/include ../op_kernel/include ../op_kernel/src)
target_link_libraries(opkiln_runtime PUBLIC opkiln_abi Threads::Threads ${CMAKE_DL_LIBS})
# A dozen small files that share their standard headers compile several times faster as one.
set_target_properties(opkiln_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_target_properties(opkiln_runtime PROPERTIES CXX_VISIBILITY_PRESET default)
target_compile_options(opkiln_runtime PRIVATE -fno-semantic-interposition)
target_link_options(opkiln_runtime PRIVATE LINKER:-Bsymbolic-functions)
install(TARGETS opkiln_runtime LIBRARY DESTINATION sdk/lib)
install(FILES include/opkiln/graph.h DESTINATION sdk/framework_runtime/include/opkiln)

add_subdirectory(acl)

# pybind11's headers take seconds to compile, so they are read once, and without link-time optimisation.
pybind11_add_module(_native NO_EXTRAS
  python/arguments.cpp
  python/attribute_values.cpp
  python/dlpack.cpp
  python/graphs.cpp
  python/module.cpp
  python/profiles.cpp
  python/python_work.cpp
  python/tensors.cpp)
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(_native PRIVATE $<$<CONFIG:Release>:-O1>)
# The runtime picks a host kernel's level by the engine's rule.
target_sources(_native PRIVATE ../op_kernel/src/machine/simd_level.cpp)
target_include_directories(_native PRIVATE ../op_kernel/include)
target_link_libraries(_native PRIVATE opkiln_runtime)
target_link_options(_native PRIVATE LINKER:--gc-sections)
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/sdk/lib")
install(TARGETS _native LIBRARY DESTINATION .)
