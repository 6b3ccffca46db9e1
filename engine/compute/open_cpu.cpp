#include "engine/compute/open_cpu.h"

#include <cstdlib>

#include "engine/base/plugin.h"

namespace wick::compute {
namespace {

/// OpenMP's threads spin for milliseconds before they sleep. On a machine that is also training,
/// that takes the cores from the very threads they wait for. OpenMP reads this setting as the CPU
/// plugin loads; it is made before `main`, while no other thread can be reading the environment.
[[maybe_unused]] const bool spinsBriefly =
    std::getenv("OMP_WAIT_POLICY") == nullptr && setenv("GOMP_SPINCOUNT", "3000", 0) == 0;

}  // namespace

std::unique_ptr<Backend> openCpuBackend() {
  using Factory = Backend* (*)();
  return std::unique_ptr<Backend>(
      reinterpret_cast<Factory>(pluginFunction("cpu", "wickNewCpuBackend"))());
}

}  // namespace wick::compute
