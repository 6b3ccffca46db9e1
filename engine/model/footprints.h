#pragma once

#include <span>
#include <vector>

#include "engine/model/coverage.h"
#include "engine/model/inventory.h"

namespace wick {

/// The coverage of several views of one storage. Views with the same offset, sizes and strides,
/// as clones have, share one footprint, which is worked out once.
struct Footprints {
  /// In the order of the first view that has each.
  std::vector<Ranges> ranges;
  /// For each view, its position in `ranges`.
  std::vector<uint32_t> ofView;
};

/// Works out footprints for one walk over a file. A small file can describe billions of runs, so
/// the walk as a whole has a budget, and throws LimitError past it.
class FootprintFinder {
public:
  explicit FootprintFinder(const Inventory& inventory) : inventory_(inventory) {}

  Footprints find(std::span<const ViewIndex> views);

private:
  const Inventory& inventory_;
  size_t extraRuns_ = 0;
};

}  // namespace wick
