// nngraph wraps a criterion in a ModuleFromCriterion, which maps {prediction, target} to the loss.
// The target gets a gradient of zero.

#include <fmt/format.h>

#include <numeric>

#include "engine/base/text.h"
#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Var total(Var x) {
  std::vector<int> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return reshape(sum(x, axes), {1});
}

/// The loss of each element, for the criteria that add those up. Empty for the others.
Var lossOfEach(Call& call, std::string_view name, Var x, Var target) {
  const Var gap = x - target;
  if (name == "nn.MSECriterion") return square(gap);
  if (name == "nn.AbsCriterion") return abs(gap);
  if (name == "nn.SmoothL1Criterion") {
    return select(less(abs(gap), scalarLike(gap, 1)), square(gap) * 0.5, abs(gap) - 0.5);
  }
  if (name != "nn.BCECriterion") return {};
  constexpr double eps = 1e-12;
  call.needsPositive(x);
  const Var one = scalarLike(x, 1);
  return -(target * log(x + eps) + (one - target) * log(one - x + eps));
}

/// `x` holds a row of log-probabilities for each index of `target`.
Var negativeLogLikelihood(Call& call, const Settings& criterion, Var x, Var target) {
  expectRank(x, 1, 2);
  const Var rows = x.rank() == 1 ? unsqueeze(x, 0) : x;
  expectRank(target, 1);
  expectSize(target, 0, rows.size(0));
  const Var index = call.indices(target, 1, rows.size(1));
  const Var loss = -total(gather(rows, 1, reshape(index, {rows.size(0), 1})));
  return criterion.flag("sizeAverage", true) ? loss * (1.0 / static_cast<double>(rows.size(0)))
                                             : loss;
}

Values criterionLayer(Call& call, const Values& input) {
  const std::vector<Var> both = tensorsOf(input, 2);
  const Settings criterion(call.graph(), call.child("criterion"));
  const std::string_view name = call.graph().className(criterion.module());
  if (criterion.has("weights")) unsupported("Wick cannot run a criterion with weights");
  if (name == "nn.ClassNLLCriterion")
    return negativeLogLikelihood(call, criterion, both[0], both[1]);

  const Var target = shapedLike(stopGradient(both[1]), both[0]);
  const Var losses = lossOfEach(call, name, both[0], target);
  if (!losses) unsupported(fmt::format("Wick cannot run its {}", printable(name)));
  const double share =
      criterion.flag("sizeAverage", true) ? 1.0 / static_cast<double>(losses.count()) : 1;
  return total(losses) * share;
}

}  // namespace

Layers criterionLayers() {
  return {{"nn.ModuleFromCriterion", criterionLayer}};
}

}  // namespace wick::layers
