#pragma once

#include <string>
#include <vector>

#include "engine/model/dataflow/dataflow.h"
#include "engine/plan/plan.h"

namespace wick {

/// Why memory must outlast its time step. Of several reasons, the last in this order is given.
enum class Hold : uint8_t {
  None,
  Repeated,        ///< its module runs more than once in a step
  OpaqueOwner,     ///< it is the gradInput of an opaque module
  AssumedRead,     ///< an opaque module gets or gives it
  ReadAfterSteps,  ///< accGradParameters reads it once updateGradInput has run for every step
  Read,
  Visible,
};

struct Holding {
  Hold hold = Hold::None;
  /// The call that holds it. noCallId for None and Visible.
  CallId by = noCallId;

  Sharing sharing() const;
};

/// Both passes of one step module, and what holds each of their values.
class StepVerdicts {
public:
  StepVerdicts(const Inventory& inventory, ModuleIndex step);

  const Dataflow& flow() const { return flow_; }
  /// The strongest hold on any memory that the value refers to.
  const Holding& of(FlowId value) const { return verdicts_[value]; }
  /// "read by the backward pass of nn.Sigmoid at modules[3]". Where `subject` is the call that
  /// reads, "read by its own backward pass".
  std::string explain(const Holding& verdict, CallId subject = noCallId) const;

private:
  void hold(FlowId value, Holding verdict);
  void holdWhatIsRead(CallId id, bool accumulatesLater);

  const Inventory& inventory_;
  Dataflow flow_;
  std::vector<Holding> verdicts_;
};

inline const FlowField& fieldOf(const FlowCall& call, BufferField field) {
  return field == BufferField::Output ? call.output : call.gradInput;
}

}  // namespace wick
