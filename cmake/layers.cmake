# Each folder of the product is a library that may include only the libraries that it uses. All
# share one include path, so check_layers.cmake holds them to that, as a step of the build.

# wick_layer(NAME FOLDER [USES name...] [HIDES folder...] [EXCLUDE regex] [OWN_HEADERS])
#
# Makes the library wick_NAME of the sources under FOLDER. It may include the layers that it USES,
# and what those use. The layers above it cannot include what it HIDES. All layers share one
# precompiled header, unless they ask for their OWN_HEADERS.
function(wick_layer name folder)
  cmake_parse_arguments(layer OWN_HEADERS EXCLUDE "USES;HIDES" ${ARGN})
  get_filename_component(folder ${folder} ABSOLUTE)
  wick_sources(sources ${folder})
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${layer_EXCLUDE}")
  endif()
  if(sources)
    add_library(wick_${name} STATIC ${sources})
    set(scope PUBLIC)
  else()
    add_library(wick_${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  if(sources AND NOT layer_OWN_HEADERS)
    target_precompile_headers(wick_${name} REUSE_FROM wick_graph)
  endif()

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  set(visible ${folder})
  foreach(used ${layer_USES})
    get_property(below GLOBAL PROPERTY WICK_VISIBLE_${used})
    if(NOT below)
      message(FATAL_ERROR "${folder} uses ${used}, which is not declared before it")
    endif()
    list(APPEND visible ${below})
    target_link_libraries(wick_${name} ${scope} wick_${used})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  list(JOIN visible " " line)
  set_property(GLOBAL APPEND_STRING PROPERTY WICK_LAYERS "${line}\n")
  list(REMOVE_ITEM visible "" ${layer_HIDES})
  set_property(GLOBAL PROPERTY WICK_VISIBLE_${name} ${visible})
endfunction()

# Call it once, after the last wick_layer. Further arguments are the folders to check.
function(wick_check_layers)
  get_property(layers GLOBAL PROPERTY WICK_LAYERS)
  set(list ${PROJECT_BINARY_DIR}/layers.txt)
  file(CONFIGURE OUTPUT ${list} CONTENT "${layers}")
  list(JOIN ARGN , folders)
  add_custom_target(check_layers ALL
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDERS=${folders} -DLAYERS=${list}
            -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake
    COMMENT "Checking that no folder includes one above it" VERBATIM)
endfunction()
