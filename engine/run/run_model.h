#pragma once

#include <string>
#include <vector>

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
  std::vector<std::string> notes;
};

/// Runs one model, each module in the mode that the file gives it, and backward too if the settings
/// have a gradOutput. Throws a RequestError that names the module that cannot run.
ModelRun runModel(const Inventory& inventory, const RunSettings& settings,
                  const Progress& progress = {});

/// The message of a layer's error, after the path of its module.
std::string describeError(const Inventory& inventory, const layers::LayerError& error);

}  // namespace wick
