#include "gui/views/tensor/value_table.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QTableView>
#include <QToolTip>

#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/ink.h"
#include "gui/views/tensor/pager.h"

namespace wick::gui {
namespace {

/// The selected cells, with tabs between columns.
QString selectedText(const QTableView& table) {
  QModelIndexList cells = table.selectionModel()->selectedIndexes();
  std::sort(cells.begin(), cells.end());
  QString text;
  for (qsizetype i = 0; i < cells.size(); ++i) {
    if (i > 0) text += cells[i].row() == cells[i - 1].row() ? '\t' : '\n';
    text += cells[i].data().toString();
  }
  return text;
}

}  // namespace

void ValueModel::setPage(ValuePage page) {
  beginResetModel();
  page_ = std::move(page);
  endResetModel();
}

int ValueModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(page_.size.row);
}

int ValueModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(page_.size.column);
}

QVariant ValueModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const std::string& value = page_.values[index.row() * page_.size.column + index.column()];
  if (role == Qt::DisplayRole) return QString::fromStdString(value);
  if (role == Qt::TextAlignmentRole) return int{Qt::AlignRight | Qt::AlignVCenter};
  if (role != Qt::ForegroundRole) return {};
  if (value.ends_with("nan") || value.ends_with("inf")) return toneColor(Tone::Bad);
  return value == "0" ? QVariant(toneColor(Tone::Muted)) : QVariant();
}

QVariant ValueModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool across = orientation == Qt::Horizontal;
  if (section < 0 || section >= (across ? columnCount() : rowCount())) return {};
  if (role == Qt::TextAlignmentRole) return int{Qt::AlignRight | Qt::AlignVCenter};
  if (role != Qt::DisplayRole) return {};
  return across ? QString::number(page_.first.column + section + page_.firstIndex)
                : QString::fromStdString(page_.rowLabels[section]);
}

ValueTable::ValueTable(QWidget* parent)
    : QWidget(parent),
      model_(new ValueModel(this)),
      table_(new QTableView),
      index_(new QLineEdit),
      rows_(new Pager(tr("Rows"))),
      columns_(new Pager(tr("Columns"))) {
  table_->setAccessibleName(tr("Values"));
  table_->setModel(model_);
  table_->setFrameShape(QFrame::NoFrame);
  table_->setTabKeyNavigation(false);
  table_->setShowGrid(false);
  table_->setAlternatingRowColors(true);
  table_->setSelectionMode(QAbstractItemView::ContiguousSelection);
  table_->verticalHeader()->setDefaultSectionSize(rowHeight(fontMetrics()));
  table_->installEventFilter(this);
  setFocusProxy(table_);
  index_->setAccessibleName(tr("Go to index"));
  index_->setPlaceholderText(tr("Go to index"));
  index_->setToolTip(tr("An index such as 12,1,3, counted as the rows are"));
  index_->setMaximumWidth(110);

  auto* footer = new QHBoxLayout;
  footer->setContentsMargins(6, 3, 6, 3);
  footer->addWidget(index_);
  footer->addStretch();
  footer->addWidget(rows_);
  footer->addWidget(columns_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(table_);
  layout->addLayout(footer);

  connect(&job_, &Job::failed, this, &ValueTable::failed);
  connect(index_, &QLineEdit::returnPressed, this, &ValueTable::goToTypedIndex);
  connect(rows_, &Pager::turned, this, [this](int64_t row) { turnTo({row, wanted_.column}); });
  connect(columns_, &Pager::turned, this,
          [this](int64_t column) { turnTo({wanted_.row, column}); });
}

void ValueTable::setTensor(SnapshotPtr snapshot, const Tensor& tensor) {
  const bool keepsPlace = tensor.size == tensor_.size;
  snapshot_ = std::move(snapshot);
  tensor_ = tensor;
  model_->setPage({});
  turnTo(keepsPlace ? wanted_ : Cell());
}

void ValueTable::goTo(int64_t element) {
  turnTo(cellOf(tensor_, element));
}

void ValueTable::goToTypedIndex() {
  try {
    goTo(parseIndex(tensor_.size, index_->text().toStdString(), firstIndexOf(snapshot_->graph())));
    table_->setFocus();
  } catch (const RequestError& error) {
    QToolTip::showText(index_->mapToGlobal(QPoint(0, index_->height())),
                       plainTip(sentence(error.what())), index_);
  }
}

void ValueTable::turnTo(Cell cell) {
  wanted_ = cell;
  isStale_ = !isVisible();
  if (isStale_) return job_.cancel();
  job_.start(
      [snapshot = snapshot_, tensor = tensor_, cell](const Progress& /*progress*/) {
        return readValuePage(snapshot->graph(), tensor, cell);
      },
      [this](ValuePage page) { present(std::move(page)); });
}

void ValueTable::present(ValuePage page) {
  const Cell whole = tableSize(tensor_);
  rows_->setPage(page.first.row, page.size.row, whole.row);
  columns_->setPage(page.first.column, page.size.column, whole.column);
  size_t longest = 4;
  for (const std::string& value : page.values) longest = std::max(longest, value.size());
  table_->horizontalHeader()->setDefaultSectionSize(
      fontMetrics().horizontalAdvance('0') * static_cast<int>(longest) + 14);
  const Cell within{wanted_.row - page.first.row, wanted_.column - page.first.column};
  model_->setPage(std::move(page));
  table_->setCurrentIndex(
      model_->index(static_cast<int>(within.row), static_cast<int>(within.column)));
  table_->scrollTo(table_->currentIndex());
}

void ValueTable::showEvent(QShowEvent* /*event*/) {
  if (isStale_) turnTo(wanted_);
}

bool ValueTable::eventFilter(QObject* /*watched*/, QEvent* event) {
  // Taking the override keeps the key from the window's own Copy.
  const bool isKey = event->type() == QEvent::KeyPress || event->type() == QEvent::ShortcutOverride;
  if (!isKey || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) return false;
  if (event->type() == QEvent::KeyPress) QApplication::clipboard()->setText(selectedText(*table_));
  event->accept();
  return true;
}

}  // namespace wick::gui
