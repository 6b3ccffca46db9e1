#include "gui/views/treemap/treemap_painter.h"

#include <QPainter>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/heat.h"

namespace wick::gui {
namespace {

/// On whole pixels, with a gap to the next tile where there is room for one.
QRectF crisp(const QRectF& rect) {
  QRectF result(QPointF(rect.topLeft().toPoint()), QPointF(rect.bottomRight().toPoint()));
  return result.adjusted(0, 0, result.width() > 2 ? -1 : 0, result.height() > 2 ? -1 : 0);
}

const QString& labelIn(const Tile& tile, double width, const Ink& ink) {
  return textWidth(ink.small, tile.label) <= width ? tile.label : tile.briefLabel;
}

void paintOpenTile(QPainter& painter, const Tile& tile, const Ink& ink) {
  if (tile.headerHeight == 0) return;
  const QRectF rect = crisp(tile.rect);
  painter.fillRect(rect, ink.shade(tile.depth % 2 == 0 ? 0.11 : 0.04));
  QRectF header(rect.left() + 5, rect.top(), rect.width() - 10, tile.headerHeight);
  const QString size = bytesText(tile.part.bytes.total());
  const QString& label = labelIn(tile, header.width(), ink);
  if (textWidth(ink.small, label) + textWidth(ink.small, size) + 8 <= header.width()) {
    paintText(painter, header, size, {ink.small, ink.muted, Qt::AlignRight});
  }
  paintText(painter, header, label, {ink.small, ink.text});
}

/// A tile that stands for several parts is divided among their roles. Returns the largest share.
std::pair<Role, QRectF> paintRoles(QPainter& painter, const QRectF& rect, const RoleBytes& bytes,
                                   const Ink& ink) {
  std::pair<Role, QRectF> largest{Role::Parameter, {}};
  const auto total = static_cast<double>(bytes.total());
  const bool across = rect.width() >= rect.height();
  double from = 0;
  for (const Role role : allRoles) {
    if (bytes[role] == 0) continue;
    const double share = static_cast<double>(bytes[role]) / total;
    const QRectF strip =
        across ? rect.adjusted(rect.width() * from, 0, rect.width() * (from + share - 1), 0)
               : rect.adjusted(0, rect.height() * from, 0, rect.height() * (from + share - 1));
    paintRole(painter, strip, role, ink);
    if (bytes[role] >= bytes[largest.first]) largest = {role, strip};
    from += share;
  }
  return largest;
}

void paintLeaf(QPainter& painter, const Tile& tile, const Diff* diff, const Ink& ink) {
  const std::optional<Magnitude> change = diff ? magnitudeOf(*diff, tile.part) : std::nullopt;
  const auto [role, rect] = diff ? std::pair(Role::Other, crisp(tile.rect))
                                 : paintRoles(painter, crisp(tile.rect), tile.part.bytes, ink);
  const QColor fill = !diff ? roleColor(role) : change ? heatColor(*change) : ink.shade(0.2);
  if (diff) painter.fillRect(rect, fill);
  if (tile.label.isEmpty() || rect.height() < ink.smallHeight + 2) return;
  const bool hasSize = rect.height() >= 2 * ink.smallHeight + 6;
  QRectF line(rect.left() + 4, rect.top() + 2, rect.width() - 7, ink.smallHeight);
  QColor color = textOn(fill);
  if (role == Role::Unreferenced) {
    color = ink.text;
    painter.fillRect(QRectF(line.left() - 2, line.top(),
                            std::min(line.width(), textWidth(ink.small, tile.label)) + 4,
                            ink.smallHeight * (hasSize ? 2 : 1)),
                     blend(ink.base, roleColor(role), 0.16));
  }
  if (const QString& label = labelIn(tile, line.width(), ink); !label.isEmpty()) {
    if (paintText(painter, line, label, {ink.small, color}) == 0 || !hasSize) return;
    line.translate(0, ink.smallHeight);
  }
  const QString size = change ? heatText(*change) : bytesText(tile.part.bytes.total());
  if (textWidth(ink.small, size) > line.width()) return;
  color.setAlphaF(0.8F);
  paintText(painter, line, size, {ink.small, color});
}

}  // namespace

void paintTreemap(QPainter& painter, const Treemap& map, const Ink& ink, int selected,
                  int hovered) {
  for (const Tile& tile : map.tiles) {
    tile.isOpen ? paintOpenTile(painter, tile, ink) : paintLeaf(painter, tile, map.diff.get(), ink);
  }
  if (hovered >= 0) painter.fillRect(crisp(map.tiles[hovered].rect), QColor(255, 255, 255, 56));
  if (selected >= 0) paintSelection(painter, crisp(map.tiles[selected].rect), ink);
}

}  // namespace wick::gui
