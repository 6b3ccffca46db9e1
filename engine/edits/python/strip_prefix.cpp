#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "engine/base/text.h"
#include "engine/edits/python/steps.h"
#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/model/python/kinds.h"

namespace wick::python {
namespace {

/// `_metadata` has an entry for the path of each module. That of a wrapper makes way for that of
/// the module inside, which follows it.
void renamePaths(Graph& graph, NodeId table, const std::string& prefix) {
  std::vector<Entry> entries;
  std::unordered_map<Value, size_t> positions;
  for (Entry entry : graph.table(table)->entries.toVector()) {
    std::string path = std::string(entry.key.text()) + ".";
    if (entry.key.isString() && !entry.key.text().empty()) {
      path = prefix.starts_with(path) ? "" : unwrappedKey(path, prefix);
      entry.key = graph.string(std::string_view(path).substr(0, path.empty() ? 0 : path.size() - 1),
                               entry.key.kind());
    }
    const auto [position, isNew] = positions.try_emplace(entry.key, entries.size());
    (isNew ? entries.emplace_back() : entries[position->second]) = entry;
  }
  graph.edit<Table>(table).entries = entries;
}

/// The metadata of safetensors names tied tensors: one by another, or in the JSON that Wick writes.
void renameTies(Graph& graph, NodeId table, const std::string& prefix,
                const std::unordered_map<Value, Value>& renamed) {
  for (Entry& entry : graph.edit<Table>(table).entries) {
    if (const auto kept = renamed.find(entry.value); kept != renamed.end()) {
      entry = {graph.string(unwrappedKey(entry.key.text(), prefix)), kept->second};
    } else if (entry.key.text() == "ties") {
      std::string json;
      for (std::string_view rest = entry.value.text(); !rest.empty();) {
        const std::string_view part = rest.substr(0, std::min(rest.find('"'), rest.size() - 1) + 1);
        json += unwrappedKey(part, prefix);
        rest.remove_prefix(part.size());
      }
      entry.value = graph.string(json);
    }
  }
}

/// Returns how many keys have changed.
size_t stripFrom(Editor& editor, NodeId stateDict) {
  const Graph& before = editor.before();
  const NodeId table = before.fieldsOf(stateDict);
  const std::string prefix = wrapperPrefixOf(*before.table(table));
  std::vector<Entry> entries = before.table(table)->entries.toVector();
  std::unordered_map<Value, Value> renamed;
  std::unordered_set<Value> keys;
  for (Entry& entry : entries) {
    const Value key = before.string(unwrappedKey(entry.key.text(), prefix), entry.key.kind());
    if (!keys.insert(key).second) {
      throw RequestError(fmt::format("two keys of {} would be {}",
                                     displayPath(editor.inventory().pathOf(stateDict)),
                                     spellPython(key)));
    }
    if (key != entry.key) renamed.emplace(std::exchange(entry.key, key), key);
  }
  if (renamed.empty()) return 0;
  Graph& graph = editor.change();
  graph.edit<Table>(table).entries = entries;
  if (const NodeId metadata = metadataTableOf(before, stateDict); metadata != noNode) {
    before.python->kind == PythonFile::Kind::Safetensors
        ? renameTies(graph, metadata, prefix, renamed)
        : renamePaths(graph, metadata, prefix);
  }
  return renamed.size();
}

}  // namespace

void stripPrefix(Editor& editor, const Edit&) {
  size_t count = 0;
  for (const Module& module : editor.modules()) {
    if (!keyGroupOf(editor.before(), module.node) && dictOf(editor.before(), module.node))
      count += stripFrom(editor, module.node);
  }
  if (count > 0) editor.note(fmt::format("Took the prefix from {}.", plural(count, "key")));
}

}  // namespace wick::python
