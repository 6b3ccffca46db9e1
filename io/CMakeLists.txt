find_package(nlohmann_json REQUIRED)

# From the bottom up: files, the codecs, the exports, and the façade over them all.
wick_layer(file file USES graph)
wick_layer(format format USES graph)
wick_layer(t7 t7 USES file format model)
wick_layer(npy npy USES file)
wick_layer(hdf5_codec hdf5 USES file EXCLUDE "/hdf5/plugin/")
wick_layer(input input USES t7 npy hdf5_codec)

wick_layer(export export USES file model EXCLUDE "/export/(hdf5|onnx|safetensors)/[a-z_/]*\\.cpp$")
wick_layer(export_hdf5 export/hdf5 USES export hdf5_codec)
wick_layer(export_onnx export/onnx USES export input run EXCLUDE "/onnx/plugin/")
wick_layer(export_safetensors export/safetensors USES export)

wick_layer(checkpoint checkpoint USES export_hdf5 export_onnx export_safetensors input views
           HIDES io/t7 io/hdf5 io/export/hdf5 io/export/onnx io/export/safetensors)

target_link_libraries(wick_export PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wick_export_safetensors PRIVATE nlohmann_json::nlohmann_json)
wick_always_optimise(t7/decoder.cpp t7/parser.cpp)

add_subdirectory(hdf5/plugin)
add_subdirectory(export/onnx/plugin)
add_dependencies(wick_hdf5_codec wick_hdf5)
add_dependencies(wick_export_onnx wick_onnx)
