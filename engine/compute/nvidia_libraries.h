#pragma once

// Finds the libraries that the CUDA plugin needs. They are loaded by their full paths before it,
// so that it does not matter where they lay when it was built.

#include <filesystem>
#include <string>
#include <vector>

namespace wick::compute {

struct NvidiaLibrary {
  std::string name;  ///< "libcudnn.so.9"
  std::filesystem::path path;
};

/// In the order in which to load them. Throws DeviceError, with what is missing and how to get it.
///
/// It looks under the folders of WICK_CUDA_PATH, the active virtual or conda environment, the
/// loader's path, the system, and the Pythons on PATH. A relative folder is never searched.
std::vector<NvidiaLibrary> findNvidiaLibraries();

}  // namespace wick::compute
