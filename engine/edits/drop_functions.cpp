#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/edits/steps.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

size_t markSharedModules(Editor& editor) {
  size_t count = 0;
  for (const Module& module : editor.modules()) {
    if (!editor.before().function(editor.before().field(module.node, shareMethod).id())) continue;
    editor.setField(module.node, "shared", Value::boolean(true));
    count += module.inClone ? 0 : 1;
  }
  return count;
}

}  // namespace

void dropFunctions(Editor& editor, const Edit&) {
  constexpr size_t mostNames = 6;
  if (editor.inventory().functions().empty()) return;
  const Graph& graph = editor.before();
  const size_t shared = markSharedModules(editor);

  const auto hasFunction = [&](const Entry& entry) {
    return graph.function(entry.key.id()) || graph.function(entry.value.id());
  };
  size_t count = 0;
  std::set<std::string> names;
  for (const NodeId id : reachable(graph)) {
    const Table* table = graph.table(id);
    if (!table || !editor.scope().holds(id)) continue;
    if (std::none_of(table->entries.begin(), table->entries.end(), hasFunction)) continue;
    for (const Entry& entry : table->entries) {
      const bool isNamed = entry.key.isString() && entry.key.text() != shareMethod;
      if (hasFunction(entry) && isNamed && names.size() < mostNames) {
        names.insert(joinPath("", stepFor(entry.key)));
      }
    }
    auto& kept = editor.change().edit<Table>(id).entries;
    count += std::ranges::count_if(kept, hasFunction);
    kept.eraseIf(hasFunction);
  }

  if (count > 0) editor.note(fmt::format("Dropped {}.", plural(count, "saved function")));
  if (shared > 0) {
    editor.note(fmt::format("Set shared = true in {} that the old share() had given a function.",
                            plural(shared, "module")));
  }
  if (!names.empty()) {
    editor.note(fmt::format("Code that calls these will no longer find the saved versions: {}.",
                            fmt::join(names, ", ")));
  }
  for (const Value& root : graph.roots) {
    if (graph.function(root.id()) && editor.scope().isWholeFile()) {
      editor.note("Kept a function that is itself a top-level value of the file.");
      break;
    }
  }
}

}  // namespace wick
