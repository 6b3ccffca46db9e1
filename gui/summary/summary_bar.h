#pragma once

#include <QWidget>
#include <vector>

#include "gui/core/job.h"
#include "gui/core/snapshot.h"
#include "io/checkpoint/savings.h"

class QLabel;

namespace wick::gui {

class RoleBar;
class StepButton;

/// The file's size as a bar by role, and what it would be when cleared, without gradients and in
/// half precision. The sizes are worked out in the background.
class SummaryBar : public QWidget {
  Q_OBJECT

public:
  explicit SummaryBar(QWidget* parent = nullptr);

  /// Sizes show their change from `original`. Both
  /// snapshots are null for no file.
  void setSnapshot(const SnapshotPtr& current, const SnapshotPtr& original);

Q_SIGNALS:
  /// The user has clicked a step. `edits` lead to its size, in the order in which to apply them.
  void editsRequested(const std::vector<Edit>& edits);

private:
  void nameSteps(Dialect dialect);
  void showSize(uint64_t bytes);
  void startForecast(uint64_t bytes);
  void showStep(size_t index, uint64_t bytes);
  void withholdSteps(const QString& note, const QString& tip);

  QLabel* size_;
  QLabel* change_;
  RoleBar* bar_;
  std::array<StepButton*, std::tuple_size_v<Savings>> steps_;

  SnapshotPtr current_;
  SnapshotPtr original_;
  std::optional<uint64_t> originalBytes_;
  Savings forecast_;
  Job job_;
};

}  // namespace wick::gui
