#include "gui/tree/tree_delegate.h"

#include <QPainter>

#include "gui/core/theme.h"
#include "gui/tree/tree_model.h"
#include "gui/views/common/heat.h"
#include "gui/views/common/ink.h"

namespace wick::gui {
namespace {

constexpr double padding = 5;

struct CellPainter {
  void paintName() {
    const QString label = index.data().toString();
    double least = 0;
    if (row.kind == Row::Kind::View) {
      const Role role = outline.inventory().views()[row.subject].role;
      paintRole(painter, {rect.left(), std::round(rect.center().y()) - 4, 8, 8}, role, ink);
      rect.setLeft(rect.left() + 13);
      // The shapes of a module's tensors line up.
      least = std::min(textWidth(ink.font, "running_mean"), rect.width() / 3);
    }
    TextStyle style{ink.font, row.kind == Row::Kind::Link ? ink.accent : ink.text};
    if (row.kind == Row::Kind::View) style.elide = Qt::ElideMiddle;
    if (row.kind == Row::Kind::View && row.sharing == BondKind::Alias) style.color = ink.muted;
    if (row.isGroup() && row.kind != Row::Kind::Category) style.font.setItalic(true);
    // A module's place is set off from its class.
    const bool isNumbered = row.kind == Row::Kind::Module && !label.isEmpty() &&
                            (label[0].isDigit() || label[0] == '#');
    const qsizetype start = isNumbered ? label.indexOf(' ') + 1 : 0;
    rect.setLeft(rect.left() + paintText(painter, rect, label.left(start), {ink.font, ink.muted}));
    rect.setLeft(rect.left() + std::max(paintText(painter, rect, label.mid(start), style), least) +
                 6);
    if (const QString tag = index.data(TreeModel::tagRole).toString(); !tag.isEmpty())
      rect.setLeft(rect.left() + paintTag(painter, rect, tag, toneColor(Tone::Bad), ink) + 6);
    paintText(painter, rect, index.data(TreeModel::detailRole).toString(), {ink.small, ink.muted});
  }

  void paintSize(uint64_t fullBar) {
    const RoleBytes bytes = outline.bytes(rowIndex);
    paintNumber(bytes.total() > 0 ? ink.text : ink.muted);
    if (bytes.total() == 0) return;
    const double room = rect.width() - textWidth(ink.font, "99.9 MB") - 6;
    const double share = static_cast<double>(bytes.total()) / static_cast<double>(fullBar);
    const QRectF track(rect.left(), std::round(rect.center().y()) - 5, room, 10);
    QColor faint = ink.text;
    faint.setAlphaF(0.06F);
    painter.fillRect(track, faint);
    if (share > 1) painter.setOpacity(0.35);
    paintRoleBar(
        painter,
        {track.topLeft(), QSizeF(std::max(room * std::min(share, 1.0), 2.0), track.height())},
        bytes, ink);
  }

  bool isTiedLayer() const {
    return row.kind == Row::Kind::Module && row.sharing == BondKind::Tied &&
           outline.inventory().mentionsIn(row.subject).empty();
  }

  void paintShared() {
    const QString name = index.data().toString();
    const bool isOwn = row.bond != noBond || row.kind == Row::Kind::View;
    // An open row leaves it to those beneath, but a layer keeps the mark of a tie.
    if (row.sharing == BondKind::None ||
        (!isOwn && (row.sharing <= BondKind::Storage || (isOpen && !isTiedLayer()))))
      return;
    if (row.sharing < BondKind::Module && (!isOwn || row.sharing <= BondKind::Storage)) {
      paintText(painter, rect, name, {ink.small, ink.muted, Qt::AlignHCenter});
      return;
    }
    const Tone tone = row.sharing >= BondKind::Module ? Tone::Accent
                      : row.sharing == BondKind::Flat ? Tone::Good
                                                      : Tone::Muted;
    rect.setLeft(rect.center().x() - tagWidth(name, ink) / 2);
    paintTag(painter, rect, name, toneColor(tone), ink);
  }

  void paintNumber(const QColor& color) {
    paintText(painter, rect, index.data().toString(), {ink.font, color, Qt::AlignRight});
  }

  QPainter& painter;
  QRectF rect;
  const QModelIndex& index;
  const Outline& outline;
  RowIndex rowIndex;
  const Row& row;
  bool isOpen;
  Ink ink;
};

}  // namespace

void TreeDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
  const TreeContent& content = *static_cast<const TreeModel*>(index.model())->content();
  const Outline& outline = content.outline();
  const RowIndex row = content.listing.lines()[TreeModel::lineOf(index)].row;
  CellPainter cell{*painter,
                   QRectF(option.rect).adjusted(index.column() == 0 ? 2 : padding, 0, -padding, 0),
                   index,
                   outline,
                   row,
                   outline.rows()[row],
                   option.state.testFlag(QStyle::State_Open),
                   Ink(*option.widget)};
  painter->save();
  painter->setRenderHint(QPainter::Antialiasing);
  switch (index.column()) {
    case TreeModel::Name:
      cell.paintName();
      break;
    case TreeModel::Size:
      cell.paintSize(content.fullBar);
      break;
    case TreeModel::Change:
      cell.paintNumber(toneColor(
          outline.bytes(row).total() < outline.bytesBefore(row) ? Tone::Good : Tone::Warning));
      break;
    case TreeModel::Shared:
      cell.paintShared();
      break;
    case TreeModel::Difference:
      if (const auto magnitude = content.listing.magnitudeOf(row))
        paintHeatBar(*painter, cell.rect, *magnitude, cell.ink);
      break;
    default:
      cell.paintNumber(cell.ink.muted);
  }
  painter->restore();
}

QSize TreeDelegate::sizeHint(const QStyleOptionViewItem& option,
                             const QModelIndex& /*index*/) const {
  return {0, rowHeight(option.fontMetrics)};
}

QColor selectedRowColor(const QWidget& view) {
  return blend(view.palette().color(QPalette::Base), toneColor(Tone::Accent),
               view.hasFocus() ? 0.2 : 0.12);
}

}  // namespace wick::gui
