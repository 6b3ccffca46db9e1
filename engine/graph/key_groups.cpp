#include "engine/graph/key_groups.h"

#include <algorithm>

namespace wick {

// A group has one entry: its prefix, and the id of its dict as a number, which no walk follows.

std::optional<KeyGroup> keyGroupOf(const Graph& graph, NodeId id) {
  const Table* table = graph.table(id);
  if (!table || table->kind != Table::Kind::KeyGroup) return std::nullopt;
  const Entry& entry = table->entries[0];
  return KeyGroup{static_cast<NodeId>(*entry.value.toInteger()), entry.key.text()};
}

Slot addKeyGroup(Graph& graph, NodeId dict, std::string_view prefix) {
  const auto [index, isNew] = graph.keyIndexes.try_emplace(dict);
  if (isNew) index->second = graph.add(Table{.kind = Table::Kind::KeyIndex});
  const Value key = graph.string(prefix);
  const NodeId group = graph.add(Table{{{key, Value::integer(dict)}}, Table::Kind::KeyGroup});
  auto& entries = graph.edit<Table>(index->second).entries;
  entries.push_back({key, Value::node(group)});
  return Slot::ofEntry(index->second, entries.size() - 1);
}

std::optional<Slot> findKeyGroup(const Graph& graph, NodeId dict, std::string_view prefix) {
  const auto index = graph.keyIndexes.find(dict);
  if (index == graph.keyIndexes.end()) return std::nullopt;
  const auto isMember = [&](const Entry& entry) { return entry.key.text().starts_with(prefix); };
  const std::optional<Slot> slot = findField(graph, index->second, prefix);
  return slot && std::ranges::any_of(graph.table(dict)->entries, isMember) ? slot : std::nullopt;
}

}  // namespace wick
