#include "engine/plan/sizes.h"

#include <unordered_set>

namespace wick {

std::string_view nameOf(SizeSource source) {
  constexpr std::string_view names[]{"traced", "cached", "partial", "none"};
  return names[static_cast<size_t>(source)];
}

std::vector<NodeId> tensorsIn(const Graph& graph, NodeId module, std::string_view field) {
  // No class has a buffer of more. Many modules may name one huge table.
  constexpr size_t maxValues = 4096;
  std::vector<NodeId> tensors;
  std::vector<NodeId> queue{graph.field(module, field).id()};
  std::unordered_set<NodeId> seen;
  for (size_t next = 0; next < queue.size(); ++next) {
    const NodeId id = queue[next];
    if (!seen.insert(id).second) continue;
    if (graph.tensor(id) != nullptr) tensors.push_back(id);
    if (const Table* table = graph.table(id)) {
      for (size_t i = 0; i < table->entries.size() && queue.size() < maxValues; ++i) {
        queue.push_back(table->entries[i].value.id());
      }
    }
  }
  return tensors;
}

uint64_t cachedBytes(const Graph& graph, NodeId module, std::string_view field) {
  uint64_t bytes = 0;
  for (const NodeId id : tensorsIn(graph, module, field)) {
    // The span bounds what an expanded tensor takes.
    const Tensor& tensor = *graph.tensor(id);
    if (!tensor.isEmpty()) {
      bytes += std::min(tensor.count(), tensor.span()) * widthOf(tensor.type.scalar);
    }
  }
  return bytes;
}

CallShapes cachedShapes(const Graph& graph, std::span<const Module> modules) {
  CallShapes shapes;
  for (const Module& module : modules) {
    if (module.node >= graph.size()) continue;
    for (const NodeId id : tensorsIn(graph, module.node, "output")) {
      const Tensor& tensor = *graph.tensor(id);
      if (!tensor.isEmpty()) shapes[module.node].outputs.push_back(tensor.size);
    }
  }
  return shapes;
}

uint64_t tracedBytes(const Graph& graph, NodeId module, const std::vector<Shape>& shapes) {
  const std::vector<NodeId> outputs = tensorsIn(graph, module, "output");
  const Scalar scalar = outputs.empty() ? Scalar::Float : graph.tensor(outputs[0])->type.scalar;
  int64_t count = 0;
  for (const Shape& shape : shapes) count = checkedAdd(count, elementCount(shape));
  return checkedMultiply(count, static_cast<int64_t>(widthOf(scalar)));
}

}  // namespace wick
