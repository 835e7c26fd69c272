cmake_minimum_required(VERSION 3.20)
project(opkiln LANGUAGES CXX)

option(OPKILN_WERROR "Treat compiler warnings as errors" OFF)
option(OPKILN_RUNTIME "Build the runtime and its Python module, besides the SDK" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Operator libraries link the SDK statically and keep only the sections that they use.
add_compile_options(-Wall -Wextra -ffunction-sections -fdata-sections $<$<BOOL:${OPKILN_WERROR}>:-Werror>)

# Installs a static library and its headers where the build plan finds them: sdk/lib and sdk/<part>/include.
function(opkiln_install_sdk target)
  get_filename_component(part "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  install(TARGETS ${target} ARCHIVE DESTINATION sdk/lib)
  install(DIRECTORY include DESTINATION sdk/${part})
endfunction()

add_library(opkiln_abi INTERFACE)
target_include_directories(opkiln_abi INTERFACE tiling/include)

add_subdirectory(tiling)
add_subdirectory(op_host)
add_subdirectory(op_kernel)
if(OPKILN_RUNTIME)
  add_subdirectory(framework_runtime)
endif()
