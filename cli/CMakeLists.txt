find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# A library, since the manual page and the completion are made from the same list of commands.
wick_layer(commands . USES checkpoint EXCLUDE "/(main|write_manual|write_completion)\\.cpp$" OWN_HEADERS)
target_link_libraries(wick_commands PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(wick_commands PRIVATE ${WICK_COMMON_HEADERS} <nlohmann/json.hpp>)

add_executable(wick main.cpp)
target_link_libraries(wick PRIVATE wick_commands CLI11::CLI11)
target_compile_definitions(wick PRIVATE WICK_VERSION="${PROJECT_VERSION}")
add_dependencies(app wick)
install(TARGETS wick)

foreach(writer write_manual write_completion)
  add_executable(${writer} ${writer}.cpp)
  set_target_properties(${writer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${writer} PRIVATE wick_commands)
endforeach()
