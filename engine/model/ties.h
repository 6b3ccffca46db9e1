#pragma once

#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// Views of one storage that are joined by overlaps, so that training one changes another.
/// Disjoint slices of a flattened storage are not a tie.
struct Tie {
  NodeId storage = noNode;
  /// At least two, ascending.
  std::vector<ViewIndex> views;
  /// The bytes that more than one of them covers.
  uint64_t bytes = 0;
};

struct TieQuery {
  Role role = Role::Parameter;
  /// A clone is always tied to its original, which says nothing about the model.
  bool includeClones = false;
};

/// Whether a view counts for the ties of a role. A PyTorch file's roles are inferred, so all its
/// ties count as those of parameters.
bool isOfRole(const Graph& graph, const View& view, Role role);

/// The ties among views of one role, in the order of their storages. Overlap is exact for strided
/// views, as far as `coverage` is.
std::vector<Tie> findTies(const Inventory& inventory, const TieQuery& query = {});
/// The same in some of the storages, in their order.
std::vector<Tie> findTiesIn(const Inventory& inventory, std::span<const NodeId> storages,
                            const TieQuery& query);

}  // namespace wick
