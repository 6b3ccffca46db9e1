#pragma once

#include <QWidget>

#include "gui/core/job.h"
#include "gui/folder/folder_table.h"

class QLabel;
class QPushButton;
class QTreeView;

namespace wick::gui {

class Notice;

/// The tab of a folder: every checkpoint beneath it, to open, compare or clean.
class FolderPage : public QWidget {
  Q_OBJECT

public:
  /// Starts to scan it.
  explicit FolderPage(const QString& folder, QWidget* parent = nullptr);

  const QString& folder() const { return folder_; }

Q_SIGNALS:
  void openRequested(const QString& path);
  void compareRequested(const QString& before, const QString& after);

private:
  void scan();
  void sortRows();
  /// Those that can be read, from the top.
  std::vector<ScannedFile> selectedFiles() const;
  void followSelection();
  void openSelected();
  void askWhereToClean();
  void cleanInto(const std::vector<ScannedFile>& files, const QString& target);

  QString folder_;
  TableModel* model_;
  QTreeView* list_;
  QLabel* summary_;
  Notice* notice_;
  QPushButton* open_;
  QPushButton* compare_;
  QPushButton* clean_;
  Job job_;

  std::shared_ptr<const Scan> scan_;
  std::shared_ptr<const FolderTable> table_;
};

}  // namespace wick::gui
