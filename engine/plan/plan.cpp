#include "engine/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/plan/verdicts.h"

namespace wick {
namespace {

/// The module that a recurrent container clones, or noModule.
ModuleIndex stepOf(const Inventory& inventory, const Module& container) {
  if (!keepsClones(*container.info)) return noModule;
  const Graph& graph = inventory.graph();
  for (const Value step :
       {recurrentStepOf(graph, container.node), graph.field(container.node, "network"),
        graph.field(container.node, "core")}) {
    if (step.isNode()) return inventory.moduleAt(step.id());
  }
  return noModule;
}

/// Gives the buffers of one step their sizes, all from one source.
class Measure {
public:
  Measure(const Inventory& inventory, const Dataflow& flow, const CallShapes& shapes)
      : inventory_(inventory), shapes_(shapes), nodes_(nodesOf(flow)) {
    if (shapes.contains(nodes_.front())) {
      source_ = SizeSource::Traced;
    } else if (hasCache(nodes_) || borrowCache(flow)) {
      source_ = SizeSource::Cached;
    } else if (std::any_of(nodes_.begin(), nodes_.end(),
                           [&](NodeId node) { return shapes.contains(node); })) {
      source_ = SizeSource::Partial;
    }
  }

  SizeSource source() const { return source_; }

  uint64_t bytes(CallId call, BufferField field) const {
    const NodeId node = nodes_[call];
    if (source_ == SizeSource::Cached) return cachedBytes(inventory_.graph(), node, nameOf(field));
    const auto found = shapes_.find(node);
    if (found == shapes_.end()) return 0;
    return tracedBytes(inventory_.graph(), node,
                       field == BufferField::Output ? found->second.outputs : found->second.inputs);
  }

private:
  std::vector<NodeId> nodesOf(const Dataflow& flow) const {
    std::vector<NodeId> nodes;
    nodes.reserve(flow.calls.size());
    for (const FlowCall& call : flow.calls) nodes.push_back(inventory_.modules()[call.module].node);
    return nodes;
  }

  bool hasCache(const std::vector<NodeId>& nodes) const {
    return std::any_of(nodes.begin(), nodes.end(), [&](NodeId node) {
      return cachedBytes(inventory_.graph(), node, "output") > 0;
    });
  }

  /// OpenNMT trains the clones only, so the first of them has the sizes that the step lacks.
  bool borrowCache(const Dataflow& flow) {
    const ModuleIndex step = flow.calls.front().module;
    const ModuleIndex container = inventory_.modules()[step].parent;
    if (container == noModule) return false;
    for (const Mention& mention : inventory_.mentionsIn(container)) {
      if (mention.kind != Mention::Kind::Clone || mention.module == step) continue;
      std::vector<NodeId> nodes = nodesOf(forwardFlow(inventory_, mention.module));
      if (nodes.size() != nodes_.size() || !hasCache(nodes)) return false;
      nodes_ = std::move(nodes);
      return true;
    }
    return false;
  }

  const Inventory& inventory_;
  const CallShapes& shapes_;
  /// By call: the module to take sizes from.
  std::vector<NodeId> nodes_;
  SizeSource source_ = SizeSource::None;
};

class StepPlanner {
public:
  StepPlanner(const Inventory& inventory, ModuleIndex step, const CallShapes& shapes)
      : inventory_(inventory),
        verdicts_(inventory, step),
        measure_(inventory, verdicts_.flow(), shapes) {}

  StepPlan plan() && {
    const std::vector<FlowCall>& calls = verdicts_.flow().calls;
    plan_.step = inventory_.modules()[calls.front().module].node;
    plan_.sizes = measure_.source();
    for (const FlowCall& call : calls) called_.insert(call.module);
    for (CallId id = 0; id < calls.size(); ++id) {
      if (!listed_.insert(calls[id].module).second) continue;
      for (const BufferField field : bufferFields) plan_.buffers.push_back(planField(id, field));
      plan_.isForCpuOnly = plan_.isForCpuOnly || sharesInputOfConvolution(calls[id]);
      if (calls[id].routing == Routing::Opaque) listInside(calls[id].module);
    }
    return std::move(plan_);
  }

private:
  bool sharesInputOfConvolution(const FlowCall& call) const {
    return inventory_.modules()[call.module].info->is(Trait::Convolution) &&
           verdicts_.of(call.input).hold == Hold::None;
  }

  PlannedBuffer blank(NodeId module, BufferField field) const {
    PlannedBuffer buffer;
    buffer.module = module;
    buffer.field = field;
    buffer.marked = inventory_.graph().field(module, markOf(field)).isTrue();
    return buffer;
  }

  PlannedBuffer planField(CallId id, BufferField field) const {
    const std::vector<FlowCall>& calls = verdicts_.flow().calls;
    const Module& module = inventory_.modules()[calls[id].module];
    const FlowField& flow = fieldOf(calls[id], field);
    PlannedBuffer buffer = blank(module.node, field);
    buffer.isView = flow.own == noFlow;
    if (!buffer.isView && inventory_.graph().field(module.node, nameOf(field)).isNil()) {
      buffer.sharing = Sharing::Unused;
      buffer.reason = "the module has none";
      return buffer;
    }
    const Holding& verdict = verdicts_.of(flow.value);
    buffer.sharing = verdict.sharing();
    buffer.reason = verdicts_.explain(verdict);
    if (verdict.by != noCallId)
      buffer.because = inventory_.modules()[calls[verdict.by].module].node;
    // A recurrent module inside a step is not cloned with it: its own step is planned apart.
    if (!buffer.isView && !keepsClones(*module.info)) buffer.bytes = measure_.bytes(id, field);
    return buffer;
  }

