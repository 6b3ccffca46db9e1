#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/graph.h"

// A tensor as a table: the last dimension runs across, and all others down. A vector is a column.

namespace wick {

struct Cell {
  int64_t row = 0;
  int64_t column = 0;

  bool operator==(const Cell&) const = default;
};

/// The number of rows and columns of the whole table.
Cell tableSize(const Tensor& view);

/// The cell of an element, by its row-major position.
Cell cellOf(const Tensor& view, int64_t element);

/// What the graph's language counts from: 1 for Lua, 0 for Python.
int64_t firstIndexOf(const Graph& graph);

/// The index of an element, counted from `first`: "2,1,3".
std::string formatIndex(const Shape& size, int64_t element, int64_t first = 1);

/// The inverse of formatIndex, with any separators. Missing trailing indices are `first`.
/// Throws RequestError for an index outside the tensor.
int64_t parseIndex(const Shape& size, std::string_view text, int64_t first = 1);

/// A rectangle of the table.
struct ValuePage {
  static constexpr Cell most{100, 50};

  Cell first;
  Cell size;
  /// See firstIndexOf.
  int64_t firstIndex = 1;
  /// The leading indices of each row.
  std::vector<std::string> rowLabels;
  /// Row by row, with the fewest digits that give the stored value back.
  std::vector<std::string> values;
};

/// The page that holds `cell`. Reads nothing but the page.
ValuePage readValuePage(const Graph& graph, const Tensor& view, Cell cell);

}  // namespace wick
