#pragma once

// How tensors and settings are put to cuDNN, and which of them it takes in Torch7's meaning.
// None of this needs a device. cuDNN has no images of one dimension: they get a height of 1.

#include "engine/compute/cuda/status.h"
#include "engine/compute/primitives.h"
#include "engine/compute/tensor.h"

namespace wick::compute::cuda {

using TensorDescriptor = Owned<cudnnTensorDescriptor_t, cudnnDestroyTensorDescriptor>;
using FilterDescriptor = Owned<cudnnFilterDescriptor_t, cudnnDestroyFilterDescriptor>;
using ConvolutionDescriptor =
    Owned<cudnnConvolutionDescriptor_t, cudnnDestroyConvolutionDescriptor>;
using PoolingDescriptor = Owned<cudnnPoolingDescriptor_t, cudnnDestroyPoolingDescriptor>;
using LrnDescriptor = Owned<cudnnLRNDescriptor_t, cudnnDestroyLRNDescriptor>;

/// cuDNN counts elements in 32 bits, and some of its kernels give each image of a batch one of a
/// grid's 65,535 rows.
bool fitsCudnn(const Shape& shape);

/// Whether cuDNN's convolution, which pads both ends alike, maps shape `x` to shape `y`.
bool suitsCudnn(const Window& window, const Shape& x, const Shape& y);

/// Whether cuDNN's reference defines this pooling as Torch7 does.
bool suitsCudnn(const Pool& pool, const Shape& x, const Shape& y);

bool suitsCudnn(const CrossMapLrn& lrn, const Shape& x);

/// For ranks 3 to 5.
TensorDescriptor describeTensor(const ValueType& type);
FilterDescriptor describeFilter(const ValueType& type);

/// One number for each plane of `x`, as batch normalisation wants its parameters.
TensorDescriptor describePlanes(const ValueType& x);

/// Never lets cuDNN round to TF32.
ConvolutionDescriptor describeConvolution(const Window& window, int64_t groups, Element element);
PoolingDescriptor describePooling(const Pool& pool);
LrnDescriptor describeLrn(const CrossMapLrn& lrn);

}  // namespace wick::compute::cuda
