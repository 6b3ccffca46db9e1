#pragma once

// The primitives that go to cuDNN or cuBLAS. Each falls back on kernels/ where cuDNN means
// something else than Torch7, has no deterministic algorithm, or declines the arguments.

#include "engine/compute/cuda/gpu.h"
#include "engine/compute/primitives.h"

namespace wick::compute::cuda {

/// The operands and the allocated results of one primitive, in the order of primitives.h.
struct LibraryCall {
  Gpu& gpu;
  const Arrays& operands;
  const Arrays& results;
};

Route compute(const Convolution& settings, const LibraryCall& call);
Route compute(const TransposedConvolution& settings, const LibraryCall& call);
Route compute(const ConvolutionWeightGradient& settings, const LibraryCall& call);

Route compute(const Pool& settings, const LibraryCall& call);
Route compute(const PoolGradient& settings, const LibraryCall& call);

Route compute(const BatchNorm& settings, const LibraryCall& call);
Route compute(const BatchNormGradient& settings, const LibraryCall& call);
Route compute(const CrossMapLrn& settings, const LibraryCall& call);
Route compute(const CrossMapLrnGradient& settings, const LibraryCall& call);
Route compute(const Softmax& settings, const LibraryCall& call);

Route compute(const MatMul& settings, const LibraryCall& call);

}  // namespace wick::compute::cuda
