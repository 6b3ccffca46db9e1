#include "engine/plan/model_plan.h"

#include <algorithm>

#include "engine/model/clone_map.h"
#include "engine/plan/tracing.h"

namespace wick {
namespace {

class ModelPlanner {
public:
  ModelPlanner(const Inventory& inventory, ModuleIndex model, const Progress& progress)
      : inventory_(inventory),
        progress_(progress),
        model_(model),
        steps_(stepModules(inventory, {model})) {
    plan_.model = nodeOf(model);
  }

  ModelPlan planFor(const InputShape& input) && {
    TracedShapes traced = traceShapes(inventory_, model_, input.types, progress_);
    if (!traced.error.empty() && steps_.size() == 1 && steps_[0] != model_) {
      TracedShapes ofStep = traceShapes(inventory_, steps_[0], input.types, progress_);
      if (ofStep.error.empty() || !traced.misfits) traced = std::move(ofStep);
    }
    if (traced.misfits) throw RequestError("the input does not fit: " + traced.error);
    if (!traced.error.empty()) plan_.notes.push_back("Cannot trace " + traced.error + ".");
    shapes_ = std::move(traced.calls);
    for (const ModuleIndex step : steps_) {
      if (shapes_.contains(nodeOf(step))) plan_.inputs[nodeOf(step)] = input;
    }
    return finish();
  }

  ModelPlan planAsSaved() && {
    const SharingPlan unsized = planSteps(inventory_, steps_, {}, progress_);
    // optnet leaves each buffer with the size of its pool.
    const bool cacheIsPooled = inventory_.graph().field(plan_.model, "__memoryOptimized").isTrue();
    for (size_t i = 0; i < steps_.size(); ++i) {
      const std::optional<InputShape> input = guessInput(inventory_, steps_[i], progress_);
      const bool cacheIsBetter = unsized.steps[i].sizes == SizeSource::Cached && !cacheIsPooled &&
                                 input && input->origin == InputShape::Origin::Search;
      if (!input || cacheIsBetter) continue;
      shapes_.merge(traceShapes(inventory_, steps_[i], input->types, progress_).calls);
      plan_.inputs[nodeOf(steps_[i])] = *input;
    }
    return finish();
  }

private:
  NodeId nodeOf(ModuleIndex module) const { return inventory_.modules()[module].node; }

  bool hasTimeSteps() const {
    if (steps_ != std::vector{model_} || CloneMap(inventory_).withCopies(plan_.model).size() > 1)
      return true;
    const auto call = shapes_.find(plan_.model);
    // Without shapes, an nngraph with several inputs is taken for a cell.
    if (call == shapes_.end())
      return inventory_.graph().field(plan_.model, "nInputs").toNumber() > 1;
    const auto& [inputs, outputs] = call->second;
    return inputs.size() > 1 && std::ranges::find_first_of(inputs, outputs) != inputs.end();
  }

  ModelPlan finish() {
    plan_.hasTimeSteps = hasTimeSteps();
    plan_.clones = planSteps(inventory_, steps_, shapes_, progress_);
    for (std::string& caveat : plan_.clones.caveats()) plan_.notes.push_back(std::move(caveat));
    plan_.inference = planInference(inventory_, {model_}, shapes_, progress_);
    return std::move(plan_);
  }

  const Inventory& inventory_;
  const Progress& progress_;
  ModuleIndex model_;
  std::vector<ModuleIndex> steps_;
  CallShapes shapes_;
  ModelPlan plan_;
};

}  // namespace

std::vector<ModelPlan> planModels(const Inventory& inventory, const RunSettings& settings,
                                  const Progress& progress) {
  const bool hasInput = settings.input || settings.shape;
  std::vector<ModuleIndex> models = withoutClones(inventory, inventory.models());
  if (settings.module || models.empty() || (hasInput && models.size() > 1)) {
    models = {inventory.chooseModule(settings.module)};
  }
  std::vector<ModelPlan> plans;
  plans.reserve(models.size());
  for (const ModuleIndex model : models) {
    ModelPlanner planner(inventory, model, progress);
    plans.push_back(hasInput ? std::move(planner).planFor(chooseInput(inventory, model, settings))
                             : std::move(planner).planAsSaved());
  }
  return plans;
}

}  // namespace wick
