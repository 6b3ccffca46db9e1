#include "gui/widgets/table.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTreeView>

#include "gui/widgets/parts.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {
namespace {

using Content = TableModel::Content;

constexpr int padding = 3;
/// Only so many cells of a column are measured, among so many rows, so that a table's length costs
/// little.
constexpr int mostMeasured = 200;
constexpr int mostSearched = 5000;

class RoomyRows : public QStyledItemDelegate {
public:
  RoomyRows(QTreeView* table, const TableModel* model)
      : QStyledItemDelegate(table), table_(table), model_(model) {}

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    constexpr int mostLines = 6;
    const QSize natural = QStyledItemDelegate::sizeHint(unwrapped(option), index);
    int height = option.fontMetrics.height();
    if (wraps(index)) {
      const QString text = index.data().toString();
      const int beside = natural.width() - option.fontMetrics.horizontalAdvance(text) + 2 * padding;
      const QRect room(0, 0, std::max(table_->columnWidth(index.column()) - beside, 1), 0);
      height = std::clamp(option.fontMetrics.boundingRect(room, Qt::TextWordWrap, text).height(),
                          height, mostLines * option.fontMetrics.lineSpacing());
    }
    return {natural.width() + 2 * padding, height + 10};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    paintRowBackground(*painter, option);
    QStyleOptionViewItem padded = option;
    padded.rect.adjust(padding, 0, -padding, 0);
    padded.features.setFlag(QStyleOptionViewItem::WrapText, wraps(index));
    padded.textElideMode = index.data(TableModel::ElideRole).value<Qt::TextElideMode>();
    padded.state &= ~(QStyle::State_HasFocus | QStyle::State_Selected);
    QStyledItemDelegate::paint(painter, padded, index);
  }

private:
  static QStyleOptionViewItem unwrapped(QStyleOptionViewItem option) {
    option.features.setFlag(QStyleOptionViewItem::WrapText, false);
    return option;
  }
  bool wraps(const QModelIndex& index) const {
    return model_->contentOf(index.column()) == Content::Sentences;
  }

  const QTreeView* table_;
  const TableModel* model_;
};

class Table : public QTreeView {
public:
  explicit Table(TableModel* model) : model_(model) {
    setModel(model);
    setItemDelegate(new RoomyRows(this, model));
    setRootIsDecorated(false);
    setUniformRowHeights(model->contentOf(model->columnCount() - 1) != Content::Sentences);
    setAllColumnsShowFocus(true);
    setFrameShape(QFrame::NoFrame);
    setEditTriggers(NoEditTriggers);
    header()->setSectionsMovable(false);
    header()->setStretchLastSection(model->contentOf(model->columnCount() - 1) != Content::Number);
    connect(model, &QAbstractItemModel::modelReset, this, &Table::measure);
    connect(model, &QAbstractItemModel::dataChanged, this, &Table::measure);
    connect(header(), &QHeaderView::sectionResized, this, [this] {
      if (!uniformRowHeights()) scheduleDelayedItemsLayout();
    });
  }

private:
  void measure() {
    QStyleOptionViewItem option;
    initViewItemOption(&option);
    const int rows = std::min(model_->rowCount(), mostSearched);
    const int digit = fontMetrics().horizontalAdvance('0');
    wanted_.assign(model_->columnCount(), 0);
    for (int column = 0; column < model_->columnCount(); ++column) {
      int width = 0;
      for (int row = 0, measured = 0; row < rows && measured < mostMeasured; ++row) {
        const QModelIndex cell = model_->index(row, column);
        if (cell.data().toString().isEmpty()) continue;
        width = std::max(width, itemDelegate()->sizeHint(option, cell).width());
        ++measured;
      }
      const bool isEmpty = width == 0 && column > 0 && rows > 0 && rows == model_->rowCount();
      const int title = fontMetrics().horizontalAdvance(
          model_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
      setColumnHidden(column, isEmpty);
      if (!isEmpty)
        wanted_[column] =
            std::max(width, title + (header()->isSortIndicatorShown() ? 3 : 1) * digit) + digit;
    }
    fit();
  }

  /// Where there is too little room, the widest columns of text give way.
  void fit() {
    const int digit = fontMetrics().horizontalAdvance('0');
    const auto widthUnder = [&](int limit, size_t column) {
      const Content content = model_->contentOf(static_cast<int>(column));
      if (content == Content::Number) return wanted_[column];
      return std::min(wanted_[column], content == Content::Sentences ? 2 * limit : limit);
    };
    const auto total = [&](int limit) {
      int sum = 0;
      for (size_t column = 0; column < wanted_.size(); ++column) sum += widthUnder(limit, column);
      return sum;
    };
    int limit = viewport()->width();
    while (limit > 14 * digit && total(limit) > viewport()->width()) limit -= digit;
    for (size_t column = 0; column < wanted_.size(); ++column) {
      if (wanted_[column] > 0) setColumnWidth(static_cast<int>(column), widthUnder(limit, column));
    }
  }

  void resizeEvent(QResizeEvent* event) override {
    QTreeView::resizeEvent(event);
    fit();
  }

  const TableModel* model_;
  /// By column: the width at which nothing is cut off, or 0 if it is hidden.
  std::vector<int> wanted_;
};

}  // namespace

QTreeView* tableOf(TableModel* model, const QString& accessibleName) {
  return named(new Table(model), accessibleName);
}

void paintRowBackground(QPainter& painter, const QStyleOptionViewItem& option) {
  if (!option.state.testFlag(QStyle::State_Selected)) return;
  painter.fillRect(option.rect, blend(option.palette.color(QPalette::Base), toneColor(Tone::Accent),
                                      option.widget->hasFocus() ? 0.26 : 0.13));
}

}  // namespace wick::gui
