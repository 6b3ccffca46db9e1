#include <algorithm>

#include "engine/model/dataflow/dataflow.h"

namespace wick {
namespace {

using Kind = FlowValue::Kind;

/// Follows the calls of the forward pass, whose depth is bounded.
class BackwardPass {
public:
  BackwardPass(const Inventory& inventory, Dataflow& flow)
      : inventory_(inventory), flow_(flow), clock_(flow.calls.front().end + 1) {}

  FlowId call(CallId id, FlowId gradOutput) {
    FlowCall& record = flow_.calls[id];
    record.gradOutput = gradOutput;
    record.backwardBegin = clock_++;
    record.gradInput.value = gradInputOf(record);
    record.backwardEnd = clock_++;
    return record.gradInput.value;
  }

private:
  FlowId gradInputOf(FlowCall& record) {
    const FlowId gradOutput = record.gradOutput;
    switch (record.routing) {
      case Routing::Identity:
        return gradOutput;
      case Routing::InPlace:
        return viewOfGradOutput(record);
      case Routing::Sequential:
      case Routing::Wrapper:
        return chain(record, gradOutput);
      case Routing::CopiesChild:
        return chain(record, flow_.add(Kind::Either));
      case Routing::ParallelTable:
        return flow_.add(Kind::Table, branches(record));
      case Routing::ConcatTable:
      case Routing::Concat:
      case Routing::Parallel:
        branches(record);
        return own(record);
      case Routing::Graph:
        return throughGraph(record);
      case Routing::Opaque:
        return flow_.add(Kind::Either, {own(record), gradOutput});
      default:
        return inventory_.modules()[record.module].info->gradInputViewsGradOutput
                   ? viewOfGradOutput(record)
                   : own(record);
    }
  }

  FlowId viewOfGradOutput(const FlowCall& record) {
    const ClassInfo& info = *inventory_.modules()[record.module].info;
    const bool copies = info.is(Trait::MakesContiguous) || info.is(Trait::CopiesStridedGradient);
    return flow_.addView(Kind::Either, record.gradOutput,
                         copies ? std::optional(false) : std::nullopt);
  }

  FlowId own(FlowCall& record) { return record.gradInput.own = flow_.add(Kind::Either); }

  FlowId chain(const FlowCall& record, FlowId gradient) {
    for (size_t i = record.children.size(); i-- > 0;) gradient = call(record.children[i], gradient);
    return gradient;
  }

  /// The part of a container's gradOutput that goes to one child.
  FlowId shareOf(const FlowCall& record, size_t child) {
    const bool isConcat = record.routing == Routing::Concat;
    if (!isConcat && record.routing != Routing::Parallel)
      return flow_.item(record.gradOutput, child);
    const NodeId node = inventory_.modules()[record.module].node;
    const auto isStrided =
        cutsAcross(inventory_.graph(), node, isConcat ? "dimension" : "outputDimension");
    return flow_.addView(Kind::Either, record.gradOutput,
                         record.children.size() > 1 ? isStrided : std::nullopt);
  }

  std::vector<FlowId> branches(const FlowCall& record) {
    std::vector<FlowId> gradInputs;
    gradInputs.reserve(record.children.size());
    for (const CallId child : record.children) {
      gradInputs.push_back(call(child, shareOf(record, gradInputs.size())));
    }
    return gradInputs;
  }

  /// What the consumers of a node have sent back to it.
  struct Arrivals {
    std::vector<FlowId> whole;
    /// From the outputs of a `split`, with the item that each took.
    std::vector<std::pair<size_t, FlowId>> items;
  };

  /// nngraph hands one gradient on as it is, and sums several in a buffer of the node's own.
  FlowId total(Arrivals arrivals) {
    if (!arrivals.items.empty()) {
      std::sort(arrivals.items.begin(), arrivals.items.end());
      std::vector<FlowId> parts;
      bool inOrder = true;
      for (const auto& [index, gradient] : arrivals.items) {
        inOrder = inOrder && index == parts.size();
        parts.push_back(gradient);
      }
      arrivals.whole.push_back(flow_.add(inOrder ? Kind::Table : Kind::Either, std::move(parts)));
    }
    if (arrivals.whole.size() == 1) return arrivals.whole[0];
    for (const FlowId gradient : arrivals.whole) flow_.summed.emplace_back(gradient, clock_++);
    return flow_.add(Kind::Either);
  }

  FlowId throughGraph(const FlowCall& record) {
    std::vector<Arrivals> arrivals(record.wiring.size());
    arrivals.back().whole.push_back(record.gradOutput);
    auto child = record.children.rbegin();
    std::vector<FlowId> gradInputs;
    for (size_t position = record.wiring.size(); position-- > 0;) {
      const WiredNode& node = record.wiring[position];
      FlowId gradient = total(std::move(arrivals[position]));
      if (node.module != noNode) gradient = call(*child++, gradient);
      if (node.sources.empty() && node.module == noNode) gradInputs.push_back(gradient);
      for (size_t i = 0; i < node.sources.size(); ++i) {
        Arrivals& source = arrivals[node.sources[i]];
        if (node.selects) {
          source.items.emplace_back(*node.selects, gradient);
        } else {
          source.whole.push_back(node.sources.size() == 1 ? gradient : flow_.item(gradient, i));
        }
      }
    }
    return gradInputs.size() == 1 ? gradInputs[0] : flow_.add(Kind::Either, std::move(gradInputs));
  }

  const Inventory& inventory_;
  Dataflow& flow_;
  uint32_t clock_;
};

}  // namespace

void addBackwardFlow(const Inventory& inventory, Dataflow& flow) {
  BackwardPass(inventory, flow).call(0, flow.add(Kind::Either));
}

bool forEachFlow(const Inventory& inventory, const std::function<void(const Dataflow&)>& visit) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<bool> called(modules.size());
  FlowBudget budget(inventory);
  for (ModuleIndex index = 0; index < modules.size(); ++index) {
    if (called[index] || modules[index].inClone || modules[index].info->isCriterion) continue;
    Dataflow flow = forwardFlow(inventory, index);
    if (!budget.spend(flow.calls.size())) return false;
    addBackwardFlow(inventory, flow);
    for (const FlowCall& call : flow.calls) called[call.module] = true;
    visit(flow);
  }
  return true;
}

}  // namespace wick
