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

bool cudnnBatchNorm(Gpu& gpu, const BatchNormTensors& in, const Array& bias, const Array& y) {
  if (!suitsBatchNorm(in.settings, in.x)) return false;
  const Blend blend(y.element);
  const TensorDescriptor image = describeTensor(around(y, 1));
  return accepted(cudnnBatchNormalizationForwardInference(
                      gpu.cudnn(), CUDNN_BATCHNORM_SPATIAL, blend.one, blend.zero, image.get(),
                      in.x.data(), image.get(), y.data(), describePlanes(y).get(), in.weight.data(),
                      bias.data(), in.mean.data(), in.variance.data(), in.settings.epsilon),
                  "cudnnBatchNormalizationForwardInference");
}

bool cudnnBatchNormGradient(Gpu& gpu, const BatchNormTensors& in, const Array& dy,
                            const Arrays& gradients) {
  // cuDNN has no gradient for running statistics.
  if (!in.settings.batchStatistics || !suitsBatchNorm(in.settings, in.x)) return false;
  if (dy.count() == dy.shape[1]) return false;  // Nor a variance for one sample.
  const Blend blend(dy.element);
  const TensorDescriptor image = describeTensor(around(dy, 1));
  // Given no saved statistics, whose form is its own affair, cuDNN measures them again.
  return accepted(
      cudnnBatchNormalizationBackward(
          gpu.cudnn(), CUDNN_BATCHNORM_SPATIAL, blend.one, blend.zero, blend.one, blend.zero,
          image.get(), in.x.data(), image.get(), dy.data(), image.get(), gradients[0].data(),
          describePlanes(dy).get(), in.weight.data(), gradients[1].data(), gradients[2].data(),
          in.settings.epsilon, nullptr, nullptr),
      "cudnnBatchNormalizationBackward");
}

bool cudnnLrn(Gpu& gpu, const CrossMapLrn& lrn, const Array& x, const Array& y) {
  const ValueType type = around(x, 1);
  if (!suitsCudnn(lrn, type.shape)) return false;
  const Blend blend(x.element);
  const TensorDescriptor image = describeTensor(type);
  return accepted(cudnnLRNCrossChannelForward(gpu.cudnn(), describeLrn(lrn).get(),
                                              CUDNN_LRN_CROSS_CHANNEL_DIM1, blend.one, image.get(),
                                              x.data(), blend.zero, image.get(), y.data()),
                  "cudnnLRNCrossChannelForward");
}

bool cudnnLrnGradient(Gpu& gpu, const kernels::LrnTensors& in, const Array& dx) {
  const ValueType type = around(dx, 1);
  if (!suitsCudnn(in.settings, type.shape)) return false;
  const Blend blend(dx.element);
  const TensorDescriptor image = describeTensor(type);
  return accepted(cudnnLRNCrossChannelBackward(gpu.cudnn(), describeLrn(in.settings).get(),
                                               CUDNN_LRN_CROSS_CHANNEL_DIM1, blend.one, image.get(),
                                               in.y.data(), image.get(), in.dy.data(), image.get(),
                                               in.x.data(), blend.zero, image.get(), dx.data()),
                  "cudnnLRNCrossChannelBackward");
}

bool cudnnSoftmax(Gpu& gpu, const Softmax& settings, const Array& x, const Array& y) {
  const ValueType type = around(x, settings.axis);
  if (!fitsCudnn(type.shape)) return false;
  const Blend blend(x.element);
  const TensorDescriptor image = describeTensor(type);
  return accepted(cudnnSoftmaxForward(
                      gpu.cudnn(), settings.logarithm ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE,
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

void compute(const BatchNorm& settings, const LibraryCall& call) {
  const bool measures = settings.batchStatistics;
  const BatchNormTensors in{.settings = settings,
                            .x = call.operands[0],
                            .weight = call.operands[1],
                            .mean = measures ? call.results[1] : call.operands[3],
                            .variance = measures ? call.results[2] : call.operands[4]};
  // cuDNN's training pass reveals only the unbiased variance.
  if (measures) kernels::planeStatistics(call.gpu.stream(), in.x, in.mean, in.variance);
  if (!cudnnBatchNorm(call.gpu, in, call.operands[2], call.results[0])) {
    kernels::batchNorm(call.gpu.stream(), in, call.operands[2], call.results[0]);
  }
}

void compute(const BatchNormGradient& settings, const LibraryCall& call) {
  const BatchNormTensors in{.settings = settings.norm,
                            .x = call.operands[0],
                            .weight = call.operands[2],
                            .mean = call.operands[3],
                            .variance = call.operands[4]};
  if (!cudnnBatchNormGradient(call.gpu, in, call.operands[1], call.results)) {
    kernels::batchNormGradient(call.gpu.stream(), in, call.operands[1], call.results);
  }
}

void compute(const CrossMapLrn& settings, const LibraryCall& call) {
  if (!cudnnLrn(call.gpu, settings, call.operands[0], call.results[0])) {
    kernels::lrn(call.gpu.stream(), settings, call.operands[0], call.results[0]);
  }
}

void compute(const CrossMapLrnGradient& settings, const LibraryCall& call) {
  const kernels::LrnTensors in{.settings = settings.lrn,
                               .x = call.operands[0],
                               .y = call.operands[1],
                               .dy = call.operands[2]};
  if (!cudnnLrnGradient(call.gpu, in, call.results[0])) {
    kernels::lrnGradient(call.gpu.stream(), in, call.results[0]);
  }
}

void compute(const Softmax& settings, const LibraryCall& call) {
  if (!cudnnSoftmax(call.gpu, settings, call.operands[0], call.results[0])) {
    composeSoftmax(call.gpu.stream(), settings, call.operands[0], call.results[0]);
  }
}

}  // namespace wick::compute::cuda
