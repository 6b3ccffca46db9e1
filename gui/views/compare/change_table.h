#pragma once

#include "gui/core/selection.h"
#include "gui/core/snapshot.h"
#include "gui/widgets/table_model.h"

namespace wick::gui {

/// Two files, and what has changed from the first to the second.
struct FileComparison {
  SnapshotPtr before;
  SnapshotPtr after;
  DiffPtr diff;
};

/// The rows of the Compare view: differences, then tensors in a chosen order, then what is
/// harmless.
class ChangeTable {
public:
  enum Column : uint8_t { Where, Relative, Largest, What };

  static std::vector<TableModel::Column> columns();

  ChangeTable(FileComparison comparison, Column order, bool descending);

  const FileComparison& comparison() const { return comparison_; }
  size_t size() const;
  TableModel::Cell cell(size_t row, int column) const;

  /// Null for a row that is not about the elements of a tensor.
  const TensorChange* tensorAt(size_t row) const;
  /// What a row is about in the first file, if anything.
  Item itemAt(size_t row) const;
  /// The row of a tensor, or of the first change in a module.
  std::optional<size_t> rowOf(const Item& item) const;

private:
  std::string pathAt(size_t row) const;

  FileComparison comparison_;
  std::vector<const TensorChange*> tensors_;
};

}  // namespace wick::gui
