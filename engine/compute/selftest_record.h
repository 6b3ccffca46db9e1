#pragma once

// The self-test takes hundreds of runs, so its outcome is kept: for the rest of the process, and a
// pass also in the user's cache folder. An `identity` is that of DeviceInfo.

#include <optional>
#include <string>

namespace wick::compute {

/// Why a GPU must not compute in each precision. Empty where it may.
struct Fitness {
  std::string floatProblem;
  std::string doubleProblem;
};

/// None if it has not been tested.
std::optional<Fitness> recallFitness(const std::string& identity);

/// A failure also takes back an earlier pass. A cache that cannot be written only costs time.
void recordFitness(const std::string& identity, const Fitness& fitness);

}  // namespace wick::compute
