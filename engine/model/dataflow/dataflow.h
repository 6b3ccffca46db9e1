#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/model/dataflow/router.h"
#include "engine/model/dataflow/routing.h"
#include "engine/model/inventory.h"

// Where the tensors of one forward and one backward pass lie in memory, worked out from a model's
// structure alone. In doubt a value is taken to view more, never less.

namespace wick {

using CallId = uint32_t;
inline constexpr FlowId noFlow = UINT32_MAX;
inline constexpr CallId noCallId = UINT32_MAX;

/// A tensor or a table of them. One without parts is memory; the others only refer to memory.
struct FlowValue {
  enum class Kind : uint8_t { Tensor, Table, Either };

  Kind kind = Kind::Either;
  /// A table's items, or else what the value may view. All have lower ids.
  std::vector<FlowId> parts;
  /// Set where the class that made the value says so. Otherwise it is laid out as its parts are.
  std::optional<bool> isStrided;
};

/// What one field of a module holds after a pass.
struct FlowField {
  /// noFlow if the pass does not reach the module.
  FlowId value = noFlow;
  /// The memory that the module itself allocates for it, or noFlow.
  FlowId own = noFlow;
};

/// One run of a module.
struct FlowCall {
  ModuleIndex module = noModule;
  CallId parent = noCallId;
  Routing routing = Routing::Opaque;
  std::vector<CallId> children;
  /// For Routing::Graph. The nodes with a module are the children, in order.
  std::vector<WiredNode> wiring;
  /// The module, or one around it, runs more than once in a pass. Later runs are opaque.
  bool repeated = false;
  /// When its forward pass starts and ends, on a clock that ticks at each such event.
  uint32_t begin = 0;
  uint32_t end = 0;
  /// Likewise its backward pass, on the same clock.
  uint32_t backwardBegin = 0;
  uint32_t backwardEnd = 0;

  FlowId input = noFlow;
  FlowField output;
  FlowId gradOutput = noFlow;
  FlowField gradInput;
};

struct Dataflow {
  /// In the order in which they begin. The first is the model's.
  std::vector<FlowCall> calls;
  std::vector<FlowValue> values;
  /// The gradients that an nngraph adds up, each with the time at which it does.
  std::vector<std::pair<FlowId, uint32_t>> summed;

  FlowId add(FlowValue::Kind kind, std::vector<FlowId> parts = {});
  /// A view of `whole`, with a layout of its own.
  FlowId addView(FlowValue::Kind kind, FlowId whole, std::optional<bool> isStrided);
  /// Item `index` of a table, from 0. Where the items are not known apart, all of them.
  FlowId item(FlowId table, size_t index) const;
};

/// The forward pass of a module, in time linear in the modules that it runs.
Dataflow forwardFlow(const Inventory& inventory, ModuleIndex module);

/// Adds the backward pass.
void addBackwardFlow(const Inventory& inventory, Dataflow& flow);

/// Both passes of each model, and of each module that only a container that is not understood runs.
/// Clones are left out. Returns false if the file was too entangled to visit them all.
bool forEachFlow(const Inventory& inventory, const std::function<void(const Dataflow&)>& visit);

/// Keeps work over many flows linear in the size of the file, even if all run the same modules.
class FlowBudget {
public:
  explicit FlowBudget(const Inventory& inventory)
      : left_(8 * std::ssize(inventory.modules()) + 10'000) {}

  /// False once too many calls have been followed.
  bool spend(size_t calls) { return (left_ -= static_cast<int64_t>(calls)) >= 0; }

private:
  int64_t left_;
};

}  // namespace wick
