#pragma once

// Plugins are shared objects, loaded on first use: their libraries are large and slow to load, most
// commands need none, and a machine may lack CUDA's altogether.

#include <filesystem>
#include <string_view>

namespace wick {

/// The file `wick-NAME.so`. Looks only beside the program, never in the current folder or the
/// loader's search path. Throws DeviceError.
std::filesystem::path findPlugin(std::string_view name);

/// The address of an `extern "C"` function in the plugin `wick-NAME.so`, which stays loaded.
/// Plugins lie in lib/wick, in the build tree or the prefix of the running program.
/// Throws DeviceError with the reason if the file, a library it needs or the function is missing.
void* pluginFunction(std::string_view name, const char* function);

}  // namespace wick
