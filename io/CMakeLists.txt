find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(pictures REQUIRED IMPORTED_TARGET libpng libturbojpeg)

# From the bottom up: files, the codecs, the exports, and the façade over them all.
wick_layer(file file USES graph)
wick_layer(format format USES model)
wick_layer(t7 t7 USES file format model)
wick_layer(pytorch pytorch USES format)
wick_layer(safetensors safetensors USES format)
wick_layer(npy npy USES file)
wick_layer(hdf5_codec hdf5 USES file EXCLUDE "/hdf5/plugin/")
wick_layer(image image USES file)
wick_layer(input input USES t7 npy hdf5_codec image run)

wick_layer(export export USES file model EXCLUDE "/export/(example|hdf5|onnx|pt|python|safetensors)/[a-z_/]*\\.cpp$")
wick_layer(export_hdf5 export/hdf5 USES export hdf5_codec)
wick_layer(export_example export/example USES export input run)
wick_layer(export_onnx export/onnx USES export_example EXCLUDE "/onnx/plugin/")
wick_layer(export_safetensors export/safetensors USES export safetensors)
wick_layer(export_pt export/pt USES export pytorch verify)
wick_layer(export_python export/python USES export_example export_safetensors edits)

wick_layer(checkpoint checkpoint USES export_hdf5 export_onnx export_pt export_python views
           HIDES io/t7 io/pytorch io/safetensors io/hdf5
                 io/export/hdf5 io/export/onnx io/export/pt io/export/python io/export/safetensors)

target_link_libraries(wick_export PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_safetensors PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_checkpoint PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_pytorch PRIVATE PkgConfig::minizip PkgConfig::deflate ZLIB::ZLIB)
target_link_libraries(wick_image PRIVATE PkgConfig::pictures)
wick_always_optimise(t7/decoder.cpp t7/parser.cpp)

# The Python that exports may hold, as one string literal.
file(GLOB helpers CONFIGURE_DEPENDS export/python/helpers/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${helpers})
set(library "")
foreach(helper ${helpers})
  file(READ ${helper} text)
  string(APPEND library "R\"python(${text}\n\n)python\"\n")
endforeach()
file(CONFIGURE OUTPUT generated/python_helpers.inc CONTENT "@library@" @ONLY)
target_include_directories(wick_export_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_subdirectory(hdf5/plugin)
add_subdirectory(export/onnx/plugin)
add_dependencies(wick_hdf5_codec wick_hdf5)
add_dependencies(wick_export_onnx wick_onnx)
