#include "engine/base/plugin.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "engine/base/error.h"

namespace wick {

std::filesystem::path findPlugin(std::string_view name) {
  // From an installed bin/, the build tree's bin/, and its tests/bin/.
  constexpr std::array folders{WICK_PLUGINS_FROM_BIN, "../lib/wick", "../../lib/wick"};
  std::error_code error;
  const auto bin = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) throw DeviceError("cannot find the running program: " + error.message());
  const std::string file = fmt::format("wick-{}.so", name);
  for (const char* folder : folders) {
    auto path = (bin / folder / file).lexically_normal();
    if (std::filesystem::exists(path, error)) return path;
  }
  throw DeviceError(fmt::format("{} is not installed in {}", file,
                                (bin / folders.front()).lexically_normal().string()));
}

void* pluginFunction(std::string_view name, const char* function) {
  void* library = dlopen(findPlugin(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = library ? dlsym(library, function) : nullptr;
  if (!address) {
    const char* reason = dlerror();
    throw DeviceError(
        fmt::format("cannot load the {} backend: {}", name, reason ? reason : function));
  }
  return address;
}

}  // namespace wick
