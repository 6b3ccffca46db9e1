// The containers of nn that route an input through their `modules`.

#include <algorithm>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

Values concatTableLayer(Call& call, const Values& input) {
  const std::vector<NodeId> children = call.children();
  std::vector<Values> outputs;
  outputs.reserve(children.size());
  for (const NodeId child : children) outputs.push_back(call.run(child, input));
  return call.table(std::move(outputs));
}

Values parallelTableLayer(Call& call, const Values& input) {
  const std::vector<NodeId> children = call.children();
  const std::vector<Values>& items = itemsOf(input, children.size());
  std::vector<Values> outputs;
  outputs.reserve(children.size());
  for (size_t i = 0; i < children.size(); ++i) outputs.push_back(call.run(children[i], items[i]));
  return call.table(std::move(outputs));
}

/// Items past the saved clones go through `module`, of which Torch7 would make more clones. So do
/// all items where the clones share its parameters.
Values mapTableLayer(Call& call, const Values& input) {
  const std::vector<NodeId> clones = call.children();
  call.spend(clones.size());
  const NodeId module = call.child("module");
  const std::vector<Values>& items = itemsOf(input, 0);
  std::vector<Values> outputs;
  outputs.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    outputs.push_back(
        call.run(i > 0 && i < clones.size() && !call.has("shared") ? clones[i] : module, items[i]));
  }
  if (call.has("shared")) call.extendWithClones(items.size());
  return call.table(std::move(outputs));
}

/// The outputs of all children, as they are once the last has run.
std::vector<Var> branchOutputs(Call& call, const Values& input) {
  const Values outputs = call.current(concatTableLayer(call, input));
  if (outputs.items().empty()) invalid("it holds no module");
  return tensorsOf(outputs, 1);
}

Var concatLayer(Call& call, const Values& input) {
  const std::vector<Var> parts = branchOutputs(call, input);
  return concatenate(parts, axisOf(parts.front(), call.positive("dimension")));
}

/// As Concat, but smaller outputs are centred among zeros.
Var depthConcatLayer(Call& call, const Values& input) {
  std::vector<Var> parts = branchOutputs(call, input);
  const int joined = axisOf(parts.front(), call.positive("dimension"));
  Shape largest = parts.front().shape();
  const int rank = parts.front().rank();
  for (const Var part : parts) {
    expectRank(part, rank);
    for (int axis = 0; axis < rank; ++axis)
      largest[axis] = std::max(largest[axis], part.size(axis));
  }
  for (Var& part : parts) {
    Pad margins{.before = Shape(rank), .after = Shape(rank)};
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t missing = axis == joined ? 0 : largest[axis] - part.size(axis);
      margins.before[axis] = missing / 2;
      margins.after[axis] = missing - missing / 2;
    }
    part = pad(part, margins);
  }
  return concatenate(parts, joined);
}

/// Child i takes slice i along one dimension, and the outputs are joined along another.
Var parallelLayer(Call& call, Var x) {
  const std::vector<NodeId> children = call.children();
  call.spend(children.size());
  expectRank(x, 2, maxRank);
  const int axis = axisOf(x, call.positive("inputDimension"));
  if (x.size(axis) > std::ssize(children)) expectSize(x, axis, std::ssize(children));
  std::vector<Var> parts;
  parts.reserve(children.size());
  for (int64_t i = 0; i < x.size(axis); ++i) {
    parts.push_back(call.runToTensor(children[i], call.viewOf(x, sliceAt(x, axis, i))));
  }
  return concatenate(parts, axisOf(parts.front(), call.positive("outputDimension")));
}

}  // namespace

Values sequentialLayer(Call& call, const Values& input) {
  Values flowing = input;
  for (const NodeId child : call.children()) flowing = call.run(child, flowing);
  return flowing;
}

Layers containerLayers() {
  return {
      {"nn.Concat", concatLayer},
      {"nn.ConcatTable", concatTableLayer},
      {"nn.DepthConcat", depthConcatLayer},
      {"nn.LayerNormalization", sequentialLayer},
      {"nn.MapTable", mapTableLayer},
      {"nn.Maxout", sequentialLayer},
      {"nn.ModelParallel", concatLayer},
      {"nn.Parallel", parallelLayer},
      {"nn.ParallelTable", parallelTableLayer},
      {"nn.Sequential", sequentialLayer},
      {"nn.SpatialLPPooling", sequentialLayer},
  };
}

}  // namespace wick::layers
