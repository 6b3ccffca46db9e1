#include "engine/model/dataflow/composition.h"

#include <unordered_set>

#include "engine/model/dataflow/routing.h"

namespace wick {
namespace {

std::vector<ModuleIndex> modulesAmong(const Inventory& inventory,
                                      const std::vector<Value>& values) {
  std::vector<ModuleIndex> modules;
  for (const Value value : values) {
    const ModuleIndex module = value.isNode() ? inventory.moduleAt(value.id()) : noModule;
    if (module != noModule) modules.push_back(module);
  }
  return modules;
}

/// The distinct modules that have their place in this one, or failing those, its other children.
std::vector<ModuleIndex> mentionedChildren(const Inventory& inventory, ModuleIndex module) {
  std::vector<ModuleIndex> placed;
  std::vector<ModuleIndex> linked;
  std::unordered_set<ModuleIndex> seen;
  for (const Mention& mention : inventory.mentionsIn(module)) {
    if (mention.kind == Mention::Kind::Clone) continue;
    if (!mention.isLink) {
      placed.push_back(mention.module);
    } else if (mention.kind == Mention::Kind::Child && seen.insert(mention.module).second) {
      linked.push_back(mention.module);
    }
  }
  return placed.empty() ? linked : placed;
}

}  // namespace

Composition compositionOf(const Inventory& inventory, ModuleIndex module) {
  const Graph& graph = inventory.graph();
  const NodeId node = inventory.modules()[module].node;
  const ClassInfo& info = *inventory.modules()[module].info;

  std::vector<WiredNode> nodes = wiringOf(graph, node);
  std::vector<Value> listed;
  for (const WiredNode& wired : nodes) {
    if (wired.module != noNode) listed.push_back(Value::node(wired.module));
  }
  std::vector<ModuleIndex> children = modulesAmong(inventory, listed);
  const bool isGraph = info.routing == Routing::Graph;
  if (!children.empty() || (isGraph && !nodes.empty())) {
    const bool isCertain = isGraph && children.size() == listed.size();
    for (WiredNode& wired : nodes) {
      if (inventory.moduleAt(wired.module) == noModule) wired.module = noNode;
    }
    return {Routing::Graph, std::move(children), isCertain, 0, std::move(nodes)};
  }

  children = modulesAmong(inventory, {recurrentStepOf(graph, node)});
  if (!children.empty()) {
    return {info.known ? Routing::Wrapper : Routing::Opaque, std::move(children), false,
            info.recurrentStates};
  }

  listed = graph.array(graph.field(node, "modules").id());
  const bool hasReplicas = info.is(Trait::ParallelWrapper) || info.is(Trait::MapsOneChild);
  if (hasReplicas && !listed.empty()) listed.resize(1);
  children = modulesAmong(inventory, listed);
  if (routesToChildren(info.routing) && !isGraph && !children.empty()) {
    const bool isCertain = children.size() == listed.size();
    return {info.routing, std::move(children), isCertain};
  }
  if (children.empty()) children = mentionedChildren(inventory, module);
  const bool wraps = info.known && children.size() == 1;
  return {wraps ? Routing::Wrapper : Routing::Opaque, std::move(children)};
}

}  // namespace wick
