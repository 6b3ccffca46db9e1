#pragma once

#include "engine/compute/cpu/onednn.h"

namespace wick::compute::cpu {

/// Runs any convolution, without its bias, as matrix products with the unfolded image (im2col).
void convolveByUnfolding(Arena& arena, ConvolutionPass pass, ConvolutionTensors tensors);

}  // namespace wick::compute::cpu
