#pragma once

#include "engine/run/input.h"
#include "engine/verify/compare/comparison.h"

namespace wick {

/// Runs each root of the comparison whole where it can. Where it cannot, it runs the largest parts
/// that it can and lists the rest as not run. The settings' input or shape is for `fed`, a module
/// of the first file; every other module gets an inferred one.
void runModels(Comparison& comparison, const RunSettings& settings, ModuleIndex fed);

}  // namespace wick
