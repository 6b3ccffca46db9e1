#include "gui/views/common/chosen_model.h"

#include <algorithm>

#include "engine/run/probe.h"

namespace wick::gui {

NodeId modelFor(const Inventory& inventory, const Item& selected, NodeId previous) {
  const std::vector<ModuleIndex> models = inventory.models();
  const ModuleIndex kept = moduleOf(inventory, {Item::Kind::Module, previous});
  for (const ModuleIndex module : {moduleOf(inventory, selected), kept}) {
    if (module == noModule) continue;
    const ModuleIndex model = inventory.modelAround(module);
    if (std::ranges::count(models, model) > 0) return inventory.modules()[model].node;
  }
  return models.empty() ? noNode : inventory.modules()[models.front()].node;
}

}  // namespace wick::gui
