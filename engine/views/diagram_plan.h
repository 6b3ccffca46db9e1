#pragma once

#include <optional>
#include <vector>

#include "engine/plan/plan.h"
#include "engine/views/diagram.h"

namespace wick {

/// What a sharing plan says of one box of a diagram.
struct BoxPlan {
  /// Of the box's own module.
  std::optional<PlannedBuffer> output;
  std::optional<PlannedBuffer> gradInput;
  /// The buffers in use that the box stands for, with those folded away inside it.
  uint64_t buffers = 0;
  uint64_t shareable = 0;
};

/// One for each box.
std::vector<BoxPlan> planBoxes(const Inventory& inventory, const Diagram& diagram,
                               const SharingPlan& plan);

}  // namespace wick
