#pragma once

#include "engine/compute/cpu/onednn.h"

namespace wick::compute::cpu {

/// Runs a float 3x3 convolution, or the gradient of its input, with 16 products in place of 36 for
/// each 2x2 outputs: F(2x2, 3x3) of Lavin and Gray. It needs AVX2 and FMA.
///
/// Returns false if another kernel must write the result: for other windows, for too little work,
/// and where a result is not finite, since the method would turn an infinity into NaN.
bool convolveByWinograd(Arena& arena, ConvolutionPass pass, const ConvolutionTensors& tensors,
                        const Array* bias);

}  // namespace wick::compute::cpu
