#include "gui/widgets/parts.h"

#include <QPainter>

#include "gui/core/text.h"
#include "gui/core/theme.h"

namespace wick::gui {

QLabel* paragraph(const QString& text) {
  QLabel* label = plainLabel(text);
  label->setWordWrap(true);
  label->setMinimumWidth(1);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setFocusPolicy(Qt::NoFocus);
  return label;
}

QLabel* mutedParagraph(const QString& text) {
  QLabel* label = paragraph(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QLabel* heading(const QString& text, double scale) {
  QLabel* label = plainLabel(text);
  QFont font = label->font();
  font.setBold(true);
  font.setPointSizeF(QFontInfo(font).pointSizeF() * scale);
  label->setFont(font);
  return label;
}

ElidedLabel::ElidedLabel(QWidget* parent) : QLabel(parent) {
  setTextFormat(Qt::PlainText);
}

QSize ElidedLabel::minimumSizeHint() const {
  return {0, fontMetrics().height()};
}

bool ElidedLabel::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    setToolTip(sizeHint().width() > width() ? plainTip(text()) : QString());
  }
  return QLabel::event(event);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRect area = contentsRect();
  painter.drawText(area, int(alignment()),
                   fontMetrics().elidedText(text(), Qt::ElideMiddle, area.width()));
}

}  // namespace wick::gui
