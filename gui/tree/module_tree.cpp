#include "gui/tree/module_tree.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>

#include "gui/tree/tree_delegate.h"
#include "gui/views/common/canvas.h"

namespace wick::gui {
namespace {

/// QTreeView lays out every row that is shown, and recurses on their depth.
constexpr size_t mostLinesOpenedAtOnce = 2000;
constexpr size_t mostDepth = 200;

}  // namespace

ModuleTree::ModuleTree(Selection* selection, QWidget* parent)
    : QTreeView(parent), selection_(selection), model_(new TreeModel(this)) {
  setAccessibleName(tr("Modules and tensors"));
  setModel(model_);
  setItemDelegate(new TreeDelegate(this));
  setFrameShape(QFrame::NoFrame);
  setUniformRowHeights(true);
  setSelectionMode(ExtendedSelection);
  setAllColumnsShowFocus(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

  header()->setAccessibleName(tr("Columns"));
  header()->setStretchLastSection(false);
  header()->setSectionsMovable(false);
  header()->setSectionsClickable(true);
  header()->setSortIndicator(TreeModel::Name, Qt::AscendingOrder);
  header()->setSectionResizeMode(QHeaderView::Fixed);

  connect(this, &QTreeView::expanded, this, [this](const QModelIndex& index) {
    openRows().insert(
        content()->outline().keyOf(content()->listing.lines()[TreeModel::lineOf(index)].row));
    const Row& row = content()->listing.rowAt(TreeModel::lineOf(index));
    if (row.isFolded) Q_EMIT unfoldingRequested(row.subject);
  });
  connect(this, &QTreeView::collapsed, this, [this](const QModelIndex& index) {
    openRows().erase(
        content()->outline().keyOf(content()->listing.lines()[TreeModel::lineOf(index)].row));
  });
  connect(this, &QTreeView::doubleClicked, this,
          [this](const QModelIndex& index) { activate(TreeModel::lineOf(index)); });
  connect(this, &ModuleTree::screenChanged, this, &ModuleTree::fitIndentation);
  connect(selection, &Selection::changed, this, [this] { followSelection(true); });
}

std::set<RowKey>& ModuleTree::openRows() {
  return content()->listing.query().narrows() ? openInSearch_ : openRows_;
}

void ModuleTree::setContent(TreeContentPtr next, bool isNewFile) {
  const TreeContentPtr previous = isNewFile ? nullptr : content();
  if (!previous) {
    openRows_.clear();
    hasFirstExpansion_ = false;
  }
  const int scrolled = verticalScrollBar()->value();
  {
    const QScopedValueRollback guard(syncing_, true);
    model_->setContent(std::move(next));
  }
  fitColumns();
  if (content()) {
    const ListingQuery& query = content()->listing.query();
    const bool sameQuery = previous && previous->listing.query() == query;
    const bool sameSearch = previous && previous->listing.query().filter == query.filter &&
                            previous->listing.query().onlyShared == query.onlyShared;
    restoreExpansion(!sameSearch ||
                     previous->current->options.grouping != content()->current->options.grouping);
    if (previous && previous->current != content()->current) carrySelection(*previous);
    executeDelayedItemsLayout();
    verticalScrollBar()->setValue(sameQuery ? scrolled : 0);
    // What was found by a search stays in sight when the search ends.
    const bool isRegrouped =
        previous && previous->current->options.grouping != content()->current->options.grouping;
    followSelection((!sameSearch && !query.narrows()) || isRegrouped);
  }
  Q_EMIT screenChanged();
  Q_EMIT selectedLinesChanged();
}

void ModuleTree::open(const std::vector<LineIndex>& lines) {
  // With a layout pending, opening a row only notes it.
  scheduleDelayedItemsLayout();
  for (const LineIndex line : lines) expand(model_->indexOf(line));
}

void ModuleTree::restoreExpansion(bool isNewSearch) {
  const Listing& listing = content()->listing;
  if (listing.query().narrows() ? isNewSearch : !std::exchange(hasFirstExpansion_, true)) {
    openRows().clear();
    return open(listing.firstExpansion());
  }
  std::vector<LineIndex> lines;
  for (const RowKey& key : openRows()) lines.push_back(listing.lineOf(listing.outline().find(key)));
  std::erase(lines, noLine);
  open(lines);
}

/// An edit may put a new tensor in a field, and the field should stay selected.
void ModuleTree::carrySelection(const TreeContent& previous) {
  const Inventory& inventory = content()->inventory();
  std::vector<Item> items = selection_->items();
  for (Item& item : items) {
    if (item.kind != Item::Kind::View || viewOf(inventory, item)) continue;
    const auto before = viewOf(previous.inventory(), item);
    const auto after = before ? counterpartOf(previous.inventory(), *before, inventory) : before;
    if (after) item = Item::ofView(inventory, *after);
  }
  const QScopedValueRollback guard(syncing_, true);
  selection_->select(std::move(items));
}

LineIndex ModuleTree::withinReach(LineIndex line) const {
  std::vector<LineIndex> way;
  for (; line != noLine; line = content()->listing.lines()[line].parent) way.push_back(line);
  return way.empty() ? noLine : way[way.size() - std::min(way.size(), mostDepth)];
}

void ModuleTree::revealSelection() {
  followSelection(true);
}

void ModuleTree::followSelection(bool reveals) {
  if (syncing_ || !content()) return;
  const QScopedValueRollback guard(syncing_, true);
  std::vector<LineIndex> lines;
  for (const Item& item : selection_->items()) lines.push_back(content()->lineOf(item));
  std::erase(lines, noLine);
  if (!lines.empty()) lines[0] = withinReach(lines[0]);
  const QModelIndex current = model_->indexOf(lines.empty() ? noLine : lines[0]);

  // Neighbours go into one range, for QItemSelection takes time in the square of their number.
  const std::vector<Line>& all = content()->listing.lines();
  std::ranges::sort(lines, {}, [&](LineIndex line) { return std::pair(all[line].parent, line); });
  QItemSelection ranges;
  for (size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == all[lines[last]].end &&
           all[lines[last + 1]].parent == all[lines[last]].parent) {
      ++last;
    }
    ranges.append(
        {model_->indexOf(lines[first]), model_->indexOf(lines[last], TreeModel::ColumnCount - 1)});
  }
  setAutoScroll(false);
  // With nothing selected, keys still need a row to start from.
  if (current.isValid() || !currentIndex().isValid()) {
    selectionModel()->setCurrentIndex(current.isValid() ? current : model_->index(0, 0),
                                      QItemSelectionModel::NoUpdate);
  }
  selectionModel()->select(ranges, QItemSelectionModel::ClearAndSelect);
  setAutoScroll(true);
  if (reveals && current.isValid()) scrollTo(current);
}

std::vector<LineIndex> ModuleTree::selectedLines() const {
  std::vector<LineIndex> lines;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    if (range.left() != TreeModel::Name) continue;
    const auto siblings = content()->listing.childrenOf(TreeModel::lineOf(range.parent()));
    lines.insert(lines.end(), siblings.begin() + range.top(),
                 siblings.begin() + range.bottom() + 1);
  }
  std::ranges::sort(lines, {}, [current = currentLine()](LineIndex line) {
    return std::pair(line != current, line);
  });
  return lines;
}

