#pragma once

#include <QString>

class QPainter;
class QStyleOptionViewItem;
class QTreeView;

namespace wick::gui {

class TableModel;

/// A view whose columns fit what they hold. Empty ones are hidden, and a last column of text
/// takes the width that is left.
QTreeView* tableOf(TableModel* model, const QString& accessibleName);

/// Tints a selected cell of such a table, lightly enough for its icons and colours to read.
void paintRowBackground(QPainter& painter, const QStyleOptionViewItem& option);

}  // namespace wick::gui
