#include "engine/graph/walk.h"

#include <algorithm>

namespace wick {

void setValueAt(Graph& graph, Slot slot, Value value) {
  if (slot.holder == noNode) {
    graph.roots[slot.index] = value;
  } else if (graph.table(slot.holder)) {
    Entry& entry = graph.edit<Table>(slot.holder).entries[slot.index / 2];
    (slot.index % 2 == 0 ? entry.key : entry.value) = value;
  } else if (graph.object(slot.holder) && slot.index == 0) {
    graph.edit<Object>(slot.holder).fields = value.id();
  } else if (graph.object(slot.holder)) {
    graph.edit<Object>(slot.holder).extra[slot.index - 1] = value;
  } else if (graph.tensor(slot.holder)) {
    graph.edit<Tensor>(slot.holder).storage = value.id();
  } else {
    graph.edit<Function>(slot.holder).upvalues = value;
  }
}

Value keyOf(const Graph& graph, Slot slot) {
  const Table* table = graph.table(slot.holder);
  return table && slot.index % 2 == 1 ? table->entries[slot.index / 2].key : Value();
}

std::optional<Slot> findField(const Graph& graph, NodeId id, std::string_view name) {
  const NodeId fields = graph.fieldsOf(id);
  if (fields == noNode) return std::nullopt;
  const auto& entries = graph.table(fields)->entries;
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].key.isString() && entries[i].key.text() == name) return Slot::ofEntry(fields, i);
  }
  return std::nullopt;
}

std::vector<Slot> arraySlots(const Graph& graph, NodeId id) {
  const NodeId fields = graph.fieldsOf(id);
  if (fields == noNode) return {};
  const auto& entries = graph.table(fields)->entries;
  std::vector<Slot> slots(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const int64_t index = entries[i].key.toInteger().value_or(0);
    if (index >= 1 && index <= std::ssize(slots) && !entries[i].value.isNil()) {
      slots[index - 1] = Slot::ofEntry(fields, i);
    }
  }
  slots.erase(std::find(slots.begin(), slots.end(), Slot()), slots.end());
  return slots;
}

std::vector<NodeId> reachable(const Graph& graph, const std::vector<Value>& starts) {
  std::vector<NodeId> found;
  std::vector<bool> seen(graph.size());
  const auto reach = [&](Value value) {
    if (!value.isNode() || seen[value.id()]) return;
    seen[value.id()] = true;
    found.push_back(value.id());
  };
  for (const Value& start : starts) reach(start);
  for (size_t next = 0; next < found.size();) {
    const NodeId id = found[next++];
    const uint32_t count = slotCount(graph, id);
    for (uint32_t index = 0; index < count; ++index) reach(valueAt(graph, {id, index}));
  }
  return found;
}

}  // namespace wick
