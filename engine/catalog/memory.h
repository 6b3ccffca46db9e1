#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/graph/tensor_type.h"

namespace wick {

/// How many elements a class keeps in one buffer. An entry of the catalog writes it as
/// `field=formula`, with `<` before it if only a backward pass fills the buffer, and `:long` or
/// `:byte` after it for indices and masks. Without a rule, a layer that writes its own `output` or
/// `gradInput` gives it the size of its output or input. `bn.output` is a field of a child.
///
/// A formula has whole numbers, + - * / and >, parentheses, and these names:
///   x, y, xs, o        the elements of the first input, the second, all of them, and the output
///   n, rank            the first size of the first input, and how many it has
///   x1, x2, x3, o1...  the last sizes of the first input and output, from the end
///   table, train, gpu  1 if the input is a table, in training, and on a GPU; otherwise 0
///   sx, sg             1 if the input, or the gradOutput, is not contiguous
///   viewx, viewg       alone: the buffer is a view of the first input, or of the gradOutput
/// Any other name is a field: a number, or the elements of a tensor.
struct BufferRule {
  std::string_view field;
  std::string_view formula;
  bool isBackward = false;
  /// None for the type that the module computes in.
  std::optional<Scalar> scalar;

  static BufferRule parse(std::string_view word);

  /// Never negative. A division by 0 gives 0.
  double count(const std::function<double(std::string_view)>& valueOf) const;
};

}  // namespace wick
