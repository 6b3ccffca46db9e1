#include "io/export/onnx/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace wick::onnx {

using compute::Element;
using compute::HostTensor;

Type typeOf(Element element) {
  if (element == Element::Index) return Type::Int64;
  return element == Element::Float ? Type::Float : Type::Double;
}

std::string Builder::unique(const std::string& name) {
  const size_t earlier = uses_[name]++;
  return earlier == 0 ? name : unique(fmt::format("{}_{}", name, earlier));
}

std::string Builder::input(Port port) {
  port.name = unique(port.name);
  return model_.inputs.emplace_back(std::move(port)).name;
}

std::string Builder::node(const std::string& op, const Names& inputs,
                          const Attributes& attributes) {
  std::string& output = nodes_[{op, inputs, attributes}];
  if (output.empty()) output = distinctNode(op, inputs, attributes);
  return output;
}

std::string Builder::distinctNode(const std::string& op, const Names& inputs,
                                  const Attributes& attributes) {
  std::string name = unique(scope_.empty() ? "/" + op : fmt::format("/{}/{}", scope_, op));
  producers_[name] = model_.nodes.size();
  model_.nodes.push_back({name, op, inputs, {name}, attributes});
  return name;
}

std::string Builder::secondOutput(const std::string& first) {
  Names& outputs = model_.nodes[producers_.at(first)].outputs;
  if (outputs.size() == 1) outputs.push_back(unique(first + ":1"));
  return outputs.back();
}

std::string Builder::cast(const std::string& value, Element element) {
  return node("Cast", {value}, {{"to", static_cast<int64_t>(typeOf(element))}});
}

std::string Builder::initializer(Initializer initializer) {
  initializer.name = unique(initializer.name);
  return model_.initializers.emplace_back(std::move(initializer)).name;
}

std::string Builder::constant(const HostTensor& tensor) {
  const Type type = typeOf(tensor.type.element);
  std::string& name =
      constants_[{type, tensor.type.shape, {tensor.bytes.begin(), tensor.bytes.end()}}];
  if (name.empty()) {
    name = initializer({"/constant", type, tensor.type.shape, [tensor](void* target) {
                          std::memcpy(target, tensor.bytes.data(), tensor.bytes.size());
                        }});
  }
  return name;
}

std::string Builder::real(double value, const Shape& shape) {
  return constant({{real_, shape}, std::vector(elementCount(shape), value)});
}

std::string Builder::integers(const Shape& values) {
  const compute::ValueType type{Element::Index, {std::ssize(values)}};
  return constant(HostTensor({type, values.data()}));
}

void Builder::output(const std::string& value, Port port) {
  // An input or a weight keeps its own name, and one value cannot take the names of two outputs.
  const bool canBeRenamed =
      producers_.contains(value) &&
      std::find(outputValues_.begin(), outputValues_.end(), value) == outputValues_.end();
  outputValues_.push_back(canBeRenamed ? value : distinctNode("Identity", {value}));
  port.name = unique(port.name);
  model_.outputs.push_back(std::move(port));
}

void Builder::nameOutputs() {
  std::unordered_map<std::string, std::string> renamed;
  for (size_t i = 0; i < outputValues_.size(); ++i) {
    renamed[outputValues_[i]] = model_.outputs[i].name;
  }
  for (Node& node : model_.nodes) {
    for (Names* names : {&node.inputs, &node.outputs}) {
      for (std::string& name : *names) {
        if (const auto found = renamed.find(name); found != renamed.end()) name = found->second;
      }
    }
  }
}

void Builder::prune() {
  std::unordered_set<std::string> needed(outputValues_.begin(), outputValues_.end());
  const auto isNeeded = [&](const Node& node) {
    return needed.contains(node.outputs.front()) || needed.contains(node.outputs.back());
  };
  for (auto node = model_.nodes.rbegin(); node != model_.nodes.rend(); ++node) {
    if (isNeeded(*node)) needed.insert(node->inputs.begin(), node->inputs.end());
  }
  std::erase_if(model_.nodes, [&](const Node& node) { return !isNeeded(node); });
  std::erase_if(model_.initializers,
                [&](const Initializer& initializer) { return !needed.contains(initializer.name); });
}

Model Builder::finish() && {
  prune();
  nameOutputs();
  return std::move(model_);
}

}  // namespace wick::onnx
