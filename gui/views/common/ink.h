#pragma once

#include <QColor>
#include <QFont>
#include <QFontMetrics>
#include <QRectF>

#include "engine/model/accounting.h"

class QPainter;
class QWidget;

namespace wick::gui {

/// A widget's colours and fonts as plain values, so that a picture can be painted on any thread.
/// Fonts are sized in pixels, and so measure the same on the screen and in a file.
struct Ink {
  explicit Ink(const QWidget& widget);

  QColor base;
  QColor text;
  QColor muted;
  QColor line;
  QColor accent;
  QFont font;
  QFont bold;
  QFont small;
  /// The heights of a line in `font` and in `small`.
  double lineHeight = 0;
  double smallHeight = 0;

  /// The background, `amount` of the way to the colour of text.
  QColor shade(double amount) const;
};

struct TextStyle {
  QFont font;
  QColor color;
  Qt::Alignment alignment = Qt::AlignLeft;
  Qt::TextElideMode elide = Qt::ElideRight;
};

double textWidth(const QFont& font, const QString& text);

/// Of a row in a tree or a table.
inline int rowHeight(const QFontMetrics& metrics) {
  return metrics.height() + 7;
}

/// Draws one line of plain text, centred vertically and elided to fit. Returns its width.
double paintText(QPainter& painter, const QRectF& rect, const QString& text,
                 const TextStyle& style);

/// Fills with a role's colour. Unreferenced bytes are hatched with lines, which SVG can hold.
void paintRole(QPainter& painter, const QRectF& rect, Role role, const Ink& ink);

/// Divides `rect` among the roles, from the left.
void paintRoleBar(QPainter& painter, const QRectF& rect, const RoleBytes& bytes, const Ink& ink);

/// A row of swatches for the roles that have bytes.
void paintRoleLegend(QPainter& painter, const QRectF& rect, const RoleBytes& bytes, const Ink& ink);

double tagWidth(const QString& text, const Ink& ink);

/// A rounded tag that starts at the left of `rect`. Returns its width, or 0 if it does not fit.
double paintTag(QPainter& painter, const QRectF& rect, const QString& text, const QColor& color,
                const Ink& ink);

/// Marks the selection, so that it shows on any colour.
void paintSelection(QPainter& painter, const QRectF& rect, const Ink& ink);

}  // namespace wick::gui
