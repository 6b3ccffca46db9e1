#pragma once

#include <string>
#include <vector>

#include "engine/compute/backend.h"
#include "engine/run/input.h"

namespace wick {

struct ModelRun {
  /// One table: `output`; after a backward pass also `gradInput` and `gradParameters`; and
  /// `input` if that was drawn at random.
  Graph results;
  InputShape input;
  layers::Types output;
  bool ranBackward = false;
  std::string device;
  compute::RouteCounts routes;
  /// Of each repetition, in their order.
  std::vector<double> seconds;
  std::vector<std::string> notes;
};

/// Runs one model, each module in the mode that the file gives it, and backward too if the settings
/// have a gradOutput. Throws a RequestError that names the module that cannot run. It then runs
/// `repeats` more times, and times those.
ModelRun runModel(const Inventory& inventory, const RunSettings& settings,
                  const Progress& progress = {}, uint64_t repeats = 0);

/// The message of a layer's error, after the path of its module.
std::string describeError(const Inventory& inventory, const layers::LayerError& error);

}  // namespace wick
