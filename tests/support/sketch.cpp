#include "tests/support/sketch.h"

#include <algorithm>
#include <numeric>

#include "engine/graph/elements.h"

namespace wick::test {

NodeId Sketch::table(const Fields& fields) {
  const NodeId id = graph.add(Table());
  for (const auto& [name, node] : fields) set(id, name, node);
  return id;
}

NodeId Sketch::list(const std::vector<NodeId>& items) {
  std::vector<Value> values(items.size());
  std::ranges::transform(items, values.begin(), Value::node);
  return graph.addArray(values);
}

NodeId Sketch::object(std::string_view className, const Fields& fields) {
  return graph.add(Object{.className = graph.string(className), .fields = table(fields)});
}

NodeId Sketch::sequence(const std::vector<NodeId>& modules) {
  return object("nn.Sequential", {{"modules", list(modules)}});
}

NodeId Sketch::linear(int64_t inputs, int64_t outputs) {
  return object("nn.Linear",
                {{"weight", tensor({outputs, inputs})}, {"gradWeight", tensor({outputs, inputs})}});
}

NodeId Sketch::tensor(const Shape& size, TensorType type) {
  std::vector<double> values(size.empty() ? 0 : elementCount(size));
  std::iota(values.begin(), values.end(), 0);
  return addTensorOf(graph, type, size, values);
}

NodeId Sketch::view(NodeId tensor, int64_t offset, const Shape& size, const Shape& stride) {
  const Tensor& base = *graph.tensor(tensor);
  return graph.add(Tensor{base.type, base.version, {}, base.storage, offset, size, stride});
}

void Sketch::set(NodeId holder, std::string_view name, NodeId node) {
  graph.setField(holder, name, Value::node(node));
}

void Sketch::setNumbers(NodeId holder,
                        const std::vector<std::pair<std::string_view, double>>& numbers) {
  for (const auto& [name, number] : numbers) graph.setField(holder, name, Value::number(number));
}

Graph Sketch::rootedAt(NodeId root) const {
  Graph copy = graph;
  copy.roots = {Value::node(root)};
  return copy;
}

}  // namespace wick::test
