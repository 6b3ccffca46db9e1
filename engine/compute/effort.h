#pragma once

#include "engine/compute/program.h"

namespace wick::compute {

/// About how long one run of all its operations takes this machine's CPU. It follows from the
/// shapes and the number of cores, never from a clock, so a command always picks the same device.
double estimateCpuSeconds(const Program& program);

/// The multiplications of a convolution or a matrix product, and 0 for any other operation.
double productsOf(const Program& program, const Operation& operation);

}  // namespace wick::compute
