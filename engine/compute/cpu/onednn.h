#pragma once

#include <array>
#include <memory>

#include "engine/compute/cpu/array.h"
#include "engine/compute/primitives.h"

namespace wick::compute::cpu {

/// The three tensors of a convolution from x to y. Each pass reads two and writes the third.
struct ConvolutionTensors {
  const Window& window;
  int64_t groups;
  Array x, weight, y;
};

enum class ConvolutionPass : uint8_t { Forward, InputGradient, WeightGradient };

/// The tensors of a batch normalisation. The forward pass writes y, the mean and
/// the variance. The backward pass takes y's gradient in `y` and writes the three gradients.
struct BatchNormTensors {
  Array x, y, weight, bias, mean, variance;
  Array xGradient, weightGradient, biasGradient;
};

/// A matrix in the layout that a kernel chose for it, as it is and transposed.
struct PackedMatrices {
  struct Packed {
    std::shared_ptr<const void> layout;
    std::shared_ptr<void> elements;
  };
  std::array<Packed, 2> byTransposition;
};

/// Float kernels from oneDNN, each compiled once for its shapes and settings. Images are
/// channels-last, in and out. Weights may have any layout.
class OneDnn {
public:
  explicit OneDnn(Arena& arena);
  OneDnn(const OneDnn&) = delete;
  OneDnn& operator=(const OneDnn&) = delete;
  ~OneDnn();

  /// Whether oneDNN takes these windows: each must touch the image, and offsets must fit an int.
  static bool supports(const Window& window, const Array& x, const Array& y);
  static bool supports(const Array& array);

  /// Whether the widest vectors that oneDNN uses here are those of AVX2.
  static bool stopsAtAvx2();
  /// Whether oneDNN has no direct kernel for it, and would unfold the image.
  bool unfolds(ConvolutionPass pass, const ConvolutionTensors& tensors, const Array* bias);
  /// `bias` may be null, and must be outside the forward pass.
  void convolve(ConvolutionPass pass, const ConvolutionTensors& tensors, const Array* bias);

  /// y = a b + bias, with a and y in row-major order. It packs b, unless `packed` has it.
  void multiply(const Array& a, const Array& b, bool transposeB, const Array* bias, const Array& y,
                PackedMatrices& packed);

  /// Undilated. AverageCountingPadding divides by the whole window.
  void pool(const Pool& settings, const Array& x, const Array& y);
  void poolGradient(const Pool& settings, const Array& x, const Array& yGradient,
                    const Array& xGradient);

  /// With batch statistics.
  void batchNorm(const BatchNorm& settings, const BatchNormTensors& tensors);
  void batchNormGradient(const BatchNorm& settings, const BatchNormTensors& tensors);

private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace wick::compute::cpu
