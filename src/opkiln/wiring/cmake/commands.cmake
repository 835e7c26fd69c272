# CMake's own commands, where they would need a compiler or CANN. The original of each stays callable as _NAME.

opkiln_ignore(
  add_custom_target add_dependencies add_executable add_test cmake_minimum_required enable_language find_package install
  set_target_properties target_compile_features target_link_directories target_link_libraries target_link_options)

# A project inside an operator's folder is built by hand, on its own.
macro(project)
  if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL OPKILN_FOLDER)
    return()
  endif()
endmacro()

macro(include module)
  get_filename_component(opkiln_module "${module}" ABSOLUTE)
  string(FIND "${opkiln_module}" "${OPKILN_ROOT}/cmake/" opkiln_position)
  if(NOT opkiln_position EQUAL 0 AND NOT "${module}" STREQUAL "CPack")
    _include("${module}" ${ARGN})
  endif()
endmacro()

# Each folder is entered once, and only if it bears on host code, kernels or their tests.
function(add_subdirectory folder)
  get_filename_component(folder "${folder}" ABSOLUTE)
  file(RELATIVE_PATH part "${OPKILN_FOLDER}" "${folder}")
  get_property(entered GLOBAL PROPERTY "opkiln entered ${part}")
  if(NOT entered AND "${part}/" MATCHES "^(/|tests/|tests/ut/|(tests/ut/)?op_(host|kernel)/.*)$"
     AND NOT part MATCHES "op_api")
    set_property(GLOBAL PROPERTY "opkiln entered ${part}" ON)
    _add_subdirectory("${folder}" "${CMAKE_BINARY_DIR}/folder/${part}")
  endif()
endfunction()

function(opkiln_record_for_target target kind prefix)
  list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE SYSTEM BEFORE AFTER OBJECT STATIC SHARED)
  if(target MATCHES "_(tiling|infer)_obj$")
    set(key host.${kind})
  elseif(target MATCHES "_(tiling|infershape)_ut_cases_obj$")
    set(key host_test.${kind})
  elseif(target MATCHES "_cases_obj$" AND CMAKE_CURRENT_SOURCE_DIR MATCHES "/tests/ut/op_kernel(/|$)")
    string(REGEX REPLACE "(_Ascend.*)?_cases_obj$" "" name "${target}")
    opkiln_record(kernel_tests ${name})
    set(key kernel_test.${name}.${kind})
  else()
    return()
  endif()
  if(kind STREQUAL "sources" OR prefix STREQUAL "-I")
    opkiln_record_paths(${key} "${prefix}" ${ARGN})
  else()
    list(TRANSFORM ARGN REPLACE "^(${prefix})?(.+)" "${prefix}\\2")
    opkiln_record(${key} ${ARGN})
  endif()
endfunction()

function(add_library target)
  if(NOT TARGET ${target} AND NOT target MATCHES "::")
    _add_library(${target} INTERFACE)
  endif()
  opkiln_record_for_target(${target} sources "" ${ARGN})
endfunction()

function(target_sources target)
  opkiln_record_for_target(${target} sources "" ${ARGN})
endfunction()

function(target_compile_options target)
  opkiln_record_for_target(${target} flags "" ${ARGN})
endfunction()

function(target_compile_definitions target)
  opkiln_record_for_target(${target} flags -D ${ARGN})
endfunction()

function(target_include_directories target)
  opkiln_record_for_target(${target} flags -I ${ARGN})
endfunction()

# A kernel test may have CMake copy its data to where it runs. That is done at once.
function(add_custom_command)
  cmake_parse_arguments(GIVEN "VERBATIM;POST_BUILD;PRE_BUILD" "TARGET;COMMENT;WORKING_DIRECTORY" "OUTPUT;COMMAND;DEPENDS"
                        ${ARGN})
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/tests/ut/op_kernel(/|$)" AND GIVEN_OUTPUT AND GIVEN_COMMAND MATCHES ";-E;copy")
    execute_process(COMMAND ${GIVEN_COMMAND} WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" COMMAND_ERROR_IS_FATAL ANY)
    opkiln_record_paths(watched "" ${GIVEN_DEPENDS})
  endif()
endfunction()
