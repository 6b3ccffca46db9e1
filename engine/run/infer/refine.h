#pragma once

#include <functional>
#include <optional>

#include "engine/layers/trace.h"

// Choosing among the inputs that a module accepts.

namespace wick {

/// Traces one module. Empty if it refuses the input.
using TryInput = std::function<std::optional<layers::Trace>(const layers::Types&)>;

struct NaturalSize {
  layers::Types input;
  /// See InputShape::others.
  std::string others;
};

/// A search may end at an image size that the model accepts, but was not made for. Gives the
/// smallest square at which one sample gives one result, or else `input`. Where padding makes a
/// range of sizes end at a usual one, such as 224, that one is taken.
NaturalSize preferNaturalSize(const layers::Types& input, const TryInput& tryInput);

/// The input with one sample more, for each dimension that may be the batch, likeliest first.
std::vector<layers::Types> otherBatches(const layers::Types& input);

/// Whether the layers of a trace have many outputs to compute.
bool isSlowToRun(const layers::Trace& trace);

/// The first few steps of what may be a sequence so long that even tracing it is slow. Empty if
/// `input` is not that long.
std::optional<layers::Types> cutLongSequence(const layers::Types& input);

/// An input that is cheaper to run and still reaches every module: a batch of 2, a few time steps,
/// and smaller images if the model's outputs would be large.
layers::Types shrinkInput(layers::Types input, const TryInput& tryInput);

/// A batch of one, if `input` is much work and batch normalisation still has statistics to take.
layers::Types singleImageIfSlow(const layers::Types& input, const TryInput& tryInput);

}  // namespace wick
