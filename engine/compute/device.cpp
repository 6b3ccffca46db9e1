#include "engine/compute/device.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "engine/base/plugin.h"
#include "engine/base/text.h"
#include "engine/compute/open_cpu.h"

namespace wick::compute {
namespace {

class PluginDriver final : public GpuDriver {
public:
  std::vector<DeviceInfo> list() const override { return plugin().list(); }
  std::unique_ptr<Backend> open(size_t position) const override { return plugin().open(position); }

private:
  static const GpuDriver& plugin() {
    // Asking for the driver first spares a machine without one the loading of cuBLAS.
    static const bool hasDriver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
    if (!hasDriver) throw DeviceError("no NVIDIA driver is installed (libcuda.so.1 does not load)");
    using Entry = const GpuDriver* (*)();
    static const auto entry = reinterpret_cast<Entry>(pluginFunction("cuda", "wickCudaDriver"));
    return *entry();
  }
};

DeviceInfo describeCpu() {
  return {
      .name = "cpu",
      .description = plural(std::max(1U, std::thread::hardware_concurrency()), "hardware thread"),
      .memoryBytes = static_cast<uint64_t>(std::max(0L, sysconf(_SC_PHYS_PAGES))) *
                     static_cast<uint64_t>(sysconf(_SC_PAGESIZE))};
}

/// The positions of the GPUs that a choice allows. Throws DeviceError if there is none.
std::vector<size_t> candidates(std::string_view choice, const std::vector<DeviceInfo>& gpus) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < gpus.size(); ++i) {
    if (choice == "auto" || choice == "cuda" || choice == gpus[i].name) positions.push_back(i);
  }
  if (positions.empty()) throw DeviceError("this machine has " + plural(gpus.size(), "GPU"));
  return positions;
}

/// The GPU, if it opens and passes the self-test. Otherwise `info` says why not.
std::unique_ptr<Backend> openTested(const GpuDriver& driver, size_t position, DeviceInfo& info,
                                    const Progress& progress) {
  if (!info.problem.empty()) return nullptr;
  const std::unique_ptr<Backend> cpu = openCpuBackend();
  try {
    std::unique_ptr<Backend> gpu = driver.open(position);
    info.selfTest = selfTest(*gpu, *cpu, progress);
    const std::string problem = selfTestProblem(info.selfTest);
    if (problem.empty()) return gpu;
    info.problem = "it failed the self-test: " + problem;
  } catch (const DeviceError& error) {
    info.problem = error.what();
  } catch (const MemoryError& error) {
    info.problem = error.what();
  }
  return nullptr;
}

}  // namespace

const GpuDriver& cudaDriver() {
  static const PluginDriver driver;
  return driver;
}

std::vector<DeviceInfo> listDevices(const GpuDriver& driver) {
  std::vector<DeviceInfo> devices{describeCpu()};
  try {
    for (DeviceInfo& gpu : driver.list()) devices.push_back(std::move(gpu));
  } catch (const Error& error) {
    devices.push_back({.name = "cuda", .problem = error.what()});
  }
  return devices;
}

std::vector<DeviceInfo> selfTestDevices(const Progress& progress, const GpuDriver& driver) {
  std::vector<DeviceInfo> devices = listDevices(driver);
  for (size_t i = 1; i < devices.size(); ++i) openTested(driver, i - 1, devices[i], progress);
  return devices;
}

void checkDeviceChoice(std::string_view choice) {
  constexpr std::string_view prefix = "cuda:";
  const bool numbered = choice.starts_with(prefix) && choice != prefix &&
                        choice.find_first_not_of("0123456789", prefix.size()) == choice.npos;
  if (numbered || choice == "auto" || choice == "cpu" || choice == "cuda") return;
  throw RequestError(
      fmt::format("'{}' is not a device: choose auto, cpu, cuda or cuda:N", printable(choice)));
}

DeviceRunner::DeviceRunner(std::string_view choice, const Progress& progress,
                           const GpuDriver& driver)
    : mayFallBack_(choice == "auto") {
  checkDeviceChoice(choice);
  if (choice == "cpu") return;

  std::vector<DeviceInfo> gpus;
  std::vector<size_t> positions;
  try {
    gpus = driver.list();
    positions = candidates(choice, gpus);
  } catch (const Error& error) {
    // A machine without a GPU is ordinary: "auto" makes no note of it.
    if (mayFallBack_) return;
    throw RequestError(fmt::format("cannot use {}: {}", choice, error.what()));
  }
  for (size_t position : positions) {
    DeviceInfo& info = gpus[position];
    gpu_ = openTested(driver, position, info, progress);
    if (gpu_) return;
    notes_.push_back(fmt::format("cannot use {}: {}", info.name, info.problem));
  }
  if (!mayFallBack_) throw RequestError(fmt::format("{}", fmt::join(notes_, "; ")));
  notes_.back() += "; running on the CPU instead";
}

void DeviceRunner::run(const std::function<void(Backend&)>& job) {
  if (gpu_) {
    try {
      return job(*gpu_);
    } catch (const MemoryError& error) {
      if (!mayFallBack_) throw;
      leaveGpu(fmt::format("has too little memory ({})", error.what()));
    } catch (const DeviceError& error) {
      if (!mayFallBack_) throw;
      leaveGpu(fmt::format("failed ({})", error.what()));
    }
  }
  job(cpu());
}

std::string DeviceRunner::name() const {
  return gpu_ ? gpu_->name() : "cpu";
}

Backend& DeviceRunner::cpu() {
  if (!cpu_) cpu_ = openCpuBackend();
  return *cpu_;
}

void DeviceRunner::leaveGpu(const std::string& reason) {
  notes_.push_back(fmt::format("{} {}; running on the CPU instead", gpu_->name(), reason));
  gpu_.reset();
}

}  // namespace wick::compute
