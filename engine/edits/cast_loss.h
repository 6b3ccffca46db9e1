#pragma once

#include <string>

#include "engine/model/inventory.h"

// What a narrower type takes from a tensor beyond its last digits, overflow apart.

namespace wick {

struct CastLoss {
  enum class Kind : uint8_t {
    Underflow,  ///< values become 0 in a tensor that has no negative ones, and so may be a divisor
    WholeNumbers,  ///< a tensor of whole numbers, such as ids, gets others
  };

  Kind kind = Kind::Underflow;
  /// 0 if nothing is lost.
  uint64_t count = 0;
  /// The first value that is lost, and what becomes of it.
  double was = 0;
  double is = 0;

  /// "3 values underflow: 1e-09 becomes 0".
  std::string describe() const;
};

/// Reads the tensor, which has the wider type.
CastLoss measureCastLoss(const Graph& graph, const Tensor& tensor, Scalar cast);

/// Whether a view is of no known use, and shares its storage with nothing that is.
bool isBesideWeights(const Inventory& inventory, const View& view);

}  // namespace wick
