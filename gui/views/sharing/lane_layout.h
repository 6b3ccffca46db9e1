#pragma once

#include <QRectF>
#include <optional>
#include <vector>

#include "engine/views/lanes.h"
#include "gui/core/snapshot.h"

namespace wick::gui {

/// Lanes, one under the other. Each spans the width, so each has a scale of its own.
struct LaneLayout {
  struct Place {
    size_t lane = 0;
    /// A position in the lane's bars.
    std::optional<size_t> bar;

    bool operator==(const Place&) const = default;
  };

  SnapshotPtr snapshot;
  Lanes lanes;
  double titleHeight = 0;
  double rowHeight = 0;
  /// Of each lane, and then the bottom of the last.
  std::vector<double> tops;

  double height() const { return tops.back(); }
  QRectF laneRect(size_t lane, double width) const;
  QRectF titleRect(size_t lane, double width) const;
  /// A range of elements over all rows of a lane. Never thinner than a pixel.
  QRectF rangeRect(size_t lane, Range range, double width) const;
  QRectF barRect(size_t lane, const LaneBar& bar, double width) const;

  /// The last lane that starts at or above `y`, or the first.
  size_t laneAt(double y) const;
  std::optional<Place> placeAt(QPointF position, double width) const;
  /// Of a storage, and of one of its views.
  std::optional<Place> placeOf(NodeId storage, std::optional<ViewIndex> view) const;
};

/// `lineHeight` is that of the labels.
LaneLayout layOutLanes(SnapshotPtr snapshot, const LaneQuery& query, double lineHeight,
                       const Progress& progress = {});

}  // namespace wick::gui
