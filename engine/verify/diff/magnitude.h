#pragma once

#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"

namespace wick {

/// How far some values have moved. It can be added up over tensors.
struct Magnitude {
  uint64_t count = 0;
  uint64_t changed = 0;
  /// The largest absolute change. Infinite where a NaN or an infinity has come or gone.
  double largest = 0;
  /// Sums of squares, of the finite changes and of the finite old values.
  double squaredChange = 0;
  double squaredBefore = 0;
  /// Some change is more than the rounding to another type.
  bool exceedsCast = false;

  /// The Euclidean norm of the change over that of the old values. Infinite if those are all zero.
  double relative() const;
  Magnitude& operator+=(const Magnitude& other);
};

/// Views of one shape, in two files.
struct ViewPair {
  Tensor before;
  Tensor after;
};

/// Reads each pair once, in small blocks and on several threads.
std::vector<Magnitude> measureChanges(const Graph& before, const Graph& after,
                                      std::vector<ViewPair> pairs, const Progress& progress = {});

/// The elements of `after` less those of `before`, in double, as a new tensor of `before`'s graph.
/// They are computed as they are read.
NodeId addDifference(Graph& before, const Graph& after, const ViewPair& pair);

}  // namespace wick
