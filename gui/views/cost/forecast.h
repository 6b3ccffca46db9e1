#pragma once

#include "engine/cost/budget.h"
#include "gui/core/snapshot.h"
#include "gui/panels/run_form.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {

/// What the Cost view is asked for.
struct CostQuery {
  NodeId model = noNode;
  RunChoice run;
  /// Without one, that of the input.
  std::optional<int64_t> batch;
  /// As typed. Empty for none.
  std::string budget;
  bool isTimed = false;
};

/// All that the Cost view shows. It is made in a job.
struct CostForecast {
  CostForecast(SnapshotPtr snapshot, const CostQuery& query, const Progress& progress);

  static std::vector<TableModel::Column> columns();
  TableModel::Cell cell(size_t row, int column) const;
  /// The totals, in sentences.
  QString summary() const;

  SnapshotPtr file;
  Cost cost;
  /// None if the model takes no other number of samples.
  std::optional<int64_t> batch;
  SnapshotPtr inTraining;
  /// The largest batches in the budget, or why they are not known.
  QString budgetText;
  /// Where it was timed, if it was.
  std::string device;
};

}  // namespace wick::gui
