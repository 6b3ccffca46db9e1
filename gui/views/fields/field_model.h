#pragma once

#include <QAbstractItemModel>
#include <optional>

#include "gui/core/snapshot.h"

namespace wick::gui {

/// The values under one node, as a tree. Rows are made when they are asked for, and a long table
/// is divided into ranges, so no step costs more than a few hundred rows.
class FieldModel : public QAbstractItemModel {
  Q_OBJECT

public:
  enum Column : uint8_t { NameColumn, ValueColumn, UseColumn, ColumnCount };

  explicit FieldModel(QObject* parent = nullptr);
  ~FieldModel() override;

  /// noNode stands for the values of the file.
  void setRoot(SnapshotPtr snapshot, NodeId root);

  /// Nothing for a range.
  std::optional<Slot> slotAt(const QModelIndex& index) const;
  /// Whether the row holds a table or object that has its place elsewhere.
  bool isLink(const QModelIndex& index) const;
  /// The row at the end of a chain of slots that starts in the root. Invalid if there is none.
  QModelIndex find(const std::vector<Slot>& chain) const;

  QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  bool hasChildren(const QModelIndex& parent = {}) const override;
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  /// Only asks for the edit: the value changes with the next snapshot.
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

Q_SIGNALS:
  void editRequested(const Edit& edit);

private:
  struct Row;

  Row& rowAt(const QModelIndex& index) const;
  std::vector<Row>& childrenOf(Row& row) const;
  QString text(const Row& row, int column) const;

  SnapshotPtr snapshot_;
  std::unique_ptr<Row> root_;
};

}  // namespace wick::gui
