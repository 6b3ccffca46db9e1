// nngraph. Each node has a `data` table, whose `mapindex` gives the position of each of its
// sources.

#include <fmt/format.h>
#include <map>
#include <unordered_map>

#include "engine/layers/families/layer.h"

namespace wick::layers {

using namespace compute;

namespace {

using NodeOutputs = std::unordered_map<NodeId, Values>;

/// The outputs of a node's sources: the only one, or a table of them.
Values gatherSources(Call& call, const Settings& node, const NodeOutputs& outputs) {
  const Table* map = call.graph().table(node.field("mapindex").id());
  if (map == nullptr) invalid("a node has no mapindex");
  call.spend(map->entries.size());
  std::map<int64_t, Values> sources;
  for (const Entry& entry : map->entries) {
    if (!entry.key.isNode()) continue;
    const auto source = outputs.find(entry.key.id());
    if (source == outputs.end()) invalid("a node comes before one of its sources");
    sources.emplace(entry.value.toInteger().value_or(0), source->second);
  }
  std::vector<Values> items;
  for (auto& [position, value] : sources) {
    if (position != std::ssize(items) + 1) invalid("a node's sources are not numbered 1, 2, 3");
    items.push_back(std::move(value));
  }
  return items.size() == 1 ? items.front() : call.table(std::move(items));
}

void expectItems(const Values& value, int64_t count, std::string_view what) {
  if (!value.isTable() || std::ssize(value.items()) != count) {
    badInput(fmt::format("{} must be a table of {} items", what, count));
  }
}

Values evaluateNode(Call& call, const Settings& node, const Values& input) {
  if (node.has("selectindex")) {
    const int64_t position = node.positive("selectindex");
    return itemsOf(input, position)[position - 1];
  }
  Values output = node.has("module") ? call.run(node.child("module"), input) : input;
  if (node.has("nSplitOutputs"))
    expectItems(output, node.integer("nSplitOutputs"), "a split value");
  return output;
}

Values gModuleLayer(Call& call, const Values& input) {
  const Graph& graph = call.graph();
  const NodeId inNode = call.field("innode").id();
  const NodeId entry = graph.field(inNode, "data").id();
  const NodeId exit = graph.field(call.field("outnode").id(), "data").id();
  const int64_t inputs = call.has("nInputs")
                             ? call.integer("nInputs")
                             : std::ssize(graph.array(graph.field(inNode, "children").id()));
  if (inputs > 1) expectItems(input, inputs, "the input");

  NodeOutputs outputs;
  for (const NodeId data : graphNodeData(graph, call.module())) {
    const Table* fields = graph.table(data);
    if (fields == nullptr) invalid("a node has no data");
    call.spend(itemCost + fields->entries.size());
    const Settings node(graph, data);
    const Values sources = data == entry ? input : gatherSources(call, node, outputs);
    outputs[data] = evaluateNode(call, node, sources);
  }
  const auto output = outputs.find(exit);
  if (output == outputs.end()) invalid("its output node is not among its forward nodes");
  return output->second;
}

}  // namespace

Layers graphLayers() {
  return {
      {"nn.gModule", gModuleLayer},
      {"nngraph.JustElement", [](Call&, const Values& input) { return itemsOf(input, 1).front(); }},
      {"nngraph.JustTable", [](Call& call, const Values& input) { return call.table({input}); }},
  };
}

}  // namespace wick::layers
