#pragma once

#include "engine/model/dataflow/wiring.h"

// Changing the links of an nngraph, which keeps each of them in five places.

namespace wick {

/// Gives the readers of a node its one source instead. False, with nothing changed, where nngraph
/// would not take that: for an input, a node with several sources, or a reader with that source.
bool bypass(std::vector<WiredNode>& nodes, size_t node);

/// Writes `nodes`, which are those of wiringOf with other sources and modules, to the forward and
/// the backward graph and to the list of modules. Those that are not kept go. The last but one may
/// be new, with no `data` yet.
void rewire(Graph& graph, NodeId gModule, std::vector<WiredNode> nodes,
            const std::vector<bool>& isKept);

}  // namespace wick
