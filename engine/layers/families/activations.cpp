// Element-wise functions of one tensor.

#include <algorithm>
#include <cmath>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

/// y = x where x > threshold, otherwise val.
Var thresholdLayer(Call& call, Var x) {
  const double threshold = call.number("threshold");
  const double value = call.number("val");
  if (call.has("inplace") && value > threshold) invalid("in place, val must not exceed threshold");
  if (threshold == 0 && value == 0) return call.maybeInPlace(x, relu(x));
  return call.maybeInPlace(
      x, select(lessOrEqual(x, scalarLike(x, threshold)), scalarLike(x, value), x));
}

Var clampTo(Call& call, Var x, double low, double high) {
  if (low > high) invalid("its lower bound exceeds its upper bound");
  return call.maybeInPlace(x, clamp(x, low, high));
}

Var hardTanhLayer(Call& call, Var x) {
  return clampTo(call, x, call.number("min_val", -1), call.number("max_val", 1));
}

/// Early nn built Clamp as a Sequential around a HardTanh.
Var clampLayer(Call& call, Var x) {
  return call.has("modules") ? tensorOf(sequentialLayer(call, x)) : hardTanhLayer(call, x);
}

/// One learned slope, or one for each plane.
Var preluLayer(Call& call, Var x) {
  const int64_t planes = call.nonNegative("nOutputPlane", 0);
  const int axis = x.rank() > 1 ? 1 : 0;
  const Var slope = call.tensor("weight", {std::max<int64_t>(planes, 1)});
  if (planes > 0) expectSize(x, axis, planes);
  return select(greater(x, scalarLike(x, 0)), x, x * alongAxis(slope, x, axis));
}

/// y = log(1 + exp(beta x)) / beta, or x where beta x passes the threshold.
Var softPlusLayer(Call& call, Var x) {
  const double beta = call.number("beta", 1);
  const double threshold = call.number("threshold", 20);
  const Var smooth = beta == 1 ? softplus(x) : softplus(x * beta) / beta;
  // From 20 on, the two branches differ by under one part in 10^9.
  if (threshold >= 20) return smooth;
  return select(greater(x * beta, scalarLike(x, threshold)), x, smooth);
}

Var outsideLambda(Call& call, Var x) {
  return greater(abs(x), scalarLike(x, call.number("lambda", 0.5)));
}

Var softShrinkLayer(Call& call, Var x) {
  return gate(x - sign(x) * call.number("lambda", 0.5), outsideLambda(call, x));
}

/// The first half along a dimension, times the sigmoid of the second.
Var gatedLinearLayer(Call& call, Var x) {
  const int axis = axisOf(x, call.integer("dim", -1));
  if (x.size(axis) % 2 != 0) badInput("the halved dimension must have an even size");
  const int64_t half = x.size(axis) / 2;
  return slice(x, axis, 0, half) * sigmoid(slice(x, axis, half, half));
}

/// Its children join x and -x of flat samples. The first dimension of a sample doubles.
Var creluLayer(Call& call, Var x) {
  const int axis = x.rank() == call.integer("nInputDims") + 1 ? 1 : 0;
  Shape shape = x.shape();
  shape.at(std::min(axis, x.rank() - 1)) *= 2;
  const Var flat = reshape(x, {axis == 1 ? x.size(0) : 1, -1});
  return reshape(tensorOf(sequentialLayer(call, flat)), shape);
}

Var powerLayer(Call& call, Var x) {
  const double exponent = call.number("pow");
  if (exponent < 0 || exponent != std::floor(exponent)) call.needsPositive(x);
  return power(x, exponent);
}

Var logLayer(Call& call, Var x) {
  call.needsPositive(x);
  return log(x);
}

Var sqrtLayer(Call& call, Var x) {
  call.needsPositive(x);
  return sqrt(x);
}

/// waifu2x's own. At 0 its gradient is 1, where nn's is the slope.
Var waifuLeakyReluLayer(Call& call, Var x) {
  const double slope = call.number("negative_scale");
  return withGradient(leakyRelu(x, slope), {x}, [x, slope](Var gradient) {
    return std::vector{select(less(x, scalarLike(x, 0)), gradient * slope, gradient)};
  });
}

}  // namespace

Layers activationLayers() {
  return {
      {"nn.Abs", [](Call&, Var x) { return abs(x); }},
      {"nn.CReLU", creluLayer},
      {"nn.Clamp", clampLayer},
      {"nn.ELU",
       [](Call& call, Var x) { return call.maybeInPlace(x, elu(x, call.number("alpha", 1))); }},
      {"nn.Exp", [](Call&, Var x) { return exp(x); }},
      {"nn.GatedLinearUnit", gatedLinearLayer},
      {"nn.HardShrink", [](Call& call, Var x) { return gate(x, outsideLambda(call, x)); }},
      {"nn.HardTanh", hardTanhLayer},
      {"nn.LeakyReLU",
       [](Call& call, Var x) { return call.maybeInPlace(x, leakyRelu(x, call.number("negval"))); }},
      {"nn.Log", logLayer},
      {"nn.LogSigmoid", [](Call&, Var x) { return -softplus(-x); }},
      {"nn.PReLU", preluLayer},
      {"nn.Power", powerLayer},
      {"nn.ReLU", thresholdLayer},
      {"nn.ReLU6", [](Call& call, Var x) { return clampTo(call, x, 0, 6); }},
      {"nn.Sigmoid", [](Call&, Var x) { return sigmoid(x); }},
      {"nn.SoftPlus", softPlusLayer},
      {"nn.SoftShrink", softShrinkLayer},
      {"nn.SoftSign", [](Call&, Var x) { return x / (abs(x) + 1); }},
      {"nn.Sqrt", sqrtLayer},
      {"nn.Square", [](Call&, Var x) { return square(x); }},
      {"nn.Tanh", [](Call&, Var x) { return tanh(x); }},
      {"nn.TanhShrink", [](Call&, Var x) { return x - tanh(x); }},
      {"nn.Threshold", thresholdLayer},
      {"cudnn.ClippedReLU",
       [](Call& call, Var x) { return clampTo(call, x, 0, call.number("ceiling")); }},
      {"cudnn.ReLU", [](Call& call, Var x) { return call.maybeInPlace(x, relu(x)); }},
      {"cudnn.Sigmoid", [](Call& call, Var x) { return call.maybeInPlace(x, sigmoid(x)); }},
      {"cudnn.Tanh", [](Call& call, Var x) { return call.maybeInPlace(x, tanh(x)); }},
      {"nn.LeakyReLU@waifu2x", waifuLeakyReluLayer},
      {"w2nn.LeakyReLU", waifuLeakyReluLayer},
  };
}

}  // namespace wick::layers
