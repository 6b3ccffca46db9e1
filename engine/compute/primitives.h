#pragma once

// The primitives: all that a backend implements, and all that the ONNX writer translates.
// Each comment reads "operands -> results". Images are N x C x 1 to 3 spatial dimensions.
// Axes and indices count from 0. Operands are real unless said otherwise. Tracing (ops.h) has
// checked every shape and setting, and has fixed the types of the results.

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "engine/base/shape.h"

namespace wick::compute {

/// How a window moves along one spatial dimension. Output position `o` and tap `t` read input
/// position `o * stride - padBefore + t * dilation`.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;
  int64_t dilation = 1;

  int64_t span() const { return (size - 1) * dilation + 1; }
};

/// One entry per spatial dimension, outermost first: (time,) height, width.
using Window = std::vector<WindowAxis>;

/// -> data from the host: `Program::leaves()[index]`. Never reaches a backend.
struct Load {
  uint32_t index = 0;
};

/// x -> x, of any element type. Where gradients are redirected. Never reaches a backend.
struct Identity {};

/// x, weight (out x in/groups x window) [, bias (out)] -> y. A cross-correlation, zero padded.
struct Convolution {
  Window window;
  int64_t groups = 1;
};

/// x, weight (in x out/groups x window) [, bias (out)] -> y. Without a bias, the gradient for the
/// input of the Convolution with these settings, which always maps y's shape to x's.
struct TransposedConvolution {
  Window window;
  int64_t groups = 1;
};

/// x, gradient of y -> gradient of the weight, for the Convolution with these settings.
struct ConvolutionWeightGradient {
  Window window;
  int64_t groups = 1;
};

/// Max takes the first largest element in row-major order, and -inf from a window with no element.
/// The averages give 0 there. They divide by the number of taps inside the image, or inside the
/// padded image; taps that ceil mode puts beyond `padAfter` never count. They have no dilation.
enum class PoolFunction : uint8_t { Max, Average, AverageCountingPadding };

/// How the number of windows was rounded. Tracing records it; a backend has the result's shape.
enum class Rounding : uint8_t {
  Floor,
  Ceil,        ///< cudnn.torch's ceil mode.
  CeilInside,  ///< nn's: if any axis is padded, a last window that starts past the image is
               ///< dropped.
};

/// x -> y. In ceil mode y is longer than the padding accounts for: take its size from the result.
struct Pool {
  PoolFunction function = PoolFunction::Max;
  Window window;
  Rounding rounding = Rounding::Floor;
};

/// x, gradient of y -> gradient of x. The averages read only the shape of x.
struct PoolGradient {
  Pool pool;
};

/// x -> Index: where in its plane, row-major, each maximum of the Max pool lies; -1 for none.
struct MaxPoolIndices {
  Window window;
  Rounding rounding = Rounding::Floor;
};

/// y = (x - mean) / sqrt(variance + epsilon) * weight + bias along axis 1 of an x of rank 2 to 5.
/// With batch statistics: x, weight, bias -> y, mean, variance (biased).
/// Without: x, weight, bias, mean, variance -> y. Epsilon may be 0.
struct BatchNorm {
  double epsilon = 1e-5;
  bool batchStatistics = true;
};

/// x, gradient of y, weight, mean, variance -> gradients of x, weight and bias.
struct BatchNormGradient {
  BatchNorm norm;
};

/// x -> x * (k + alpha / size * sum of x^2)^-beta, summed along axis 1 from (size - 1) / 2 before
/// to size / 2 after, as in nn, cunn, cuDNN and ONNX.
struct CrossMapLrn {
  int64_t size = 5;
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 1;
};

/// x, y, gradient of y -> gradient of x.
struct CrossMapLrnGradient {
  CrossMapLrn lrn;
};

/// x -> y.
struct Softmax {
  int axis = 0;
  bool logarithm = false;
};

/// a, b [, bias (columns)] -> a b + bias. Both of rank 2, or both of rank 3 with one batch size
/// and no bias. A transpose swaps the last two axes.
struct MatMul {
  bool transposeA = false;
  bool transposeB = false;
};

/// All pass NaN on, except Sign.
enum class UnaryFunction : uint8_t {
  Affine,  ///< a * x + b
  Abs,
  Sign,  ///< -1, 0 or 1
  Exp,
  Log,
  Sqrt,
  Power,  ///< x ^ a
  Tanh,
  Sigmoid,
  Softplus,  ///< log(1 + exp(x)), without overflow
  Relu,
  LeakyRelu,  ///< x > 0 ? x : a * x
  Elu,        ///< x > 0 ? x : a * (exp(x) - 1)
  Clamp,      ///< to [a, b]
};

