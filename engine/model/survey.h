#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// The first half of making an Inventory: what each module holds, before any has a place in the
/// tree. A scope is the file outside all modules (scope 0) or one module, in the order found.
struct Survey {
  /// Positions in one of the lists below.
  struct Run {
    uint32_t first = 0;
    uint32_t end = 0;
  };
  struct Scope {
    NodeId node = noNode;
    const ClassInfo* info = nullptr;
    Run mentions;
    Run views;
  };
  /// A slot that holds a tensor or a bare storage.
  struct Held {
    Slot slot;
    Role role = Role::Other;
  };

  /// Gives a scope the mentions and views that `search` adds.
  template <typename Search>
  void fill(uint32_t scope, Search search) {
    const uint32_t firstMention = mentions.size();
    const uint32_t firstView = views.size();
    search();
    scopes[scope].mentions = {firstMention, static_cast<uint32_t>(mentions.size())};
    scopes[scope].views = {firstView, static_cast<uint32_t>(views.size())};
  }

  std::vector<Scope> scopes;
  /// `Mention::module` is a scope here.
  std::vector<Mention> mentions;
  std::vector<Held> views;
  /// Where each node was first met. A storage that only tensors hold may be left out.
  Places places;
  std::vector<NodeId> functions;
  std::set<std::string_view> packages;
};

Survey surveyGraph(const Graph& graph, const Progress& progress);
/// Adds the key groups that the graph lacks.
Survey surveyPython(Graph& graph, const Progress& progress);

}  // namespace wick
