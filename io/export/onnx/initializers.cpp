#include "io/export/onnx/initializers.h"

#include <algorithm>

#include "engine/graph/elements.h"
#include "io/export/names.h"

namespace wick::onnx {

Initializers::Initializers(const Weights& weights, Builder& builder, const Progress& progress)
    : weights_(weights), builder_(builder), progress_(progress) {
  for (const NamedModule& module : weights.modules) moduleNames_.emplace(module.node, module.name);
  for (size_t i = 0; i < weights.tensors.size(); ++i) {
    const Weight& weight = weights.tensors[i];
    if (weight.view.storage == viewOf(weights.graph, weight.source).storage) {
      bySource_.emplace(weight.source, weight.original);
    } else {
      varianceByModule_.emplace(weight.module, weight.original);
    }
  }
  const auto merit = [&](size_t position) {
    const Tensor& view = weights.tensors[position].view;
    return std::pair(view.count(), view.isContiguous());
  };
  for (const std::vector<size_t>& tie : weights.ties) {
    const size_t base = *std::max_element(tie.begin(), tie.end(),
                                          [&](size_t a, size_t b) { return merit(a) < merit(b); });
    for (const size_t member : tie) bases_[member] = weights.tensors[base].original;
  }
}

std::string Initializers::nameOf(NodeId module) const {
  const auto found = moduleNames_.find(module);
  return found != moduleNames_.end() ? found->second : "";
}

std::string Initializers::field(NodeId module, std::string_view name, const Shape& shape) {
  const NodeId tensor = weights_.graph.field(module, name).id();
  if (const auto found = bySource_.find(tensor); found != bySource_.end()) {
    return valueOf(found->second, shape);
  }
  const Tensor view = viewOf(weights_.graph, tensor);
  std::string& value = unlisted_[tensor];
  if (value.empty()) value = add({joinName(nameOf(module), escapeKey(name)), view, view.size});
  return reshaped(value, view.size, shape);
}

std::string Initializers::computedVariance(NodeId module) {
  const auto found = varianceByModule_.find(module);
  if (found == varianceByModule_.end()) return "";
  return valueOf(found->second, {weights_.tensors[found->second].view.count()});
}

std::string Initializers::valueOf(size_t position, const Shape& shape) {
  const Weight& weight = weights_.tensors[position];
  if (const auto base = bases_.find(position); base != bases_.end() && base->second != position) {
    const std::string part = cutFrom(base->second, weight.view);
    if (!part.empty()) return reshaped(part, weight.view.size, shape);
  }
  return reshaped(whole(position), weight.shape, shape);
}

std::string Initializers::whole(size_t position) {
  std::string& value = added_[position];
  if (value.empty()) value = add(weights_.tensors[position]);
  return value;
}

std::string Initializers::add(const Weight& weight) {
  const bool isFloat = builder_.realElement() == compute::Element::Float;
  Weight converted = weight;
  converted.scalar = isFloat ? Scalar::Float : Scalar::Double;
  const auto fill = [&graph = weights_.graph, &progress = progress_, converted](void* target) {
    checkRange(graph, converted, progress);
    readElements(graph, converted.view, 0, converted.view.count(), converted.scalar, target);
  };
  return builder_.initializer(
      {weight.name, typeOf(builder_.realElement()), weight.shape, fill, true});
}

std::string Initializers::reshaped(const std::string& value, const Shape& from, const Shape& to) {
  return from == to ? value : builder_.node("Reshape", {value, builder_.integers(to)});
}

std::string Initializers::cutFrom(size_t base, const Tensor& part) {
  const Weight& source = weights_.tensors[base];
  const std::vector<size_t> order = axesInMemoryOrder(part);
  const Tensor dense = withAxes(part, order);
  Shape back(order.size());
  for (size_t i = 0; i < order.size(); ++i) back[order[i]] = static_cast<int64_t>(i);
  const int64_t start = part.offset - source.view.offset;
  const int64_t end = start + part.count();
  if (part.storage != source.view.storage || !source.view.isContiguous() || !dense.isContiguous() ||
      start < 0 || end > source.view.count()) {
    return "";
  }

  std::string value = whole(base);
  Shape shape = source.shape;
  if (part.count() < source.view.count()) {
    value = builder_.node("Slice", {reshaped(value, shape, {source.view.count()}),
                                    builder_.integers({start}), builder_.integers({end})});
    shape = {part.count()};
  }
  value = reshaped(value, shape, dense.size);
  if (std::is_sorted(back.begin(), back.end())) return value;
  return builder_.node("Transpose", {value}, {{"perm", back}});
}

size_t Initializers::tieCount() const {
  return std::count_if(weights_.ties.begin(), weights_.ties.end(), [&](const auto& tie) {
    return std::any_of(tie.begin(), tie.end(),
                       [&](size_t member) { return added_.contains(member); });
  });
}

Names Initializers::splitTies() const {
  Names names;
  for (const std::vector<size_t>& tie : weights_.ties) {
    const auto copies = std::count_if(tie.begin(), tie.end(),
                                      [&](size_t member) { return added_.contains(member); });
    if (copies > 1) names.push_back(weights_.tensors[tie.front()].name);
  }
  return names;
}

}  // namespace wick::onnx
