// Distances, similarities and norms of rows. Several divide by a padded norm in their backward
// pass, so their gradients are written out: they are not quite the true ones.

#include <cmath>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Var rowNorms(Var x) {
  return sqrt(sum(square(x), {1}));
}

/// |x|^p, summed along each row.
Var rowPowers(Var x, double p) {
  return sum(p == 1 ? abs(x) : power(p == 2 ? x : abs(x), p), {1});
}

/// Two batches of rows of one shape. Two vectors are batches of one, and give one element.
std::pair<Var, Var> pairOfRows(const Values& input) {
  const std::vector<Var> pair = tensorsOf(input, 2);
  expectRank(pair[0], 1, 2);
  const Var first = pair[0].rank() == 1 ? unsqueeze(pair[0], 0) : pair[0];
  return {first, shapedLike(pair[1], first)};
}

Var dotProductLayer(Call&, const Values& input) {
  const auto [a, b] = pairOfRows(input);
  return squeeze(sum(a * b, {1}), 1);
}

Var cosineDistanceLayer(Call&, const Values& input) {
  const auto [a, b] = pairOfRows(input);
  const Var lengths = sqrt(rowPowers(a, 2) + 1e-12) * sqrt(rowPowers(b, 2) + 1e-12);
  return squeeze(sum(a * b, {1}) / lengths, 1);
}

Var pairwiseDistanceLayer(Call& call, const Values& input) {
  const double p = call.number("norm", 2);
  if (p <= 0) invalid("norm must be positive");
  if (std::isinf(p)) unsupported("the infinity norm is not supported");
  const auto [a, b] = pairOfRows(input);
  const Var difference = a - b;
  const Var distance = power(rowPowers(difference, p), 1 / p);
  const auto rule = [difference, distance, p](Var gradient) {
    if (p == 1) return std::vector{sign(difference) * gradient};
    const Var slope = p > 2 ? difference * power(abs(difference), p - 2) : difference;
    return std::vector{slope * (gradient * power(distance + 1e-6, 1 - p))};
  };
  return squeeze(withGradient(distance, {difference}, rule), 1);
}

/// The cosine between the input and each row of the weight.
Var cosineLayer(Call& call, Var x) {
  const Var weight = call.tensorOfRank("weight", 2);
  expectSize(x, -1, weight.size(1));
  return batched(x, 2, [&](Var rows) {
    return linear(rows / (rowNorms(rows) + 1e-12), weight / (rowNorms(weight) + 1e-12), {});
  });
}

/// The distance from the input to each column of the weight. `scales` may be empty.
Var distanceToColumns(Call& call, Var x, Var scales) {
  const Var weight = call.tensorOfRank("weight", 2);
  expectSize(x, -1, weight.size(0));
  return batched(x, 2, [&](Var rows) {
    Var offsets = unsqueeze(rows, 2) - weight;
    if (scales) offsets = offsets * scales;
    const Var distance = rowNorms(offsets);
    const auto rule = [offsets, distance](Var gradient) {
      return std::vector{offsets * (gradient / (distance + 1e-7))};
    };
    return squeeze(withGradient(distance, {offsets}, rule), 1);
  });
}

Var weightedEuclideanLayer(Call& call, Var x) {
  return distanceToColumns(call, x, call.tensor("diagCov", call.tensor("weight").shape()));
}

Var normalizeByMaximum(Var x, double epsilon) {
  const Var norm = reduceMax(abs(x), 1) + epsilon;
  return withGradient(x / norm, {x}, [x, norm](Var gradient) {
    const Var largest = argMax(abs(x), 1);
    const Var slope = scatter(gather(x, 1, largest) / norm, largest, x.size(1), {.axis = 1});
    return std::vector{(gradient * norm - slope * sum(x * gradient, {1})) / square(norm)};
  });
}

Var normalizeByPower(Var x, double p, double epsilon) {
  const Var total = rowPowers(x, p) + epsilon;
  const Var norm = p == 2 ? sqrt(total) : power(total, 1 / p);
  if (p >= 2) return x / norm;
  return withGradient(x / norm, {x}, [=](Var gradient) {
    const Var slope = x * power(abs(x) + epsilon, p - 2);
    return std::vector{(gradient * total - slope * sum(x * gradient, {1})) / (total * norm)};
  });
}

/// Each row, divided by its p-norm.
Var normalizeLayer(Call& call, Var x) {
  const double p = call.number("p");
  const double epsilon = call.number("eps", 1e-10);
  if (p <= 0) invalid("p must be positive");
  return batched(x, 2, [&](Var rows) {
    return std::isinf(p) ? normalizeByMaximum(rows, epsilon) : normalizeByPower(rows, p, epsilon);
  });
}

Var l2NormalizeLayer(Call&, Var x) {
  expectRank(x, 2);
  return x / rowNorms(x);
}

}  // namespace

Layers distanceLayers() {
  return {
      {"nn.Cosine", cosineLayer},
      {"nn.CosineDistance", cosineDistanceLayer},
      {"nn.DotProduct", dotProductLayer},
      {"nn.Euclidean", [](Call& call, Var x) { return distanceToColumns(call, x, {}); }},
      {"nn.L2Normalize", l2NormalizeLayer},
      {"nn.Normalize", normalizeLayer},
      {"nn.PairwiseDistance", pairwiseDistanceLayer},
      {"nn.WeightedEuclidean", weightedEuclideanLayer},
  };
}

}  // namespace wick::layers
