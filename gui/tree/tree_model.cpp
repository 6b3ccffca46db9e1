#include "gui/tree/tree_model.h"

#include "gui/core/text.h"
#include "gui/tree/tree_tips.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/common/heat.h"

namespace wick::gui {
namespace {

QVariant alignmentOf(int column) {
  if (column == TreeModel::Shared) return static_cast<int>(Qt::AlignCenter);
  return static_cast<int>(Qt::AlignVCenter |
                          (column == TreeModel::Name ? Qt::AlignLeft : Qt::AlignRight));
}

}  // namespace

void TreeModel::setContent(TreeContentPtr content) {
  beginResetModel();
  content_ = std::move(content);
  endResetModel();
}

QModelIndex TreeModel::indexOf(LineIndex line, int column) const {
  if (line == noLine) return {};
  return createIndex(static_cast<int>(content_->listing.lines()[line].position), column, line);
}

LineIndex TreeModel::lineOf(const QModelIndex& index) {
  return index.isValid() ? static_cast<LineIndex>(index.internalId()) : noLine;
}

QModelIndex TreeModel::index(int row, int column, const QModelIndex& parent) const {
  if (row < 0 || row >= rowCount(parent) || column < 0 || column >= ColumnCount) return {};
  return createIndex(row, column, content_->listing.childrenOf(lineOf(parent))[row]);
}

QModelIndex TreeModel::parent(const QModelIndex& index) const {
  return index.isValid() ? indexOf(content_->listing.lines()[lineOf(index)].parent) : QModelIndex();
}

int TreeModel::rowCount(const QModelIndex& parent) const {
  if (!content_ || parent.column() > Name) return 0;
  return static_cast<int>(content_->listing.childrenOf(lineOf(parent)).size());
}

bool TreeModel::hasChildren(const QModelIndex& parent) const {
  return rowCount(parent) > 0 ||
         (parent.column() == Name && content_->listing.rowAt(lineOf(parent)).isFolded);
}

int TreeModel::columnCount(const QModelIndex& /*parent*/) const {
  return ColumnCount;
}

QString TreeModel::text(RowIndex row, int column) const {
  const Outline& outline = content_->outline();
  const Row& entry = outline.rows()[row];
  if (column == Name) return toQt(outline.label(row));
  if (column == Shared) return toQt(nameOf(entry.sharing));
  if (column == Difference) {
    const std::optional<Magnitude> magnitude = content_->listing.magnitudeOf(row);
    return magnitude ? heatText(*magnitude) : QString();
  }
  if (entry.kind == Row::Kind::Link) return {};
  if (column == Viewed) return bytesText(entry.viewed);
  if (column == KeptAlive) return bytesText(entry.keptAlive);
  const uint64_t bytes = outline.bytes(row).total();
  return column == Size ? bytesText(bytes) : changeText(outline.bytesBefore(row), bytes);
}

QVariant TreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Outline& outline = content_->outline();
  const RowIndex row = content_->listing.lines()[lineOf(index)].row;
  const int column = index.column();
  switch (role) {
    case Qt::DisplayRole:
      return text(row, column);
    case detailRole: {
      // Settings stay as Torch prints them.
      const bool isModule = outline.rows()[row].kind == Row::Kind::Module;
      if (column != Name) return {};
      return isModule ? toQt(outline.detail(row)) : typeset(outline.detail(row));
    }
    case tagRole:
      return firstNan_ != noNode && row == outline.find({Row::Kind::Module, firstNan_})
                 ? tr("first NaN")
                 : QString();
    case Qt::AccessibleTextRole:
      if (column != Name) return text(row, column);
      return (text(row, column) + ' ' + toQt(outline.detail(row)) + ' ' +
              index.data(tagRole).toString())
          .trimmed();
    case Qt::ToolTipRole:
      if (column != Difference) return plainTip(describeCell(outline, row, column));
      if (const auto magnitude = content_->listing.magnitudeOf(row))
        return plainTip(sentence(describeMagnitude(*magnitude)));
      return {};
    case Qt::TextAlignmentRole:
      return alignmentOf(column);
    default:
      return {};
  }
}

QVariant TreeModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= ColumnCount) return {};
  switch (role) {
    case Qt::DisplayRole:
      return std::array{tr("Module or tensor"), tr("Size"),    tr("Change"),    tr("Unshared"),
                        tr("If saved alone"),   tr("Sharing"), tr("Difference")}[section];
    case Qt::ToolTipRole:
      return plainTip(describeColumn(section));
    case Qt::TextAlignmentRole:
      return alignmentOf(section);
    case Qt::InitialSortOrderRole:
      return static_cast<int>(section == Name ? Qt::AscendingOrder : Qt::DescendingOrder);
    default:
      return {};
  }
}

}  // namespace wick::gui
