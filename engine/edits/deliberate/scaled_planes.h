#pragma once

#include "engine/graph/graph.h"

namespace wick {

/// Which plane each element of a weight belongs to, in row-major order.
struct PlaneLayout {
  /// How many elements in a row belong to one plane.
  int64_t run = 1;
  /// How many planes take turns in that way.
  int64_t planes = 1;
  /// After how many elements the next `planes` planes follow.
  int64_t groupSize = 1;

  int64_t planeOf(int64_t element) const {
    return element / run % planes + element / groupSize * planes;
  }
};

/// The elements of a view, packed, each times the factor of its plane. They are computed in double
/// as they are read, and rounded once.
Bytes scaledBytes(const Graph& graph, const Tensor& view, PlaneLayout layout,
                  std::vector<double> factors);

}  // namespace wick
