// What cudnn.torch asserts of the values that reach a module.

#include <fmt/format.h>

#include <algorithm>

#include "engine/findings/breaches/breaches.h"

namespace wick {
namespace {

/// By value: whether it may not be contiguous. What comes of a module that is not understood is
/// taken to be contiguous, so that a finding is never a guess.
std::vector<bool> findStrided(const Dataflow& flow) {
  std::vector<bool> strided(flow.values.size());
  for (size_t id = 0; id < flow.values.size(); ++id) {
    const FlowValue& value = flow.values[id];
    strided[id] = value.isStrided.value_or(value.parts.size() == 1 && strided[value.parts[0]]);
  }
  return strided;
}

bool getsTable(const Inventory& inventory, const Dataflow& flow, const FlowCall& call) {
  const Graph& graph = inventory.graph();
  const NodeId node = inventory.modules()[call.module].node;
  return flow.values[call.input].kind == FlowValue::Kind::Table ||
         graph.table(graph.field(node, "gradInput").id());
}

}  // namespace

void checkLayouts(const Inventory& inventory, const Dataflow& flow, std::vector<Breach>& breaches) {
  const std::vector<bool> strided = findStrided(flow);
  for (const FlowCall& call : flow.calls) {
    const ClassInfo& info = *inventory.modules()[call.module].info;
    const auto add = [&](Breach::Kind kind, std::string_view what) {
      breaches.push_back({kind, call.module, "",
                          fmt::format("gets {}, which {} refuses", what, info.name),
                          kind == Breach::Kind::StridedGradient});
    };
    if (info.is(Trait::NeedsContiguousInput) && strided[call.input]) {
      add(Breach::Kind::StridedInput, "an input that is not contiguous");
    }
    if (info.is(Trait::NeedsContiguousGradient) && strided[call.gradOutput]) {
      add(Breach::Kind::StridedGradient, "a gradOutput that is not contiguous");
    }
    if (info.is(Trait::TakesNoTable) && getsTable(inventory, flow, call))
      add(Breach::Kind::TableInput, "a table");
  }
}

std::vector<Breach> findLayoutBreaches(const Inventory& inventory) {
  std::vector<Breach> breaches;
  forEachFlow(inventory, [&](const Dataflow& flow) { checkLayouts(inventory, flow, breaches); });
  return breaches;
}

std::vector<bool> findTableTakers(const Inventory& inventory) {
  std::vector<bool> takers(inventory.modules().size());
  forEachFlow(inventory, [&](const Dataflow& flow) {
    for (const FlowCall& call : flow.calls) {
      if (getsTable(inventory, flow, call)) takers[call.module] = true;
    }
  });
  return takers;
}

}  // namespace wick
