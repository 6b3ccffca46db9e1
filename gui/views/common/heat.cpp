#include "gui/views/common/heat.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "engine/verify/diff/diff.h"
#include "gui/core/text.h"
#include "gui/core/theme.h"

namespace wick::gui {

double heatOf(const Magnitude& magnitude) {
  constexpr double decades = 5;
  return magnitude.changed == 0
             ? 0
             : std::clamp(1 + std::log10(magnitude.relative()) / decades, 0.0, 1.0);
}

QColor heatColor(const Magnitude& magnitude) {
  if (!magnitude.exceedsCast) return {0x56, 0xb4, 0xe9};
  const double heat = 2 * heatOf(magnitude);
  const QColor middle(0xf5, 0xa0, 0x3c);
  return heat < 1 ? blend({0xfd, 0xf0, 0xb4}, middle, heat)
                  : blend(middle, {0xa5, 0x1c, 0x1c}, heat - 1);
}

QString heatText(const Magnitude& magnitude) {
  if (!magnitude.exceedsCast)
    return magnitude.changed == 0 ? QObject::tr("same") : QObject::tr("cast");
  return std::isinf(magnitude.relative())
             ? QStringLiteral("∞")
             : toQt(formatRelative(magnitude.relative())).replace('x', u'×');
}

void paintHeatBar(QPainter& painter, const QRectF& rect, const Magnitude& magnitude,
                  const Ink& ink) {
  if (!magnitude.exceedsCast) {
    paintTag(painter, rect, heatText(magnitude), toneColor(Tone::Accent), ink);
    return;
  }
  paintText(painter, rect, heatText(magnitude), {ink.font, ink.text, Qt::AlignRight});
  const QRectF track(rect.left(), std::round(rect.center().y()) - 5,
                     rect.width() - textWidth(ink.font, "0.0088%") - 4, 10);
  painter.fillRect(track, ink.shade(0.06));
  painter.fillRect(QRectF(track.topLeft(),
                          QSizeF(std::max(track.width() * heatOf(magnitude), 2.0), track.height())),
                   heatColor(magnitude));
}

QString heatLegend() {
  return QObject::tr(
      "Coloured by change: pale yellow is 0.001% and dark red 100%. Blue is unchanged, and grey is "
      "not compared.");
}

}  // namespace wick::gui
