#include "engine/model/dataflow/wiring.h"

#include <unordered_map>

#include "engine/catalog/catalog.h"

namespace wick {

std::vector<WiredNode> wiringOf(const Graph& graph, NodeId gModule) {
  const std::vector<NodeId> nodes = graphNodeData(graph, gModule);
  std::unordered_map<NodeId, size_t> positions;
  std::vector<WiredNode> wiring;
  for (const NodeId data : nodes) {
    WiredNode node{.data = data};
    node.module = graph.field(data, "module").id();
    for (const Value source : graph.array(graph.field(data, "mapindex").id())) {
      const auto found = positions.find(source.id());
      if (found == positions.end()) return {};
      node.sources.push_back(found->second);
    }
    if (const auto index = graph.field(data, "selectindex").toInteger()) {
      if (*index < 1 || *index > std::ssize(nodes) || node.sources.size() != 1) return {};
      node.selects = *index - 1;
    }
    if (!positions.emplace(data, wiring.size()).second) return {};
    wiring.push_back(std::move(node));
  }
  return wiring;
}

}  // namespace wick
