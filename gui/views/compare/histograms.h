#pragma once

#include <array>

#include "engine/views/statistics.h"
#include "gui/views/common/ink.h"

namespace wick::gui {

/// The values before, the values after and their difference, side by side.
void paintHistograms(QPainter& painter, const QRectF& rect,
                     const std::array<Statistics, 3>& statistics, Role role, const Ink& ink);

/// Their figures, a line each.
QString describeHistograms(const std::array<Statistics, 3>& statistics);

}  // namespace wick::gui
