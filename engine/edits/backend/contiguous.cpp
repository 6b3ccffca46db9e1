#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/edits/backend/conversion.h"
#include "engine/findings/breaches/breaches.h"

namespace wick {

void insertContiguous(Editor& editor, const std::unordered_set<NodeId>& converted) {
  const Inventory& inventory = editor.inventory();
  std::map<ModuleIndex, std::set<Breach::Kind>> needs;
  for (const Breach& breach : findLayoutBreaches(inventory)) {
    if (breach.kind != Breach::Kind::TableInput &&
        converted.contains(inventory.modules()[breach.module].node))
      needs[breach.module].insert(breach.kind);
  }
  if (needs.empty()) return;

  // A Sequential in the module's own place leaves every other module at its position.
  BackendPass pass{.editor = editor, .target = LayerBackend::Cudnn};
  std::map<ModuleIndex, NodeId> wrappers;
  for (const auto& [index, kinds] : needs) {
    Conversion module(pass, inventory.modules()[index], "");
    std::vector<NodeId> chain{module.node()};
    if (kinds.contains(Breach::Kind::StridedInput))
      chain.insert(chain.begin(), module.addModule("nn.Contiguous"));
    if (kinds.contains(Breach::Kind::StridedGradient))
      chain.push_back(module.addModule("nn.Contiguous"));
    wrappers[index] = module.addSequential(chain);
  }
  for (ModuleIndex holder = 0; holder < inventory.modules().size(); ++holder) {
    for (const NodeId data : graphNodeData(inventory.graph(), inventory.modules()[holder].node)) {
      const auto wrapper =
          wrappers.find(inventory.moduleAt(inventory.graph().field(data, "module").id()));
      if (wrapper != wrappers.end()) editor.setField(data, "module", Value::node(wrapper->second));
    }
    for (const Mention& mention : inventory.mentionsIn(holder)) {
      const auto wrapper = wrappers.find(mention.module);
      if (wrapper != wrappers.end() && mention.kind == Mention::Kind::Child)
        editor.setSlot(mention.slot, Value::node(wrapper->second));
    }
  }
  editor.note(fmt::format("Put an nn.Contiguous beside {}, which cudnn would refuse otherwise.",
                          plural(needs.size(), "module")));
}

}  // namespace wick
