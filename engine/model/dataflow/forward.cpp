#include <algorithm>
#include <unordered_map>

#include "engine/model/dataflow/dataflow.h"

namespace wick {
namespace {

using Kind = FlowValue::Kind;

/// Deeper modules are opaque.
constexpr int maxDepth = 200;
/// Tables with more values than this are not taken apart.
constexpr size_t maxTableValues = 1024;

class ForwardPass : public Router {
public:
  explicit ForwardPass(const Inventory& inventory)
      : inventory_(inventory), graph_(inventory.graph()) {}

  Dataflow run(ModuleIndex module) && {
    runChild(module, flow_.add(Kind::Either), noNode);
    for (FlowCall& each : flow_.calls) {
      if (each.parent != noCallId && flow_.calls[each.parent].repeated) each.repeated = true;
    }
    return std::move(flow_);
  }

private:
  FlowId runChild(ModuleIndex module, FlowId input, NodeId /*graphNode*/) override {
    const CallId parent = open_;
    const auto id = static_cast<CallId>(flow_.calls.size());
    const CallId first = firstCalls_.emplace(module, id).first->second;
    const bool isFirst = first == id;
    FlowCall record;
    record.module = module;
    record.parent = parent;
    record.input = input;
    record.begin = clock_++;
    const Composition parts = isFirst && depth_ < maxDepth ? route(record) : Composition();
    flow_.calls.push_back(std::move(record));
    if (parent != noCallId) flow_.calls[parent].children.push_back(id);

    ++depth_;
    open_ = id;
    FlowId output = outputOf(id, parts);
    open_ = parent;
    --depth_;
    if (!isFirst) {
      FlowCall& earlier = flow_.calls[first];
      earlier.repeated = flow_.calls[id].repeated = true;
      if (earlier.output.value != noFlow) {
        output = flow_.add(Kind::Either, {output, earlier.output.value});
      }
    }
    flow_.calls[id].output.value = output;
    flow_.calls[id].end = clock_++;
    return output;
  }

  FlowId tableOf(std::vector<FlowId> items) override {
    return flow_.add(Kind::Table, std::move(items));
  }
  FlowId itemOf(FlowId table, size_t index) override { return flow_.item(table, index); }

  std::span<const FlowId> itemsOf(FlowId value) const override {
    if (flow_.values[value].kind != Kind::Table) return {};
    return flow_.values[value].parts;
  }

  /// Sets the routing and gives the modules to run. A malformed container stays opaque.
  Composition route(FlowCall& record) const {
    const Module& module = inventory_.modules()[record.module];
    const Routing routing = routingOf(graph_, module.node, *module.info);
    Composition parts;
    if (routesToChildren(routing)) {
      parts = compositionOf(inventory_, record.module);
      if (!parts.isCertain) return {};
    }
    record.routing = routing;
    record.wiring = parts.nodes;
    return parts;
  }

  FlowId outputOf(CallId id, const Composition& parts) {
    const FlowId input = flow_.calls[id].input;
    const NodeId node = inventory_.modules()[flow_.calls[id].module].node;
    switch (flow_.calls[id].routing) {
      case Routing::Computes:
        return own(id, kindOfOutput(node));
      case Routing::Views:
        return flow_.addView(kindOfOutput(node), input, stridesOf(id));
      case Routing::InPlace:
        return flow_.item(input, 0);
      case Routing::Identity:
        return input;
      case Routing::SelectTable:
      case Routing::NarrowTable:
        if (const auto part = selectFrom(graph_, node, flow_.calls[id].routing, input))
          return *part;
        return flow_.add(Kind::Either, {input});
      case Routing::FlattenTable:
        return flattened(input);
      case Routing::Sequential:
      case Routing::Wrapper:
      case Routing::Graph:
        return runThrough(parts, input);
      case Routing::ConcatTable:
      case Routing::ParallelTable:
        return tableOf(runBranches(parts, input));
      case Routing::Concat:
      case Routing::CopiesChild:
        runBranches(parts, input);
        return own(id, kindOfOutput(node));
      case Routing::Parallel:
        runBranches(parts,
                    flow_.addView(Kind::Tensor, input, cutsAcross(graph_, node, "inputDimension")));
        return own(id, kindOfOutput(node));
      case Routing::Opaque:
        break;
    }
    return flow_.add(Kind::Either, {own(id, Kind::Either), input});
  }

  std::optional<bool> stridesOf(CallId id) const {
    const Module& module = inventory_.modules()[flow_.calls[id].module];
    if (module.info->is(Trait::MakesContiguous)) return false;
    if (!module.info->is(Trait::StridedOutput)) return std::nullopt;
    if (graph_.field(module.node, "nInputDims").isNumber()) return true;
    return cutsAcross(graph_, module.node, "dimension");
  }

  FlowId own(CallId id, Kind kind) { return flow_.calls[id].output.own = flow_.add(kind); }

  /// A tensor in the field shows a tensor output, but for classes that replace it with a table.
  Kind kindOfOutput(NodeId module) const {
    const ClassInfo& info = *inventory_.modules()[inventory_.moduleAt(module)].info;
    const bool holdsTensor = graph_.tensor(graph_.field(module, "output").id()) != nullptr;
    return holdsTensor && !info.is(Trait::MayGiveTable) ? Kind::Tensor : Kind::Either;
  }

  FlowId flattened(FlowId input) {
    std::vector<FlowId> tensors;
    std::vector<FlowId> pending{input};
    for (size_t seen = 0; !pending.empty(); ++seen) {
      const FlowId id = pending.back();
      pending.pop_back();
      const FlowValue& value = flow_.values[id];
      if (value.kind == Kind::Either || seen + value.parts.size() > maxTableValues) {
        return flow_.add(Kind::Either, {input});
      }
      if (value.kind == Kind::Tensor) {
        tensors.push_back(id);
      } else {
        pending.insert(pending.end(), value.parts.rbegin(), value.parts.rend());
      }
    }
    return flow_.add(Kind::Table, std::move(tensors));
  }

  const Inventory& inventory_;
  const Graph& graph_;
  Dataflow flow_;
  std::unordered_map<ModuleIndex, CallId> firstCalls_;
  /// The innermost call that has not returned.
  CallId open_ = noCallId;
  uint32_t clock_ = 0;
  int depth_ = 0;
};

}  // namespace

FlowId Dataflow::add(FlowValue::Kind kind, std::vector<FlowId> parts) {
  values.push_back({kind, std::move(parts)});
  return static_cast<FlowId>(values.size() - 1);
}

FlowId Dataflow::addView(FlowValue::Kind kind, FlowId whole, std::optional<bool> isStrided) {
  const FlowId view = add(kind, {whole});
  values[view].isStrided = isStrided;
  return view;
}

FlowId Dataflow::item(FlowId table, size_t index) const {
  const FlowValue& value = values[table];
  return value.kind == Kind::Table && index < value.parts.size() ? value.parts[index] : table;
}

Dataflow forwardFlow(const Inventory& inventory, ModuleIndex module) {
  return ForwardPass(inventory).run(module);
}

}  // namespace wick
