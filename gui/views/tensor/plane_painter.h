#pragma once

#include <QRectF>
#include <optional>

#include "engine/views/planes.h"
#include "gui/views/common/ink.h"

namespace wick::gui {

/// Where the planes of a page go: in rows, as large as they fit.
struct PlaneGrid {
  QPointF origin;
  QSizeF cell;
  double gap = 0;
  int64_t columns = 1;

  QRectF cellRect(int64_t plane) const;
};

PlaneGrid layOutPlanes(const Planes& planes, const QRectF& area);

/// A bar chart for a vector, a heat map for a matrix, and a grid of them for more, over a legend.
void paintPlanes(QPainter& painter, const QRectF& rect, const Planes& planes, const Ink& ink);

/// The position in `planes.values` of what paintPlanes shows at a position.
std::optional<int64_t> sampleAt(const Planes& planes, const QRectF& rect, const Ink& ink,
                                QPointF position);

}  // namespace wick::gui
