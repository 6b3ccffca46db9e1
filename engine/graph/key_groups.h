#pragma once

#include <optional>

#include "engine/graph/walk.h"

// A state_dict has modules with no node of their own: the keys that start with one prefix. Each
// gets a KeyGroup node, so that it can be named, selected and followed across edits like any
// module. The dict's KeyIndex lists them by prefix. The roots reach neither, so no file holds them.

namespace wick {

struct KeyGroup {
  /// The table of the state_dict.
  NodeId dict = noNode;
  /// With its last dot.
  std::string_view prefix;

  bool holds(Value key) const { return key.text().starts_with(prefix); }
};

/// None for any other node.
std::optional<KeyGroup> keyGroupOf(const Graph& graph, NodeId id);

/// Gives the slot of the group in the dict's KeyIndex. The dict must have no such group yet.
Slot addKeyGroup(Graph& graph, NodeId dict, std::string_view prefix);

/// None unless the group exists and the dict still has a key of it.
std::optional<Slot> findKeyGroup(const Graph& graph, NodeId dict, std::string_view prefix);

}  // namespace wick
