add_library(opkiln_host STATIC
  src/call_node.cpp
  src/combinations.cpp
  src/const_util.cpp
  src/host_abi.cpp
  src/infer.cpp
  src/log.cpp
  src/op_def.cpp
  src/operator.cpp
  src/registry.cpp
  src/shape_util.cpp
  src/tile.cpp)
target_include_directories(opkiln_host PUBLIC include)
target_link_libraries(opkiln_host PUBLIC opkiln_tiling)
opkiln_install_sdk(opkiln_host)

opkiln_header_aliases(log/log.h op_common/log/log.h)
opkiln_header_aliases(register/op_def_registry.h register/op_config_registry.h)
foreach(name infer_datatype_context infer_shape_context infer_shape_range_context)
  opkiln_header_aliases(exe_graph/runtime/${name}.h runtime/${name}.h)
endforeach()
foreach(name const_util math_util platform_util shape_util)
  opkiln_header_aliases(util/${name}.h op_host/util/${name}.h op_common/op_host/util/${name}.h)
endforeach()
foreach(name infershape_broadcast_util infershape_elewise_util tiling_base_util)
  opkiln_header_aliases(op_host/${name}.h ${name}.h op_common/op_host/${name}.h)
endforeach()
