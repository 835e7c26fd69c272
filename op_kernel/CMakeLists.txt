file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/checker/*.cpp src/instructions/*.cpp src/machine/*.cpp src/matmul/*.cpp
  src/routines/*.cpp src/simt/*.cpp)
file(GLOB loops CONFIGURE_DEPENDS src/loops/*.cpp)

add_library(opkiln_kernel STATIC ${sources})
target_include_directories(opkiln_kernel PUBLIC include PRIVATE src)
target_link_libraries(opkiln_kernel PUBLIC opkiln_abi)
# Results must not depend on the level, so no multiply-add is fused, except in mere estimates.
target_compile_options(opkiln_kernel PRIVATE -ffp-contract=off -fno-strict-aliasing)
# Pairing the fields of small structs into vectors only makes loads wait for the stores before them.
target_compile_options(opkiln_kernel PRIVATE -fno-tree-slp-vectorize)
target_precompile_headers(opkiln_kernel PRIVATE <algorithm> <array> <atomic> <deque> <map> <memory> <memory_resource> <mutex> <string> <vector>)

# Every tile passes through these, so they are compiled as one and inline into each other.
set_target_properties(opkiln_kernel PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(
  src/instructions/copy.cpp src/instructions/elementwise.cpp src/instructions/instruction.cpp
  src/instructions/lanes.cpp src/instructions/overlap.cpp src/machine/global_memory.cpp PROPERTIES UNITY_GROUP tile_path)
# The checker's parts call each other for every operand.
set_source_files_properties(
  src/checker/access_log.cpp src/checker/cache_lines.cpp src/checker/deferred_accesses.cpp src/checker/definedness.cpp
  src/checker/polling.cpp src/checker/races.cpp src/checker/results.cpp src/checker/scalar_run.cpp
  src/checker/undefined_data.cpp PROPERTIES UNITY_GROUP checker)
# Every kernel links these.
set_source_files_properties(
  src/machine/core.cpp src/machine/core_calls.cpp src/machine/event_flags.cpp src/machine/local_memory.cpp
  src/machine/machine.cpp src/machine/placed_tensors.cpp src/machine/pools.cpp src/machine/queues.cpp
  src/machine/stack_switch.cpp PROPERTIES UNITY_GROUP machine)
# These are rarely hot, and share the cost of their headers.
set_source_files_properties(
  src/checker/access_traps.cpp src/instructions/compound.cpp src/instructions/interpolation.cpp src/instructions/lane_arithmetic.cpp
  src/instructions/layout_copy.cpp src/instructions/narrow_conversion.cpp src/machine/mutexes.cpp
  src/machine/profiling.cpp
  PROPERTIES UNITY_GROUP rare_calls)
file(GLOB routines src/routines/*.cpp)
set_source_files_properties(${routines} PROPERTIES UNITY_GROUP routines)
file(GLOB matmul src/matmul/*.cpp)
set_source_files_properties(${matmul} PROPERTIES UNITY_GROUP matmul)
file(GLOB regbase CONFIGURE_DEPENDS src/regbase/*.cpp)
target_sources(opkiln_kernel PRIVATE ${regbase})
set_source_files_properties(${regbase} PROPERTIES UNITY_GROUP regbase)
file(GLOB tiles CONFIGURE_DEPENDS src/tiles/*.cpp)
target_sources(opkiln_kernel PRIVATE ${tiles})
set_source_files_properties(${tiles} PROPERTIES UNITY_GROUP tiles)
# These share all their headers, so they are compiled as one.
set_source_files_properties(
  src/instructions/cube_service.cpp
  src/instructions/fixpipe.cpp src/instructions/fractal_copy.cpp src/instructions/fractals.cpp src/instructions/load_data.cpp
  src/instructions/load_image.cpp src/instructions/matrix.cpp src/instructions/mmad.cpp
  src/instructions/unit_flags.cpp PROPERTIES UNITY_GROUP cube)
set_source_files_properties(
  src/instructions/pointer_calls.cpp src/instructions/tensor_copies.cpp src/machine/pointers.cpp
  PROPERTIES UNITY_GROUP pointers)
set_source_files_properties(
  src/instructions/barriers.cpp src/instructions/cross_core_flags.cpp src/instructions/rendezvous.cpp
  src/instructions/software_flags.cpp PROPERTIES UNITY_GROUP between_cores)
set_source_files_properties(src/instructions/records.cpp src/instructions/sort.cpp PROPERTIES UNITY_GROUP sorts)
# Every load and store of a SIMT thread passes through these.
file(GLOB simt src/simt/*.cpp)
set_source_files_properties(${simt} PROPERTIES UNITY_GROUP simt)
# The engine finds the current core without a call into the dynamic linker.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mtls-dialect=gnu2 OPKILN_HAS_TLS_DESCRIPTORS)
target_compile_options(opkiln_kernel PRIVATE $<$<BOOL:${OPKILN_HAS_TLS_DESCRIPTORS}>:-mtls-dialect=gnu2>)

# These leave vectorising to the compiler, and at -O2 GCC passes over loops of unknown length.
set_source_files_properties(src/loops/rearrangement.cpp src/instructions/patterns.cpp PROPERTIES COMPILE_OPTIONS -O3)
set_source_files_properties(src/loops/estimates.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# The loops are built once per level of opkiln/simd/level.h.
set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND levels avx2 avx512)
  set(avx2_flags -mavx2 -mf16c -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi -mavx512vbmi2)
endif()
foreach(level IN LISTS levels)
  add_library(opkiln_loops_${level} OBJECT ${loops})
  target_include_directories(opkiln_loops_${level} PRIVATE include src)
  target_link_libraries(opkiln_loops_${level} PRIVATE opkiln_abi)
  target_compile_options(opkiln_loops_${level} PRIVATE ${${level}_flags} -ffp-contract=off -fno-strict-aliasing -Wno-psabi)
  target_sources(opkiln_kernel PRIVATE $<TARGET_OBJECTS:opkiln_loops_${level}>)
  list(JOIN ${level}_flags " " flags)
  string(APPEND level_table "${level} ${flags}\n")
endforeach()

opkiln_install_sdk(opkiln_kernel)
include(header_names.cmake)
include(high_level_names.cmake)
opkiln_header_aliases(kernel_operator.h
  basic_api/kernel_basic_intf.h basic_api/kernel_operator_block_sync_intf.h
  utils/debug/asc_assert.h utils/debug/asc_dump.h utils/debug/asc_printf.h)

set(c_api atomic cache_ctrl cube_compute cube_datamove misc sync sys_var vector_compute vector_datamove)
list(TRANSFORM c_api REPLACE "(.+)" "c_api/\\1/\\1.h")
opkiln_header_aliases(c_api/asc_simd.h ${c_api}
  c_api/reg_compute/reg_convert.h c_api/reg_compute/reg_load.h c_api/reg_compute/reg_store.h c_api/reg_compute/reg_vector.h)
set(simt_headers
  asc_bf16 asc_fp16 asc_fp8 asc_simt common_functions cpp/kernel_simt_intf device_atomic_functions device_functions
  device_sync_functions device_types device_warp_functions math_constants math_functions vector_functions)
list(TRANSFORM simt_headers REPLACE "(.+)" "simt_api/\\1.h")
opkiln_header_aliases(opkiln/ascendc/simt.h ${simt_headers} utils/debug/asc_time.h)

set(reg_compute addrreg common copy datacopy gather_mask histograms maskreg membar pack struct vec_arange vec_binary
  vec_binary_scalar vec_cmpsel vec_duplicate vec_fused vec_reduce vec_ternary_scalar vec_unary vec_vconv)
list(TRANSFORM reg_compute APPEND _intf)
list(APPEND reg_compute intf)
list(TRANSFORM reg_compute REPLACE "(.+)" "reg_compute/kernel_reg_compute_\\1.h")
list(TRANSFORM reg_compute PREPEND basic_api/ OUTPUT_VARIABLE nested)
opkiln_header_aliases(opkiln/ascendc/regbase.h ${reg_compute} ${nested})
set(pto_names constants.hpp cpu_stub.hpp debug.h event.hpp fifo.hpp fixpipe.hpp memory.hpp pto_instr.hpp pto_tile.hpp
  type.hpp utils.hpp)
list(TRANSFORM pto_names PREPEND pto/common/)
opkiln_header_aliases(pto/pto-inst.hpp ${pto_names} pto/comm/pto_comm_inst.hpp pto/cpu/MXTypes.hpp pto/cpu/tile_offsets.hpp)

# What host kernels link with, and the levels that the build plan compiles them for.
add_library(opkiln_cpu STATIC src/cpu/launch.cpp src/cpu/raw_pointers.cpp)
target_include_directories(opkiln_cpu PUBLIC include PRIVATE src)
target_link_libraries(opkiln_cpu PUBLIC opkiln_abi)
file(GENERATE OUTPUT simd_levels.txt CONTENT "${level_table}")
install(TARGETS opkiln_cpu ARCHIVE DESTINATION sdk/lib)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/simd_levels.txt DESTINATION sdk/op_kernel)
