// Convolution in its three directions. The algorithms are fixed rather than timed, so that a call
// gives the same bits every time. FFT and Winograd are left out: they round far more, and spread
// one NaN over a whole tile.

#include <algorithm>
#include <climits>

#include "engine/compute/cuda/descriptors.h"
#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/libraries.h"

namespace wick::compute::cuda {
namespace {

using kernels::ConvolutionTensors;

/// The descriptors of one convolution. Each direction returns false if cuDNN cannot run it.
class Cudnn {
public:
  Cudnn(Gpu& gpu, const ConvolutionTensors& tensors)
      : gpu_(gpu),
        tensors_(tensors),
        blend_(tensors.x.element),
        x_(describeTensor(tensors.x)),
        y_(describeTensor(tensors.y)),
        weight_(describeFilter(tensors.weight)),
        convolution_(describeConvolution(tensors.window, tensors.groups, tensors.x.element)) {}

  static bool suits(const ConvolutionTensors& tensors) {
    return suitsCudnn(tensors.window, tensors.x.shape, tensors.y.shape) &&
           tensors.weight.count() <= INT_MAX;
  }

  bool forward() const {
    return forwardBy(CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM) ||
           forwardBy(CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
  }

  bool inputGradient() const {
    constexpr auto deterministic = CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
    size_t bytes = 0;
    return accepted(cudnnGetConvolutionBackwardDataWorkspaceSize(gpu_.cudnn(), weight_.get(),
                                                                 y_.get(), convolution_.get(),
                                                                 x_.get(), deterministic, &bytes),
                    "cudnnGetConvolutionBackwardDataWorkspaceSize") &&
           affordable(bytes) &&
           accepted(cudnnConvolutionBackwardData(
                        gpu_.cudnn(), blend_.one, weight_.get(), tensors_.weight.data(), y_.get(),
                        tensors_.y.data(), convolution_.get(), deterministic, gpu_.workspace(bytes),
                        bytes, blend_.zero, x_.get(), tensors_.x.data()),
                    "cudnnConvolutionBackwardData");
  }

  bool weightGradient() const {
    constexpr auto deterministic = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1;
    size_t bytes = 0;
    return accepted(cudnnGetConvolutionBackwardFilterWorkspaceSize(
                        gpu_.cudnn(), x_.get(), y_.get(), convolution_.get(), weight_.get(),
                        deterministic, &bytes),
                    "cudnnGetConvolutionBackwardFilterWorkspaceSize") &&
           affordable(bytes) &&
           accepted(cudnnConvolutionBackwardFilter(
                        gpu_.cudnn(), blend_.one, x_.get(), tensors_.x.data(), y_.get(),
                        tensors_.y.data(), convolution_.get(), deterministic, gpu_.workspace(bytes),
                        bytes, blend_.zero, weight_.get(), tensors_.weight.data()),
                    "cudnnConvolutionBackwardFilter");
  }

private:
  bool forwardBy(cudnnConvolutionFwdAlgo_t algorithm) const {
    size_t bytes = 0;
    return accepted(cudnnGetConvolutionForwardWorkspaceSize(gpu_.cudnn(), x_.get(), weight_.get(),
                                                            convolution_.get(), y_.get(), algorithm,
                                                            &bytes),
                    "cudnnGetConvolutionForwardWorkspaceSize") &&
           affordable(bytes) &&
           accepted(cudnnConvolutionForward(gpu_.cudnn(), blend_.one, x_.get(), tensors_.x.data(),
                                            weight_.get(), tensors_.weight.data(),
                                            convolution_.get(), algorithm, gpu_.workspace(bytes),
                                            bytes, blend_.zero, y_.get(), tensors_.y.data()),
                    "cudnnConvolutionForward");
  }

  /// Depends on the shapes alone: free memory must not change the algorithm, and so the bits.
  bool affordable(size_t workspaceBytes) const {
    constexpr uint64_t always = uint64_t{256} << 20;
    return workspaceBytes <= always + tensors_.x.bytes() + tensors_.y.bytes();
  }

  Gpu& gpu_;
  const ConvolutionTensors& tensors_;
  Blend blend_;
  TensorDescriptor x_;
  TensorDescriptor y_;
  FilterDescriptor weight_;
  ConvolutionDescriptor convolution_;
};

Route tryCudnn(Gpu& gpu, const ConvolutionTensors& tensors, bool (Cudnn::*direction)() const) {
  if (!Cudnn::suits(tensors)) return Route::Own;
  return (Cudnn(gpu, tensors).*direction)() ? Route::Library : Route::Declined;
}

void addBias(const LibraryCall& call) {
  if (call.operands.size() < 3) return;
  const Array& y = call.results[0];
  Shape planes(y.shape.size(), 1);
  planes[1] = y.shape[1];
  kernels::binary(call.gpu.stream(), BinaryFunction::Add, y, call.operands[2].reshaped(planes), y);
}

}  // namespace

Route compute(const Convolution& settings, const LibraryCall& call) {
  const ConvolutionTensors tensors{.window = settings.window,
                                   .groups = settings.groups,
                                   .x = call.operands[0],
                                   .weight = call.operands[1],
                                   .y = call.results[0]};
  const Route route = tryCudnn(call.gpu, tensors, &Cudnn::forward);
  if (route != Route::Library) kernels::convolution(call.gpu.stream(), tensors);
  addBias(call);
  return route;
}

Route compute(const TransposedConvolution& settings, const LibraryCall& call) {
  const ConvolutionTensors tensors{.window = settings.window,
                                   .groups = settings.groups,
                                   .x = call.results[0],
                                   .weight = call.operands[1],
                                   .y = call.operands[0]};
  const Route route = tryCudnn(call.gpu, tensors, &Cudnn::inputGradient);
  if (route != Route::Library) kernels::convolutionInputGradient(call.gpu.stream(), tensors);
  addBias(call);
  return route;
}

Route compute(const ConvolutionWeightGradient& settings, const LibraryCall& call) {
  const ConvolutionTensors tensors{.window = settings.window,
                                   .groups = settings.groups,
                                   .x = call.operands[0],
                                   .weight = call.results[0],
                                   .y = call.operands[1]};
  // In three dimensions the reference lists no deterministic algorithm.
  const Route route = settings.window.size() == 3
                          ? Route::Own
                          : tryCudnn(call.gpu, tensors, &Cudnn::weightGradient);
  if (route != Route::Library) kernels::convolutionWeightGradient(call.gpu.stream(), tensors);
  return route;
}

}  // namespace wick::compute::cuda
