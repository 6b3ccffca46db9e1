#pragma once

#include <QString>

#include "engine/views/statistics.h"
#include "gui/views/common/ink.h"

namespace wick::gui {

/// Four significant digits.
QString numberText(double value);

double summaryHeight(const Ink& ink);

/// The bars in `plot`, and the axis beneath it. There must be a finite value.
void paintHistogram(QPainter& painter, const QRectF& plot, const Statistics& statistics, Role role,
                    const Ink& ink);

/// The figures of a tensor, and its histogram beside them in the colour of its role.
void paintSummary(QPainter& painter, const QRectF& rect, const Statistics& statistics, Role role,
                  const Ink& ink);

/// The bin at `position` in a summary painted in `rect`, or else all the figures, as plain text.
QString describeSummary(const Statistics& statistics, const QRectF& rect, const Ink& ink,
                        QPointF position = {});

}  // namespace wick::gui
