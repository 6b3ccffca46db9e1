#include "engine/edits/gradients.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/edits/cast_loss.h"
#include "engine/graph/path.h"
#include "engine/model/ties.h"

namespace wick {
namespace {

using State = ParameterUse::Gradient;

/// By module: the top-level module above it.
std::vector<ModuleIndex> modelOfEach(const Inventory& inventory) {
  std::vector<ModuleIndex> models;
  for (const Module& module : inventory.modules()) {
    models.push_back(module.parent == noModule ? models.size() : models[module.parent]);
  }
  return models;
}

/// Scripts that strip gradients follow `modules`, so they miss clones and the helpers that a
/// layer makes for itself. Gradients there do not show that the nil ones are frozen.
bool isListed(const Inventory& inventory, const Module& module) {
  if (module.inClone) return false;
  if (module.parent == noModule) return true;
  const NodeId parent = inventory.modules()[module.parent].node;
  return inventory.graph().field(parent, "weight").isNil();
}

bool mirrorsAlike(const Graph& graph, const ParameterUse& a, const ParameterUse& b) {
  const auto shift = [&](const ParameterUse& use) {
    return graph.tensor(use.gradient)->offset - graph.tensor(use.parameter)->offset;
  };
  return graph.tensor(a.gradient)->storage == graph.tensor(b.gradient)->storage &&
         shift(a) == shift(b);
}

bool hasSameLayout(const Tensor& a, const Tensor& b) {
  return a.count() == b.count() &&
         ((a.isContiguous() && b.isContiguous()) || (a.size == b.size && a.stride == b.stride));
}

/// The values of a gradient storage that mirrors `parameters`: zeros, but for present gradients.
/// Where those of tied parameters disagree, the one at the lowest offset wins.
Bytes carriedValues(const Graph& graph, const Storage& parameters,
                    std::vector<const ParameterUse*> uses) {
  const auto offsetOf = [&](const ParameterUse* use) {
    return graph.tensor(use->parameter)->offset;
  };
  std::stable_sort(uses.begin(), uses.end(),
                   [&](const auto* a, const auto* b) { return offsetOf(a) < offsetOf(b); });
  const uint64_t width = widthOf(parameters.type.scalar);
  std::vector<Piece> pieces;
  int64_t filled = 0;
  for (const ParameterUse* use : uses) {
    if (use->state != State::Present) continue;
    const Tensor& parameter = *graph.tensor(use->parameter);
    const Tensor& gradient = *graph.tensor(use->gradient);
    const int64_t begin = std::max(filled, parameter.offset);
    const int64_t end = parameter.offset + parameter.span();
    if (begin >= end || gradient.type != parameter.type || !hasSameLayout(parameter, gradient)) {
      continue;
    }
    const int64_t from = gradient.offset + begin - parameter.offset;
    pieces.push_back({zeroBytes(), (begin - filled) * width});
    pieces.push_back(
        {graph.storage(gradient.storage)->data.advanced(from * width), (end - begin) * width});
    filled = end;
  }
  pieces.push_back({zeroBytes(), (parameters.count - filled) * width});
  return joinedBytes(std::move(pieces));
}

/// The tensors beside the model that getParameters() returned as the gradient of a flat storage:
/// those that view all of the present gradients' storage. Once the gradients have been stripped,
/// only a name tells such a tensor from an optimiser's state of the same size, and there must be
/// just one.
std::vector<NodeId> flatGradientsOf(const Inventory& inventory, const Storage& parameters,
                                    const std::vector<const ParameterUse*>& uses) {
  const Graph& graph = inventory.graph();
  const auto present = std::ranges::find(uses, State::Present, &ParameterUse::state);
  std::vector<NodeId> found;
  for (const View& view : inventory.viewsIn(noModule)) {
    const Tensor* tensor = graph.tensor(view.node);
    if (!tensor || tensor->size != Shape{parameters.count} || tensor->type != parameters.type)
      continue;
    const std::string_view name = keyOf(graph, view.slot).text();
    const bool isNamed =
        name.find("grad") != std::string_view::npos || name.find("Grad") != std::string_view::npos;
    const bool fits = present != uses.end()
                          ? view.storage == graph.tensor((*present)->gradient)->storage
                          : isNamed && isBesideWeights(inventory, view);
    if (fits && std::ranges::count(found, view.node) == 0) found.push_back(view.node);
  }
  if (present == uses.end() && found.size() > 1) found.clear();
  return found;
}

}  // namespace

std::vector<ParameterUse> parameterUses(const Inventory& inventory) {
  return parameterUses(inventory, std::vector<bool>(inventory.modules().size(), true));
}

std::vector<ParameterUse> parameterUses(const Inventory& inventory,
                                        const std::vector<bool>& isWanted) {
  const Graph& graph = inventory.graph();
  const std::vector<ModuleIndex> modelOf = modelOfEach(inventory);
  std::vector<bool> hasGradients(modelOf.size());
  std::vector<ParameterUse> uses;
  for (ModuleIndex index = 0; index < modelOf.size(); ++index) {
    if (!isWanted[index] && hasGradients[modelOf[index]]) continue;
    const Module& module = inventory.modules()[index];
    for (const ParameterFields& fields : module.info->parameters) {
      if (module.info->kindOf(fields.gradient) != FieldKind::Gradient) continue;
      const NodeId parameter = graph.field(module.node, fields.value).id();
      if (!graph.tensor(parameter) || graph.tensor(parameter)->isEmpty()) continue;
      const Value gradient = graph.field(module.node, fields.gradient);
      const Tensor* tensor = graph.tensor(gradient.id());
      // Such as the table in which a sparse layer collects its gradient.
      if (!tensor && !gradient.isNil()) continue;
      if (tensor && isListed(inventory, module)) hasGradients[modelOf[index]] = true;
      const State state = !tensor             ? State::Frozen
                          : tensor->isEmpty() ? State::Missing
                                              : State::Present;
      if (isWanted[index])
        uses.push_back({index, parameter, fields.gradient, gradient.id(), state});
    }
  }
  for (ParameterUse& use : uses) {
    if (use.state == State::Frozen && !hasGradients[modelOf[use.module]])
      use.state = State::Missing;
  }
  return uses;
}

std::vector<ParameterUse> usesWithUntiedGradients(const Inventory& inventory,
                                                  const std::vector<ParameterUse>& uses) {
  const Graph& graph = inventory.graph();
  std::map<std::pair<ModuleIndex, NodeId>, const ParameterUse*> useOf;
  for (const ParameterUse& use : uses) {
    if (use.state == State::Present && !inventory.modules()[use.module].inClone) {
      useOf[{use.module, use.parameter}] = &use;
    }
  }
  std::vector<ParameterUse> untied;
  for (const Tie& tie : findTies(inventory)) {
    std::vector<ParameterUse> members;
    for (const ViewIndex index : tie.views) {
      const View& view = inventory.views()[index];
      const auto use = useOf.find({view.module, view.node});
      if (use != useOf.end()) members.push_back(*use->second);
    }
    const bool isTied = std::all_of(members.begin(), members.end(), [&](const ParameterUse& use) {
      return hasSameLayout(*graph.tensor(use.parameter), *graph.tensor(use.gradient)) &&
             mirrorsAlike(graph, use, members.front());
    });
    if (!isTied && members.size() > 1) untied.insert(untied.end(), members.begin(), members.end());
  }
  return untied;
}

void mirrorParameters(Editor& editor, const std::vector<ParameterUse>& uses,
                      const std::set<NodeId>& storages) {
  const Graph& graph = editor.before();
  const auto nodeOf = [&](const ParameterUse& use) {
    return editor.inventory().modules()[use.module].node;
  };
  std::map<NodeId, std::vector<const ParameterUse*>> usesByStorage;
  for (const ParameterUse& use : uses) {
    const NodeId storage = graph.tensor(use.parameter)->storage;
    const bool isServed = use.state == State::Present ||
                          (use.state == State::Missing && editor.scope().holds(nodeOf(use)));
    if (isServed && storages.contains(storage)) usesByStorage[storage].push_back(&use);
  }
  for (const auto& [storage, served] : usesByStorage) {
    Storage mirror = *graph.storage(storage);
    mirror.data = carriedValues(graph, mirror, served);
    const NodeId gradients = editor.change().add(std::move(mirror));
    if (served.size() > 1) {
      for (const NodeId flat :
           flatGradientsOf(editor.inventory(), *graph.storage(storage), served)) {
        Tensor& tensor = editor.change().edit<Tensor>(flat);
        std::tie(tensor.storage, tensor.offset, tensor.stride) = std::tuple(gradients, 0, Shape{1});
        editor.note(fmt::format("{} views the gradients again.",
                                displayPath(editor.inventory().pathOf(flat))));
      }
    }
    // Parameters that are one object get gradients that are one object.
    std::unordered_map<NodeId, NodeId> gradientOf;
    for (const ParameterUse* use : served) {
      const auto [entry, isNew] = gradientOf.try_emplace(use->parameter);
      if (isNew) {
        Tensor gradient = *graph.tensor(use->parameter);
        gradient.storage = gradients;
        entry->second = editor.change().add(gradient);
      }
      editor.setField(nodeOf(*use), use->gradientField, Value::node(entry->second));
    }
  }
}

}  // namespace wick
