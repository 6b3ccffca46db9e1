#include "io/export/python/tensors.h"

#include "engine/edits/gradients.h"
#include "engine/graph/elements.h"

namespace wick::python {

TensorSource::TensorSource(const Inventory& inventory, NodeId model) : graph_(inventory.graph()) {
  for (const layers::ParameterUse& use : layers::listParameters(graph_, model)) {
    const Tensor& view = *graph_.tensor(use.tensor);
    listed_.emplace(view.storage, view.offset);
  }
  const auto replaces = [&](ModuleIndex module, std::string_view method) {
    return graph_.function(graph_.field(inventory.modules()[module].node, method).id()) != nullptr;
  };
  // A container's `parameters` speaks for all that it holds.
  std::vector<bool> isHidden(inventory.modules().size());
  const ModuleIndex top = inventory.moduleAt(model);
  const ModuleIndex end = inventory.modules()[top].end;
  for (ModuleIndex index = top + 1; index < end; ++index)
    isHidden[index] = isHidden[inventory.modules()[index].parent] || replaces(index, "parameters");
  for (const ParameterUse& use : parameterUses(inventory)) {
    const bool isInside =
        use.module >= top && use.module < end && !inventory.modules()[use.module].inClone;
    if (isInside && (isHidden[use.module] || replaces(use.module, "accGradParameters")))
      frozenByFunction_.insert(inventory.modules()[use.module].node);
    if (use.state == ParameterUse::Gradient::Frozen)
      withoutGradient_.emplace(inventory.modules()[use.module].node, use.parameter);
  }
}

Binding TensorSource::field(const layers::Settings& module, std::string_view name,
                            const Shape& shape) {
  const Tensor& view = module.storedTensor(name);
  checkExpansion(view);
  if (view.count() != elementCount(shape)) {
    layers::invalid(fmt::format("{} is {}, but the settings need {}", name, formatShape(view.size),
                                formatShape(shape)));
  }
  Binding tensor{.name = std::string(name),
                 .pieces = {view},
                 .shape = shape,
                 .source = module.field(name).id(),
                 .module = module.module()};
  const ClassInfo* info = classOf(graph_, module.module());
  tensor.isParameter = info != nullptr && info->kindOf(name) == FieldKind::Parameter;
  if (!tensor.isParameter) return tensor;
  tensor.isFrozen = !listed_.contains({view.storage, view.offset}) ||
                    withoutGradient_.contains({tensor.module, tensor.source}) ||
                    frozenByFunction_.contains(tensor.module);
  return tensor;
}

Binding TensorSource::constant(std::string name, const Shape& shape,
                               const std::vector<double>& values) {
  const NodeId tensor = addTensorOf(graph_, {Scalar::Double}, shape, values);
  return {.name = std::move(name), .pieces = {*graph_.tensor(tensor)}, .shape = shape};
}

Binding TensorSource::filled(std::string name, const Shape& shape, double value) {
  Binding tensor = constant(std::move(name), {1}, {value});
  tensor.pieces[0].size = tensor.shape = shape;
  tensor.pieces[0].stride = Shape(shape.size());
  tensor.isParameter = tensor.isFrozen = true;
  return tensor;
}

Tensor TensorSource::shaped(const Binding& tensor) {
  Tensor view = tensor.pieces.at(0);
  if (view.size == tensor.shape) return view;
  if (!view.isContiguous())
    view = *graph_.tensor(graph_.addTensor(view.type, view.size, denseBytes(graph_, view)));
  view.size = tensor.shape;
  view.stride = denseStrides(tensor.shape);
  return view;
}

Binding TensorSource::permuted(Binding tensor, const std::vector<int>& order) {
  tensor.pieces[0] = withAxes(shaped(tensor), {order.begin(), order.end()});
  tensor.shape = tensor.pieces[0].size;
  return tensor;
}

Binding TensorSource::rowsOf(Binding tensor, const Shape& starts, int64_t rows) {
  const Tensor view = shaped(tensor);
  tensor.pieces.clear();
  for (const int64_t start : starts) {
    if (start < 0 || rows < 1 || rows > view.size[0] - start)
      layers::invalid(fmt::format("{} is too small for the settings", tensor.name));
    tensor.pieces.emplace_back(withSize(view, 0, rows)).offset += start * view.stride[0];
  }
  tensor.shape[0] = rows * std::ssize(starts);
  return tensor;
}

}  // namespace wick::python
