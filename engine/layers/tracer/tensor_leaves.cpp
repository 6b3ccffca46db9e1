#include "engine/layers/tracer/tensor_leaves.h"

#include "engine/compute/ops.h"
#include "engine/graph/elements.h"

namespace wick::layers {

using namespace compute;

ViewKey viewKeyOf(const Tensor& view) {
  return {view.storage, view.offset, view.size, view.stride};
}

Var TensorLeaves::use(const Settings& module, std::string_view field) {
  if (const Var known = find(module.module(), field)) return known;
  return uses_[{module.module(), field}] = identity(leafOf(module, field));
}

Var TensorLeaves::find(NodeId module, std::string_view field) const {
  const auto found = assigned_.find({module, field});
  return found != assigned_.end() ? found->second : findStored(module, field);
}

Var TensorLeaves::findStored(NodeId module, std::string_view field) const {
  const auto found = uses_.find({module, field});
  return found != uses_.end() ? found->second : Var();
}

Var TensorLeaves::leafOf(const Settings& module, std::string_view field) {
  const Tensor& view = module.storedTensor(field);
  Var& leaf = leaves_[viewKeyOf(view)];
  if (leaf) return leaf;

  checkExpansion(view);
  Loader load = [graph = trace_.graph, view](const compute::ValueType& type, void* destination) {
    const Scalar scalar = type.element == Element::Float ? Scalar::Float : Scalar::Double;
    readElements(*graph, view, 0, view.count(), scalar, destination);
  };
  leaf = trace_.program->leaf(view.size,
                              {LeafKind::Parameter, std::move(load), trace_.tensors.size()});
  trace_.tensors.push_back({module.module(), field, module.field(field).id(), leaf});
  return leaf;
}

}  // namespace wick::layers
