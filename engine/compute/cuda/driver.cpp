#include "engine/compute/cuda/driver.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <filesystem>

#include "engine/compute/cuda/cuda_backend.h"
#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/status.h"

namespace wick::compute::cuda {
namespace {

/// "13.0", from 13000.
std::string cudaVersion(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int countDevices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    if (driver == 0) throw NoGpuError("no NVIDIA driver is installed");
    throw DeviceError(fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                                  cudaVersion(driver), cudaVersion(CUDART_VERSION)));
  }
  if (status != cudaErrorNoDevice) check(status, "CUDA does not start");
  if (count == 0) throw NoGpuError("the NVIDIA driver finds no GPU");
  return count;
}

/// cuDNN loads its parts on first use, and ends the process if one is missing.
void loadCudnnParts() {
  Dl_info cudnn{};
  dladdr(reinterpret_cast<void*>(&cudnnGetVersion), &cudnn);
  const std::filesystem::path folder = std::filesystem::path(cudnn.dli_fname).parent_path();
  for (const char* part : {"graph", "ops", "cnn"}) {
    const std::string file = folder / fmt::format("libcudnn_{}.so.{}", part, CUDNN_MAJOR);
    if (dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) {
      throw DeviceError(fmt::format("cuDNN is incomplete: {}", dlerror()));
    }
  }
}

void describe(int device, DeviceInfo& info) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  const size_t cudnn = cudnnGetVersion();
  info.description = fmt::format("{}, compute capability {}.{}, CUDA {}, cuDNN {}.{}",
                                 properties.name, properties.major, properties.minor,
                                 cudaVersion(CUDART_VERSION), cudnn / 10000, cudnn % 10000 / 100);
  info.memoryBytes = properties.totalGlobalMem;
  const std::string_view uuid(properties.uuid.bytes, sizeof(properties.uuid.bytes));
  if (uuid.find_first_not_of('\0') != uuid.npos) {
    info.identity = info.description + '\n';
    for (const char byte : uuid)
      info.identity += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  const int oldest = kernels::oldestCapability();
  if (properties.major * 10 + properties.minor < oldest) {
    info.problem =
        fmt::format("this build needs compute capability {}.{} or later", oldest / 10, oldest % 10);
  }
}

class CudaDriver final : public GpuDriver {
public:
  std::vector<DeviceInfo> list() const override {
    const int count = countDevices();
    loadCudnnParts();
    std::vector<DeviceInfo> gpus(count);
    for (int device = 0; device < count; ++device) {
      gpus[device].name = deviceName(device);
      try {
        describe(device, gpus[device]);
      } catch (const Error& error) {
        gpus[device].problem = error.what();
      }
    }
    return gpus;
  }

  std::unique_ptr<Backend> open(size_t position) const override {
    return openBackend(static_cast<int>(position));
  }
};

}  // namespace
}  // namespace wick::compute::cuda

const wick::compute::GpuDriver* wickCudaDriver() {
  static const wick::compute::cuda::CudaDriver driver;
  return &driver;
}
