#pragma once

#include <QAbstractTableModel>
#include <QWidget>

#include "engine/views/values.h"
#include "gui/core/job.h"
#include "gui/core/snapshot.h"

class QLineEdit;
class QTableView;

namespace wick::gui {

class Pager;

/// One page of a tensor's values.
class ValueModel : public QAbstractTableModel {
  Q_OBJECT

public:
  using QAbstractTableModel::QAbstractTableModel;

  const ValuePage& page() const { return page_; }
  void setPage(ValuePage page);

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  ValuePage page_;
};

/// A tensor's values, a page at a time, with a way to any index. It reads only while visible.
class ValueTable : public QWidget {
  Q_OBJECT

public:
  explicit ValueTable(QWidget* parent = nullptr);

  void setTensor(SnapshotPtr snapshot, const Tensor& tensor);
  /// Turns to an element, by its row-major position.
  void goTo(int64_t element);

Q_SIGNALS:
  void failed(const QString& message);

protected:
  void showEvent(QShowEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  void turnTo(Cell cell);
  void present(ValuePage page);
  void goToTypedIndex();

  SnapshotPtr snapshot_;
  Tensor tensor_;
  Cell wanted_;
  bool isStale_ = false;
  Job job_;

  ValueModel* model_;
  QTableView* table_;
  QLineEdit* index_;
  Pager* rows_;
  Pager* columns_;
};

}  // namespace wick::gui
