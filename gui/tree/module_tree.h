#pragma once

#include <QTreeView>
#include <set>

#include "gui/tree/link_layout.h"
#include "gui/tree/tree_model.h"

namespace wick::gui {

/// The view of a TreeModel. It follows and sets the selection, and remembers which rows are open
/// by keys that survive edits.
class ModuleTree : public QTreeView {
  Q_OBJECT

public:
  explicit ModuleTree(Selection* selection, QWidget* parent = nullptr);

  /// Null for no file. With `isNewFile`, what was open is forgotten.
  void setContent(TreeContentPtr content, bool isNewFile);
  const TreeContentPtr& content() const { return model_->content(); }

  /// From the top.
  std::vector<ScreenRow> rowsOnScreen() const;
  QRect rectOf(LineIndex line) const { return visualRect(model_->indexOf(line)); }
  LineIndex currentLine() const { return TreeModel::lineOf(currentIndex()); }
  /// The current one first, if it is selected.
  std::vector<LineIndex> selectedLines() const;

  /// Opens the way to a line, and selects it.
  void goTo(LineIndex line);
  void revealSelection();

Q_SIGNALS:
  /// Other rows are on the screen, or another is current.
  void screenChanged();
  void selectedLinesChanged();
  void tensorRequested();
  /// The user has opened a clone whose rows the outline left out.
  void unfoldingRequested(wick::ModuleIndex clone);

protected:
  void drawRow(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
  void scrollContentsBy(int dx, int dy) override;
  void updateGeometries() override;

private:
  std::set<RowKey>& openRows();
  void open(const std::vector<LineIndex>& lines);
  void restoreExpansion(bool isNewSearch);
  void carrySelection(const TreeContent& previous);
  void followSelection(bool reveals);
  void publishSelection();
  LineIndex withinReach(LineIndex line) const;
  void activate(LineIndex line);
  void fitColumns();
  void fitIndentation();

  Selection* selection_;
  TreeModel* model_;
  /// Without a filter, and with the present one.
  std::set<RowKey> openRows_;
  std::set<RowKey> openInSearch_;
  bool hasFirstExpansion_ = false;
  /// The tree and the selection are being brought into step, and should not answer each other.
  bool syncing_ = false;
};

}  // namespace wick::gui
