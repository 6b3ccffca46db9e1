#include "engine/edits/scope.h"
#include "engine/graph/key_groups.h"

#include <functional>

namespace wick {
namespace {

/// Marks the nodes that `root` reaches, without entering those that `enters` refuses.
std::vector<bool> markFrom(const Graph& graph, Value root,
                           const std::function<bool(NodeId)>& enters) {
  std::vector<bool> marked(graph.size());
  std::vector<Value> pending{root};
  while (!pending.empty()) {
    const NodeId id = pending.back().id();
    pending.pop_back();
    if (id == noNode || marked[id] || !enters(id)) continue;
    marked[id] = true;
    for (uint32_t index = 0, count = slotCount(graph, id); index < count; ++index) {
      pending.push_back(valueAt(graph, {id, index}));
    }
  }
  return marked;
}

/// By module index: the first modules below `root`, and all their descendants.
std::vector<bool> modulesUnder(const Inventory& inventory, Value root) {
  std::vector<ModuleIndex> pending;
  markFrom(inventory.graph(), root, [&](NodeId id) {
    const ModuleIndex module = inventory.moduleAt(id);
    if (module != noModule) pending.push_back(module);
    return module == noModule;
  });
  std::vector<bool> under(inventory.modules().size());
  while (!pending.empty()) {
    const ModuleIndex module = pending.back();
    pending.pop_back();
    if (under[module]) continue;
    under[module] = true;
    for (const Mention& mention : inventory.mentionsIn(module)) {
      if (!mention.isLink || mention.kind != Mention::Kind::Reference) {
        pending.push_back(mention.module);
      }
    }
  }
  return under;
}

}  // namespace

Scope::Scope(const Inventory& inventory, Value root) : root_(root.id()) {
  const std::vector<bool> under = modulesUnder(inventory, root);
  if (keyGroupOf(inventory.graph(), root.id())) groups_ = under;
  nodes_ = markFrom(inventory.graph(), root, [&](NodeId id) {
    const ModuleIndex module = inventory.moduleAt(id);
    return module == noModule || under[module];
  });
}

}  // namespace wick
