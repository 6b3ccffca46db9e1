#pragma once

#include <vector>

#include "engine/model/inventory.h"

namespace wick {

/// The time-step clones of one module.
struct CloneSet {
  /// The module that keeps them, or noModule.
  ModuleIndex holder = noModule;
  /// The table that lists them.
  NodeId table = noNode;
  /// Distinct. The original is among them where the table lists it.
  std::vector<ModuleIndex> members;
  /// The catalog knows the field, so clearing state drops them and their class makes them again.
  /// Otherwise they are recognised by their tied parameters, as in char-rnn's `clones.rnn`.
  bool madeOnDemand = false;
  /// Clones of the second sort whose original is nowhere else, so that the first stands for it.
  bool firstIsOriginal = false;
};

std::vector<CloneSet> findCloneSets(const Inventory& inventory);

/// By module: whether it is in a clone of either sort, and not in its original.
std::vector<bool> markClones(const Inventory& inventory, const std::vector<CloneSet>& sets);

/// Leaves out the modules that are in clones of either sort, unless there is only one.
std::vector<ModuleIndex> withoutClones(const Inventory& inventory,
                                       std::vector<ModuleIndex> modules);

}  // namespace wick
