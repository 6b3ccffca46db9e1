// The edits that change a storage for all its views at once: its device tag, and its type.

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"

namespace wick::python {
namespace {

size_t countInScope(const Editor& editor, NodeId storage) {
  const Inventory& inventory = editor.inventory();
  return std::ranges::count_if(inventory.viewsOf(storage), [&](ViewIndex index) {
    return editor.scope().holds(inventory.views()[index]);
  });
}

/// The scales of a quantized tensor or module, what such a module packs into one entry of its
/// state_dict, and a storage that some call reads in its own way.
bool hasFixedType(const Inventory& inventory, const View& view) {
  const Graph& graph = inventory.graph();
  const Tensor* tensor = graph.tensor(view.node);
  if (!tensor || graph.storage(view.storage)->isUntyped) return true;
  const std::string_view key = keyOf(graph, view.slot).text();
  const bool isScale = tensor->marks.isScalar && !tensor->marks.isParameter &&
                       (key == "scale" || key.ends_with(".scale"));
  const std::string_view holder =
      keyOf(graph, view.slot.holder == noNode ? view.slot : inventory.placeOf(view.slot.holder))
          .text();
  return isScale || key.starts_with("q_per_channel_") || holder.ends_with("_packed_params");
}

}  // namespace

bool mustStayExact(const Inventory& inventory, const View& view) {
  const Tensor* tensor = inventory.graph().tensor(view.node);
  if (view.role == Role::Parameter || !tensor || tensor->marks.isParameter) return false;
  return namesCount(keyOf(inventory.graph(), view.slot).text()) ||
         (tensor->marks.isScalar && view.role == Role::Other);
}

void tagForCpu(Editor& editor, const Edit&) {
  size_t count = 0;
  for (const NodeId storage : editor.inventory().storages()) {
    if (!isOnDevice(*editor.before().storage(storage)) || countInScope(editor, storage) == 0)
      continue;
    editor.change().edit<Storage>(storage).location = editor.before().string("cpu");
    ++count;
  }
  if (count > 0) editor.note(fmt::format("Tagged {} for the CPU.", plural(count, "storage")));
}

void castType(Editor& editor, const Edit& edit) {
  const Inventory& inventory = editor.inventory();
  const Scalar target = edit.type.scalar;
  size_t cast = 0;
  std::vector<ViewIndex> exact;
  std::vector<ViewIndex> shared;
  for (const NodeId id : inventory.storages()) {
    const Storage& old = *editor.before().storage(id);
    const std::span<const ViewIndex> views = inventory.viewsOf(id);
    const size_t inScope = countInScope(editor, id);
    if (!isCastable(old.type.scalar) || old.type.scalar == target || inScope == 0) continue;
    const auto stays = [&](ViewIndex index) {
      return mustStayExact(inventory, inventory.views()[index]) ||
             hasFixedType(inventory, inventory.views()[index]);
    };
    if (inScope < views.size() || std::ranges::any_of(views, stays)) {
      (inScope < views.size() ? shared : exact).push_back(views[0]);
      continue;
    }
    Graph& graph = editor.change();
    Storage& storage = graph.edit<Storage>(id);
    // PyTorch rounds a double to 16 bits by way of float.
    const Scalar between =
        widthOf(target) == 2 && old.type.scalar == Scalar::Double ? Scalar::Float : old.type.scalar;
    storage.data = castBytes(castBytes(old.data, old.type.scalar, between), between, target);
    storage.type.scalar = target;
    for (const ViewIndex index : views)
      graph.edit<Tensor>(inventory.views()[index].node).type.scalar = target;
    ++cast;
  }
  if (cast > 0)
    editor.note(fmt::format("Cast {} to {}.", plural(cast, "storage"), dtypeOf(target)));
  const auto noteLeft = [&](const std::vector<ViewIndex>& left, std::string_view why) {
    if (left.empty()) return;
    editor.note(fmt::format("Left {} as {}, such as that of {}: {}.",
                            plural(left.size(), "storage"), left.size() == 1 ? "it is" : "they are",
                            displayPath(inventory.pathOf(inventory.views()[left[0]].slot)), why));
  };
  noteLeft(exact, "counts, steps, scales and lone numbers stay exact");
  noteLeft(shared, "tensors outside the chosen part share them");
}

}  // namespace wick::python
