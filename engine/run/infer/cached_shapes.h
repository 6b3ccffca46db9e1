#pragma once

#include <vector>

#include "engine/layers/values.h"
#include "engine/model/inventory.h"

namespace wick {

/// What the buffers in and around a module suggest that its last input was, likeliest first.
/// They are guesses: a buffer may be stale, and a convolution's output tells its input only
/// roughly.
std::vector<layers::Types> cachedInputShapes(const Inventory& inventory, ModuleIndex module);

}  // namespace wick
