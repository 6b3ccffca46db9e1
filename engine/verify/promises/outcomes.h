#pragma once

#include "engine/verify/promises/promise.h"

// The runs that try a promise. Each records a difference, or that it proved nothing.

namespace wick {

/// What a model should give after an edit.
struct Expectation {
  /// The first state, changed as far as the promise says.
  Graph reference;
  /// The edit has changed what these modules run, so the model around each is run, and must call
  /// it.
  std::vector<ModuleIndex> places;
  std::vector<layers::Mode> modes;
  /// The output is what this seat gives, and not what the reference does.
  std::optional<Seat> tap;
  /// Weights have been computed and rounded to this type.
  std::optional<Scalar> rounding;
};

void expectOutputs(Promise& promise, const Expectation& expectation);

/// A chain of modules of the first state must give in evaluation what one of `after` does, which is
/// the second state or a variant of it. Their input is random throughout, so that it reaches every
/// weight.
void expectSameChains(Promise& promise, const std::vector<ModuleIndex>& ours, Graph after,
                      const std::vector<NodeId>& theirs, Scalar rounding);

}  // namespace wick
