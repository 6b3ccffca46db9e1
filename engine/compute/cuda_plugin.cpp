// The driver that loads wick-cuda.so, and NVIDIA's libraries before it.

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <mutex>

#include "engine/base/plugin.h"
#include "engine/base/text.h"
#include "engine/compute/device.h"

namespace wick::compute {
namespace {

/// Changes when the file is replaced. The driver's version is in the name that its link leads to.
std::string stampOf(const std::filesystem::path& path) {
  std::error_code ignored;
  return fmt::format("\n{} {} {}", canonical(path, ignored).string(), file_size(path, ignored),
                     last_write_time(path, ignored).time_since_epoch().count());
}

class PluginDriver final : public GpuDriver {
public:
  std::vector<DeviceInfo> list() const override {
    std::vector<DeviceInfo> gpus = load().list();
    const std::scoped_lock lock(mutex_);
    for (DeviceInfo& gpu : gpus) {
      if (!gpu.identity.empty()) gpu.identity += stamps_;
    }
    return gpus;
  }

  std::unique_ptr<Backend> open(size_t position) const override { return load().open(position); }

  std::vector<NvidiaLibrary> libraries() const override {
    const std::scoped_lock lock(mutex_);
    return loaded_;
  }

private:
  const GpuDriver& load() const {
    const std::scoped_lock lock(mutex_);
    if (plugin_) return *plugin_;
    // Asking for the driver first spares a machine without one the loading of cuBLAS.
    constexpr const char* driverName = "libcuda.so.1";
    void* driver = dlopen(driverName, RTLD_LAZY | RTLD_LOCAL);
    const link_map* map = nullptr;
    if (!driver || dlinfo(driver, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
      throw NoGpuError("no NVIDIA driver is installed (libcuda.so.1 does not load)");
    }
    loaded_ = {{driverName, map->l_name}};
    const std::filesystem::path file = findPlugin("cuda");
    for (const NvidiaLibrary& library : findNvidiaLibraries()) {
      if (!dlopen(library.path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
        throw DeviceError(fmt::format("{} does not load: {}", library.name, printable(dlerror())));
      }
      loaded_.push_back(library);
    }
    stamps_ = stampOf("/proc/self/exe") + stampOf(file);
    for (const NvidiaLibrary& library : loaded_) stamps_ += stampOf(library.path);
    using Entry = const GpuDriver* (*)();
    plugin_ = reinterpret_cast<Entry>(pluginFunction("cuda", "wickCudaDriver"))();
    return *plugin_;
  }

  mutable std::mutex mutex_;
  mutable const GpuDriver* plugin_ = nullptr;
  mutable std::vector<NvidiaLibrary> loaded_;
  mutable std::string stamps_;
};

}  // namespace

const GpuDriver& cudaDriver() {
  static const PluginDriver driver;
  return driver;
}

}  // namespace wick::compute
