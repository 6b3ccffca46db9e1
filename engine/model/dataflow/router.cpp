#include "engine/model/dataflow/router.h"

namespace wick {

FlowId Router::runThrough(const Composition& parts, FlowId input) {
  if (parts.routing == Routing::Graph) return runGraph(parts, input);
  for (size_t i = 0; i < parts.children.size(); ++i) {
    if (const auto rest = cutShort(input, parts.children.size() - i)) return *rest;
    input = runChild(parts.children[i], input, noNode);
  }
  return input;
}

std::vector<FlowId> Router::runBranches(const Composition& parts, FlowId input) {
  const bool takesItems = parts.routing == Routing::ParallelTable;
  std::vector<FlowId> outputs;
  for (size_t i = 0; i < parts.children.size(); ++i) {
    if (const auto rest = cutShort(input, parts.children.size() - i)) {
      outputs.push_back(*rest);
      break;
    }
    outputs.push_back(runChild(parts.children[i], takesItems ? itemOf(input, i) : input, noNode));
  }
  return outputs;
}

FlowId Router::runGraph(const Composition& parts, FlowId input) {
  std::vector<FlowId> outputs;
  size_t used = 0;
  for (const WiredNode& node : parts.nodes) {
    const FlowId last = outputs.empty() ? input : outputs.back();
    if (const auto rest = cutShort(last, parts.children.size() - used)) return *rest;
    std::vector<FlowId> sources;
    sources.reserve(node.sources.size());
    for (const size_t source : node.sources) sources.push_back(outputs[source]);
    if (sources.empty() && node.module == noNode) sources.push_back(input);
    FlowId value = sources.size() == 1 ? sources[0] : tableOf(std::move(sources));
    if (node.selects) value = itemOf(value, *node.selects);
    if (node.module != noNode) value = runChild(parts.children[used++], value, node.data);
    outputs.push_back(value);
  }
  return outputs.back();
}

std::optional<FlowId> Router::selectFrom(const Graph& graph, NodeId module, Routing routing,
                                         FlowId input) {
  // Many modules may take long runs of one table.
  constexpr int64_t longestRun = 1024;
  const auto setting = [&](std::string_view field) {
    return graph.field(module, field).toInteger().value_or(0);
  };
  const std::span<const FlowId> items = itemsOf(input);
  if (routing == Routing::SelectTable) {
    const int64_t index = setting("index") + (setting("index") < 0 ? std::ssize(items) + 1 : 0);
    if (index > 0) return itemOf(input, index - 1);
  } else if (routing == Routing::NarrowTable) {
    const int64_t first = setting("offset") - 1;
    const int64_t length = setting("length");
    if (first >= 0 && length > 0 && length <= longestRun && first + length <= std::ssize(items)) {
      return tableOf({items.begin() + first, items.begin() + first + length});
    }
  }
  return std::nullopt;
}

}  // namespace wick
