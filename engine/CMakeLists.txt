find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)

# From the bottom up. Plugins link wick_base too.
wick_layer(base base OWN_HEADERS)
set_target_properties(wick_base PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(wick_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(wick_base PUBLIC fmt::fmt Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
file(RELATIVE_PATH plugins_from_bin
     ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/wick)
set_source_files_properties(base/plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS WICK_PLUGINS_FROM_BIN="${plugins_from_bin}")

wick_layer(graph graph USES base OWN_HEADERS)
target_precompile_headers(wick_graph PRIVATE ${WICK_COMMON_HEADERS})

wick_layer(compute compute USES base EXCLUDE "/compute/(cpu|cuda)/")
wick_layer(catalog catalog USES graph)
wick_layer(model model USES catalog)
wick_layer(layers layers USES catalog compute)
wick_layer(run run USES layers model)
wick_layer(plan plan USES run)
wick_layer(cost cost USES plan)
wick_layer(findings findings USES plan)
wick_layer(edits edits USES findings)
wick_layer(verify verify USES edits)
wick_layer(views views USES verify cost)

target_link_libraries(wick_model PRIVATE PkgConfig::xxhash PkgConfig::deflate)
target_link_libraries(wick_verify PRIVATE PkgConfig::xxhash)
wick_always_optimise(graph/conversion.cpp graph/elements.cpp verify/runs/gap.cpp views/statistics.cpp)
wick_always_optimise(verify/diff/magnitude.cpp run/picture.cpp views/rendering.cpp)
set_property(SOURCE graph/conversion.cpp APPEND PROPERTY COMPILE_OPTIONS -O3)
set_property(SOURCE verify/diff/magnitude.cpp APPEND PROPERTY COMPILE_OPTIONS -O3 -fopenmp-simd)

add_subdirectory(compute/cpu)
add_dependencies(wick_compute wick_cpu)
# The CUDA that the plugin is built for, and where its libraries then lay.
set(WICK_CUDA_MAJOR 13)
set(WICK_CUDA_FOLDERS "\"/usr/local/cuda\",\"/usr\"")
if(WICK_CUDA)
  add_subdirectory(compute/cuda)
endif()
set_source_files_properties(compute/nvidia_libraries.cpp PROPERTIES
  COMPILE_DEFINITIONS "WICK_CUDA_MAJOR=${WICK_CUDA_MAJOR};WICK_BUILD_FOLDERS=${WICK_CUDA_FOLDERS}")
