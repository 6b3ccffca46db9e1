#include "engine/verify/compare/forms.h"

#include <algorithm>

#include "engine/graph/elements.h"
#include "engine/model/dataflow/composition.h"
#include "engine/verify/compare/entries.h"

namespace wick {
namespace {

bool isSetApart(const ClassInfo* info, std::string_view field) {
  if (!info) return kindOfGraphNodeField(field) == FieldKind::Transient;
  const FieldKind kind = info->kindOf(field);
  return isScratch(kind) || kind == FieldKind::Gradient || kind == FieldKind::Clones ||
         field == "train" || field == "_type" || field == "step" || field == "flag" ||
         std::ranges::count(info->contract.derived, field) > 0;
}

}  // namespace

bool isScratch(FieldKind kind) {
  return kind == FieldKind::Buffer || kind == FieldKind::Transient || kind == FieldKind::Steps ||
         kind == FieldKind::CachedSize;
}

bool isBare(const Graph& graph, const Module& module) {
  const ClassInfo& info = *module.info;
  return std::ranges::all_of(graph.table(graph.fieldsOf(module.node))->entries,
                             [&](const Entry& entry) {
                               const std::string_view field = entry.key.text();
                               return field == "modules" || isSetApart(&info, field) ||
                                      std::ranges::count(info.placement, field) > 0;
                             });
}

bool haveSameForm(const Graph& ours, NodeId a, const Graph& theirs, NodeId b) {
  std::unordered_map<NodeId, NodeId> partners;
  std::vector<std::pair<NodeId, NodeId>> pending{{a, b}};
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    if (ours.kindOf(x) != theirs.kindOf(y) || ours.className(x) != theirs.className(y))
      return false;
    if (ours.tensor(x) || ours.storage(x)) {
      if (viewOf(ours, x).size != viewOf(theirs, y).size) return false;
      continue;
    }
    if (const auto [partner, isNew] = partners.emplace(x, y); !isNew) {
      if (partner->second != y) return false;
      continue;
    }
    if (ours.function(x) &&
        ours.function(x)->bytecode.text() != theirs.function(y)->bytecode.text())
      return false;
    const PairedEntries entries = pairEntries(ours, ours.fieldsOf(x), theirs, theirs.fieldsOf(y));
    if (entries.ourNodeKeys.size() != entries.theirNodeKeys.size()) return false;
    const ClassInfo* info = classOf(ours, x);
    for (const EntryPair& entry : entries.plain) {
      if (isSetApart(info, entry.key.text())) continue;
      const Value was = valueAt(ours, entry.ours);
      const Value is = valueAt(theirs, entry.theirs);
      if (was.isNode() && is.isNode()) {
        pending.emplace_back(was.id(), is.id());
      } else if (was.isNode() || !isSameScalar(was, is)) {
        return false;
      }
    }
  }
  return true;
}

const Graph& Forms::normal(bool ofSecond) {
  std::optional<Graph>& graph = normal_[ofSecond];
  if (!graph) {
    const Edit toNn{.kind = EditKind::Backend, .backend = LayerBackend::Nn};
    const Edit toCudnn{.kind = EditKind::Backend, .backend = LayerBackend::Cudnn};
    const Inventory& inventory = ofSecond ? c_.after : c_.before;
    // The way back from cudnn brings a batch normalisation up to date, but the way there is closed
    // to some. Both classes have the same fields, so the name alone takes it there.
    Graph start = inventory.graph();
    for (const Module& module : inventory.modules()) {
      const ClassInfo* twin = findClass(module.info->twin);
      if (twin && twin->is(Trait::BackwardOnlyInTraining))
        start.setClassName(module.node, twin->name);
    }
    graph = applyEdits(start, {toNn, toCudnn, toNn}, c_.progress).graph;
  }
  return *graph;
}

bool Forms::areTwins(const ModulePair& pair) {
  const Module& a = c_.before.modules()[pair.before];
  const Module& b = c_.after.modules()[pair.after];
  if (!a.info->known || !b.info->known || (a.info->twin.empty() && b.info->twin.empty()))
    return false;
  const auto versionOf = [](const Graph& graph, NodeId id) {
    return graph.object(id) ? std::max(graph.object(id)->version, 1) : 1;
  };
  const auto nameOf = [](const Graph& graph, NodeId id) {
    const ClassInfo* info = classOf(graph, id);
    return info && info->is(Trait::OnlyConstructs) ? info->base : graph.className(id);
  };
  return nameOf(normal(false), a.node) == nameOf(normal(true), b.node) &&
         versionOf(normal(false), a.node) == versionOf(normal(true), b.node);
}

bool Forms::isChain(const Inventory& inventory, ModuleIndex module) {
  return inventory.modules()[module].info->is(Trait::OnlyChains) &&
         compositionOf(inventory, module).isCertain;
}

bool Forms::onlyCopies(const Inventory& inventory, ModuleIndex module) {
  const Module& entry = inventory.modules()[module];
  return entry.info->is(Trait::MakesContiguous) && isBare(inventory.graph(), entry);
}

void Forms::addLayers(const Inventory& inventory, ModuleIndex module, int depth,
                      std::vector<ModuleIndex>& layers) {
  constexpr int deepest = 64;
  if (++steps_ >
      1'000'000 + 4 * deepest * (c_.before.modules().size() + c_.after.modules().size())) {
    throw LimitError("the two files share modules in too many different ways to be compared");
  }
  const Module& entry = inventory.modules()[module];
  const bool mayGo = entry.info->routing == Routing::Identity || entry.info->is(Trait::OnlyChains);
  const bool goes = mayGo && depth < deepest && isBare(inventory.graph(), entry);
  if (goes && entry.info->routing == Routing::Identity) return;
  if (!goes || !isChain(inventory, module)) return layers.push_back(module);
  for (const ModuleIndex child : compositionOf(inventory, module).children)
    addLayers(inventory, child, depth + 1, layers);
}

std::vector<ModuleIndex> Forms::layersOf(const Inventory& inventory, ModuleIndex top) {
  std::vector<ModuleIndex> layers;
  for (const ModuleIndex child :
       isChain(inventory, top) ? compositionOf(inventory, top).children : std::vector{top}) {
    addLayers(inventory, child, 0, layers);
  }
  return layers;
}

size_t Forms::countLayers(const Inventory& inventory, ModuleIndex module) {
  std::vector<ModuleIndex> layers;
  addLayers(inventory, module, 0, layers);
  return layers.size() - std::ranges::count_if(layers, [&](ModuleIndex layer) {
           return onlyCopies(inventory, layer);
         });
}

}  // namespace wick
