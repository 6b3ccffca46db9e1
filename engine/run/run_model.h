#pragma once

#include <string>
#include <vector>

#include "engine/compute/backend.h"
#include "engine/run/input.h"

namespace wick {

/// What to do and to look at, beyond the settings that every run has.
struct RunFocus {
  layers::Mode mode = layers::Mode::AsSaved;
  /// The module whose output takes the place of the model's.
  NodeId layer = noNode;
  bool wantsLayerGradient = false;
  /// How many more times to run, timed.
  uint64_t repeats = 0;
};

struct ModelRun {
  /// One table: `output`; after a backward pass also `gradInput` and `gradParameters`; and `input`
  /// unless that was given as numbers. With a layer, `output` is that layer's, `gradOutput` its
  /// gradient, and `modelOutput` the model's.
  Graph results;
  /// Values of `results`, or nil.
  Value inputData;
  Value modelOutput;
  Value layerOutput;
  Value layerGradient;

  InputShape input;
  /// Of `output`.
  layers::Types output;
  /// How a picture became the input, if one did.
  std::optional<PictureOptions> picture;
  /// "evaluate", "training", or "mixed" where the file's modules are in both.
  std::string mode;
  /// If the model's output holds a NaN: the first module that gave one.
  NodeId firstNan = noNode;
  bool ranBackward = false;
  std::string device;
  compute::RouteCounts routes;
  /// Of each repetition, in their order.
  std::vector<double> seconds;
  std::vector<std::string> notes;
};

/// Runs one model, and backward too if the settings have a gradOutput. Throws a RequestError that
/// names the module that cannot run.
ModelRun runModel(const Inventory& inventory, RunSettings settings, const Progress& progress = {},
                  const RunFocus& focus = {});

/// "in evaluation mode", "in training mode", or "with modules in both modes".
std::string describeMode(const ModelRun& run);

/// The message of a layer's error, after the path of its module.
std::string describeError(const Inventory& inventory, const layers::LayerError& error);

}  // namespace wick
