#pragma once

#include <vector>

#include "engine/base/progress.h"
#include "engine/graph/graph.h"

namespace wick {

/// Counts of finite values in bins of equal width.
struct Histogram {
  /// The lower edge of the first bin and the upper edge of the last, which the last includes.
  double low = 0;
  double high = 0;
  std::vector<uint64_t> counts;

  /// The lower edge of a bin; `high` for one past the last.
  double edge(size_t bin) const;
};

struct Statistics {
  uint64_t count = 0;
  uint64_t zeros = 0;
  uint64_t nans = 0;
  uint64_t infinities = 0;

  // Of the finite values, and 0 if there are none.
  double min = 0;
  double max = 0;
  double mean = 0;
  /// With n - 1 in the denominator, as Torch's `std()` has it.
  double deviation = 0;
  /// Euclidean.
  double norm = 0;

  /// Empty without finite values. Integers in a narrow range get a bin each.
  Histogram histogram;

  uint64_t finite() const { return count - nans - infinities; }
};

/// Reads the view twice, a block at a time.
Statistics computeStatistics(const Graph& graph, const Tensor& view, const Progress& progress = {});

}  // namespace wick
