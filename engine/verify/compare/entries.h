#pragma once

#include <optional>
#include <vector>

#include "engine/graph/walk.h"

namespace wick {

/// The slots of the values under one key in two tables. Either may be absent.
struct EntryPair {
  /// A value of either graph, and never a node.
  Value key;
  std::optional<Slot> ours;
  std::optional<Slot> theirs;
};

struct PairedEntries {
  /// Booleans, then numbers, then strings, each ascending: the order of a file plays no part.
  std::vector<EntryPair> plain;
  /// The slots of the keys that are tables, tensors or other nodes.
  std::vector<Slot> ourNodeKeys;
  std::vector<Slot> theirNodeKeys;
};

/// Either table may be noNode, which has no entries.
PairedEntries pairEntries(const Graph& ours, NodeId ourTable, const Graph& theirs,
                          NodeId theirTable);

/// Whether two values have one kind, type and size. It reads no elements and follows no link.
bool lookAlike(const Graph& ours, Value a, const Graph& theirs, Value b);

/// Nil for no slot.
inline Value valueAt(const Graph& graph, const std::optional<Slot>& slot) {
  return slot ? valueAt(graph, *slot) : Value();
}

}  // namespace wick
