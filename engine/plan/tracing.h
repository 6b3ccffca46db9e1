#pragma once

#include <optional>
#include <string>

#include "engine/plan/sizes.h"
#include "engine/run/input.h"

// The sizes of a plan, from tracing a model.

namespace wick {

struct TracedShapes {
  /// Of the first call of each module that returned.
  CallShapes calls;
  /// Why the trace stopped early, after the path of the module. Empty if it did not.
  std::string error;
  /// It stopped for the input's sake, and not for a module that Wick cannot run.
  bool misfits = false;
};

/// Of the first call of each module that returned.
CallShapes shapesOfCalls(const layers::Trace& trace);

TracedShapes traceShapes(const Inventory& inventory, ModuleIndex model, const layers::Types& input,
                         const Progress& progress = {});

/// The input that the model last ran on, or else any that fits, if one is found.
std::optional<InputShape> guessInput(const Inventory& inventory, ModuleIndex model,
                                     const Progress& progress = {});

}  // namespace wick
