#include <fmt/format.h>

#include <algorithm>

#include "engine/edits/steps.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// The position, from 1, of a top-level value or of a module in a list. Otherwise 0.
int64_t listPosition(const Graph& graph, Slot slot) {
  if (slot.holder == noNode) return slot.index + 1;
  const int64_t key = keyOf(graph, slot).toInteger().value_or(0);
  const bool isInList = key >= 1 && key <= std::ssize(graph.array(slot.holder));
  return isInList && classOf(graph, valueAt(graph, slot).id()) ? key : 0;
}

/// Where a list item is now, after earlier drops have closed their gaps.
int64_t currentPosition(Editor& editor, Slot slot) {
  const int64_t position = listPosition(editor.original(), slot);
  const auto cameBefore = [&](Slot other) {
    const int64_t at = other.holder == slot.holder ? listPosition(editor.original(), other) : 0;
    return at >= 1 && at < position;
  };
  return position - std::count_if(editor.dropped().begin(), editor.dropped().end(), cameBefore);
}

/// As Lua's table.remove: a gap would hide the later modules from their container.
void removeFromList(Table& list, int64_t position) {
  const int64_t length = std::ssize(list.array());
  list.set(Value::number(static_cast<double>(position)), {});
  for (Entry& entry : list.entries) {
    const int64_t key = entry.key.toInteger().value_or(0);
    if (key > position && key <= length) entry.key = Value::number(static_cast<double>(key - 1));
  }
}

void remove(Editor& editor, Slot slot, const std::string& path) {
  const int64_t position = currentPosition(editor, slot);
  if (slot.holder == noNode) {
    if (editor.graph().roots.size() == 1) {
      throw RequestError(fmt::format("dropping {} would leave nothing in the file", path));
    }
    std::vector<Value>& roots = editor.change().roots;
    roots.erase(roots.begin() + position - 1);
    return;
  }
  const Value key = keyOf(editor.original(), slot);
  if (key.isNil()) throw RequestError(fmt::format("{} is not a field that can be dropped", path));
  Table& table = editor.change().edit<Table>(slot.holder);
  if (position > 0) {
    removeFromList(table, position);
  } else {
    table.set(key, {});
  }
}

/// An nngraph runs its nodes, and uses its list of modules to reach them with evaluate(), to cast
/// them and to find their parameters. Neither may lose a module that the other keeps.
void refuseGraphModule(const Editor& editor, const Aim& target, const std::string& path) {
  const Inventory& inventory = editor.inventory();
  for (const Module& module : inventory.modules()) {
    if (module.info->routing != Routing::Graph) continue;
    const Graph& graph = inventory.graph();
    for (const NodeId data : graphNodeData(graph, module.node)) {
      const bool isOwn = target.slot.holder == data ||
                         target.slot.holder == graph.field(module.node, "modules").id();
      if (!isOwn || !target.value.isNode() || graph.field(data, "module") != target.value) continue;
      throw RequestError(
          fmt::format("{} is a node of an nngraph, which would go on running it or lose a link: "
                      "dropping cannot take a module out of a graph, but removing can",
                      path));
    }
  }
}

}  // namespace

void drop(Editor& editor, const Edit& edit) {
  const Aim target = editor.target();
  std::vector<Slot>& dropped = editor.dropped();
  if (std::find(dropped.begin(), dropped.end(), target.slot) != dropped.end()) return;
  const std::string path = displayPath(*edit.path);
  refuseGraphModule(editor, target, path);
  remove(editor, target.slot, path);
  dropped.push_back(target.slot);
  editor.note(fmt::format("Dropped {} ({}).", path, describeValue(editor.before(), target.value)));

  if (!target.value.isNode()) return;
  const std::vector<NodeId> left = reachable(editor.graph());
  if (std::find(left.begin(), left.end(), target.value.id()) == left.end()) return;
  editor.refresh();
  editor.note(fmt::format("The file still holds the same object at {}.",
                          displayPath(editor.inventory().pathOf(target.value.id()))));
}

}  // namespace wick
