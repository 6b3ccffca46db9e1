#pragma once

#include "engine/model/inventory.h"
#include "engine/verify/diff/magnitude.h"
#include "engine/verify/verification.h"

// What has changed between two files of one dialect: verification's list of differences, with the
// size of each change to a tensor. Nothing is run.

namespace wick {

/// A tensor that both files hold with one shape.
struct TensorChange {
  ViewIndex before = 0;
  ViewIndex after = 0;
  Magnitude magnitude;
  /// An earlier one has the same elements in both files, and stands for it in sums.
  bool isRepeat = false;

  /// It has changed, and by more than a cast.
  bool differs() const { return magnitude.exceedsCast; }
};

struct Diff {
  /// All but the changes to the elements of `tensors`.
  std::vector<Difference> differences;
  /// The changes that verification calls harmless.
  std::vector<Explanation> explanations;
  /// What could not be judged.
  std::vector<NotRun> unjudged;
  /// Changed or not, in the order of the first file's views. Buffers, gradients and the parameters
  /// of clones are left out.
  std::vector<TensorChange> tensors;
  /// By module of the first file: the sum over its parameters and state, and its descendants'.
  std::vector<Magnitude> modules;

  /// Null for a view of the first file that was not compared.
  const TensorChange* find(ViewIndex view) const;
  size_t countChangedTensors() const;
  bool differs() const { return !differences.empty() || countChangedTensors() > 0; }
};

/// Throws RequestError for files of different dialects.
Diff diffFiles(const Inventory& before, const Inventory& after, const Progress& progress = {});

/// The outermost modules whose tensors are all as they were, in a file where others have changed.
std::vector<ModuleIndex> findUnchanged(const Inventory& before, const Diff& diff);

/// "2 differences, 12 of 14 tensors changed".
std::string summarize(const Diff& diff);

/// "12 of 30 values changed, by up to 0.02, and by 1.3% in norm".
std::string describeMagnitude(const Magnitude& magnitude);

/// "0", "0.0012%", "3.4%", "12x", "inf".
std::string formatRelative(double relative);

}  // namespace wick
