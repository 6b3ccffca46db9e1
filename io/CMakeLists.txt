find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)

# From the bottom up: files, the codecs, the exports, and the façade over them all.
wick_layer(file file USES graph)
wick_layer(format format USES model)
wick_layer(t7 t7 USES file format model)
wick_layer(pytorch pytorch USES format)
wick_layer(safetensors safetensors USES format)
wick_layer(npy npy USES file)
wick_layer(hdf5_codec hdf5 USES file EXCLUDE "/hdf5/plugin/")
wick_layer(input input USES t7 npy hdf5_codec)

wick_layer(export export USES file model EXCLUDE "/export/(hdf5|onnx|pt|safetensors)/[a-z_/]*\\.cpp$")
wick_layer(export_hdf5 export/hdf5 USES export hdf5_codec)
wick_layer(export_onnx export/onnx USES export input run EXCLUDE "/onnx/plugin/")
wick_layer(export_safetensors export/safetensors USES export safetensors)
wick_layer(export_pt export/pt USES export pytorch verify)

wick_layer(checkpoint checkpoint USES export_hdf5 export_onnx export_pt export_safetensors input views
           HIDES io/t7 io/pytorch io/safetensors io/hdf5
                 io/export/hdf5 io/export/onnx io/export/pt io/export/safetensors)

target_link_libraries(wick_export PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_safetensors PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_checkpoint PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_pytorch PRIVATE PkgConfig::minizip PkgConfig::deflate ZLIB::ZLIB)
wick_always_optimise(t7/decoder.cpp t7/parser.cpp)

add_subdirectory(hdf5/plugin)
add_subdirectory(export/onnx/plugin)
add_dependencies(wick_hdf5_codec wick_hdf5)
add_dependencies(wick_export_onnx wick_onnx)
