#pragma once

#include "engine/verify/diff/magnitude.h"
#include "gui/views/common/ink.h"

// How the size of a change is drawn: on one logarithmic scale, from 0.001% to 100% and more.

namespace wick::gui {

/// From 0 to 1.
double heatOf(const Magnitude& magnitude);

/// Warm for a change, and cool for none.
QColor heatColor(const Magnitude& magnitude);

/// "3.4%", "same", or "cast".
QString heatText(const Magnitude& magnitude);

/// A bar and its figure, or a tag for what is unchanged.
void paintHeatBar(QPainter& painter, const QRectF& rect, const Magnitude& magnitude,
                  const Ink& ink);

/// A sentence on the colours.
QString heatLegend();

}  // namespace wick::gui
