# What the fuzzers and the mutation test do to a file. CONTRIBUTING.md says how to fuzz.
add_library(wick_fuzz_support STATIC exercise.cpp exercise_python.cpp mutate.cpp)
target_link_libraries(wick_fuzz_support PUBLIC wick_checkpoint)
target_precompile_headers(wick_fuzz_support PRIVATE ${WICK_COMMON_HEADERS})

wick_test(mutation_test.cpp wick_fuzz_support)

if(WICK_FUZZ)
  foreach(name t7_fuzzer npy_fuzzer python_fuzzer)
    add_executable(${name} ${name}.cpp)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name} PRIVATE wick_fuzz_support)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
  target_link_libraries(t7_fuzzer PRIVATE wick_commands)
else()
  # Not built, but their compile commands let the linter check them.
  add_library(wick_fuzzers OBJECT EXCLUDE_FROM_ALL t7_fuzzer.cpp npy_fuzzer.cpp python_fuzzer.cpp)
  target_link_libraries(wick_fuzzers PRIVATE wick_fuzz_support)
endif()
