#pragma once

#include <string>

#include "engine/model/inventory.h"

// Small containers, named by what they hold, since nearly all of them are called Sequential.

namespace wick {

struct BlockName {
  bool isResidual = false;
  /// "Residual 64 > 16 > 64", "Block 3 > 64". Empty for a module that is no such block.
  std::string text;
};

BlockName nameBlock(const Inventory& inventory, ModuleIndex module);

/// As moduleLabel, with a residual block's name in place of its class.
std::string blockLabel(const Inventory& inventory, ModuleIndex module);

/// Whether two blocks have the same classes and settings throughout.
bool areAlike(const Inventory& inventory, ModuleIndex first, ModuleIndex second);

}  // namespace wick
