#pragma once

#include "engine/cost/cost.h"

namespace wick {

/// The file as it would be after a training step of the cost's model: with gradients, and with
/// buffers of the forecast sizes that hold no data. A module's buffer stands for those of all its
/// clones. It is for showing sizes, and not for saving.
Graph graphInTraining(const Inventory& inventory, const Cost& cost, const Progress& progress = {});

}  // namespace wick