  /// Nothing is known of how an opaque module runs its children.
  void listInside(ModuleIndex opaque) {
    const std::vector<Module>& modules = inventory_.modules();
    if (keepsClones(*modules[opaque].info) || modules[opaque].end == opaque + 1) return;
    const std::string reason =
        fmt::format("inside {} at {}, whose inner workings Wick does not follow",
                    printable(inventory_.graph().className(modules[opaque].node)),
                    displayPath(inventory_.pathOf(modules[opaque].node)));
    for (ModuleIndex index = opaque + 1; index < modules[opaque].end;) {
      if (called_.contains(index) || keepsClones(*modules[index].info)) {
        index = modules[index].end;
        continue;
      }
      for (const BufferField field : bufferFields) {
        PlannedBuffer buffer = blank(modules[index].node, field);
        buffer.sharing = Sharing::NotUnderstood;
        buffer.because = modules[opaque].node;
        buffer.reason = reason;
        plan_.buffers.push_back(std::move(buffer));
      }
      ++index;
    }
  }

  const Inventory& inventory_;
  StepVerdicts verdicts_;
  Measure measure_;
  std::unordered_set<ModuleIndex> called_;
  std::unordered_set<ModuleIndex> listed_;
  StepPlan plan_;
};

uint64_t sumBytes(const StepPlan& plan, bool shareableOnly) {
  int64_t sum = 0;
  for (const PlannedBuffer& buffer : plan.buffers) {
    if (!shareableOnly || buffer.isShareable()) {
      sum = checkedAdd(sum, static_cast<int64_t>(buffer.bytes));
    }
  }
  return sum;
}

}  // namespace

std::string_view nameOf(BufferField field) {
  return field == BufferField::Output ? "output" : "gradInput";
}

std::string_view markOf(BufferField field) {
  return field == BufferField::Output ? "outputSharedIdx" : "gradInputSharedIdx";
}

std::string_view nameOf(Sharing sharing) {
  constexpr std::string_view names[]{"shareable", "read-by-backward", "visible-outside",
                                     "not-understood", "unused"};
  return names[static_cast<size_t>(sharing)];
}

size_t StepPlan::countBuffers() const {
  return std::ranges::count_if(buffers, &PlannedBuffer::ownsMemory);
}

size_t StepPlan::countShareable() const {
  return std::ranges::count_if(buffers, [](const PlannedBuffer& buffer) {
    return buffer.ownsMemory() && buffer.isShareable();
  });
}

uint64_t StepPlan::totalBytes() const {
  return sumBytes(*this, false);
}

uint64_t StepPlan::shareableBytes() const {
  return sumBytes(*this, true);
}

uint64_t SharingPlan::bytesBefore(int64_t stepCount) const {
  int64_t sum = 0;
  for (const StepPlan& step : steps) sum = checkedAdd(sum, static_cast<int64_t>(step.totalBytes()));
  return checkedMultiply(sum, stepCount);
}

uint64_t SharingPlan::bytesAfter(int64_t stepCount) const {
  uint64_t bytes = bytesBefore(stepCount);
  for (const StepPlan& step : steps) {
    bytes -= step.shareableBytes() * std::max<int64_t>(stepCount - 1, 0);
  }
  return bytes;
}

std::vector<std::string> SharingPlan::caveats() const {
  if (std::ranges::none_of(steps, &StepPlan::isForCpuOnly)) return {};
  return {
      "Sharing between clones is planned for the CPU. On a GPU a convolution's backward pass "
      "reads its input, so convert the model to cuda first if it is to train there."};
}

std::vector<ModuleIndex> stepModules(const Inventory& inventory,
                                     const std::vector<ModuleIndex>& models) {
  const std::vector<Module>& modules = inventory.modules();
  std::vector<ModuleIndex> steps;
  std::unordered_set<ModuleIndex> seen;
  for (const ModuleIndex root : models) {
    const size_t before = steps.size();
    for (ModuleIndex index = root; index < modules[root].end; ++index) {
      if (modules[index].inClone && !modules[root].inClone) continue;
      const ModuleIndex step = stepOf(inventory, modules[index]);
      if (step != noModule && seen.insert(step).second) steps.push_back(step);
    }
    if (steps.size() == before && seen.insert(root).second) steps.push_back(root);
  }
  return steps;
}

SharingPlan planSteps(const Inventory& inventory, const std::vector<ModuleIndex>& steps,
                      const CallShapes& shapes, const Progress& progress) {
  SharingPlan plan;
  FlowBudget budget(inventory);
  for (const ModuleIndex step : steps) {
    progress.report("Planning", plan.steps.size(), steps.size());
    plan.steps.push_back(StepPlanner(inventory, step, shapes).plan());
    if (!budget.spend(plan.steps.back().buffers.size() / bufferFields.size())) {
      throw LimitError("too many step modules run the same modules for a plan to be made");
    }
  }
  return plan;
}

}  // namespace wick
