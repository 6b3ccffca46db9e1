#pragma once

#include <QWidget>
#include <optional>

#include "gui/core/job.h"
#include "gui/core/selection.h"
#include "gui/core/snapshot.h"
#include "gui/views/common/picture.h"

class QHBoxLayout;
class QLabel;
class QProgressBar;
class QStackedLayout;
class QToolButton;

namespace wick::gui {

/// One of the detail views: a bar of controls over either content or a hint, and a caption.
/// It follows the snapshot and the selection only while it is visible.
class DetailView : public QWidget {
  Q_OBJECT

public:
  void setSnapshot(SnapshotPtr snapshot);

  /// The text that stands in for the content, or empty while there is content.
  QString hint() const;
  QString caption() const;
  /// Nothing while a hint is shown.
  std::optional<Picture> picture() const;

Q_SIGNALS:
  /// The user asks for the values of the selected tensor.
  void tensorRequested();

protected:
  DetailView(Selection* selection, QWidget* parent);

  /// Catches up with a new snapshot, which is not null, and with the selection.
  virtual void rebuild() = 0;
  /// Catches up with the selection.
  virtual void follow() = 0;
  virtual Picture makePicture() const = 0;

  const SnapshotPtr& snapshot() const { return snapshot_; }
  Selection& selection() const { return *selection_; }
  /// Its progress and its failure are shown.
  Job& job() { return job_; }

  QHBoxLayout& bar() { return *bar_; }
  QToolButton* addButton(const QString& text, const QString& tip);
  /// Between the bar and the content.
  void addRow(QWidget* row);
  void setContent(QWidget* content);
  void showContent();
  void showHint(const QString& text);
  void setCaption(const QString& text);

  void showEvent(QShowEvent* event) override;

private:
  void catchUp();
  void watchJob();

  Selection* selection_;
  SnapshotPtr snapshot_;
  Job job_;
  bool snapshotIsNew_ = false;
  bool selectionIsNew_ = false;

  QHBoxLayout* bar_;
  QProgressBar* progress_;
  QStackedLayout* stack_;
  QLabel* hint_;
  QLabel* caption_;
};

}  // namespace wick::gui
