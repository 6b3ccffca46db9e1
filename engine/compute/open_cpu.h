#pragma once

#include <memory>

#include "engine/compute/backend.h"

namespace wick::compute {

/// A new backend on all of the machine's cores (or OMP_NUM_THREADS). Keep it between runs: it
/// caches compiled kernels and memory. Throws DeviceError if its plugin cannot be loaded.
std::unique_ptr<Backend> openCpuBackend();

}  // namespace wick::compute
