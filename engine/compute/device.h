#pragma once

// Which devices there are, and which one runs a job. A device is named "cpu" or "cuda:N".
// A choice is such a name, "cuda" for the first GPU that works, or "auto", which prefers a GPU.

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/progress.h"
#include "engine/compute/backend.h"
#include "engine/compute/nvidia_libraries.h"
#include "engine/compute/selftest.h"
#include "engine/compute/selftest_record.h"

namespace wick::compute {

struct DeviceInfo {
  std::string name;          ///< Just "cuda" in the entry that says why there is no GPU.
  std::string description;   ///< "NVIDIA T4, compute capability 7.5, CUDA 13.0, cuDNN 9.19"
  uint64_t memoryBytes = 0;  ///< 0 if not known.
  std::string problem;       ///< Why it cannot be used. Empty if it can.
  std::vector<PrimitiveCheck> selfTest;  ///< Empty unless it was run.
  /// The problem is only that the machine has no driver or no GPU.
  bool isAbsent = false;
  /// Differs for another GPU, driver, library or build. Empty if that cannot be told.
  std::string identity;
};

/// A source of GPUs.
class GpuDriver {
public:
  virtual ~GpuDriver() = default;

  /// At least one GPU. Throws NoGpuError if there is none, and DeviceError if CUDA does not work.
  virtual std::vector<DeviceInfo> list() const = 0;

  /// The GPU at a position in the list, not yet self-tested. Throws DeviceError or MemoryError.
  virtual std::unique_ptr<Backend> open(size_t position) const = 0;

  /// What it has loaded so far.
  virtual std::vector<NvidiaLibrary> libraries() const { return {}; }
};

/// The CUDA plugin, loaded on first use.
const GpuDriver& cudaDriver();

/// The CPU, then each GPU or else the reason why there is none. With a driver installed this loads
/// CUDA's libraries, which can take seconds.
std::vector<DeviceInfo> listDevices(const GpuDriver& driver = cudaDriver());

/// The same list, after self-testing each GPU that `choice` allows and that has no problem yet,
/// even if it has passed before. One that fails in both precisions gets a problem. The choice "cpu"
/// tests the CPU against itself.
std::vector<DeviceInfo> selfTestDevices(const Progress& progress = {},
                                        const GpuDriver& driver = cudaDriver(),
                                        std::string_view choice = "auto");

/// Throws RequestError unless `choice` has the form of one.
void checkDeviceChoice(std::string_view choice);

/// What the choice of a device needs to know of a job.
struct Workload {
  Element precision = Element::Float;
  /// See estimateCpuSeconds. Starting CUDA takes about a second, so "auto" leaves less to the CPU.
  double cpuSeconds = INFINITY;
};

/// Runs jobs on the chosen device. Keep one for all the runs of a command. For one thread at a
/// time.
class DeviceRunner {
public:
  /// If a GPU was asked for, opens it now, and throws RequestError if none works. "auto" looks for
  /// one when a job is worth it. `driver` must outlive the runner.
  explicit DeviceRunner(std::string_view choice = "auto", Progress progress = {},
                        const GpuDriver& driver = cudaDriver());

  /// Calls `job`. If "auto" chose a GPU and it runs out of memory or fails, adds a note and calls
  /// `job` again with the CPU, which also runs all later jobs. So a job must be able to start over,
  /// must keep no Buffer, and should hold all the runs whose numbers are compared with each other.
  void run(const std::function<void(Backend&)>& job, const Workload& workload = {});

  /// The device that ran the last job.
  const std::string& name() const { return name_; }

  /// Sentences for the user: why "auto" passed over a GPU or left it, and whose code ran there.
  std::vector<std::string> notes() const;

  /// Of the jobs that a GPU finished.
  const RouteCounts& routes() const { return routes_; }

private:
  void openGpu();
  bool suitsGpu(const Workload& workload);
  void leaveGpu(const std::string& reason);

  std::string choice_;
  Progress progress_;
  const GpuDriver& driver_;
  bool hasLooked_ = false;
  std::unique_ptr<Backend> gpu_;
  Fitness fitness_;
  std::unique_ptr<Backend> cpu_;
  std::string name_ = "cpu";
  RouteCounts routes_;
  std::vector<std::string> notes_;
};

}  // namespace wick::compute
