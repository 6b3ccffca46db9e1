#pragma once

#include <optional>
#include <vector>

#include "engine/graph/graph.h"

namespace wick {

/// One node of an nngraph.
struct WiredNode {
  /// Its `data` table.
  NodeId data = noNode;
  /// noNode for a node that only hands values on.
  NodeId module = noNode;
  /// The earlier nodes that give its inputs, in order. Several inputs arrive as a table.
  std::vector<size_t> sources;
  /// For one output of a `split`: the item that it takes, from 0.
  std::optional<size_t> selects;
};

/// The nodes of a gModule in forward order: the last gives its output, and those without a source
/// or a module take its input. Empty if they do not form such a graph.
std::vector<WiredNode> wiringOf(const Graph& graph, NodeId gModule);

}  // namespace wick
