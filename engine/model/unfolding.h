#pragma once

#include "engine/model/inventory.h"

namespace wick {

/// What to make of a module that contains itself.
enum class Cycles : uint8_t { Refuse, Skip };

/// Throws LimitError if `module` holds more than `most` modules when each link counts as a copy.
/// Takes linear time, where a walk of that tree would go on up to its limit. Clones do not count.
void checkUnfolding(const Inventory& inventory, ModuleIndex module, uint64_t most,
                    Cycles cycles = Cycles::Refuse);

}  // namespace wick
