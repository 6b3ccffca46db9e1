#include <fmt/format.h>

#include <map>

#include "engine/base/text.h"
#include "engine/edits/steps.h"
#include "engine/model/clones.h"
#include "engine/plan/inference.h"
#include "engine/plan/plan.h"
#include "engine/plan/tracing.h"

namespace wick {
namespace {

/// The outermost modules in scope, without criteria and clones.
std::vector<ModuleIndex> modelsInScope(const Editor& editor) {
  const std::vector<Module>& modules = editor.inventory().modules();
  std::vector<ModuleIndex> models;
  for (ModuleIndex index = 0; index < modules.size();) {
    const Module& module = modules[index];
    const bool inScope = editor.scope().holds(module.node);
    if (inScope && !module.info->isCriterion) models.push_back(index);
    index = inScope ? module.end : index + 1;
  }
  return withoutClones(editor.inventory(), std::move(models));
}

/// A module that several steps run may be marked only if all of them allow it.
std::map<std::pair<NodeId, BufferField>, bool> marksOf(const SharingPlan& plan) {
  std::map<std::pair<NodeId, BufferField>, bool> marks;
  for (const StepPlan& step : plan.steps) {
    for (const PlannedBuffer& buffer : step.buffers) {
      bool& mark = marks.try_emplace({buffer.module, buffer.field}, true).first->second;
      mark = mark && buffer.isShareable() && !buffer.isView;
    }
  }
  return marks;
}

}  // namespace

void shareBetweenClones(Editor& editor, const Edit& edit) {
  // OpenNMT numbers its own marks from 1 whenever it starts to train, and leaves the others. Two
  // buffers with one number would become one buffer.
  constexpr double firstMark = 1'000'001;
  // Clones that exist share by the old marks, so they must be made again.
  clearState(editor, edit);
  editor.refresh();
  const Inventory& inventory = editor.inventory();
  const SharingPlan plan =
      planSteps(inventory, stepModules(inventory, modelsInScope(editor)), {}, editor.progress());
  size_t marked = 0;
  size_t withdrawn = 0;
  for (const auto& [place, mark] : marksOf(plan)) {
    const auto& [module, field] = place;
    if (!mark && editor.before().field(module, markOf(field)).isTrue()) ++withdrawn;
    editor.setField(module, markOf(field),
                    mark ? Value::number(firstMark + static_cast<double>(marked++)) : Value());
  }
  editor.note(marked == 0 ? "No buffer may be shared between clones."
                          : fmt::format("Marked {} to be shared between clones, in outputSharedIdx "
                                        "and gradInputSharedIdx.",
                                        plural(marked, "buffer")));
  for (std::string& caveat : plan.caveats()) editor.note(std::move(caveat));
  if (withdrawn > 0) {
    editor.note(fmt::format("Removed {} on buffers that must stay private or that own no memory.",
                            plural(withdrawn, "mark")));
  }
}

void shareForInference(Editor& editor, const Edit& edit) {
  // Before clearing, while the cached buffers still tell the sizes.
  CallShapes shapes;
  for (const ModuleIndex model : modelsInScope(editor)) {
    if (const auto input = guessInput(editor.inventory(), model, editor.progress())) {
      shapes.merge(traceShapes(editor.inventory(), model, input->types, editor.progress()).calls);
    }
  }
  shapes.merge(cachedShapes(editor.original(), editor.inventory().modules()));
  clearState(editor, edit);
  editor.refresh();
  const InferencePlan plan =
      planInference(editor.inventory(), modelsInScope(editor), shapes, editor.progress());
  if (plan.pools.empty()) {
    editor.note("No buffers can be shared for inference.");
    return;
  }
  for (const BufferPool& pool : plan.pools) {
    // Torch7 grows the storage when the first of its tensors is resized.
    const NodeId storage = editor.change().add(Storage{.type = pool.type, .data = zeroBytes()});
    for (const BufferPlace& place : pool.places) {
      const NodeId tensor = editor.change().add(Tensor{.type = pool.type, .storage = storage});
      editor.setField(place.module, place.field, Value::node(tensor));
    }
    // optnet's mark, so that it and Wick know the model for what it is.
    editor.setField(pool.model, "__memoryOptimized", editor.graph().string("inference"));
  }
  editor.note(fmt::format(
      "{} now share {}. The result is for inference only: a backward pass would give wrong "
      "gradients, and only the model's own output is valid after a forward pass.",
      plural(plan.bufferCount(), "buffer"), plural(plan.pools.size(), "storage")));
}

}  // namespace wick
