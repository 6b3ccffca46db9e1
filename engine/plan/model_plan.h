#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/plan/inference.h"
#include "engine/plan/plan.h"
#include "engine/run/input.h"

namespace wick {

/// Both ways to share the buffers of one model, with sizes.
struct ModelPlan {
  NodeId model = noNode;
  /// It is recurrent, has clones, or gives back some of what it takes as a cell does its state.
  bool hasTimeSteps = false;
  SharingPlan clones;
  InferencePlan inference;
  /// By step module, where its sizes are traced: the input of the module that was traced.
  std::map<NodeId, InputShape> inputs;
  /// Why sizes are missing, and the caveats of the plan. Printable sentences.
  std::vector<std::string> notes;
};

/// Plans the module that the settings name, or else every model that is no clone. Sizes are for the
/// settings' input, which may be that of the model or of its only step module; without one, they
/// are those of the cached buffers or of an inferred input. Throws RequestError if there is no
/// model, if an input is given for several, or if it does not fit.
std::vector<ModelPlan> planModels(const Inventory& inventory, const RunSettings& settings,
                                  const Progress& progress = {});

}  // namespace wick
