// The edits that take values out of a file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"

namespace wick::python {
namespace {

/// Whether a slot is an entry of a container of the user's, and not a part of a call.
bool isRemovable(const Inventory& inventory, Slot slot) {
  const Graph& graph = inventory.graph();
  if (!graph.table(slot.holder) || slot.index % 2 == 0) return false;
  NodeId holder = slot.holder;
  while (graph.table(holder) && graph.table(holder)->kind == Table::Kind::Tuple)
    holder = inventory.placeOf(holder).holder;
  return holder == slot.holder || !graph.object(holder);
}

void removeEntry(Editor& editor, Slot slot) {
  Table& table = editor.change().edit<Table>(slot.holder);
  if (table.isDict()) return table.set(keyOf(editor.original(), slot), {});
  const auto cameBefore = [&](Slot other) {
    return other.holder == slot.holder && other.index < slot.index;
  };
  table.entries.erase(table.entries.begin() +
                      (slot.index / 2 - std::ranges::count_if(editor.dropped(), cameBefore)));
  renumber(table);
}

}  // namespace

void drop(Editor& editor, const Edit& edit) {
  const Aim target = editor.target();
  if (std::ranges::count(editor.dropped(), target.slot) > 0) return;
  const std::string path = displayPath(*edit.path);
  if (target.slot.holder == noNode)
    throw RequestError(fmt::format("dropping {} would leave nothing in the file", path));
  if (const std::optional<KeyGroup> group = keyGroupOf(editor.before(), target.value.id())) {
    const auto isDropped = [&](const Entry& entry) { return group->holds(entry.key); };
    auto& entries = editor.change().edit<Table>(group->dict).entries;
    const size_t count = std::ranges::count_if(entries, isDropped);
    entries.eraseIf(isDropped);
    editor.note(fmt::format("Dropped {} ({}).", path, plural(count, "key")));
  } else if (isRemovable(editor.inventory(), target.slot)) {
    removeEntry(editor, target.slot);
    editor.note(
        fmt::format("Dropped {} ({}).", path, describeValue(editor.before(), target.value)));
  } else {
    throw RequestError(
        fmt::format("{} is a part of another value, and cannot be dropped alone", path));
  }
  editor.dropped().push_back(target.slot);
}

void extract(Editor& editor, const Edit& edit) {
  Value root = editor.target().value;
  const Graph& graph = editor.before();
  if (const Tensor* tensor = graph.tensor(root.id()); tensor && tensor->marks.isSpliced)
    throw RequestError(fmt::format("{} is a part of another value, and cannot stand alone",
                                   displayPath(*edit.path)));
  if (const std::optional<KeyGroup> group = keyGroupOf(graph, root.id())) {
    root = Value::node(addOrderedDict(editor.change(), stateDictOf(graph, root.id())));
    editor.note(fmt::format("The keys no longer start with {}", printable(group->prefix)));
  }
  if (editor.graph().roots[0] != root) {
    editor.change().roots = {root};
    editor.note(fmt::format("Extracted {} ({}).", displayPath(*edit.path),
                            describeValue(editor.graph(), root)));
  }
  editor.begin({}, 0);
  compact(editor, edit);
}

void dropOptimizer(Editor& editor, const Edit&) {
  const Inventory& inventory = editor.inventory();
  const Graph& graph = editor.before();
  if (isOptimizer(graph, graph.roots[0].id()))
    throw RequestError("the file holds nothing but an optimiser");
  std::vector<std::string> paths;
  std::vector<bool> isGone(graph.size());
  for (const NodeId id : reachable(graph)) {
    // Nearest first, so what lies in an optimiser is known by the time that it is reached.
    const NodeId holder = inventory.placeOf(id).holder;
    if (holder != noNode && isGone[holder]) isGone[id] = true;
    const Table* table = graph.table(id);
    for (size_t i = 0; table && !isGone[id] && i < table->entries.size(); ++i) {
      const auto& [key, value] = table->entries[i];
      const Slot slot = Slot::ofEntry(id, i);
      if (!holdsOnlyOptimizers(graph, value.id()) || !editor.scope().holds(value.id()) ||
          !isRemovable(inventory, slot))
        continue;
      isGone[value.id()] = true;
      paths.push_back(inventory.pathOf(slot));
      // What follows it in a list keeps its position.
      table->isDict() ? editor.change().edit<Table>(id).set(key, {})
                      : editor.setSlot(slot, Value::none());
    }
  }
  if (paths.empty()) return;
  constexpr size_t mostNamed = 4;
  editor.note(
      fmt::format("Dropped the optimiser at {}{}.",
                  fmt::join(std::span(paths).first(std::min(paths.size(), mostNamed)), " and "),
                  paths.size() > mostNamed ? " and others" : ""));
}

}  // namespace wick::python
