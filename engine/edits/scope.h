#pragma once

#include <optional>
#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// The part of a file that an edit acts on: all of it, or what hangs from one value. A reference
/// from inside to a module that has its place elsewhere, such as a parent, does not widen it.
class Scope {
public:
  /// The whole file.
  Scope() = default;
  Scope(const Inventory& inventory, Value root);

  bool isWholeFile() const { return !root_; }
  /// For a module, a table or another object.
  bool holds(NodeId node) const { return !root_ || (node < nodes_.size() && nodes_[node]); }
  bool holds(const View& view) const {
    return holds(view.slot.holder) || view.node == root_ ||
           (view.module < groups_.size() && groups_[view.module]);
  }

private:
  std::optional<NodeId> root_;
  std::vector<bool> nodes_;
  /// By module, where the root is a key group, from which no node hangs.
  std::vector<bool> groups_;
};

}  // namespace wick
