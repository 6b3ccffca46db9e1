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

std::vector<std::string_view> memosOf(const Graph& graph, const Module& module) {
  const ClassInfo& info = *module.info;
  // The rnn package's lazy dropout means to use one mask for all steps.
  if (graph.field(module.node, "lazy").isTrue()) return {};
  // An unpooling only names the indices that its pooling writes.
  if (info.is(Trait::Unpooling)) return {};
  std::vector<std::string_view> fields{"noise", "indices", "save_mean", "save_std"};
  if (backwardReadsOf(graph, module.node, info) == Reads::Nothing) fields.emplace_back("finput");
  if (info.scratch == "scale") fields.push_back(info.scratch);
  std::erase_if(fields, [&](std::string_view field) {
    return info.kindOf(field) != FieldKind::Buffer && info.kindOf(field) != FieldKind::Transient;
  });
  return fields;
}

std::optional<bool> cutsAcross(const Graph& graph, NodeId module, std::string_view field) {
  return graph.field(module, field).toInteger() == 1 ? std::nullopt : std::optional(true);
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
