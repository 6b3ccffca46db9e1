#include "gui/views/compare/histograms.h"

#include <QPainter>

#include "gui/views/tensor/summary_painter.h"

namespace wick::gui {
namespace {

QString titleOf(size_t position) {
  return std::array{QObject::tr("Before"), QObject::tr("After"),
                    QObject::tr("Difference")}[position];
}

QString figuresOf(const Statistics& statistics) {
  if (statistics.finite() < statistics.count)
    return QObject::tr("%L1 not finite").arg(statistics.count - statistics.finite());
  return numberText(statistics.mean) + " ± " + numberText(statistics.deviation);
}

}  // namespace

void paintHistograms(QPainter& painter, const QRectF& rect,
                     const std::array<Statistics, 3>& statistics, Role role, const Ink& ink) {
  constexpr double margin = 10;
  const double width = (rect.width() - margin) / 3;
  painter.fillRect(QRectF(rect.topLeft(), QSizeF(rect.width(), 1)), ink.line);
  for (size_t i = 0; i < statistics.size(); ++i) {
    const QRectF line(rect.left() + margin + width * static_cast<double>(i), rect.top() + 4,
                      width - margin - 4, ink.lineHeight);
    paintText(painter, line, titleOf(i), {ink.bold, ink.text});
    paintText(painter, line.translated(0, ink.lineHeight), figuresOf(statistics[i]),
              {ink.small, ink.muted});
    const QRectF plot(QPointF(line.left(), line.bottom() + ink.lineHeight + 2),
                      QPointF(line.right(), rect.bottom() - ink.smallHeight - 6));
    if (statistics[i].finite() > 0)
      paintHistogram(painter, plot, statistics[i], i == 2 ? Role::Gradient : role, ink);
  }
}

QString describeHistograms(const std::array<Statistics, 3>& statistics) {
  QStringList lines;
  for (size_t i = 0; i < statistics.size(); ++i)
    lines << titleOf(i) + ": " + figuresOf(statistics[i]);
  return lines.join('\n');
}

}  // namespace wick::gui
