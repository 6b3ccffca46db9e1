#pragma once

#include <QElapsedTimer>
#include <QWidget>
#include <set>

#include "gui/core/job.h"
#include "gui/core/selection.h"
#include "gui/core/snapshot.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QTimer;
class QToolButton;

namespace wick {
struct ListingQuery;
}

namespace wick::gui {

class GroupingBox;
class ModuleTree;

/// The tree of modules and tensors, under its filter controls. It follows and sets the selection,
/// and asks for the context menu through Selection::menuRequested.
class TreePane : public QWidget {
  Q_OBJECT

public:
  explicit TreePane(Selection* selection, QWidget* parent = nullptr);

  /// Sizes show their change from `original`. Both are null for no file. Selection and expansion
  /// are kept for as long as `original` stays the same.
  void setSnapshot(const SnapshotPtr& current, const SnapshotPtr& original);

  /// From the current snapshot to another file, or null. Another snapshot ends it.
  void setDiff(DiffPtr diff);

  /// Shows the sizes of another snapshot of the same modules, under a line that says why, until it
  /// is null or the file changes.
  void setForecast(SnapshotPtr forecast, const QString& title);
  /// Tags the module that gave the first NaN, until the file changes. noNode for none.
  void markNan(NodeId module);

  GroupingBox& groupingBox() const { return *grouping_; }

  void focusFilter();
  /// Selects the rows that match the filter, and not their ancestors.
  void selectMatches();

  /// The sort order, for a remembered layout. An empty state restores the order of the file.
  QByteArray saveState() const;
  void restoreState(const QByteArray& state);

Q_SIGNALS:
  /// The user asks for the values of the selected tensor.
  void tensorRequested();

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  ListingQuery query() const;
  void refresh();
  void showFigures();
  void showProgress(const QString& stage, double fraction);
  void goToFirstMatch();
  void unfold(ModuleIndex clone);
  void unfoldSelection();

  QLineEdit* filter_;
  GroupingBox* grouping_;
  QCheckBox* onlyShared_;
  QCheckBox* aliases_;
  QToolButton* selectMatches_;
  Selection* selection_;
  /// Runs while the user types.
  QTimer* pause_;
  ModuleTree* tree_;
  QLabel* hint_;
  QLabel* footer_;

  SnapshotPtr current_;
  SnapshotPtr original_;
  DiffPtr diff_;
  SnapshotPtr forecast_;
  QString forecastTitle_;
  /// See OutlineOptions.
  std::set<NodeId> unfolded_;
  /// The selection lies in a clone that is being unfolded.
  bool awaitsSelection_ = false;
  bool isNewFile_ = true;
  /// The user has asked for the first match before the filter has been applied.
  bool awaitsMatch_ = false;
  /// Likewise for all matches.
  bool awaitsMatches_ = false;
  Job job_;
  QElapsedTimer jobClock_;
};

}  // namespace wick::gui
