#pragma once

#include <vector>

#include "engine/graph/graph.h"

namespace wick {

/// One place that holds a value. Setting it changes that reference and no other.
struct Slot {
  /// The node that holds the value, or noNode for a root.
  NodeId holder = noNode;
  /// Table: 2i for the key of entry i, 2i + 1 for its value. Object: 0 for its fields, then
  /// `extra`. Tensor: 0, its storage. Function: 0, its upvalues. Root: its position.
  uint32_t index = 0;

  static Slot ofEntry(NodeId table, size_t entry) {
    return {table, static_cast<uint32_t>(2 * entry + 1)};
  }
  bool operator==(const Slot&) const = default;
};

/// How many slots `holder` has.
inline uint32_t slotCount(const Graph& graph, NodeId holder) {
  if (holder == noNode) return graph.roots.size();
  if (const Table* table = graph.table(holder)) return 2 * table->entries.size();
  if (const Object* object = graph.object(holder)) return 1 + object->extra.size();
  return graph.kindOf(holder) == NodeKind::Storage ? 0 : 1;
}

inline Value valueAt(const Graph& graph, Slot slot) {
  if (slot.holder == noNode) return graph.roots[slot.index];
  if (const Table* table = graph.table(slot.holder)) {
    const Entry& entry = table->entries[slot.index / 2];
    return slot.index % 2 == 0 ? entry.key : entry.value;
  }
  if (const Object* object = graph.object(slot.holder)) {
    return slot.index == 0 ? Value::node(object->fields) : object->extra[slot.index - 1];
  }
  if (const Tensor* tensor = graph.tensor(slot.holder)) return Value::node(tensor->storage);
  const Function* function = graph.function(slot.holder);
  return function ? function->upvalues : Value();
}

void setValueAt(Graph& graph, Slot slot, Value value);

/// The key under which a table holds the value in `slot`. Nil for every other slot.
Value keyOf(const Graph& graph, Slot slot);

/// The slot of `id.name` for an object or a table.
std::optional<Slot> findField(const Graph& graph, NodeId id, std::string_view name);

/// The slots of `id[1]`, `id[2]`, ... up to the first gap.
std::vector<Slot> arraySlots(const Graph& graph, NodeId id);

/// Every node that `starts` reach, once each, nearest first.
std::vector<NodeId> reachable(const Graph& graph, const std::vector<Value>& starts);
inline std::vector<NodeId> reachable(const Graph& graph) {
  return reachable(graph, graph.roots);
}

}  // namespace wick
