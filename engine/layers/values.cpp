#include "engine/layers/values.h"

#include <fmt/format.h>

#include <cstring>

#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick::layers {

using compute::Element;
using compute::HostTensor;

namespace {

Scalar scalarOf(Element element) {
  if (element == Element::Index) return Scalar::Long;
  return element == Element::Double ? Scalar::Double : Scalar::Float;
}

void appendTypes(std::string& text, const Types& types) {
  constexpr size_t enough = 200;
  if (!types.isTable()) {
    text += formatShape(types.tensor().shape);
    return;
  }
  text += '{';
  for (const Types& item : types.items()) {
    if (&item != types.items().data()) text += ", ";
    if (text.size() > enough) {
      text += "...";
      break;
    }
    appendTypes(text, item);
  }
  text += '}';
}

/// `left` counts down the items, so that tables that share tables cannot multiply the work.
Nested<Value> readTables(const Graph& graph, Value value, size_t depth, size_t& left) {
  if (depth > maxTableDepth || left-- == 0) {
    throw LimitError("the tables of tensors are too deep or too large, or one contains itself");
  }
  if (graph.table(value.id()) == nullptr) return value;
  std::vector<Nested<Value>> items;
  for (const Value item : graph.array(value.id())) {
    items.push_back(readTables(graph, item, depth + 1, left));
  }
  if (items.size() != graph.table(value.id())->entries.size()) {
    throw RequestError("a table of tensors must have the keys 1, 2, 3 and so on");
  }
  return Nested<Value>::table(std::move(items));
}

Nested<Value> readTables(const Graph& graph, Value value) {
  size_t left = maxTableItems;
  return readTables(graph, value, 0, left);
}

compute::ValueType typeOf(const Graph& graph, Value value) {
  if (value.isNumber()) return {Element::Double, {1}};
  const Tensor* tensor = graph.tensor(value.id());
  if (tensor == nullptr || tensor->isEmpty()) {
    throw RequestError("expected a tensor with elements, but found " + describeValue(graph, value));
  }
  const Scalar scalar = tensor->type.scalar;
  if (!isFloating(scalar)) return {Element::Index, tensor->size};
  return {scalar == Scalar::Double ? Element::Double : Element::Float, tensor->size};
}

HostTensor readTensor(const Graph& graph, Value value) {
  const compute::ValueType type = typeOf(graph, value);
  if (const std::optional<double> number = value.toNumber()) return {type, {*number}};
  const Tensor& view = *graph.tensor(value.id());
  checkExpansion(view);
  return HostTensor::filled(type, [&](void* data) {
    readElements(graph, view, 0, view.count(), scalarOf(type.element), data);
  });
}

class HostSource : public Source {
public:
  explicit HostSource(HostTensor tensor) : tensor_(std::move(tensor)) {}

  void read(uint64_t offset, std::span<std::byte> target) const override {
    if (offset > tensor_.bytes.size() || target.size() > tensor_.bytes.size() - offset)
      throw Error("a read passes the end of a tensor");
    std::memcpy(target.data(), &tensor_.bytes[offset], target.size());
  }

private:
  HostTensor tensor_;
};

}  // namespace

Types realType(Shape shape) {
  return compute::ValueType{Element::Float, std::move(shape)};
}

Types typesOf(const Tensors& tensors) {
  return tensors.map([](const HostTensor& tensor) { return tensor.type; });
}

Types typesOf(const Values& values) {
  return values.map([](compute::Var value) { return value ? value.type() : compute::ValueType{}; });
}

int64_t countOf(const Values& values) {
  int64_t count = 0;
  values.forEach([&](compute::Var value) { count = checkedAdd(count, value.count()); });
  return count;
}

std::string formatTypes(const Types& types) {
  std::string text;
  appendTypes(text, types);
  return text;
}

Types readTypes(const Graph& graph, Value value) {
  return readTables(graph, value).map([&](Value item) { return typeOf(graph, item); });
}

Tensors readTensors(const Graph& graph, Value value) {
  return readTables(graph, value).map([&](Value item) { return readTensor(graph, item); });
}

Value addTensors(Graph& graph, const Tensors& tensors) {
  if (tensors.isTable()) {
    std::vector<Value> items;
    for (const Tensors& item : tensors.items()) items.push_back(addTensors(graph, item));
    return Value::node(graph.addArray(items));
  }
  const HostTensor& tensor = tensors.tensor();
  const TensorType type{scalarOf(tensor.type.element)};
  if (tensor.bytes.empty()) return Value::node(graph.addTensor(type));
  const Shape size = tensor.type.shape.empty() ? Shape{1} : tensor.type.shape;
  return Value::node(graph.addTensor(type, size, {std::make_shared<const HostSource>(tensor)}));
}

}  // namespace wick::layers
