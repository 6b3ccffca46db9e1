#include "engine/edits/deliberate/rewire.h"

#include <algorithm>
#include <unordered_map>

#include "engine/base/error.h"
#include "engine/catalog/packages.h"
#include "engine/catalog/stock.h"

namespace wick {
namespace {

Value numberOf(size_t count) {
  return Value::number(static_cast<double>(count));
}

/// A list that also gives the position of each of its items, as the graph package keeps them.
Value addIndexedList(Graph& graph, const std::vector<NodeId>& items) {
  Table table;
  for (size_t i = 0; i < items.size(); ++i)
    table.entries.push_back({numberOf(i + 1), Value::node(items[i])});
  for (size_t i = 0; i < items.size(); ++i)
    table.entries.push_back({Value::node(items[i]), numberOf(i + 1)});
  return Value::node(graph.add(std::move(table)));
}

/// Returns its `data`. It has no links yet.
NodeId addNodeBeforeOutput(Graph& graph, NodeId gModule) {
  const NodeId data = graph.add(Table());
  for (const std::string_view field : {"annotations", "reverseMap"})
    graph.setField(data, field, Value::node(graph.add(Table())));
  graph.setField(data, "forwardNodeId", numberOf(0));
  for (const std::string_view list : {"forwardnodes", "backwardnodes"}) {
    const NodeId object = graph.addObject(graphNodeClass);
    graph.setField(object, "data", Value::node(data));
    for (const std::string_view flag : {"visited", "marked"})
      graph.setField(object, flag, Value::boolean(false));
    std::vector<Value> objects = graph.array(graph.field(gModule, list).id());
    if (objects.empty()) throw RequestError("its nngraph lacks its list of nodes");
    objects.insert(list == "forwardnodes" ? objects.end() - 1 : objects.begin() + 1,
                   Value::node(object));
    graph.setField(gModule, list, Value::node(graph.addArray(objects)));
  }
  return data;
}

/// The Node objects of one direction.
class Direction {
public:
  Direction(Graph& graph, NodeId gModule, std::string_view list,
            const std::vector<WiredNode>& nodes)
      : graph_(graph), gModule_(gModule), list_(list), objects_(nodes.size(), noNode) {
    std::unordered_map<NodeId, size_t> positions;
    for (size_t i = 0; i < nodes.size(); ++i) positions[nodes[i].data] = i;
    for (const Value object : graph.array(graph.field(gModule, list).id())) {
      const auto found = positions.find(graph.field(object.id(), "data").id());
      if (found == positions.end() || objects_[found->second] != noNode) break;
      objects_[found->second] = object.id();
      order_.push_back(found->second);
    }
    if (order_.size() != nodes.size())
      throw RequestError("the forward and the backward nodes of its nngraph do not agree");
  }

  NodeId objectOf(size_t node) const { return objects_[node]; }

  /// `next` has the nodes to which each hands its result.
  void write(const std::vector<std::vector<size_t>>& next, const std::vector<bool>& isKept,
             std::string_view drawing) {
    std::vector<NodeId> kept;
    std::vector<NodeId> edges;
    for (const size_t node : order_) {
      if (!isKept[node]) continue;
      kept.push_back(objects_[node]);
      std::vector<NodeId> children;
      for (const size_t child : next[node]) {
        children.push_back(objects_[child]);
        edges.push_back(graph_.addObject(graphEdgeClass));
        graph_.setField(edges.back(), "from", Value::node(objects_[node]));
        graph_.setField(edges.back(), "to", Value::node(objects_[child]));
      }
      graph_.setField(objects_[node], "children", addIndexedList(graph_, children));
      graph_.setField(objects_[node], "id", numberOf(kept.size()));
    }
    std::vector<Value> values(kept.size());
    std::ranges::transform(kept, values.begin(), Value::node);
    graph_.setField(gModule_, list_, Value::node(graph_.addArray(values)));
    if (const NodeId picture = graph_.field(gModule_, drawing).id();
        graph_.fieldsOf(picture) != noNode) {
      graph_.setField(picture, "nodes", addIndexedList(graph_, kept));
      graph_.setField(picture, "edges", addIndexedList(graph_, edges));
    }
  }

private:
  Graph& graph_;
  NodeId gModule_;
  std::string_view list_;
  std::vector<NodeId> objects_;
  std::vector<size_t> order_;
};

}  // namespace

bool bypass(std::vector<WiredNode>& nodes, size_t node) {
  if (nodes[node].sources.size() != 1) return false;
  const size_t source = nodes[node].sources[0];
  const auto reads = [](const WiredNode& reader, size_t other) {
    return std::ranges::count(reader.sources, other) > 0;
  };
  if (nodes[source].sources.empty() || std::ranges::any_of(nodes, [&](const WiredNode& reader) {
        return reads(reader, node) && reads(reader, source);
      })) {
    return false;
  }
  for (WiredNode& reader : nodes) std::ranges::replace(reader.sources, node, source);
  nodes[node].sources.clear();
  return true;
}

void rewire(Graph& graph, NodeId gModule, std::vector<WiredNode> nodes,
            const std::vector<bool>& isKept) {
  if (WiredNode& added = nodes[nodes.size() - 2]; added.data == noNode)
    added.data = addNodeBeforeOutput(graph, gModule);
  Direction forward(graph, gModule, "forwardnodes", nodes);
  Direction backward(graph, gModule, "backwardnodes", nodes);
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<std::vector<size_t>> sources(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!isKept[node]) continue;
    sources[node] = nodes[node].sources;
    for (const size_t source : sources[node]) readers[source].push_back(node);
  }
  forward.write(readers, isKept, "fg");
  backward.write(sources, isKept, "bg");

  std::vector<NodeId> modules;
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (!isKept[node]) continue;
    const NodeId data = nodes[node].data;
    std::vector<NodeId> inputs;
    for (const size_t source : sources[node]) inputs.push_back(nodes[source].data);
    graph.setField(data, "mapindex", addIndexedList(graph, inputs));
    if (graph.field(data, "reverseMap").isNode()) {
      Table successors;
      for (const size_t reader : readers[node])
        successors.entries.push_back(
            {Value::node(backward.objectOf(reader)), Value::boolean(true)});
      graph.setField(data, "reverseMap", Value::node(graph.add(std::move(successors))));
    }
    if (graph.field(data, "forwardNodeId").isNumber())
      graph.setField(data, "forwardNodeId", graph.field(forward.objectOf(node), "id"));
    graph.setField(data, "module", Value::node(nodes[node].module));
    if (nodes[node].module != noNode) modules.push_back(nodes[node].module);
  }
  setModules(graph, gModule, modules);
}

}  // namespace wick
