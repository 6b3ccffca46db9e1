#pragma once

#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// Parameters in separate storages that hold the same bytes, and are no constant fill.
struct Duplicates {
  struct Member {
    ViewIndex view = 0;
    /// It is a matrix that equals the transpose of the first member.
    bool transposed = false;
  };

  /// In the order of the tree. Members that are already tied to each other are all listed.
  std::vector<Member> members;
  /// What tying them would save.
  uint64_t bytes = 0;
};

/// Reads two elements of each parameter, and streams only those that agree in them.
/// The replicas of a DataParallelTable are equal by design, and are left out.
std::vector<Duplicates> findDuplicates(const Inventory& inventory, const Progress& progress = {});

}  // namespace wick
