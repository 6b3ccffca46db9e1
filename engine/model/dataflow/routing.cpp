#include "engine/model/dataflow/routing.h"

#include <algorithm>

namespace wick {
namespace {

/// Every class has `modules` in the catalog, so that counts only where it is present.
bool hasChildren(const Graph& graph, NodeId module, const ClassInfo& info) {
  return !graph.field(module, "modules").isNil() ||
         std::any_of(info.fields.begin(), info.fields.end(), [](const auto& field) {
           return field.second == FieldKind::Child && field.first != "modules";
         });
}

}  // namespace

bool routesToChildren(Routing routing) {
  return routing >= Routing::Sequential && routing <= Routing::Graph;
}

bool keepsClones(const ClassInfo& info) {
  return std::any_of(info.fields.begin(), info.fields.end(),
                     [](const auto& field) { return field.second == FieldKind::Clones; });
}

Reads backwardReadsOf(const Graph& graph, NodeId module, const ClassInfo& info) {
  const Tensor* weight = graph.tensor(graph.field(module, "weight").id());
  const bool onGpu = weight != nullptr && weight->type.residence != Residence::Host;
  // On the CPU these keep their unfolded input in `finput`. On a GPU they unfold it again.
  return onGpu && info.is(Trait::Convolution) && info.backwardReads == Reads::Nothing
             ? Reads::Input
             : info.backwardReads;
}

Routing routingOf(const Graph& graph, NodeId module, const ClassInfo& info) {
  // A saved function overrides the class's, as in an nn.Copy between equal types.
  if (graph.field(module, "updateOutput").isNode()) return Routing::Opaque;
  if (routesToChildren(info.routing)) return info.routing;
  if (hasChildren(graph, module, info)) return Routing::Opaque;
  if (info.routing != Routing::Computes) return info.routing;
  if (graph.field(module, "inplace").isTrue() && !info.is(Trait::IgnoresInplace)) {
    return Routing::InPlace;
  }
  return info.outputViewsInput ? Routing::Views : Routing::Computes;
}

}  // namespace wick
