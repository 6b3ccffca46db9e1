#include "gui/views/tensor/summary_painter.h"

#include <QPainter>

#include "gui/core/theme.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

constexpr double margin = 10;
constexpr int figureRows = 4;

struct Figure {
  QString name;
  QString value;
  bool alarming = false;
};

std::vector<Figure> figuresOf(const Statistics& statistics) {
  const auto finite = [&](double value) {
    return statistics.finite() > 0 ? numberText(value) : QStringLiteral("–");
  };
  const double zeros =
      100 * static_cast<double>(statistics.zeros) / static_cast<double>(statistics.count);
  return {{QObject::tr("Min"), finite(statistics.min)},
          {QObject::tr("Max"), finite(statistics.max)},
          {QObject::tr("Mean"), finite(statistics.mean)},
          {QObject::tr("Std"), finite(statistics.deviation)},
          {QObject::tr("Norm"), finite(statistics.norm)},
          {QObject::tr("Zeros"), QString::number(zeros, 'g', 3) + '%'},
          {QObject::tr("NaN"), countText(statistics.nans), statistics.nans > 0},
          {QObject::tr("Inf"), countText(statistics.infinities), statistics.infinities > 0}};
}

double figureWidth(const Ink& ink) {
  return textWidth(ink.font, "Mean  -0.0008888");
}

/// Where the bars stand. Null if the figures leave no room.
QRectF plotRect(const QRectF& rect, const Ink& ink) {
  const QRectF plot =
      rect.adjusted(2 * figureWidth(ink) + 4 * margin, 4, -margin, -ink.smallHeight - 8);
  return plot.width() > 40 ? plot : QRectF();
}

}  // namespace

void paintHistogram(QPainter& painter, const QRectF& plot, const Statistics& statistics, Role role,
                    const Ink& ink) {
  const Histogram& histogram = statistics.histogram;
  const auto bins = static_cast<double>(histogram.counts.size());
  const auto peak =
      static_cast<double>(*std::max_element(histogram.counts.begin(), histogram.counts.end()));
  const bool constant = statistics.min == statistics.max;
  const double width = constant ? 12 : plot.width() / bins;
  const double start = constant ? plot.center().x() - width / 2 : plot.left();
  for (size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    if (histogram.counts[bin] == 0) continue;
    // Even one value shows.
    const double height = std::max(
        std::round(plot.height() * static_cast<double>(histogram.counts[bin]) / peak), 1.0);
    const double left = std::round(start + width * static_cast<double>(bin));
    const double right = std::round(start + width * static_cast<double>(bin + 1));
    painter.fillRect(
        QRectF(left, plot.bottom() - height, right - left - (width > 3 ? 1 : 0), height),
        roleColor(role));
  }
  painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), ink.shade(0.35));

  const QRectF axis(plot.left(), plot.bottom() + 3, plot.width(), ink.smallHeight);
  const auto label = [&](const QRectF& where, double value, Qt::Alignment alignment) {
    return paintText(painter, where, numberText(value), {ink.small, ink.muted, alignment});
  };
  if (constant) {
    label(axis, statistics.min, Qt::AlignHCenter);
    return;
  }
  const double left = axis.left() + label(axis, statistics.min, Qt::AlignLeft);
  const double right = axis.right() - label(axis, statistics.max, Qt::AlignRight);
  const double zero =
      plot.left() + plot.width() * (-histogram.low / 2 / (histogram.high / 2 - histogram.low / 2));
  if (statistics.min < 0 && zero > left + margin && zero < right - margin) {
    painter.fillRect(QRectF(std::round(zero), plot.bottom(), 1, 4), ink.shade(0.35));
    label({zero - margin, axis.top(), 2 * margin, axis.height()}, 0, Qt::AlignHCenter);
  }
}

QString numberText(double value) {
  const bool isWhole = std::abs(value) < 1e7 && value == std::round(value);
  return QString::number(value, 'g', isWhole ? 7 : 4);
}

double summaryHeight(const Ink& ink) {
  return figureRows * (ink.lineHeight + 4) + 8;
}

void paintSummary(QPainter& painter, const QRectF& rect, const Statistics& statistics, Role role,
                  const Ink& ink) {
  const double pitch = std::floor((rect.height() - 8) / figureRows);
  int position = 0;
  for (const Figure& figure : figuresOf(statistics)) {
    const int column = position / figureRows;
    const QRectF line(rect.left() + margin + column * (figureWidth(ink) + 1.5 * margin),
                      rect.top() + 2 + position % figureRows * pitch, figureWidth(ink), pitch);
    const double name = paintText(painter, line, figure.name, {ink.font, ink.muted});
    paintText(painter, line.adjusted(name + 2, 0, 0, 0), figure.value,
              {figure.alarming ? ink.bold : ink.font,
               figure.alarming ? toneColor(Tone::Bad) : ink.text, Qt::AlignRight});
    ++position;
  }
  const QRectF plot = plotRect(rect, ink);
  if (!plot.isNull() && statistics.finite() > 0)
    paintHistogram(painter, plot, statistics, role, ink);
}

QString describeSummary(const Statistics& statistics, const QRectF& rect, const Ink& ink,
                        QPointF position) {
  const Histogram& histogram = statistics.histogram;
  if (const QRectF plot = plotRect(rect, ink); plot.contains(position) && statistics.finite() > 0) {
    const size_t bins = histogram.counts.size();
    const double along = (position.x() - plot.left()) / plot.width();
    const size_t bin = std::min(static_cast<size_t>(along * static_cast<double>(bins)), bins - 1);
    return QObject::tr("%1 to %2: %3 of %4")
        .arg(numberText(histogram.edge(bin)), numberText(histogram.edge(bin + 1)),
             countText(histogram.counts[bin]), countText(statistics.count));
  }
  QStringList lines;
  for (const Figure& figure : figuresOf(statistics)) lines << figure.name + ": " + figure.value;
  return lines.join('\n');
}

}  // namespace wick::gui
