#pragma once

#include <QAbstractItemModel>

#include "gui/tree/tree_content.h"

namespace wick::gui {

/// A listing as an item model. Every call takes the same short time, whatever the file.
class TreeModel : public QAbstractItemModel {
  Q_OBJECT

public:
  /// In the order of ListingQuery::Order.
  enum Column : uint8_t { Name, Size, Change, Viewed, KeptAlive, Shared, Difference, ColumnCount };
  /// What follows the name: settings, a shape, a count or the target of a link.
  static constexpr int detailRole = Qt::UserRole;
  /// A warning that stands before the detail.
  static constexpr int tagRole = Qt::UserRole + 1;

  using QAbstractItemModel::QAbstractItemModel;

  /// Null for no file.
  void setContent(TreeContentPtr content);
  const TreeContentPtr& content() const { return content_; }
  void setFirstNan(NodeId module) { firstNan_ = module; }

  /// Each gives the other's "none" for its own.
  QModelIndex indexOf(LineIndex line, int column = Name) const;
  static LineIndex lineOf(const QModelIndex& index);

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& index) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  bool hasChildren(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  QString text(RowIndex row, int column) const;

  TreeContentPtr content_;
  NodeId firstNan_ = noNode;
};

}  // namespace wick::gui
