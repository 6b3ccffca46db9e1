#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/edits/deliberate/surgery.h"
#include "engine/edits/steps.h"

namespace wick {
namespace {

/// In evaluation a recurrent module keeps the last step's result where the next step writes its
/// own. So the copy that a dropout makes there must stay, unless a layer with weights comes next.
bool shieldsLastStep(const Seating& seating, ModuleIndex dropout) {
  const std::optional<Seat> seat = seating.homeOf(dropout);
  if (!seat || seating.feedbackAround(dropout) == noModule) return false;
  const Composition& parts = seating.partsOf(seat->container);
  if (parts.routing != Routing::Sequential || seat->position + 1 == parts.children.size())
    return true;
  const std::span<const View> next =
      seating.inventory().viewsIn(parts.children[seat->position + 1]);
  return std::ranges::count(next, Role::Parameter, &View::role) == 0;
}

}  // namespace

void removeDropout(Editor& editor, const Edit&) {
  const Graph& graph = editor.before();
  const auto isDropout = [&](const Module& module) {
    return module.info->is(Trait::DropsValues) ||
           (module.info->is(Trait::PacksParameters) &&
            graph.field(module.node, "dropout").toNumber() > 0);
  };
  std::vector<Module> dropouts = editor.modules();
  std::erase_if(dropouts, std::not_fn(isDropout));
  if (dropouts.empty()) return;

  Surgery surgery(editor);
  const Inventory& inventory = surgery.inventory();
  const std::vector<bool> inClone = markClones(inventory, findCloneSets(inventory));
  std::set<ModuleIndex> chosen;
  for (const Module& module : dropouts) {
    const ModuleIndex index = inventory.moduleAt(module.node);
    if (!module.info->is(Trait::DropsValues)) {
      editor.leave(module, "its dropout is no layer, but the setting `dropout`");
    } else if (graph.field(module.node, "stochastic_inference").isTrue()) {
      editor.leave(module, "it drops values in evaluation too");
    } else if (!chosen.contains(index)) {
      for (const ModuleIndex copy : surgery.clones().withCopiesOfModule(index)) chosen.insert(copy);
    }
  }
  std::vector<ModuleIndex> neutral;
  size_t count = 0;
  size_t scaled = 0;
  for (const ModuleIndex index : chosen) {
    const Module& module = inventory.modules()[index];
    const double p = graph.field(module.node, "p").toNumber().value_or(0);
    const bool scales =
        p != 0 && (module.info->is(Trait::ScalesAlways) ||
                   (module.info->is(Trait::Dropout) && !graph.field(module.node, "v2").isTrue()));
    if (scales || shieldsLastStep(surgery.seating(), index)) {
      surgery.stockLike(index).becomeScale(scales ? 1 - p : 1);
    } else {
      neutral.push_back(index);
    }
    count += inClone[index] ? 0 : 1;
    scaled += scales && !inClone[index] ? 1 : 0;
  }
  if (chosen.empty()) return;
  surgery.neutralize(neutral);
  editor.note(fmt::format(
      "Removed {}. The model computes the same in evaluation, and would train without dropout.",
      plural(count, "dropout layer")));
  if (scaled > 0)
    editor.note(fmt::format("Kept the scaling of {} as an nn.MulConstant.", formatCount(scaled)));
  surgery.checkBreaches("remove dropout");
  surgery.finish();
}

}  // namespace wick
