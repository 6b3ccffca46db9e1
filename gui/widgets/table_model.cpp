#include "gui/widgets/table_model.h"

#include <QFont>

#include "engine/graph/path.h"
#include "gui/core/icons.h"
#include "gui/core/text.h"

namespace wick::gui {

TableModel::TableModel(std::vector<Column> columns, QObject* parent)
    : QAbstractTableModel(parent), columns_(std::move(columns)) {}

void TableModel::setRows(size_t count, Cells cells) {
  beginResetModel();
  rows_ = int(count);
  cells_ = std::move(cells);
  endResetModel();
}

void TableModel::refresh() {
  if (rows_ > 0) Q_EMIT dataChanged(index(0, 0), index(rows_ - 1, columnCount() - 1));
}

int TableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : rows_;
}

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : int(columns_.size());
}

QVariant TableModel::alignmentOf(int column) const {
  const bool isNumber = columns_[column].content == Content::Number;
  return int(Qt::AlignVCenter | (isNumber ? Qt::AlignRight : Qt::AlignLeft));
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return alignmentOf(index.column());
  if (role == ElideRole) {
    return columns_[index.column()].content == Content::Path ? Qt::ElideLeft : Qt::ElideRight;
  }
  const Cell cell = cells_(index.row(), index.column());
  switch (role) {
    case Qt::DisplayRole:
      return cell.text;
    case Qt::ToolTipRole:
      return plainTip(cell.tip.isEmpty() ? cell.text : cell.tip);
    case Qt::ForegroundRole:
      return cell.color ? QVariant(toneColor(*cell.color)) : QVariant();
    case Qt::DecorationRole:
      return cell.icon ? QVariant(toneIcon(*cell.icon)) : QVariant();
    case Qt::FontRole: {
      QFont bold;
      bold.setBold(true);
      return cell.isBold ? QVariant(bold) : QVariant();
    }
    default:
      return {};
  }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  if (role == Qt::DisplayRole) return columns_[section].title;
  if (role == Qt::ToolTipRole) return columns_[section].tip;
  return role == Qt::TextAlignmentRole ? alignmentOf(section) : QVariant();
}

TableModel::Cell pathCell(std::string_view path) {
  return {toQt(displayPath(path))};
}

}  // namespace wick::gui
