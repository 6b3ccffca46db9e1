// Modules that are there for what they do to the gradient, or that hide from it.

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

/// The input itself, with `rule(gradient)` as its gradient.
Var sameTensor(Call& call, Var x, std::function<Var(Var)> rule) {
  return call.viewOf(x, withGradient(x, {x}, [rule = std::move(rule)](Var gradient) {
                       return std::vector{rule(gradient)};
                     }));
}

Var gradientReversalLayer(Call& call, Var x) {
  return call.viewOf(x, scaleGradient(x, call.version() < 2 ? -1 : -call.number("lambda", 1)));
}

Values zeroGradLayer(Call& call, const Values& input) {
  return input.map([&](Var x) { return call.viewOf(x, stopGradient(x)); });
}

/// Adds the gradient of l1weight |x|.
Var l1PenaltyLayer(Call& call, Var x) {
  const double count = call.has("sizeAverage") ? static_cast<double>(x.count()) : 1;
  const double weight = call.number("l1weight") / count;
  const bool passes = call.flag("provideOutput", true);
  return sameTensor(call, x, [=](Var gradient) {
    return passes ? sign(x) * weight + gradient : sign(x) * weight;
  });
}

/// Adds the gradient of strength / 2 times the squared differences between neighbouring pixels,
/// taken at all but the last row and column.
Var totalVariationLayer(Call& call, Var x) {
  const double strength = call.number("strength");
  expectRank(x, 4);
  // Its backward pass is written for three planes.
  expectSize(x, 1, 3);
  if (x.size(2) < 2 || x.size(3) < 2) badInput("the image is too small");
  return sameTensor(call, x, [=](Var gradient) {
    const auto window = [&](int64_t top, int64_t left) {
      return slice(slice(x, 2, top, x.size(2) - 1), 3, left, x.size(3) - 1);
    };
    const auto placed = [](Var part, int64_t top, int64_t left) {
      return pad(part, {.before = {0, 0, top, left}, .after = {0, 0, 1 - top, 1 - left}});
    };
    const Var across = window(0, 0) - window(0, 1);
    const Var down = window(0, 0) - window(1, 0);
    const Var total = placed(across + down, 0, 0) - placed(across, 0, 1) - placed(down, 1, 0);
    return gradient + total * strength;
  });
}

/// rnn: adds the gradient of beta times the mean squared change in norm from one step to the next.
Var normStabilizerLayer(Call& call, Var x) {
  expectRank(x, 2);
  const double factor = 2 * call.number("beta", 1) / static_cast<double>(x.size(0));
  const std::optional<Values> state = call.state();
  call.setState(x);
  if (!state) return call.viewOf(x, x);
  const Var previous = state->tensor();
  expectShape(x, previous.shape());
  return call.viewOf(x, withGradient(x, {x, previous}, [=](Var gradient) {
                       const Var norm = sqrt(sum(square(x), {1}));
                       const Var previousNorm = sqrt(sum(square(previous), {1}));
                       const Var change = (norm - previousNorm) * factor;
                       return std::vector{gradient + x * (change / norm),
                                          previous * (-change / previousNorm)};
                     }));
}

/// dpnn: clamps, but lets the whole gradient through.
Var clipLayer(Call& call, Var x) {
  const double low = call.number("minval");
  const double high = call.number("maxval");
  if (low > high) invalid("minval exceeds maxval");
  return redirectGradient(clamp(x, low, high), x);
}

}  // namespace

Layers gradientLayers() {
  return {
      {"nn.Clip", clipLayer},
      {"nn.GradientReversal", gradientReversalLayer},
      {"nn.L1Penalty", l1PenaltyLayer},
      {"nn.NormStabilizer", normStabilizerLayer},
      {"nn.TotalVariation", totalVariationLayer},
      {"nn.ZeroGrad", zeroGradLayer},
      {"w2nn.GradWeight",
       [](Call& call, Var x) { return scaleGradient(x, call.number("constant_scalar")); }},
      {"w2nn.InplaceClip01",
       [](Call& call, Var x) { return call.overwrite(x, redirectGradient(clamp(x, 0, 1), x)); }},
  };
}

}  // namespace wick::layers