void ModuleTree::publishSelection() {
  if (syncing_ || !content()) return;
  const QScopedValueRollback guard(syncing_, true);
  selection_->select(content()->itemsAt(selectedLines()));
}

void ModuleTree::selectionChanged(const QItemSelection& selected,
                                  const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  publishSelection();
  Q_EMIT selectedLinesChanged();
}

void ModuleTree::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTreeView::currentChanged(current, previous);
  Q_EMIT screenChanged();
}

void ModuleTree::goTo(LineIndex line) {
  if (line == noLine) return;
  const QModelIndex index = model_->indexOf(withinReach(line));
  const bool wasInSight =
      viewport()->rect().contains(visualRect(index).center()) && !visualRect(index).isEmpty();
  scrollTo(index, wasInSight ? EnsureVisible : PositionAtCenter);
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void ModuleTree::activate(LineIndex line) {
  const Row& row = content()->listing.rowAt(line);
  if (row.kind == Row::Kind::View) Q_EMIT tensorRequested();
  if (row.kind == Row::Kind::Link) {
    goTo(content()->listing.lineOf(content()->outline().rowOfModule(row.subject)));
  }
}

std::vector<ScreenRow> ModuleTree::rowsOnScreen() const {
  std::vector<ScreenRow> rows;
  for (QModelIndex index = indexAt({0, 0});
       index.isValid() && visualRect(index).top() < viewport()->height();
       index = indexBelow(index)) {
    rows.push_back({TreeModel::lineOf(index), isExpanded(index)});
  }
  return rows;
}

void ModuleTree::keyPressEvent(QKeyEvent* event) {
  const LineIndex line = currentLine();
  const int key = event->key();
  if (line == noLine) return QTreeView::keyPressEvent(event);
  const Listing& listing = content()->listing;
  const QModelIndex index = model_->indexOf(line);
  if (isEnterKey(key)) {
    model_->hasChildren(index) ? setExpanded(index, !isExpanded(index)) : activate(line);
  } else if (key == Qt::Key_Asterisk) {
    open(listing.expansionUnder(line, mostLinesOpenedAtOnce));
  } else if (event->modifiers().testFlag(Qt::AltModifier) &&
             (key == Qt::Key_Down || key == Qt::Key_Up)) {
    const BondIndex bond = listing.rowAt(line).bond;
    if (bond != noBond) goTo(nextLineOf(listing, bond, {line, true}, key == Qt::Key_Up));
  } else if (key == Qt::Key_Escape && selectionModel()->hasSelection()) {
    clearSelection();
  } else {
    QTreeView::keyPressEvent(event);
  }
}

void ModuleTree::contextMenuEvent(QContextMenuEvent* event) {
  if (!content()) return;
  QPoint position = event->globalPos();
  if (event->reason() == QContextMenuEvent::Keyboard && currentIndex().isValid()) {
    position = viewport()->mapToGlobal(rectOf(currentLine()).bottomLeft());
  }
  // A right click within a selection changes only which of its rows is current.
  publishSelection();
  Q_EMIT selection_->menuRequested(position);
}

void ModuleTree::drawRow(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
  // The style would fill a selected row with a strong colour, and frame the current one.
  QStyleOptionViewItem part = option;
  const QRect row(0, option.rect.top(), viewport()->width(), option.rect.height());
  if (selectionModel()->isSelected(index)) painter->fillRect(row, selectedRowColor(*this));
  for (int column = 0; column < TreeModel::ColumnCount; ++column) {
    if (isColumnHidden(column)) continue;
    const QModelIndex cell = index.siblingAtColumn(column);
    part.rect = visualRect(cell);
    part.state.setFlag(QStyle::State_Open, isExpanded(index));
    itemDelegate()->paint(painter, part, cell);
  }
  const int indent = visualRect(index).left();
  if (model_->hasChildren(index)) {
    part.rect = {indent - indentation(), row.top(), indentation(), row.height()};
    part.state |= QStyle::State_Item | QStyle::State_Children;
    style()->drawPrimitive(QStyle::PE_IndicatorBranch, &part, painter, this);
  }
  if (hasFocus() && TreeModel::lineOf(index) == currentLine()) {
    painter->fillRect(QRect(row.topLeft(), QSize(2, row.height())), palette().link());
  }
}

void ModuleTree::scrollContentsBy(int dx, int dy) {
  QTreeView::scrollContentsBy(dx, dy);
  Q_EMIT screenChanged();
}

void ModuleTree::updateGeometries() {
  QTreeView::updateGeometries();
  fitColumns();
  Q_EMIT screenChanged();
}

/// Names get the room that is left. In a narrow tree, the figures that matter least give way.
void ModuleTree::fitColumns() {
  const int unit = fontMetrics().horizontalAdvance('0');
  const int sorted = header()->sortIndicatorSection();
  const int room = viewport()->width();
  header()->setSortIndicatorShown(sorted != TreeModel::Name ||
                                  header()->sortIndicatorOrder() != Qt::AscendingOrder);
  int left = room;
  const auto fit = [&](int column, int leastWidth, int leastForNames) {
    const int title = fontMetrics().horizontalAdvance(
        model_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
    const int width = std::max(leastWidth, title + (column == sorted ? 4 : 2) * unit);
    const bool fits = column == sorted || left - width >= leastForNames;
    setColumnHidden(column, !fits);
    if (!fits) return;
    setColumnWidth(column, width);
    left -= width;
  };
  fit(TreeModel::Size, std::clamp(room / 5, 15 * unit, 30 * unit), INT_MIN);
  fit(TreeModel::Difference, 17 * unit,
      content() && content()->listing.query().diff ? INT_MIN : INT_MAX);
  fit(TreeModel::Change, 10 * unit, content() && content()->isEdited() ? 16 * unit : INT_MAX);
  fit(TreeModel::Shared, 11 * unit, content() && content()->showsSharing ? 22 * unit : INT_MAX);
  fit(TreeModel::KeptAlive, 9 * unit, 32 * unit);
  fit(TreeModel::Viewed, 9 * unit, 36 * unit);
  setColumnWidth(TreeModel::Name, std::max(left, 8 * unit));
}

/// Levels move closer together where the deepest row in sight would have no room for its name.
void ModuleTree::fitIndentation() {
  int levels = 1;
  for (const ScreenRow& row : rowsOnScreen()) {
    int depth = 0;
    for (LineIndex up = row.line; up != noLine; up = content()->listing.lines()[up].parent) ++depth;
    levels = std::max(levels, depth);
  }
  const int room = columnWidth(TreeModel::Name) - 16 * fontMetrics().horizontalAdvance('0');
  const int widest = fontMetrics().height();
  setIndentation(std::clamp(room / levels, widest / 2, widest));
}

}  // namespace wick::gui
