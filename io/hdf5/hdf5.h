#pragma once

#include <filesystem>
#include <string>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"
#include "io/hdf5/file.h"

namespace wick {

/// Loads libhdf5. Throws LibraryError, or DeviceError if the plugin is missing.
std::unique_ptr<hdf5::File> openHdf5(const std::filesystem::path& path, hdf5::Access access);

/// By the signature, without loading libhdf5.
bool isHdf5(const std::filesystem::path& path);

/// Adds a dataset as a tensor, and returns it. An empty `dataset` stands for the file's only one.
/// Throws FileError, or a RequestError that lists the choices.
NodeId readHdf5(Graph& graph, const std::filesystem::path& path, const std::string& dataset,
                const Progress& progress = {});

}  // namespace wick
