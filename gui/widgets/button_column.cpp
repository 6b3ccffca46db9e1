#include "gui/widgets/button_column.h"

#include <QMouseEvent>
#include <QPainter>
#include <QShortcut>
#include <QTreeView>

#include "gui/widgets/parts.h"
#include "gui/widgets/table.h"

namespace wick::gui {
namespace {

/// Empty for a cell without text.
QRect buttonIn(const QStyleOptionViewItem& option, const QModelIndex& index) {
  const QString text = index.data().toString();
  if (text.isEmpty()) return {};
  QRect button = option.rect.adjusted(8, 1, -2, -1);
  button.setWidth(std::min(button.width(), option.fontMetrics.horizontalAdvance(text) + 20));
  return button;
}

}  // namespace

ButtonColumn::ButtonColumn(QTreeView* table, int column) : QStyledItemDelegate(table) {
  table->setItemDelegateForColumn(column, this);
  auto* enter = new QShortcut(table);
  enter->setKeys({Qt::Key_Return, Qt::Key_Enter});
  enter->setContext(Qt::WidgetShortcut);
  enter->setAutoRepeat(false);
  connect(enter, &QShortcut::activated, this, [this, table] {
    if (table->currentIndex().isValid()) Q_EMIT pressed(table->currentIndex().row());
  });
}

void ButtonColumn::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
  paintRowBackground(*painter, option);
  QStyleOptionButton button;
  button.rect = buttonIn(option, index);
  if (button.rect.isEmpty()) return;
  button.palette = option.palette;
  button.text = option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight,
                                              button.rect.width() - 8);
  button.state = QStyle::State_Enabled | (option.state & QStyle::State_MouseOver);
  option.widget->style()->drawControl(QStyle::CE_PushButton, &button, painter, option.widget);
}

bool ButtonColumn::editorEvent(QEvent* event, QAbstractItemModel* /*model*/,
                               const QStyleOptionViewItem& option, const QModelIndex& index) {
  if (event->type() == QEvent::MouseButtonPress) wasDoubleClick_ = false;
  if (event->type() == QEvent::MouseButtonDblClick) wasDoubleClick_ = true;
  if (event->type() != QEvent::MouseButtonRelease || wasDoubleClick_) return false;
  const auto* mouse = static_cast<QMouseEvent*>(event);
  if (mouse->button() != Qt::LeftButton || !buttonIn(option, index).contains(mouse->pos())) {
    return false;
  }
  Q_EMIT pressed(index.row());
  return true;
}

}  // namespace wick::gui
