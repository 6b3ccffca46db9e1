#pragma once

#include <vector>

#include "engine/model/accounting.h"

// Each storage as a lane, with its views at their ranges.

namespace wick {

/// A view, and those with the same elements and role that have no bar of their own.
struct LaneBar {
  ViewIndex view = 0;
  uint64_t count = 1;
  /// From the first element to the last.
  Range extent;
  /// The view skips elements within its extent.
  bool hasGaps = false;
  /// What such a view touches, where that is few enough runs to draw.
  Ranges runs;
  /// Bars whose extents overlap are in different rows.
  int row = 0;
};

struct Lane {
  static constexpr int mostRows = 4;

  NodeId storage = noNode;
  /// The view that names the lane.
  ViewIndex first = 0;
  /// Those with elements, and how many of them are in time-step clones.
  uint64_t views = 0;
  uint64_t viewsInClones = 0;
  /// Those that no bar stands for, for lack of room.
  uint64_t hiddenViews = 0;

  /// Parameters, state or gradients overlap, outside clones.
  bool tied = false;
  /// Parameters or gradients are disjoint slices.
  bool flattened = false;
  uint64_t unreferencedBytes = 0;
  /// The stretches beyond the extents of all views.
  Ranges unreferenced;

  /// By their first elements.
  std::vector<LaneBar> bars;
  int rows = 1;
};

struct LaneQuery {
  /// Leave out the storages that one view fills.
  bool onlyShared = true;
  /// Only the storages that this module and its descendants view.
  ModuleIndex within = noModule;
  /// A storage to list first, if it would not be listed otherwise.
  NodeId pinned = noNode;
  size_t mostLanes = 1000;
};

struct Lanes {
  /// Tied storages, other shared or oversized ones, shared buffers, and the rest. The largest of
  /// each come first.
  std::vector<Lane> lanes;
  /// Those that match but are past `mostLanes`.
  uint64_t omitted = 0;
  uint64_t omittedBytes = 0;
};

Lanes listLanes(const Inventory& inventory, const Accounting& accounting, const LaneQuery& query,
                const Progress& progress = {});

/// The bar that stands for a view of the lane's storage. Null if there is none.
const LaneBar* findBar(const Inventory& inventory, const Lane& lane, ViewIndex view);

}  // namespace wick
