#pragma once

#include "gui/views/graph/graph_scene.h"

namespace wick::gui {

struct GraphMarks {
  BoxIndex selected = noBox;
  BoxIndex firstNan = noBox;
};

/// Paints what `exposed` touches. Text too small to read is left out.
void paintGraph(QPainter& painter, const GraphScene& scene, const QRectF& exposed, const Ink& ink,
                GraphMarks marks = {});

}  // namespace wick::gui
