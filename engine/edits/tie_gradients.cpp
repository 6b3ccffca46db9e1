#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/edits/gradients.h"
#include "engine/edits/steps.h"

namespace wick {

void tieGradients(Editor& editor, const Edit&) {
  const Inventory& inventory = editor.inventory();
  std::vector<ParameterUse> uses = parameterUses(inventory);
  std::erase_if(
      uses, [](const ParameterUse& use) { return use.state != ParameterUse::Gradient::Present; });
  std::set<NodeId> storages;
  size_t count = 0;
  for (const ParameterUse& use : usesWithUntiedGradients(inventory, uses)) {
    if (!editor.scope().holds(inventory.modules()[use.module].node)) continue;
    storages.insert(editor.before().tensor(use.parameter)->storage);
    ++count;
  }
  mirrorParameters(editor, uses, storages);
  if (count == 0) return;
  editor.note(fmt::format("Tied the gradients of {}.", plural(count, "parameter")));
  editor.note(
      "That suits getParameters() and optim. updateParameters() would now apply the summed "
      "gradient once for each use of a parameter.");
}

}  // namespace wick
