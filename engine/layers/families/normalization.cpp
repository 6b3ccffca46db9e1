// Batch and instance normalisation.

#include <algorithm>
#include <cmath>

#include "engine/graph/elements.h"
#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

double epsilonOf(const Call& call) {
  const double epsilon = call.number("eps", 1e-5);
  if (epsilon < 0) invalid("eps must not be negative");
  return epsilon;
}

/// Before version 2, a file holds 1 / sqrt(variance + eps).
Var runningVariance(Call& call, int64_t planes) {
  if (call.version() >= 2 || !call.has("running_std")) return call.tensor("running_var", {planes});
  return power(call.tensor("running_std", {planes}), -2) - epsilonOf(call);
}

/// Since August 2017, nn in training mode uses the running statistics for a batch of one; cudnn
/// never does. A forced mode overrides that, so that twins compare equal.
bool usesBatchStatistics(const Call& call, Var x) {
  if (call.mode() != Mode::AsSaved) return call.mode() != Mode::Evaluation && x.count() > x.size(1);
  return call.training(false) && (x.size(0) > 1 || call.info().name.starts_with("cudnn."));
}

/// In evaluation nn takes one sample too, and answers with a batch of one.
template <int Rank>
Var batchNormLayer(Call& call, Var x) {
  const int64_t planes = call.tensor("running_mean").count();
  const bool takesSample = !call.training(true) && !call.info().name.starts_with("cudnn.");
  expectRank(x, takesSample ? Rank - 1 : Rank, Rank);
  expectSize(x, 1 - Rank, planes);
  if (x.rank() < Rank) x = unsqueeze(x, 0);

  BatchNormOperands operands{.weight = call.optionalTensor("weight", {planes}),
                             .bias = call.optionalTensor("bias", {planes})};
  const Var variance = runningVariance(call, planes);
  if (!usesBatchStatistics(call, x)) {
    operands.mean = call.tensor("running_mean", {planes});
    operands.variance = variance;
  }
  return batchNorm(x, operands, epsilonOf(call));
}

Var normalizeInstances(Call& call, Var x) {
  const Var planes = reshape(x, {1, -1, x.size(2), x.size(3)});
  return reshape(batchNorm(planes, {}, epsilonOf(call)), x.shape());
}

template <Var (*Normalize)(Call&, Var)>
Var instanceNormLayer(Call& call, Var x) {
  const int64_t planes = call.positive("nOutput");
  const Var weight = call.optionalTensor("weight", {planes, 1, 1});
  const Var bias = call.optionalTensor("bias", {planes, 1, 1});
  expectRank(x, 4);
  expectSize(x, 1, planes);
  Var y = Normalize(call, x);
  if (weight) y = y * weight;
  return bias ? y + bias : y;
}

bool isFilledWith(const Graph& graph, Value field, double value) {
  const Tensor* tensor = graph.tensor(field.id());
  if (tensor == nullptr || tensor->isEmpty()) return false;
  const std::vector<double> values = readDoubles(graph, field.id());
  return std::all_of(values.begin(), values.end(), [&](double item) { return item == value; });
}

Var normalizeAsTrained(Call& call, Var x) {
  for (const char* name : {"running_mean", "running_var"}) {
    const Value field = call.graph().field(call.field("bn").id(), name);
    if (const Tensor* tensor = call.graph().tensor(field.id())) call.spend(tensor->count());
  }
  return wasNeverNormalized(call) ? x / std::sqrt(1 + epsilonOf(call))
                                  : normalizeInstances(call, x);
}

/// dpnn: a fixed mean and deviation for each plane.
Var featureNormLayer(Call& call, Var x) {
  const int64_t planes = call.tensor("mean").count();
  expectRank(x, 3, 4);
  expectSize(x, -3, planes);
  return (x - call.tensor("mean", {planes, 1, 1})) / call.tensor("std", {planes, 1, 1});
}

}  // namespace

bool wasNeverNormalized(const Settings& module) {
  const Settings inner(module.graph(), module.field("bn").id());
  return isFilledWith(module.graph(), inner.field("running_mean"), 0) &&
         isFilledWith(module.graph(), inner.field("running_var"), 1);
}

Layers normalizationLayers() {
  return {
      {"nn.BatchNormalization", batchNormLayer<2>},
      {"nn.InstanceNormalization@CycleGAN", instanceNormLayer<normalizeInstances>},
      {"nn.InstanceNormalization@fast-neural-style", instanceNormLayer<normalizeAsTrained>},
      {"nn.SpatialBatchNormalization", batchNormLayer<4>},
      {"nn.SpatialFeatNormalization", featureNormLayer},
      {"nn.VolumetricBatchNormalization", batchNormLayer<5>},
      {"cudnn.BatchNormalization", batchNormLayer<2>},
      {"cudnn.SpatialBatchNormalization", batchNormLayer<4>},
      {"cudnn.VolumetricBatchNormalization", batchNormLayer<5>},
  };
}

}  // namespace wick::layers
