#pragma once

#include <QPolygonF>
#include <QRectF>
#include <vector>

#include "engine/views/diagram.h"

namespace wick::gui {

struct Route {
  /// A start and then three points for each cubic Bézier segment.
  QPolygonF curve;
  /// Of the arrowhead, just beyond the end of the curve.
  QPointF tip;
};

/// Where the parts of a diagram go, in the diagram's own order. The origin is at the top left.
struct LayeredLayout {
  QSizeF size;
  std::vector<QRectF> boxes;
  std::vector<Route> edges;
  std::vector<Route> ties;
};

/// Lays a diagram out from top to bottom with Graphviz's dot. `sizes` are those of the boxes, and
/// for a frame that of its title. Graphviz sees numbers only, never text from a file. Any thread
/// may call it; calls take turns. Throws Error if Graphviz fails.
LayeredLayout layOutDiagram(const Diagram& diagram, const std::vector<QSizeF>& sizes,
                            const Progress& progress = {});

}  // namespace wick::gui
