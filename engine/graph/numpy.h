#pragma once

#include <optional>

#include "engine/graph/graph.h"

namespace wick {

/// A numpy array or scalar of numbers. Its data lies in the pickle.
struct NumpyValue {
  Scalar scalar = Scalar::Double;
  /// A value such as numpy.float64(1), and not an array.
  bool isScalar = false;
  Shape shape;
  bool isFortran = false;
  bool isBigEndian = false;
  std::string_view data;

  /// A copy of the data, little-endian.
  Bytes bytes() const;
  /// The first element as one of Python's own numbers. Nil if there is no such number.
  Value toValue() const;
};

/// A tensor with the array's values, over a storage that is added to the graph. uint16 and uint32
/// become the next wider signed type, which every PyTorch and every format has.
Tensor tensorOfArray(Graph& graph, const NumpyValue& array);

/// None for any other node, and for arrays of text, records or objects.
std::optional<NumpyValue> readNumpy(const Graph& graph, NodeId id);

}  // namespace wick
