#include "tests/support/net_builder.h"

#include <algorithm>

#include "engine/graph/elements.h"

namespace wick::test {

NodeId NetBuilder::module(std::string_view className, const Fields& fields, int version) {
  const NodeId id = graph.addObject(className, version);
  set(id, {{"output", graph.addTensor({Scalar::Float})},
           {"gradInput", graph.addTensor({Scalar::Float})}});
  return set(id, fields);
}

NodeId NetBuilder::container(std::string_view className, const std::vector<NodeId>& children,
                             const Fields& fields) {
  std::vector<Value> items(children.size());
  std::ranges::transform(children, items.begin(), Value::node);
  const NodeId modules = graph.addArray(items);
  return set(module(className, fields), {{"modules", modules}});
}

NodeId NetBuilder::linear(int inputs, int outputs) {
  return module("nn.Linear", {{"weight", tensor({outputs, inputs})}, {"bias", tensor({outputs})}});
}

NodeId NetBuilder::convolution(int inputs, int outputs, int kernel, std::string_view className) {
  return module(className, {{"nInputPlane", inputs},
                            {"nOutputPlane", outputs},
                            {"kW", kernel},
                            {"kH", kernel},
                            {"dW", 1},
                            {"dH", 1},
                            {"weight", tensor({outputs, inputs, kernel, kernel})},
                            {"bias", tensor({outputs})}});
}

NodeId NetBuilder::pooling(std::string_view className, int size, int stride, int padding,
                           const Fields& fields) {
  return set(module(className, {{"kW", size},
                                {"kH", size},
                                {"dW", stride},
                                {"dH", stride},
                                {"padW", padding},
                                {"padH", padding},
                                {"ceil_mode", false},
                                {"divide", true},
                                {"count_include_pad", true}}),
             fields);
}

NodeId NetBuilder::tensor(const Shape& shape, std::vector<double> values) {
  while (std::ssize(values) < elementCount(shape)) {
    values.push_back(static_cast<double>(random_()) * 0x1p-31 - 1);
  }
  return addTensorOf(graph, {Scalar::Float}, shape, values);
}

NodeId NetBuilder::set(NodeId module, const Fields& fields) {
  const auto toValue = [&]<typename Kind>(Kind value) {
    if constexpr (std::is_same_v<Kind, NodeId>) {
      return Value::node(value);
    } else if constexpr (std::is_same_v<Kind, bool>) {
      return Value::boolean(value);
    } else if constexpr (std::is_pointer_v<Kind>) {
      return graph.string(value);
    } else {
      return Value::number(value);
    }
  };
  for (const Field& field : fields) {
    graph.setField(module, field.name, std::visit(toValue, field.value));
  }
  return module;
}

Graph NetBuilder::file(NodeId root) const {
  Graph snapshot = graph;
  snapshot.roots = {Value::node(root)};
  return snapshot;
}

}  // namespace wick::test
