#include "io/format/reading.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"

namespace wick {
namespace {

/// Python would keep the later value alone. No pickler writes that, and it could hide a value.
void refuseRepeatedKeys(const Table& dict) {
  if (!dict.isDict() || dict.entries.size() < 2) return;
  std::unordered_set<Value> keys;
  for (const Entry& entry : dict.entries) {
    if (!keys.insert(entry.key).second) throw FormatError("a dict in it repeats a key", 0);
  }
}

std::string listPaths(const std::vector<std::string>& paths, size_t count) {
  return fmt::format(
      "{}{}", fmt::join(paths, ", "),
      count > paths.size() ? fmt::format(" and {} more", formatCount(count - paths.size())) : "");
}

}  // namespace

void Reading::noteSpelling(const std::string& phrase) {
  if (std::ranges::count(file.refusedSpellings, phrase) == 0)
    file.refusedSpellings.push_back(phrase);
}

Graph Reading::finish(Value root) {
  graph.roots = {root};
  std::vector<bool> isKept(graph.size());
  globals.erase(root);
  for (const NodeId id : reachable(graph)) {
    isKept[id] = true;
    if (const Table* table = graph.table(id)) refuseRepeatedKeys(*table);
    for (uint32_t index = 0, count = slotCount(graph, id); index < count; ++index) {
      const Value value = valueAt(graph, {id, index});
      if (value.kind() == Value::Kind::Global) globals.erase(value);
    }
  }
  std::set<std::string> hidden;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (isKept[id]) continue;
    if (const Object* object = graph.object(id)) globals.insert(object->extra[callableSlot]);
    graph.replace(id, Table());
  }
  for (const Value global : globals) {
    const std::string name = nameOfGlobal(global);
    if (!isAllowedGlobal(name)) hidden.insert(name.empty() ? "the result of a call" : name);
  }
  file.hiddenCalls.assign(hidden.begin(), hidden.end());
  return std::move(graph);
}

void Reading::failCut(Value root, const std::string& missing,
                      const std::function<bool(const Tensor&)>& isWhole) {
  constexpr size_t mostNamed = 12;
  graph.roots = {root};
  const Inventory inventory(graph, progress);
  std::array<std::vector<std::string>, 2> paths;
  std::array<size_t, 2> counts{};
  for (const View& view : inventory.views()) {
    const bool whole = isWhole(viewOf(graph, view.node));
    if (++counts[whole] <= mostNamed)
      paths[whole].push_back(displayPath(inventory.pathOf(view.slot)));
  }
  std::string message = fmt::format(
      "it is cut off, as by a download that did not end. It is missing {}. Whole: {} of {}",
      missing, formatCount(counts[1]), plural(counts[0] + counts[1], "tensor"));
  if (counts[1] > 0) message += ", namely " + listPaths(paths[1], counts[1]);
  if (counts[0] > 0) message += ". Not whole: " + listPaths(paths[0], counts[0]);
  throw FormatError(message, 0);
}

}  // namespace wick
