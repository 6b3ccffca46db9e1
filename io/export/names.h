#pragma once

// Exported names are parts joined by dots. No part holds a dot or a slash, every part is valid
// UTF-8, and different keys give different parts. docs/export.md has the rules.

#include <string>
#include <string_view>

#include "engine/model/inventory.h"

namespace wick {

/// The part for a string key.
std::string escapeKey(std::string_view key);

/// Either side may be empty.
std::string joinName(std::string_view prefix, std::string_view rest);

/// The parts that lead to a slot from the module that holds it, or for noModule from the top of the
/// file. Throws LimitError if there are too many.
std::string nameWithin(const Inventory& inventory, ModuleIndex module, Slot slot);

}  // namespace wick
