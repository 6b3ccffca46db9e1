#include "engine/verify/promises/links.h"

#include <algorithm>
#include <unordered_map>

namespace wick {
namespace {

using Neighbours = std::vector<std::vector<size_t>>;

/// Whether a list of Node objects has each node once and before all its `next`, which are its
/// children, and starts where the pass does.
bool followsLinks(const Graph& graph, const std::vector<Value>& objects,
                  const std::vector<WiredNode>& nodes, const Neighbours& next, Value start) {
  std::unordered_map<NodeId, size_t> byData;
  for (size_t node = 0; node < nodes.size(); ++node) byData[nodes[node].data] = node;
  std::unordered_map<NodeId, size_t> waiting;
  for (const Value object : objects) {
    const auto node = byData.extract(graph.field(object.id(), "data").id());
    if (!node) return false;
    waiting[object.id()] = node.mapped();
  }
  if (!byData.empty() || std::ranges::count(objects, start) != 1) return false;
  for (const Value object : objects) {
    const size_t node = waiting.extract(object.id()).mapped();
    std::vector<size_t> children;
    for (const Value child : graph.array(graph.field(object.id(), "children").id())) {
      const auto found = waiting.find(child.id());
      if (found == waiting.end()) return false;
      children.push_back(found->second);
    }
    if (!std::ranges::is_permutation(children, next[node])) return false;
  }
  return true;
}

/// Whether a node's own table agrees with its links.
bool isConsistent(const Graph& graph, const std::vector<WiredNode>& nodes, size_t index,
                  const std::vector<size_t>& readers) {
  const WiredNode& node = nodes[index];
  const Table* positions = graph.table(graph.field(node.data, "mapindex").id());
  if (!positions || positions->entries.size() != 2 * node.sources.size()) return false;
  for (size_t i = 0; i < node.sources.size(); ++i) {
    if (positions->get(Value::node(nodes[node.sources[i]].data)).toInteger() != i + 1) return false;
  }
  const auto selecting = std::ranges::count_if(
      readers, [&](size_t reader) { return nodes[reader].selects.has_value(); });
  const bool isSplit =
      graph.field(node.data, "nSplitOutputs").toInteger().value_or(0) == selecting &&
      (selecting == 0 || selecting == std::ssize(readers));
  return isSplit && (!node.selects || node.module == noNode) &&
         readers.empty() == (index + 1 == nodes.size());
}

}  // namespace

void checkLinks(Promise& p, ModuleIndex gModule, const std::vector<WiredNode>& nodes) {
  const NodeId module = p.moduleBefore(gModule).node;
  Neighbours readers(nodes.size());
  Neighbours sources;
  std::vector<Value> modules;
  for (size_t node = 0; node < nodes.size(); ++node) {
    sources.push_back(nodes[node].sources);
    for (const size_t source : nodes[node].sources) readers[source].push_back(node);
    if (nodes[node].module != noNode) modules.push_back(Value::node(nodes[node].module));
  }
  const auto listOf = [&](std::string_view field) {
    return p.is.array(p.is.field(module, field).id());
  };
  if (!followsLinks(p.is, listOf("forwardnodes"), nodes, readers, p.is.field(module, "innode")))
    p.fail(gModule,
           "after the edit, its forward nodes do not hand their results to those that need them");
  if (!followsLinks(p.is, listOf("backwardnodes"), nodes, sources, p.is.field(module, "outnode")))
    p.fail(gModule, "after the edit, its backward nodes do not mirror its forward nodes");
  if (!std::ranges::is_permutation(listedChildren(p.is, module, *p.moduleBefore(gModule).info),
                                   modules))
    p.fail(gModule, "after the edit, its list of modules is not that of its nodes");
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (isConsistent(p.is, nodes, node, readers[node])) continue;
    p.fail(gModule, "after the edit, one of its nodes does not agree with its links");
    break;
  }

  p.allow(module, {"forwardnodes", "backwardnodes"});
  for (const std::string_view drawing : {"fg", "bg"})
    p.allow(p.was.field(module, drawing).id(), {"nodes", "edges"});
  for (const std::string_view list : {"forwardnodes", "backwardnodes"}) {
    for (const Value object : listOf(list)) {
      if (object.id() < p.was.size()) p.allow(object.id(), {"children", "id"});
    }
  }
  for (const WiredNode& node : p.seating.partsOf(gModule).nodes)
    p.allow(node.data, {"mapindex", "reverseMap", "forwardNodeId", "module"});
}

}  // namespace wick