/// x -> y.
struct Unary {
  UnaryFunction function = UnaryFunction::Affine;
  double a = 0;
  double b = 0;
};

/// Comparisons give a real 1 or 0.
enum class BinaryFunction : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Maximum,  ///< b > a ? b : a
  Minimum,  ///< b < a ? b : a
  Less,
  LessOrEqual,
  Equal,
  Gate,  ///< b > 0 ? a : 0
};

/// a, b -> y. The operands have y's rank, and each of their sizes is y's or 1.
struct Binary {
  BinaryFunction function = BinaryFunction::Add;
};

/// condition, a, b -> condition != 0 ? a : b. Broadcasts as Binary does.
struct Select {};

/// The first extreme wins a tie, and the first NaN wins over all. ArgMax and ArgMin give Index.
enum class ReduceFunction : uint8_t { Sum, Max, Min, ArgMax, ArgMin };

/// x -> y, whose size is 1 along `axes`. They ascend; only Sum has more than one.
struct Reduce {
  ReduceFunction function = ReduceFunction::Sum;
  std::vector<int> axes;
};

/// x, index -> y[.., i, ..] = x[.., index[.., i, ..], ..]. The Index operand has x's rank, and off
/// the axis each of its sizes is x's or 1. Throws IndexError.
struct Gather {
  int axis = 0;
};

/// x, index -> zeros, then y[.., index[.., i, ..], ..] += x[.., i, ..] for ascending i; or `=`, so
/// that the last one wins. The index broadcasts as in Gather. Throws IndexError.
struct Scatter {
  int axis = 0;
  bool accumulate = true;
};

/// x -> x + offset, from any element type to the result's. A real becomes an Index by truncation
/// before the offset is added; NaN and magnitudes from 2^62 become `invalidIndex`.
struct Convert {
  int64_t offset = 0;
};
constexpr int64_t invalidIndex = INT64_MIN;

/// x -> the result's length of x along an axis. Any element type.
struct Slice {
  int axis = 0;
  int64_t start = 0;
};

/// x... -> y. Any one element type.
struct Concatenate {
  int axis = 0;
};

/// Reflect mirrors about the edge element, and pads by less than the size. Edge repeats it.
enum class PadMode : uint8_t { Constant, Reflect, Edge };

/// x -> y, with amounts of 0 or more for every axis.
struct Pad {
  Shape before;
  Shape after;
  PadMode mode = PadMode::Constant;
  double value = 0;
};

/// x -> y, whose axis i is x's axis `order[i]`. Any element type.
struct Permute {
  std::vector<int> order;
};

/// x -> the same row-major elements in the result's shape. Any element type.
struct Reshape {};

/// x -> x repeated along its axes of size 1 to the result's shape, of equal rank. Any element type.
struct Broadcast {};

using Primitive =
    std::variant<Load, Identity, Convolution, TransposedConvolution, ConvolutionWeightGradient,
                 Pool, PoolGradient, MaxPoolIndices, BatchNorm, BatchNormGradient, CrossMapLrn,
                 CrossMapLrnGradient, Softmax, MatMul, Unary, Binary, Select, Reduce, Gather,
                 Scatter, Convert, Slice, Concatenate, Pad, Permute, Reshape, Broadcast>;

/// The name of the struct, such as "Convolution". Inline, for the plugins' sake.
inline const char* primitiveName(const Primitive& primitive) {
  static constexpr std::array names{"Load",
                                    "Identity",
                                    "Convolution",
                                    "TransposedConvolution",
                                    "ConvolutionWeightGradient",
                                    "Pool",
                                    "PoolGradient",
                                    "MaxPoolIndices",
                                    "BatchNorm",
                                    "BatchNormGradient",
                                    "CrossMapLrn",
                                    "CrossMapLrnGradient",
                                    "Softmax",
                                    "MatMul",
                                    "Unary",
                                    "Binary",
                                    "Select",
                                    "Reduce",
                                    "Gather",
                                    "Scatter",
                                    "Convert",
                                    "Slice",
                                    "Concatenate",
                                    "Pad",
                                    "Permute",
                                    "Reshape",
                                    "Broadcast"};
  static_assert(names.size() == std::variant_size_v<Primitive>);
  return names[primitive.index()];
}

}  // namespace wick::compute
