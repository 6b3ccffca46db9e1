# Benchmarks are built only by name, and are not tests. docs/performance.md says how to run them.

add_library(wick_bench_support STATIC EXCLUDE_FROM_ALL noise.cpp process.cpp resnet50.cpp sequencer.cpp)
target_link_libraries(wick_bench_support PUBLIC wick_checkpoint)
target_compile_definitions(wick_bench_support PUBLIC WICK_BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
wick_always_optimise(noise.cpp)

# Makes tests/bin/NAME of NAME.cpp.
function(wick_bench name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name} PRIVATE wick_bench_support)
endfunction()

wick_bench(make_model)
target_sources(make_model PRIVATE small_nets.cpp ../support/net_builder.cpp)
wick_bench(resnet_bench)
wick_bench(scale_bench)
add_dependencies(scale_bench make_model wick)
wick_bench(export_bench)
add_dependencies(export_bench make_model wick)

if(WICK_GUI)
  wick_bench(window_bench)
  target_link_libraries(window_bench PRIVATE wick_gui Qt6::Test)
  add_dependencies(window_bench make_model)
endif()
wick_bench(sharing_bench)
