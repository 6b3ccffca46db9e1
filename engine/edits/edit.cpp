#include "engine/edits/edit.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/edits/deliberate/settings.h"
#include "engine/edits/editor.h"
#include "engine/edits/python/steps.h"
#include "engine/edits/table.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {
namespace {

bool actsOnPath(const Edit& edit) {
  return rowOf(edit).group == EditGroup::OnPath;
}

Aim aimOf(const Graph& graph, const Edit& edit) {
  if (!edit.path) {
    if (actsOnPath(edit)) throw RequestError(titleOf(edit) + " needs a path");
    return {edit};
  }
  if (edit.kind == EditKind::Set) return aimAtSetting(graph, edit);
  const Slot slot = resolvePath(graph, *edit.path);
  const Value value = valueAt(graph, slot);
  if (!value.isNode() && edit.kind != EditKind::Drop) {
    throw RequestError(fmt::format("{} is {}, not a module, a table or a tensor",
                                   displayPath(*edit.path), describeValue(graph, value)));
  }
  return {edit, slot, value, keyOf(graph, slot)};
}

/// How many edits from `first` on are one step.
size_t countJoined(const std::vector<Edit>& edits, size_t first) {
  const EditKind kind = edits[first].kind;
  size_t end = first + 1;
  while ((kind == EditKind::Set || kind == EditKind::Remove) && end < edits.size() &&
         edits[end].kind == kind)
    ++end;
  return end - first;
}

void refuseUnless(const Graph& graph, const Edit& edit) {
  if (graph.isPython() && graph.python->kind == PythonFile::Kind::TorchScript) {
    throw RequestError(
        "TorchScript cannot be edited, since its code relies on its values: export its weights "
        "instead");
  }
  if (rowOf(edit).stepFor(graph.dialect())) return;
  throw RequestError(fmt::format("\"{}\" does not apply to {}", rowOf(edit).title,
                                 graph.isPython() ? "a PyTorch checkpoint" : "a Torch7 file"));
}

}  // namespace

std::string titleOf(const Edit& edit) {
  std::string title(rowOf(edit).title);
  if (!edit.path) return title;
  if (edit.kind == EditKind::Set)
    return fmt::format("{} {} to {}", title, displayPath(*edit.path), printable(edit.value));
  return fmt::format("{}{} {}", title, actsOnPath(edit) ? "" : " in", displayPath(*edit.path));
}

std::optional<TensorType> parseCastType(std::string_view name) {
  for (const EditRow& row : allEdits()) {
    if (row.edit.kind == EditKind::Type && row.choice == name) return row.edit.type;
  }
  return std::nullopt;
}

std::string nameOfCastType(TensorType type) {
  const EditRow& row = rowOf({.kind = EditKind::Type, .type = type});
  return row.edit.type == type ? std::string(row.choice) : type.tensorClass();
}

std::vector<Edit> inCanonicalOrder(std::vector<Edit> edits) {
  std::stable_sort(edits.begin(), edits.end(),
                   [](const Edit& a, const Edit& b) { return a.kind < b.kind; });
  return edits;
}

EditResult applyEdits(const Graph& graph, const std::vector<Edit>& edits,
                      const Progress& progress) {
  return applyEdits(Inventory(graph, progress), edits, progress);
}

EditResult applyEdits(const Inventory& inventory, const std::vector<Edit>& edits,
                      const Progress& progress) {
  const Graph& graph = inventory.graph();
  for (const Edit& edit : edits) refuseUnless(graph, edit);
  std::vector<Aim> aims;
  aims.reserve(edits.size());
  for (const Edit& edit : edits) aims.push_back(aimOf(graph, edit));

  Editor editor(inventory, edits, progress);
  for (size_t i = 0; i < edits.size();) {
    progress.report("Editing", i, edits.size());
    const std::span<const Aim> step = std::span(aims).subspan(i, countJoined(edits, i));
    editor.begin({step.begin(), step.end()}, i);
    rowOf(edits[i]).stepFor(graph.dialect())(editor, edits[i]);
    i += step.size();
  }
  if (graph.isPython() && !edits.empty()) python::finishEditing(editor);
  return editor.finish();
}

}  // namespace wick
