#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/checkpoint/checkpoint.h"

namespace wick {

/// What some edits would do, found without the cost of a whole new checkpoint.
struct EditTrial {
  /// None if they would change nothing.
  std::optional<uint64_t> fileBytes;
  std::vector<LeftModule> left;
};

EditTrial tryEdits(const Checkpoint& checkpoint, const std::vector<Edit>& edits,
                   const Progress& progress = {});

/// One way to make a file smaller, on top of those before it.
struct SavingStep {
  /// What leads here from the present state, in canonical order. Empty if this step saves nothing.
  std::vector<Edit> edits;
  uint64_t fileBytes = 0;
  /// Why the step cannot be taken. Usually empty.
  std::string refusal;
};

/// Cleared, without gradients, and in half precision. For a PyTorch file: without the optimiser,
/// compacted, and in half precision.
using Savings = std::array<SavingStep, 3>;

/// Tries the edits and measures the results, so the sizes are exact. `fileBytes` is the present
/// size.
Savings forecastSavings(const Checkpoint& checkpoint, uint64_t fileBytes,
                        const Progress& progress = {});

}  // namespace wick
