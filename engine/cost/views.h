#pragma once

#include "engine/layers/trace.h"
#include "engine/model/inventory.h"

// Which values of a traced pass are views of others in Torch7.

namespace wick {

struct CallLayout {
  bool isInputStrided = false;
  bool isGradientStrided = false;
  /// False for a helper that runs on constants alone.
  bool goesBackward = true;
};

struct Views {
  /// By call.
  std::vector<CallLayout> calls;
  /// The elements of the model's input, and of its gradOutput, that some module keeps alive.
  int64_t input = 0;
  int64_t inputInTraining = 0;
  int64_t gradOutput = 0;
};

Views followViews(const Inventory& inventory, const layers::Trace& trace);

/// The catalog's rules, with those for an `output` and a `gradInput` that the module writes itself.
std::vector<BufferRule> rulesOf(const Graph& graph, NodeId module, const ClassInfo& info);

}  // namespace wick
