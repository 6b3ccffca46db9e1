find_package(OpenMP REQUIRED COMPONENTS CXX)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
# oneDNN's own CMake package asks for OpenCL's headers, which its CPU engine does not need.
find_path(WICK_DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(WICK_DNNL_LIBRARY dnnl REQUIRED)

wick_sources(sources .)
wick_plugin(cpu ${sources})
target_include_directories(wick_cpu SYSTEM PRIVATE ${WICK_DNNL_INCLUDE_DIR})
target_link_libraries(wick_cpu PRIVATE ${WICK_DNNL_LIBRARY} PkgConfig::openblas OpenMP::OpenMP_CXX)

# These hold loops over elements; the rest only prepare calls.
wick_always_optimise(batch_norm.cpp chains.cpp convolution.cpp elementwise.cpp indexing.cpp movement.cpp
                     normalisation.cpp pooling.cpp reduction.cpp tiles.cpp unfolding.cpp
                     winograd.cpp)
# The first two let loops with a choice or a root use vectors. The last keeps a fused multiply-add,
# which only some widths have, from changing the bits.
set_property(SOURCE elementwise.cpp APPEND PROPERTY
             COMPILE_OPTIONS -fno-trapping-math -fno-math-errno -ffp-contract=off)
