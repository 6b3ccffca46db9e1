#pragma once

#include "engine/views/statistics.h"
#include "gui/panels/run_form.h"
#include "gui/views/common/detail_view.h"
#include "gui/views/compare/change_table.h"

class QStackedWidget;
class QTreeView;

namespace wick::gui {

class Canvas;
class PathField;
class VerdictView;

/// What has changed from the open file, as it is now, to another.
class CompareView : public DetailView {
  Q_OBJECT

public:
  explicit CompareView(Selection* selection, QWidget* parent = nullptr);

  /// Where a relative name is looked for, and how a verification runs the models.
  void setContext(const QString& folder, std::function<RunChoice()> runChoice);
  /// Asks for the other file. A suggestion is compared at once, unless there is a comparison.
  void begin(const QString& suggestion);
  /// Empty ends the comparison.
  void compareWith(const QString& file);

Q_SIGNALS:
  /// Null once the comparison has ended.
  void diffChanged(const DiffPtr& diff, const SnapshotPtr& of);

private:
  /// The values before, the values after, and their difference.
  struct Histograms {
    std::array<Statistics, 3> statistics;
    Role role = Role::Other;
  };

  void rebuild() override;
  void follow() override;
  Picture makePicture() const override;

  void present(const FileComparison& comparison);
  void sortRows();
  void showRow(int row);
  void verify();

  PathField* other_;
  QToolButton* verify_;
  QStackedWidget* pages_;
  TableModel* model_;
  QTreeView* list_;
  Canvas* canvas_;
  VerdictView* verdict_;
  std::function<RunChoice()> runChoice_;

  /// The file that is compared, which the field may no longer show.
  QString compared_;
  std::shared_ptr<const ChangeTable> table_;
  std::optional<Histograms> histograms_;
  Job histogramJob_;
  bool syncing_ = false;
};

}  // namespace wick::gui
