#pragma once

#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"

namespace wick::pytorch {

struct Pickle {
  std::string bytes;
  /// In the order of their first use. The key of each is its position.
  std::vector<NodeId> storages;
};

/// What torch.save would write for the root, in the protocol of the graph's file. The legacy format
/// has longer persistent ids, and keeps the sources of classes.
Pickle pickle(const Graph& graph, bool isLegacy, const Progress& progress = {});

}  // namespace wick::pytorch
