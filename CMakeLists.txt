cmake_minimum_required(VERSION 3.22)
project(Wick VERSION 0.2.0 DESCRIPTION "Inspect, trim and convert Torch7 and PyTorch models" LANGUAGES C CXX)

option(WICK_GUI "Build the window" ON)
option(WICK_CUDA "Build the GPU backend if the CUDA Toolkit and cuDNN are found" ON)
option(WICK_TESTS "Build the tests" OFF)
option(WICK_WERROR "Treat warnings as errors" OFF)
option(WICK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WICK_FUZZ "Build the libFuzzer targets, with Clang" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/layers.cmake)
include(cmake/plugin.cmake)

# The programs and their plugins, without the tests.
add_custom_target(app)

add_subdirectory(engine)
add_subdirectory(io)
add_subdirectory(cli)
if(WICK_GUI)
  add_subdirectory(gui)
  wick_check_layers(engine io cli gui)
else()
  wick_check_layers(engine io cli)
endif()
include(cmake/package.cmake)

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
