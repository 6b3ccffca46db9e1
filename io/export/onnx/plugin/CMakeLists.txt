# Debian's onnx 1.12 names Protobuf's target without finding it. Later versions find it themselves.
find_package(ONNX 1.12 QUIET CONFIG)
if(NOT TARGET protobuf::libprotobuf)
  find_package(Protobuf REQUIRED)
endif()
find_package(ONNX 1.12 REQUIRED CONFIG)

wick_plugin(onnx write.cpp)
target_compile_definitions(wick_onnx PRIVATE WICK_VERSION="${PROJECT_VERSION}")
target_link_libraries(wick_onnx PRIVATE $<IF:$<TARGET_EXISTS:ONNX::onnx>,ONNX::onnx,onnx>
                      protobuf::libprotobuf)
