#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/text.h"
#include "engine/edits/deliberate/aims.h"
#include "engine/edits/steps.h"
#include "engine/graph/elements.h"

namespace wick {
namespace {

/// What evaluate() does in a weight normalisation: it stores g v / |v|, which the last step of
/// training has left behind.
void deriveWeight(Editor& editor, const Module& module) {
  const Graph& graph = editor.before();
  const bool wraps = module.info->is(Trait::DerivesChildWeight);
  const NodeId weight = graph.field(module.node, "weight").id();
  // The later nn.WeightNorm saves no weight, and derives it when it is loaded.
  if (!graph.tensor(weight)) return;
  const NodeId v = graph.field(module.node, "v").id();
  const NodeId g = graph.field(module.node, "g").id();
  const int64_t axis =
      wraps ? graph.field(module.node, "outputDim").toInteger().value_or(1) - 1 : 0;
  const auto countOf = [&](NodeId id) { return graph.tensor(id) ? graph.tensor(id)->count() : 0; };
  const Shape size = countOf(weight) > 0 ? graph.tensor(weight)->size.get()
                     : countOf(v) > 0    ? graph.tensor(v)->size.get()
                                         : Shape();
  if (axis < 0 || axis >= std::ssize(size) || countOf(g) != size[axis] ||
      countOf(v) != elementCount(size)) {
    throw RequestError(
        describeModule(editor.inventory(), editor.inventory().moduleAt(module.node)) +
        " lacks what its weight is computed from");
  }
  const std::vector<double> directions = readDoubles(graph, v);
  const std::vector<double> lengths = readDoubles(graph, g);
  const int64_t rows = size[axis];
  const int64_t width = countOf(v) / rows;
  const int64_t inner = denseStrides(size)[axis];
  std::vector<double> values(directions.size());
  for (int64_t row = 0; row < rows; ++row) {
    const double* first = &directions[row * width];
    const double squares = std::inner_product(first, first + width, first, 0.0);
    const double norm = wraps
                            ? std::sqrt(squares + 1e-4)
                            : std::max(std::sqrt(squares),
                                       graph.field(module.node, "eps").toNumber().value_or(1e-16));
    for (int64_t i = 0; i < width; ++i)
      values[(i / inner * rows + row) * inner + i % inner] = first[i] * lengths[row] / norm;
  }
  const Value derived =
      Value::node(addTensorOf(editor.change(), graph.tensor(weight)->type, size, values));
  editor.setField(module.node, "weight", derived);
  const std::vector<ModuleIndex> children =
      compositionOf(editor.inventory(), editor.inventory().moduleAt(module.node)).children;
  if (wraps && !children.empty())
    editor.setField(editor.inventory().modules()[children[0]].node, "weight", derived);
}

}  // namespace

void setMode(Editor& editor, const Edit& edit) {
  const bool trains = edit.kind == EditKind::Training;
  const Inventory& inventory = editor.inventory();
  std::vector<bool> isChosen(inventory.modules().size(), editor.scope().isWholeFile());
  if (!editor.scope().isWholeFile()) {
    const CloneMap clones(inventory);
    for (const Module& module : editor.modules()) {
      if (isChosen[inventory.moduleAt(module.node)]) continue;
      for (const ModuleIndex copy : clones.withCopiesOfModule(inventory.moduleAt(module.node)))
        isChosen[copy] = true;
    }
  }
  size_t count = 0;
  std::vector<Module> forgetting;
  for (ModuleIndex index = 0; index < isChosen.size(); ++index) {
    const Module& module = inventory.modules()[index];
    const Value was = editor.before().field(module.node, "train");
    if (!isChosen[index] || module.info->isCriterion || was == Value::boolean(trains)) continue;
    editor.setField(module.node, "train", Value::boolean(trains));
    count += module.inClone ? 0 : 1;
    if (!trains && module.info->is(Trait::DerivesWeight)) deriveWeight(editor, module);
    // A module with no flag is in training.
    if (module.info->is(Trait::Recurrent) && !(trains && was.isNil())) forgetting.push_back(module);
  }
  editor.declareIntent();
  if (count > 0)
    editor.note(fmt::format("Switched {} to {}.", plural(count, "module"),
                            trains ? "training" : "evaluation"));
  // Torch7's sequencers forget when their mode changes.
  if (emptyBuffers(editor, forgetting) > 0) editor.note("Recurrent modules start a new sequence.");
  for (const Module& module : forgetting) {
    if (editor.before().field(module.node, "step").isNumber())
      editor.setField(module.node, "step", Value::number(1));
  }
}

}  // namespace wick
