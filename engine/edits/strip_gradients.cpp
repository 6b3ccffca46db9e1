#include <fmt/format.h>

#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/edits/steps.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// A checkpoint may also hold the flat gradient of getParameters(), which keeps all the bytes.
void noteOtherHolders(Editor& editor, const std::set<NodeId>& storages) {
  const Inventory& inventory = editor.inventory();
  for (const NodeId storage : storages) {
    for (const ViewIndex index : inventory.viewsOf(storage)) {
      const View& view = inventory.views()[index];
      if (view.role != Role::Other) continue;
      editor.note(fmt::format("{} still holds the bytes of gradients; drop it to free them.",
                              displayPath(inventory.pathOf(view.slot))));
      return;
    }
  }
}

}  // namespace

void stripGradients(Editor& editor, const Edit&) {
  const Graph& graph = editor.before();
  EmptyTensors empties(editor);
  std::set<NodeId> storages;
  size_t count = 0;
  std::map<const ClassInfo*, size_t> kept;
  for (const Module& module : editor.modules()) {
    if (!module.info->flatGradients.empty()) {
      editor.setField(module.node, module.info->flatGradients, {});
    }
    for (const auto& [field, kind] : module.info->fields) {
      if (kind != FieldKind::Gradient) continue;
      const Value gradient = graph.field(module.node, field);
      if (!empties.holdsData(gradient)) continue;
      const bool isNeeded = field == module.info->workingGradient;
      if (!module.inClone) ++(isNeeded ? kept[module.info] : count);
      if (isNeeded) continue;
      // Empty, not nil: a nil gradient marks a frozen layer.
      editor.setField(module.node, field, empties.standInFor(gradient));
      const Tensor* tensor = graph.tensor(gradient.id());
      if (tensor && tensor->storage != noNode) storages.insert(tensor->storage);
    }
  }
  if (count > 0) editor.note(fmt::format("Stripped {}.", plural(count, "gradient")));
  for (const auto& [info, modules] : kept) {
    editor.note(fmt::format("Kept the {} of {}, which cannot run without it.",
                            info->workingGradient,
                            plural(modules, fmt::format("{} module", info->name))));
  }
  noteOtherHolders(editor, storages);
}

}  // namespace wick
