#pragma once

#include <vector>

#include "engine/graph/node.h"

// Which elements of a storage a view touches.

namespace wick {

/// Elements `begin` up to `end` of a storage.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// Sorted ranges that neither touch nor overlap.
using Ranges = std::vector<Range>;

/// The elements that a view touches: exact for any strides, up to 2^22 separate runs. Past that
/// the runs are widened, so the result is never too small.
Ranges coverage(const Tensor& view);

/// Sorts and merges any ranges.
Ranges merged(std::vector<Range> ranges);

Ranges intersection(const Ranges& a, const Ranges& b);

/// The number of elements.
int64_t total(const Ranges& ranges);

}  // namespace wick
