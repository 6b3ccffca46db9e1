#pragma once

#include "engine/compute/device.h"
#include "engine/run/input.h"
#include "engine/verify/runs/counterparts.h"

namespace wick {

/// Runs both modules of a pair forward and backward, in training and in evaluation mode, and adds
/// what that shows to the comparison's result. `settings` may hold the data for `input`.
/// Throws LayerError or LimitError, and records nothing, if the first module cannot be run.
void runPair(Comparison& comparison, const Counterparts& counterparts, const ModulePair& pair,
             const InputShape& input, const RunSettings& settings, compute::DeviceRunner& device);

}  // namespace wick
