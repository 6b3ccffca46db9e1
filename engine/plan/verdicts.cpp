#include "engine/plan/verdicts.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// The rnn package runs updateGradInput for all steps before accGradParameters for any.
/// OpenNMT and hand-written loops call `backward` step by step.
bool accumulatesAfterAllSteps(const Inventory& inventory, ModuleIndex step) {
  const ModuleIndex parent = inventory.modules()[step].parent;
  return parent != noModule && inventory.modules()[parent].info->is(Trait::ClonesItsStep);
}

}  // namespace

Sharing Holding::sharing() const {
  switch (hold) {
    case Hold::None:
      return Sharing::Shareable;
    case Hold::Repeated:
    case Hold::OpaqueOwner:
      return Sharing::NotUnderstood;
    case Hold::Visible:
      return Sharing::VisibleOutside;
    default:
      return Sharing::ReadByBackward;
  }
}

StepVerdicts::StepVerdicts(const Inventory& inventory, ModuleIndex step)
    : inventory_(inventory), flow_(forwardFlow(inventory, step)) {
  addBackwardFlow(inventory, flow_);
  verdicts_.resize(flow_.values.size());

  const FlowCall& whole = flow_.calls.front();
  for (const FlowId value :
       {whole.input, whole.output.value, whole.gradOutput, whole.gradInput.value}) {
    hold(value, {Hold::Visible});
  }
  const bool accumulatesLater = accumulatesAfterAllSteps(inventory, step);
  for (CallId id = 0; id < flow_.calls.size(); ++id) holdWhatIsRead(id, accumulatesLater);

  // Down from each value to its memory, then up from the memory to all else that refers to it.
  for (size_t value = flow_.values.size(); value-- > 0;) {
    for (const FlowId part : flow_.values[value].parts) hold(part, verdicts_[value]);
  }
  for (FlowId value = 0; value < flow_.values.size(); ++value) {
    for (const FlowId part : flow_.values[value].parts) hold(value, verdicts_[part]);
  }
}

void StepVerdicts::hold(FlowId value, Holding verdict) {
  if (value != noFlow && verdict.hold > verdicts_[value].hold) verdicts_[value] = verdict;
}

void StepVerdicts::holdWhatIsRead(CallId id, bool accumulatesLater) {
  const FlowCall& call = flow_.calls[id];
  const ClassInfo& info = *inventory_.modules()[call.module].info;
  if (call.repeated) {
    hold(call.output.own, {Hold::Repeated, id});
    hold(call.gradInput.own, {Hold::Repeated, id});
  }
  if (call.routing == Routing::Opaque) {
    hold(call.output.value, {Hold::AssumedRead, id});
    hold(call.gradInput.own, {Hold::OpaqueOwner, id});
    if (accumulatesLater) hold(call.gradOutput, {Hold::AssumedRead, id});
    return;
  }
  if (!call.children.empty()) return;
  const Reads reads =
      backwardReadsOf(inventory_.graph(), inventory_.modules()[call.module].node, info);
  if (reads == Reads::Input || reads == Reads::Both) hold(call.input, {Hold::Read, id});
  if (reads == Reads::Output || reads == Reads::Both) hold(call.output.value, {Hold::Read, id});
  if (accumulatesLater && !info.parameters.empty()) {
    hold(call.gradOutput, {Hold::ReadAfterSteps, id});
  }
}

std::string StepVerdicts::explain(const Holding& verdict, CallId subject) const {
  if (verdict.hold == Hold::None) return "not needed after its own step";
  if (verdict.hold == Hold::Visible) return "visible outside the clone";
  if (verdict.hold == Hold::Read && verdict.by == subject) return "read by its own backward pass";
  const Module& module = inventory_.modules()[flow_.calls[verdict.by].module];
  const std::string who =
      fmt::format("{} at {}", printable(inventory_.graph().className(module.node)),
                  displayPath(inventory_.pathOf(module.node)));
  const std::string_view doubt =
      module.info->known ? "whose inner workings Wick does not follow" : "an unknown class";
  switch (verdict.hold) {
    case Hold::Repeated:
      return fmt::format("written more than once in a step by {}", who);
    case Hold::OpaqueOwner:
      return fmt::format("kept by {}, {}", who, doubt);
    case Hold::AssumedRead:
      return fmt::format("taken to be read by the backward pass of {}, {}", who, doubt);
    case Hold::ReadAfterSteps:
      return fmt::format(
          "read by the backward pass of {}, whose accGradParameters runs after "
          "every step's updateGradInput",
          who);
    default:
      return fmt::format("read by the backward pass of {}", who);
  }
}

}  // namespace wick
