# Plugins are shared objects that engine/base/plugin.cpp loads on first use.

set(WICK_PLUGIN_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/wick)

# Makes the target wick_NAME, built as lib/wick/wick-NAME.so. A library that loads it should name
# the target in add_dependencies. Further arguments are sources, and `COMPONENT name` to install
# the plugin apart from the programs.
function(wick_plugin name)
  cmake_parse_arguments(plugin "" COMPONENT "" ${ARGN})
  add_library(wick_${name} MODULE ${plugin_UNPARSED_ARGUMENTS})
  set_target_properties(wick_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME wick-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wick)
  target_link_libraries(wick_${name} PRIVATE wick_base)
  add_dependencies(app wick_${name})
  if(NOT WICK_SANITIZE)
    # A missing symbol should fail the build, not the user's first run.
    target_link_options(wick_${name} PRIVATE LINKER:--no-undefined)
  endif()
  if(NOT plugin_COMPONENT)
    set(plugin_COMPONENT ${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME})
  endif()
  install(TARGETS wick_${name}
          LIBRARY DESTINATION ${WICK_PLUGIN_INSTALL_DIR} COMPONENT ${plugin_COMPONENT})
endfunction()
