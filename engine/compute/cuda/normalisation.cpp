// Batch normalisation, response normalisation and softmax. Each works along one axis, so a tensor
// of any rank goes to cuDNN as outer x axis x inner x 1.

#include <cmath>

#include "engine/compute/cuda/descriptors.h"
#include "engine/compute/cuda/kernels/kernels.h"
#include "engine/compute/cuda/libraries.h"

namespace wick::compute::cuda {
namespace {

using kernels::BatchNormTensors;

ValueType around(const Array& x, int axis) {
  const AxisSplit split(x.shape, axis);
  return {x.element, {split.outer, split.size, split.inner, 1}};
}

/// With no epsilon, cuDNN makes NaN of a constant plane, where Torch7 gives the bias.
bool suitsBatchNorm(const BatchNorm& settings, const Array& x) {
  return std::isnormal(static_cast<float>(settings.epsilon)) && fitsCudnn(around(x, 1).shape);
}

Route cudnnBatchNorm(Gpu& gpu, const BatchNormTensors& in, const Array& bias, const Array& y) {
  if (!suitsBatchNorm(in.settings, in.x)) return Route::Own;
  const Blend blend(y.element);
  const TensorDescriptor image = describeTensor(around(y, 1));
  return routeAfter(
      cudnnBatchNormalizationForwardInference(
          gpu.cudnn(), CUDNN_BATCHNORM_SPATIAL, blend.one, blend.zero, image.get(), in.x.data(),
          image.get(), y.data(), describePlanes(y).get(), in.weight.data(), bias.data(),
          in.mean.data(), in.variance.data(), in.settings.epsilon),
      "cudnnBatchNormalizationForwardInference");
}

Route cudnnBatchNormGradient(Gpu& gpu, const BatchNormTensors& in, const Array& dy,
                             const Arrays& gradients) {
  // cuDNN has no gradient for running statistics.
  if (!in.settings.batchStatistics || !suitsBatchNorm(in.settings, in.x)) return Route::Own;
  if (dy.count() == dy.shape[1]) return Route::Own;  // Nor a variance for one sample.
  const Blend blend(dy.element);
  const TensorDescriptor image = describeTensor(around(dy, 1));
  // Given no saved statistics, whose form is its own affair, cuDNN measures them again.
  return routeAfter(
      cudnnBatchNormalizationBackward(
          gpu.cudnn(), CUDNN_BATCHNORM_SPATIAL, blend.one, blend.zero, blend.one, blend.zero,
          image.get(), in.x.data(), image.get(), dy.data(), image.get(), gradients[0].data(),
          describePlanes(dy).get(), in.weight.data(), gradients[1].data(), gradients[2].data(),
          in.settings.epsilon, nullptr, nullptr),
      "cudnnBatchNormalizationBackward");
}

Route cudnnLrn(Gpu& gpu, const CrossMapLrn& lrn, const Array& x, const Array& y) {
  const ValueType type = around(x, 1);
  if (!suitsCudnn(lrn, type.shape)) return Route::Own;
  const Blend blend(x.element);
  const TensorDescriptor image = describeTensor(type);
  return routeAfter(cudnnLRNCrossChannelForward(
                        gpu.cudnn(), describeLrn(lrn).get(), CUDNN_LRN_CROSS_CHANNEL_DIM1,
                        blend.one, image.get(), x.data(), blend.zero, image.get(), y.data()),
                    "cudnnLRNCrossChannelForward");
}

Route cudnnLrnGradient(Gpu& gpu, const kernels::LrnTensors& in, const Array& dx) {
  const ValueType type = around(dx, 1);
  if (!suitsCudnn(in.settings, type.shape)) return Route::Own;
  const Blend blend(dx.element);
  const TensorDescriptor image = describeTensor(type);
  return routeAfter(cudnnLRNCrossChannelBackward(
                        gpu.cudnn(), describeLrn(in.settings).get(), CUDNN_LRN_CROSS_CHANNEL_DIM1,
                        blend.one, image.get(), in.y.data(), image.get(), in.dy.data(), image.get(),
                        in.x.data(), blend.zero, image.get(), dx.data()),
                    "cudnnLRNCrossChannelBackward");
}

Route cudnnSoftmax(Gpu& gpu, const Softmax& settings, const Array& x, const Array& y) {
  const ValueType type = around(x, settings.axis);
  if (!fitsCudnn(type.shape)) return Route::Own;
  const Blend blend(x.element);
  const TensorDescriptor image = describeTensor(type);
  return routeAfter(
      cudnnSoftmaxForward(gpu.cudnn(),
                          settings.logarithm ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE,
                          CUDNN_SOFTMAX_MODE_CHANNEL, blend.one, image.get(), x.data(), blend.zero,
                          image.get(), y.data()),
      "cudnnSoftmaxForward");
}

void composeSoftmax(Stream& stream, const Softmax& settings, const Array& x, const Array& y) {
  ValueType lines = x;
  lines.shape[settings.axis] = 1;
  const Array perLine = stream.allocate(lines);
  kernels::reduce(stream, {ReduceFunction::Max, {settings.axis}}, x, perLine);
  kernels::binary(stream, BinaryFunction::Subtract, x, perLine, y);
  const Array exponentials = settings.logarithm ? stream.allocate(x) : y;
  kernels::unary(stream, {UnaryFunction::Exp}, y, exponentials);
  kernels::reduce(stream, {ReduceFunction::Sum, {settings.axis}}, exponentials, perLine);
  if (settings.logarithm) kernels::unary(stream, {UnaryFunction::Log}, perLine, perLine);
  kernels::binary(stream, settings.logarithm ? BinaryFunction::Subtract : BinaryFunction::Divide, y,
                  perLine, y);
}

}  // namespace

Route compute(const BatchNorm& settings, const LibraryCall& call) {
  const bool measures = settings.batchStatistics;
  const BatchNormTensors in{.settings = settings,
                            .x = call.operands[0],
                            .weight = call.operands[1],
                            .mean = measures ? call.results[1] : call.operands[3],
                            .variance = measures ? call.results[2] : call.operands[4]};
  // cuDNN's training pass reveals only the unbiased variance.
  if (measures) kernels::planeStatistics(call.gpu.stream(), in.x, in.mean, in.variance);
  const Route route = cudnnBatchNorm(call.gpu, in, call.operands[2], call.results[0]);
  if (route != Route::Library)
    kernels::batchNorm(call.gpu.stream(), in, call.operands[2], call.results[0]);
  return route;
}

Route compute(const BatchNormGradient& settings, const LibraryCall& call) {
  const BatchNormTensors in{.settings = settings.norm,
                            .x = call.operands[0],
                            .weight = call.operands[2],
                            .mean = call.operands[3],
                            .variance = call.operands[4]};
  const Route route = cudnnBatchNormGradient(call.gpu, in, call.operands[1], call.results);
  if (route != Route::Library)
    kernels::batchNormGradient(call.gpu.stream(), in, call.operands[1], call.results);
  return route;
}

Route compute(const CrossMapLrn& settings, const LibraryCall& call) {
  const Route route = cudnnLrn(call.gpu, settings, call.operands[0], call.results[0]);
  if (route != Route::Library)
    kernels::lrn(call.gpu.stream(), settings, call.operands[0], call.results[0]);
  return route;
}

Route compute(const CrossMapLrnGradient& settings, const LibraryCall& call) {
  const kernels::LrnTensors in{.settings = settings.lrn,
                               .x = call.operands[0],
                               .y = call.operands[1],
                               .dy = call.operands[2]};
  const Route route = cudnnLrnGradient(call.gpu, in, call.results[0]);
  if (route != Route::Library) kernels::lrnGradient(call.gpu.stream(), in, call.results[0]);
  return route;
}

Route compute(const Softmax& settings, const LibraryCall& call) {
  const Route route = cudnnSoftmax(call.gpu, settings, call.operands[0], call.results[0]);
  if (route != Route::Library)
    composeSoftmax(call.gpu.stream(), settings, call.operands[0], call.results[0]);
  return route;
}

}  // namespace wick::compute::cuda
