#include "engine/edits/deliberate/surgery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/base/text.h"
#include "engine/edits/deliberate/rewire.h"
#include "engine/edits/steps.h"
#include "engine/findings/breaches/breaches.h"
#include "engine/graph/path.h"
#include "engine/run/probe.h"

namespace wick {
namespace {

bool isLearned(const View& view) {
  return view.storage != noNode && (view.role == Role::Parameter || view.role == Role::Gradient);
}

/// The tensors beside the models that have as many values as getParameters() gave for one of them,
/// or for all together.
std::vector<const View*> findFlatVectors(const Inventory& inventory) {
  const Graph& graph = inventory.graph();
  const auto countIn = [&](std::span<const View> views) {
    std::set<std::pair<NodeId, int64_t>> counted;
    int64_t total = 0;
    for (const View& view : views) {
      const Tensor* tensor = graph.tensor(view.node);
      if (view.role == Role::Parameter && tensor &&
          counted.emplace(view.storage, tensor->offset).second)
        total = checkedAdd(total, tensor->count());
    }
    return total;
  };
  std::set<int64_t> totals{countIn(inventory.views())};
  for (const ModuleIndex model : inventory.models())
    totals.insert(countIn(inventory.viewsUnder(model)));
  std::vector<const View*> found;
  for (const View& view : inventory.viewsIn(noModule)) {
    const Tensor* tensor = graph.tensor(view.node);
    if (tensor && tensor->size.size() == 1 && !tensor->isEmpty() &&
        totals.contains(tensor->count()))
      found.push_back(&view);
  }
  return found;
}

/// The modules that write in place over something that the forward pass reads later.
std::set<NodeId> findOverwriters(const Graph& graph, const Probe& probe) {
  const layers::Trace trace =
      layers::tryTrace(graph, probe.module, probe.input.types, {.mode = layers::Mode::Evaluation});
  std::set<NodeId> writers;
  for (const layers::StaleRead& read : trace.staleReads) {
    for (const layers::CallIndex writer : read.writers) writers.insert(trace.calls[writer].module);
  }
  return writers;
}

}  // namespace

Surgery::Surgery(Editor& editor)
    : editor_(editor),
      inventory_(editor.keepInventory()),
      seating_(*inventory_),
      clones_(*inventory_) {}

Stock Surgery::stockLike(ModuleIndex module) {
  return {editor_.change(), nodeOf(module),
          typeAround(*inventory_, module).value_or(TensorType{Scalar::Float})};
}

void Surgery::takeOut(const std::set<Seat>& seats) {
  std::map<ModuleIndex, std::vector<bool>> byContainer;
  for (const Seat seat : seats) {
    std::vector<bool>& goes = byContainer[seat.container];
    goes.resize(seating_.partsOf(seat.container).children.size());
    goes[seat.position] = true;
  }
  for (const auto& [container, goes] : byContainer) {
    editor_.progress().throwIfCancelled();
    seating_.partsOf(container).routing == Routing::Graph ? takeOutOfGraph(container, goes)
                                                          : takeOutOfList(container, goes);
  }
}

void Surgery::neutralize(const std::vector<ModuleIndex>& modules) {
  std::set<Seat> seats;
  for (const ModuleIndex module : modules) {
    stockLike(module).becomeIdentity();
    for (const Seat seat : seating_.seatsOf(module)) {
      touch(seat.container);
      // A subclass of Sequential may count on the positions of its children.
      const ClassInfo& info = *inventory_->modules()[seat.container].info;
      if (seating_.goesByList(seat.container) &&
          (info.is(Trait::OnlyChains) || info.routing == Routing::Graph))
        seats.insert(seat);
    }
  }
  takeOut(seats);
}

void Surgery::takeOutOfList(ModuleIndex container, const std::vector<bool>& goes) {
  const Composition& parts = seating_.partsOf(container);
  std::vector<NodeId> left;
  for (size_t position = 0; position < goes.size(); ++position) {
    const ModuleIndex child = parts.children[position];
    // An empty Sequential has no backward pass.
    const bool isNeeded =
        parts.routing != Routing::Sequential || (left.empty() && position + 1 == goes.size());
    if (!goes[position]) {
      left.push_back(nodeOf(child));
    } else if (isNeeded) {
      left.push_back(stockLike(child).addIdentity());
    }
  }
  setModules(editor_.change(), nodeOf(container), left);
  touch(container);
}

void Surgery::takeOutOfGraph(ModuleIndex container, const std::vector<bool>& goes) {
  std::vector<WiredNode> nodes = seating_.partsOf(container).nodes;
  std::vector<bool> isKept(nodes.size(), true);
  for (size_t index = 0, position = 0; index < nodes.size(); ++index) {
    if (nodes[index].module == noNode || !goes[position++]) continue;
    if (bypass(nodes, index)) {
      isKept[index] = false;
    } else {
      nodes[index].module = stockLike(inventory_->moduleAt(nodes[index].module)).addIdentity();
    }
  }
  setWiring(container, nodes, isKept);
}

void Surgery::setWiring(ModuleIndex container, const std::vector<WiredNode>& nodes,
                        const std::vector<bool>& isKept) {
  rewire(editor_.change(), nodeOf(container), nodes, isKept);
  touch(container);
}

void Surgery::leavePlace(NodeId node) {
  const ModuleIndex module = inventory_->moduleAt(node);
  editor_.setField(node, "inplace", Value::boolean(false));
  stockLike(module).renewBuffers();
  if (inventory_->modules()[module].inClone) return;
  editor_.note(describeModule(*inventory_, module) +
               " no longer works in place, since its new input is still needed.");
}

/// A module that has gone may have made the copy on which the next one worked in place.
void Surgery::shieldInputs() {
  const Graph& graph = inventory_->graph();
  const std::vector<bool> inClone = markClones(*inventory_, findCloneSets(*inventory_));
  std::set<ModuleIndex> models;
  for (const ModuleIndex container : touched_) {
    const ModuleIndex model = inventory_->modelAround(container);
    if (inClone[container] || !models.insert(model).second) continue;
    const auto modules =
        std::span(inventory_->modules()).first(inventory_->modules()[model].end).subspan(model);
    if (std::ranges::none_of(modules, [&](const Module& module) {
          return graph.field(module.node, "inplace").isTrue();
        }))
      continue;
    const std::optional<Probe> probe =
        probeAround(*inventory_, container, editor_.progress(), &editor_.originalInventory());
    if (!probe) continue;
    const std::set<NodeId> old = findOverwriters(graph, *probe);
    for (const NodeId writer : findOverwriters(editor_.graph(), *probe)) {
      if (old.contains(writer) || !graph.field(writer, "inplace").isTrue()) continue;
      for (const NodeId copy : clones_.withCopies(writer)) leavePlace(copy);
    }
  }
}

void Surgery::checkBreaches(std::string_view action) {
  shieldInputs();
  for (bool hasMended = true; std::exchange(hasMended, false);) {
    editor_.refresh();
    const Inventory& now = editor_.inventory();
    std::vector<Breach> breaches = findNewBreaches(*inventory_, now, editor_.progress());
    std::erase_if(breaches, [](const Breach& breach) { return breach.mayBeMeant; });
    for (const Breach& breach : breaches) {
      const NodeId node = now.modules()[breach.module].node;
      if (breach.field != "inplace" || !editor_.graph().field(node, "inplace").isTrue()) continue;
      leavePlace(node);
      hasMended = true;
    }
    if (!hasMended && !breaches.empty()) {
      throw RequestError(fmt::format("cannot {}: {} then {}", action,
                                     describeModule(now, breaches[0].module), breaches[0].message));
    }
  }
}

void Surgery::finish() {
  editor_.declareIntent();
  editor_.refresh();
  // Containers keep the results of their children.
  std::vector<Module> stale;
  std::set<ModuleIndex> seen;
  for (ModuleIndex at : touched_) {
    for (; at != noModule && seen.insert(at).second; at = inventory_->modules()[at].parent) {
      const ModuleIndex now = editor_.inventory().moduleAt(nodeOf(at));
      if (now != noModule && !editor_.inventory().modules()[now].info->is(Trait::Recurrent))
        stale.push_back(editor_.inventory().modules()[now]);
    }
  }
  emptyBuffers(editor_, stale);
  editor_.refresh();
  releaseParameters();
}

/// A parameter that has gone may have been a slice of one flat storage.
void Surgery::releaseParameters() {
  const Inventory& now = editor_.inventory();
  std::vector<bool> isLeft(now.graph().size());
  for (const View& view : now.views()) isLeft[view.node] = isLeft[view.node] || isLearned(view);
  std::set<NodeId> storages;
  for (const View& view : inventory_->views()) {
    if (isLearned(view) && !isLeft[view.node]) storages.insert(view.storage);
  }
  if (storages.empty()) return;
  for (const NodeId storage : now.storages()) {
    if (storages.contains(storage)) compactStorage(editor_, storage);
  }
  const std::vector<const View*> flat = findFlatVectors(*inventory_);
  if (flat.empty())
    return editor_.note(
        "The parameters are not those of before, so an optimiser must start afresh.");
  editor_.note(fmt::format(
      "An optimiser must start afresh: {}{} still {} a value for each of the old parameters.",
      displayPath(inventory_->pathOf(flat[0]->slot)),
      flat.size() > 1 ? " and " + plural(flat.size() - 1, "other tensor") : "",
      flat.size() > 1 ? "have" : "has"));
}

}  // namespace wick
