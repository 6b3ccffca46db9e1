#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/compute/backend.h"

namespace wick::compute {

/// The largest error that passes. Rounding to TF32, or doubles computed in float, are far beyond.
constexpr double selfTestFloatTolerance = 5e-5;
constexpr double selfTestDoubleTolerance = 1e-9;

/// How one primitive fared. An error is the largest difference in a result, relative to the
/// result's largest magnitude or to 1. It is infinite if an index, a NaN or an infinity differs.
struct PrimitiveCheck {
  std::string primitive;
  size_t cases = 0;  ///< Float and double together.
  double floatError = 0;
  double doubleError = 0;
  /// The first in each precision, with the shapes of its operands. Empty if it passed.
  std::string floatProblem;
  std::string doubleProblem;
  Routes routes;

  const std::string& problem() const { return floatProblem.empty() ? doubleProblem : floatProblem; }
};

/// Runs every primitive on both backends with the same operands, and again on `device` to see that
/// it repeats its bits. One row per primitive, in the order of primitives.h.
std::vector<PrimitiveCheck> selfTest(Backend& device, Backend& reference,
                                     const Progress& progress = {});

/// "Pool in float of 2x3x5x5, the result differs from the CPU's". Empty if all passed, or with a
/// precision, all in that one.
std::string selfTestProblem(const std::vector<PrimitiveCheck>& checks,
                            std::optional<Element> precision = {});

/// A table with a heading, for a terminal.
std::string formatSelfTest(const std::vector<PrimitiveCheck>& checks);

}  // namespace wick::compute
