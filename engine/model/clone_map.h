#pragma once

#include <unordered_map>
#include <vector>

#include "engine/model/clones.h"

namespace wick {

/// Finds what stands for a node in the copies of its model: time-step clones of either sort, the
/// clones of a MapTable and the replicas of a parallel container.
class CloneMap {
public:
  /// The inventory must outlive it.
  explicit CloneMap(const Inventory& inventory);

  /// `node` first, and then each such node once.
  std::vector<NodeId> withCopies(NodeId node) const;
  std::vector<ModuleIndex> withCopiesOfModule(ModuleIndex module) const;

private:
  void addFamily(std::vector<ModuleIndex> members);
  ModuleIndex originalOf(const CloneSet& set) const;

  const Inventory& inventory_;
  /// An original and its copies.
  std::vector<std::vector<NodeId>> families_;
  std::unordered_multimap<NodeId, size_t> familiesOf_;
};

}  // namespace wick
