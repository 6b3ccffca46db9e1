#include "gui/views/run/run_painter.h"

#include <QPainter>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/tensor/summary_painter.h"

namespace wick::gui {
namespace {

constexpr double margin = 8;

QString nameOf(const RankedClass& ranked) {
  return ranked.name.empty() ? QObject::tr("class %1").arg(ranked.number) : toQt(ranked.name);
}

void paintClasses(QPainter& painter, const QRectF& rect, const RunPanel& panel, const Ink& ink) {
  const double least = std::min(panel.statistics->min, 0.0);
  const double span = panel.statistics->max - least;
  QRectF row(rect.topLeft(), QSizeF(rect.width(), ink.lineHeight + 4));
  for (const RankedClass& ranked : panel.ranks) {
    if (row.bottom() > rect.bottom()) break;
    const double share = span > 0 ? std::clamp((ranked.value - least) / span, 0.0, 1.0) : 0;
    painter.fillRect(QRectF(row.topLeft(), QSizeF(row.width() * share, row.height())),
                     blend(ink.base, ink.accent, 0.25));
    const QRectF text = row.adjusted(4, 0, -4, 0);
    const double taken =
        paintText(painter, text, numberText(ranked.value), {ink.small, ink.text, Qt::AlignRight});
    paintText(painter, text.adjusted(0, 0, -taken - 6, 0), nameOf(ranked), {ink.font, ink.text});
    row.translate(0, row.height() + 2);
  }
}

/// As many labels as fit, in rows from the top.
void paintLegend(QPainter& painter, const QRectF& rect, const RunPanel& panel, const Ink& ink) {
  QPointF at = rect.topLeft();
  for (const RankedClass& label : panel.ranks) {
    const double width = std::min(textWidth(ink.small, nameOf(label)) + 20, rect.width());
    if (at.x() + width > rect.right()) at = {rect.left(), at.y() + ink.smallHeight};
    if (at.y() + ink.smallHeight > rect.bottom() + 1) break;
    const auto [red, green, blue] = colourOfLabel(label.number);
    painter.fillRect(QRectF(at.x(), at.y() + ink.smallHeight / 2 - 4, 8, 8),
                     QColor(red, green, blue));
    paintText(painter, {at.x() + 11, at.y(), width - 11, ink.smallHeight}, nameOf(label),
              {ink.small, ink.text});
    at.rx() += width;
  }
}

void paintPanel(QPainter& painter, QRectF rect, const RunPanel& panel, const Ink& ink) {
  const QRectF head(rect.topLeft(), QSizeF(rect.width(), ink.lineHeight));
  const double titleWidth = paintText(painter, head, panel.title, {ink.bold, ink.text});
  rect.setTop(head.bottom());
  const auto paintWrapped = [&](const QString& text, const QColor& colour) {
    painter.setFont(ink.font);
    painter.setPen(colour);
    painter.drawText(rect, Qt::TextWordWrap, text);
  };
  if (!panel.statistics) return paintWrapped(panel.detail, ink.muted);
  paintText(painter, head.adjusted(titleWidth + 6, 0, 0, 0), panel.detail, {ink.small, ink.muted});
  const bool isFinite = panel.statistics->finite() == panel.statistics->count;
  paintText(painter, {rect.topLeft(), QSizeF(rect.width(), ink.smallHeight)}, panel.figures(),
            {ink.small, isFinite ? ink.muted : toneColor(Tone::Bad)});
  rect.setTop(rect.top() + ink.smallHeight + 3);
  if (panel.look == Look::Classes) return paintClasses(painter, rect, panel, ink);
  if (!panel.numbers.isEmpty()) return paintWrapped(panel.numbers, ink.text);

  const bool hasHistogram =
      panel.role && panel.statistics->finite() > 0 && rect.height() > 9 * ink.smallHeight;
  const double foot = hasHistogram          ? 3.5 * ink.smallHeight
                      : panel.ranks.empty() ? 0
                                            : ink.smallHeight + 2;
  const QSizeF size =
      QSizeF(panel.image.size())
          .scaled(rect.width(), std::max(rect.height() - foot, 1.0), Qt::KeepAspectRatio);
  painter.setRenderHint(QPainter::SmoothPixmapTransform, size.width() < panel.image.width());
  painter.drawImage(QRectF(rect.topLeft(), size), panel.image);
  rect.setTop(rect.top() + size.height() + 2);
  paintLegend(painter, rect, panel, ink);
  if (hasHistogram) {
    paintHistogram(painter, {rect.left(), rect.top() + 2, rect.width(), 2 * ink.smallHeight},
                   *panel.statistics, *panel.role, ink);
  }
}

}  // namespace

std::vector<QRectF> layOutPanels(const std::vector<RunPanel>& panels, QSizeF size, const Ink& ink) {
  const auto count = static_cast<int>(panels.size());
  const auto cellIn = [&](int columns) {
    const int rows = (count + columns - 1) / columns;
    return QSizeF((size.width() - margin) / columns, (size.height() - margin / 2) / rows);
  };
  const QSizeF picture = panels[0].image.isNull() ? QSizeF(1, 1) : panels[0].image.size();
  const auto scaleIn = [&](int columns) {
    const QSizeF room = cellIn(columns) - QSizeF(margin, margin + 3 * ink.lineHeight);
    return std::min(room.width() / picture.width(), room.height() / picture.height());
  };
  int best = 1;
  for (int columns = 2; columns <= (count == 4 ? 2 : std::min(count, 3)); ++columns) {
    if (scaleIn(columns) >= scaleIn(best)) best = columns;
  }
  const QSizeF cell = cellIn(best);
  std::vector<QRectF> rects;
  for (int i = 0; i < count; ++i) {
    const auto [row, column] = std::div(i, best);
    rects.emplace_back(QPointF(margin + column * cell.width(), margin / 2 + row * cell.height()),
                       cell - QSizeF(margin, margin / 2));
  }
  return rects;
}

void paintPanels(QPainter& painter, const std::vector<RunPanel>& panels, QSizeF size,
                 const Ink& ink) {
  const std::vector<QRectF> rects = layOutPanels(panels, size, ink);
  for (size_t i = 0; i < panels.size(); ++i) paintPanel(painter, rects[i], panels[i], ink);
}

}  // namespace wick::gui
