#pragma once

#include <string>

#include "engine/model/inventory.h"

// Containers, named by what they hold, since nearly all of them are called Sequential.

namespace wick {

struct BlockName {
  /// A stage is a row of residual blocks.
  enum class Kind : uint8_t { Plain, Residual, Stage };

  Kind kind = Kind::Plain;
  /// "Block 3 > 64", "Residual 64 > 16 > 64", "Stage 64 > 256". Empty for any other module.
  std::string text;

  bool isResidual() const { return kind == Kind::Residual; }
  bool replacesClass() const { return kind != Kind::Plain; }
};

BlockName nameBlock(const Inventory& inventory, ModuleIndex module);

/// As moduleLabel, with the name of a residual block or a stage in place of its class.
std::string blockLabel(const Inventory& inventory, ModuleIndex module);

/// Whether two blocks have the same classes and settings throughout.
bool areAlike(const Inventory& inventory, ModuleIndex first, ModuleIndex second);

}  // namespace wick
