find_package(Qt6 6.2 REQUIRED COMPONENTS Test)
# Qt adds the source and build folders as definitions, which no compiler cache can share.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# mold links the many test programs fast. At some sizes of the code, version 1.10 starts the
# read-only range on a page that is not mapped, and the program cannot load. So the tests go without
# that range, and the product without mold.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold WICK_HAS_MOLD)
if(WICK_HAS_MOLD)
  add_link_options("$<$<LINK_LANGUAGE:CXX>:-fuse-ld=mold;-Wl,-z,norelro>")
endif()

set(WICK_PYTHON "" CACHE STRING "A Python with the packages of tests/requirements.txt")

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${CMAKE_CURRENT_BINARY_DIR}/data SYMBOLIC)

add_subdirectory(bench)

# The tests' own code is slow to optimise, and their time is spent in the product.
set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG")

wick_sources(support support)
add_library(wick_test_support STATIC ${support})
target_link_libraries(wick_test_support PUBLIC wick_checkpoint Qt6::Test)
target_precompile_headers(wick_test_support PRIVATE ${WICK_COMMON_HEADERS} <QTest> <QTemporaryDir>)

# Makes a program and a CTest test of one Qt Test source. Further arguments are libraries.
# tests/engine/graph/path_test.cpp becomes the target path_test and the test engine/graph/path.
function(wick_test source)
  get_filename_component(source ${source} ABSOLUTE)
  get_filename_component(target ${source} NAME_WE)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/tests ${source})
  string(REPLACE _test.cpp "" name ${name})
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES
    AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${target} PRIVATE wick_test_support ${ARGN})
  if(NOT ARGN)
    target_precompile_headers(${target} REUSE_FROM wick_test_support)
  endif()
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
  if(WICK_PYTHON)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT WICK_PYTHON=${WICK_PYTHON})
  endif()
endfunction()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS engine/*_test.cpp io/*_test.cpp)
foreach(source ${tests})
  wick_test(${source})
endforeach()
target_sources(primitives_test PRIVATE engine/compute/primitive_cases.cpp
               engine/compute/reference_backend.cpp engine/compute/reference_images.cpp)

target_link_libraries(python_source_test PRIVATE wick_bench_support)
target_link_libraries(cost_test PRIVATE wick_bench_support)
find_package(rapidcheck REQUIRED)
target_link_libraries(edit_properties_test PRIVATE rapidcheck)

add_subdirectory(cuda)

if(WICK_GUI)
  add_subdirectory(gui)
endif()

file(GLOB tests CONFIGURE_DEPENDS build/*_test.cpp cli/*_test.cpp)
foreach(source ${tests})
  wick_test(${source})
  get_filename_component(target ${source} NAME_WE)
  add_dependencies(${target} wick)
endforeach()

add_dependencies(archive_test app)
add_dependencies(folders_test manual)

add_subdirectory(fuzz)
