#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// The first half of making an Inventory: what each module holds, before any has a place in the
/// tree. A scope is the file outside all modules (scope 0) or one module, in the order found.
struct Survey {
  struct Scope {
    NodeId node = noNode;
    const ClassInfo* info = nullptr;
    uint32_t firstMention = 0;
    uint32_t firstView = 0;
  };

  /// Ends with an empty scope, which marks the end of the last one.
  std::vector<Scope> scopes;
  /// `Mention::module` is a scope here.
  std::vector<Mention> mentions;
  std::vector<View> views;
  /// By node: where it was first met.
  std::vector<Slot> places;
  std::vector<NodeId> functions;
  std::set<std::string_view> packages;
};

Survey surveyGraph(const Graph& graph, const Progress& progress);
/// Adds the key groups that the graph lacks.
Survey surveyPython(Graph& graph, const Progress& progress);

}  // namespace wick
