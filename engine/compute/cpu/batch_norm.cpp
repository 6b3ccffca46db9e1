// Batch normalisation. Float goes to oneDNN; double, and an epsilon of 0, are loops that add in
// double. A forward pass with given statistics is a link of a chain.

#include <cmath>

#include "engine/compute/cpu/kernels.h"
#include "engine/compute/cpu/onednn.h"
#include "engine/compute/cpu/tiles.h"

namespace wick::compute::cpu {
namespace {

bool suitsOneDnn(const BatchNorm& settings, const Array& x) {
  return OneDnn::supports(x) && std::isnormal(static_cast<float>(settings.epsilon));
}

/// A channels-last tensor as a matrix with a column for each plane.
struct Planes {
  int64_t count;
  int64_t samples;

  explicit Planes(const Array& x) : count(x.shape[1]), samples(x.count() / count) {}

  /// For each plane, the mean of `term(element, plane)`.
  template <class Term>
  std::vector<double> means(Term term) const {
    std::vector<double> totals(count);
    constexpr int64_t strip = 32;  // So that threads share no cache line.
    parallelFor((count - 1) / strip + 1, samples * strip, [&](int64_t begin, int64_t end) {
      const int64_t endPlane = std::min(end * strip, count);
      for (int64_t row = 0; row < samples * count; row += count) {
#pragma omp simd
        for (int64_t c = begin * strip; c < endPlane; ++c) totals[c] += term(row + c, c);
      }
    });
    for (double& total : totals) total /= static_cast<double>(samples);
    return totals;
  }

  /// out[element] = value(element, plane).
  template <class T, class Value>
  void generate(T* out, Value value) const {
    parallelFor(samples, count, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin * count; row < end * count; row += count) {
#pragma omp simd
        for (int64_t c = 0; c < count; ++c) out[row + c] = static_cast<T>(value(row + c, c));
      }
    });
  }
};

/// 1 / sqrt(variance + epsilon). As in Torch7, it is 0 for a constant plane of a batch.
template <class T>
std::vector<double> inverseDeviations(const BatchNorm& settings, const Array& variance) {
  std::vector<double> inverses(variance.as<T>(), variance.as<T>() + variance.count());
  for (double& value : inverses) {
    value += settings.epsilon;
    value = value == 0 && settings.batchStatistics ? 0 : 1 / std::sqrt(value);
  }
  return inverses;
}

template <class T>
void normalise(const BatchNorm& settings, const BatchNormTensors& tensors) {
  const Planes planes(tensors.x);
  const T* x = tensors.x.as<T>();
  T* mean = tensors.mean.as<T>();
  const std::vector<double> means = planes.means([=](int64_t i, int64_t) { return x[i]; });
  std::copy(means.begin(), means.end(), mean);
  const std::vector<double> variances =
      planes.means([=](int64_t i, int64_t c) { return (x[i] - mean[c]) * (x[i] - mean[c]); });
  std::copy(variances.begin(), variances.end(), tensors.variance.as<T>());
  const std::vector<double> inverse = inverseDeviations<T>(settings, tensors.variance);
  const T* weight = tensors.weight.as<T>();
  const T* bias = tensors.bias.as<T>();
  planes.generate(tensors.y.as<T>(), [&](int64_t i, int64_t c) {
    return (x[i] - mean[c]) * inverse[c] * weight[c] + bias[c];
  });
}

template <class T>
void differentiate(const BatchNorm& settings, const BatchNormTensors& tensors) {
  const Planes planes(tensors.x);
  const T* x = tensors.x.as<T>();
  const T* dy = tensors.y.as<T>();
  const T* mean = tensors.mean.as<T>();
  const T* weight = tensors.weight.as<T>();
  const std::vector<double> inverse = inverseDeviations<T>(settings, tensors.variance);
  const auto normalised = [&](int64_t i, int64_t c) { return (x[i] - mean[c]) * inverse[c]; };

  // The parts of dy that shift the mean and that stretch the deviation.
  const std::vector<double> shift = planes.means([=](int64_t i, int64_t) { return dy[i]; });
  const std::vector<double> stretch =
      planes.means([&](int64_t i, int64_t c) { return dy[i] * normalised(i, c); });
  const auto samples = static_cast<double>(planes.samples);
  for (int64_t c = 0; c < planes.count; ++c) {
    tensors.biasGradient.as<T>()[c] = static_cast<T>(shift[c] * samples);
    tensors.weightGradient.as<T>()[c] = static_cast<T>(stretch[c] * samples);
  }
  T* dx = tensors.xGradient.as<T>();
  if (settings.batchStatistics) {
    planes.generate(dx, [&](int64_t i, int64_t c) {
      return (dy[i] - shift[c] - stretch[c] * normalised(i, c)) * inverse[c] * weight[c];
    });
  } else {
    planes.generate(dx, [&](int64_t i, int64_t c) { return dy[i] * inverse[c] * weight[c]; });
  }
}

}  // namespace

Arrays compute(const BatchNorm& settings, const KernelCall& call) {
  if (!settings.batchStatistics) return {computeAsChain(settings, call)};
  BatchNormTensors tensors;
  tensors.x = inChannelsLast(call.arena, call.operands[0]);
  tensors.y = reuseOrAllocate(call.arena, tensors.x);
  tensors.weight = call.operands[1];
  tensors.bias = call.operands[2];
  tensors.mean = allocateLike(call.arena, tensors.weight);
  tensors.variance = allocateLike(call.arena, tensors.weight);
  if (suitsOneDnn(settings, tensors.x)) {
    call.oneDnn.batchNorm(settings, tensors);
  } else {
    withReal(tensors.x.element, [&]<class T>(T) { normalise<T>(settings, tensors); });
  }
  return {tensors.y, tensors.mean, tensors.variance};
}

Arrays compute(const BatchNormGradient& settings, const KernelCall& call) {
  BatchNormTensors tensors;
  tensors.x = inChannelsLast(call.arena, call.operands[0]);
  tensors.y = inChannelsLast(call.arena, call.operands[1]);
  tensors.weight = call.operands[2];
  tensors.mean = call.operands[3];
  tensors.variance = call.operands[4];
  tensors.xGradient = reuseOrAllocate(call.arena, tensors.y);
  tensors.weightGradient = allocateLike(call.arena, tensors.weight);
  tensors.biasGradient = allocateLike(call.arena, tensors.weight);
  if (suitsOneDnn(settings.norm, tensors.x)) {
    call.oneDnn.batchNormGradient(settings.norm, tensors);
  } else {
    withReal(tensors.x.element, [&]<class T>(T) { differentiate<T>(settings.norm, tensors); });
  }
  return {tensors.xGradient, tensors.weightGradient, tensors.biasGradient};
}

}  // namespace wick::compute::cpu
