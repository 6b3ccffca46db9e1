#pragma once

#include "engine/compute/tensor.h"
#include "engine/graph/tensor_type.h"

// Every tolerance of a verification. docs/verification.md gives the reasons.

namespace wick {

/// For outputs and gradients of two models that hold the same numbers, relative to the largest.
constexpr double runTolerance(compute::Element precision) {
  return precision == compute::Element::Double ? 1e-8 : 1e-4;
}

/// A gradient that is zero but for rounding is measured against this share of the largest one.
inline constexpr double noiseFloor = 1e-3;

/// For the root-mean-square change that rounding the weights to `cast` makes to the outputs.
constexpr double castTolerance(Scalar cast) {
  return cast == Scalar::Half ? 5e-2 : 1e-3;
}

/// For a layer whose weights were computed from others and then rounded to `stored`, against those.
constexpr double derivedTolerance(Scalar stored) {
  return stored == Scalar::Half ? 5e-3 : stored == Scalar::Float ? 1e-5 : 1e-12;
}

/// For a running deviation against the variance that replaced it: four units in the last place.
constexpr double statisticsTolerance(Scalar stored) {
  return 4 * (stored == Scalar::Half ? 0x1p-10 : stored == Scalar::Float ? 0x1p-23 : 0x1p-52);
}

}  // namespace wick
