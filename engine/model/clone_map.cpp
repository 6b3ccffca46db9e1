#include "engine/model/clone_map.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "engine/graph/path.h"

namespace wick {
namespace {

/// Follows keys, given from the last to the first.
NodeId follow(const Graph& graph, NodeId node, const std::vector<Value>& keys) {
  for (auto key = keys.rbegin(); key != keys.rend() && node != noNode; ++key) {
    const Table* table = graph.table(graph.fieldsOf(node));
    node = table ? table->get(*key).id() : noNode;
  }
  return node;
}

const View* firstParameterOf(const Inventory& inventory, ModuleIndex module) {
  const std::span<const View> views = inventory.viewsUnder(module);
  const auto found = std::ranges::find_if(views, [&](const View& view) {
    return view.role == Role::Parameter && view.storage != noNode &&
           inventory.graph().tensor(view.node);
  });
  return found == views.end() ? nullptr : &*found;
}

}  // namespace

CloneMap::CloneMap(const Inventory& inventory) : inventory_(inventory) {
  for (CloneSet& set : findCloneSets(inventory)) {
    if (const ModuleIndex original = originalOf(set); original != noModule)
      set.members.push_back(original);
    addFamily(std::move(set.members));
  }
  const Graph& graph = inventory.graph();
  for (const Module& module : inventory.modules()) {
    if (!module.info->is(Trait::ParallelWrapper) && !module.info->is(Trait::MapsOneChild)) continue;
    std::vector<ModuleIndex> members;
    for (const Value child : graph.array(graph.field(module.node, "modules").id())) {
      if (inventory.moduleAt(child.id()) != noModule)
        members.push_back(inventory.moduleAt(child.id()));
    }
    addFamily(std::move(members));
  }
}

void CloneMap::addFamily(std::vector<ModuleIndex> members) {
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
  if (members.size() < 2) return;
  std::vector<NodeId>& family = families_.emplace_back();
  for (const ModuleIndex member : members) {
    family.push_back(inventory_.modules()[member].node);
    familiesOf_.emplace(family.back(), families_.size() - 1);
  }
}

/// The module of the clones' class that the list need not name: the one with their first parameter,
/// or where they have none, a child of their holder.
ModuleIndex CloneMap::originalOf(const CloneSet& set) const {
  const std::vector<Module>& modules = inventory_.modules();
  const ModuleIndex clone = set.members.back();
  const auto isOriginal = [&](ModuleIndex module) {
    return modules[module].info == modules[clone].info && !modules[module].inClone &&
           inventory_.placeOf(modules[module].node).holder != set.table;
  };
  const View* parameter = firstParameterOf(inventory_, clone);
  if (!parameter) {
    for (const Mention& mention : inventory_.mentionsIn(set.holder)) {
      if (mention.kind == Mention::Kind::Child && isOriginal(mention.module)) return mention.module;
    }
    return noModule;
  }
  const Graph& graph = inventory_.graph();
  for (const ViewIndex index : inventory_.viewsOf(parameter->storage)) {
    const View& view = inventory_.views()[index];
    const Tensor* tensor = graph.tensor(view.node);
    if (view.role != Role::Parameter || !tensor ||
        tensor->offset != graph.tensor(parameter->node)->offset)
      continue;
    ModuleIndex module = view.module;
    for (uint32_t up = modules[parameter->module].depth - modules[clone].depth;
         up > 0 && module != noModule; --up)
      module = modules[module].parent;
    if (module != noModule && isOriginal(module)) return module;
  }
  return noModule;
}

std::vector<NodeId> CloneMap::withCopies(NodeId node) const {
  const Graph& graph = inventory_.graph();
  std::vector<NodeId> found{node};
  std::unordered_set<NodeId> seen{node};
  std::set<std::pair<size_t, std::string>> followed;
  for (size_t next = 0; next < found.size() && !families_.empty(); ++next) {
    std::vector<Value> keys;
    std::string path;
    for (NodeId at = found[next]; at != noNode;) {
      for (auto [entry, end] = familiesOf_.equal_range(at); entry != end; ++entry) {
        if (!followed.emplace(entry->second, path).second) continue;
        for (const NodeId member : families_[entry->second]) {
          NodeId copy = follow(graph, member, keys);
          if (graph.table(node)) copy = graph.fieldsOf(copy);
          if (copy != noNode && seen.insert(copy).second) found.push_back(copy);
        }
      }
      const Slot place = inventory_.placeOf(at);
      at = place.holder;
      if (at == noNode || (graph.object(at) && place.index == 0)) continue;
      keys.push_back(keyOf(graph, place));
      if (keys.back().isNil() || keys.back().isNode()) break;
      path += stepFor(keys.back());
    }
  }
  return found;
}

std::vector<ModuleIndex> CloneMap::withCopiesOfModule(ModuleIndex module) const {
  const std::vector<Module>& modules = inventory_.modules();
  std::vector<ModuleIndex> copies;
  for (const NodeId node : withCopies(modules[module].node)) {
    const ModuleIndex copy = inventory_.moduleAt(node);
    if (copy != noModule && modules[copy].info == modules[module].info) copies.push_back(copy);
  }
  return copies;
}

}  // namespace wick
