#pragma once

#include "gui/widgets/table_model.h"
#include "io/checkpoint/scan.h"

namespace wick::gui {

/// The rows of a scan, in one order.
class FolderTable {
public:
  enum Column : uint8_t { Name, Size, Reclaimable, Epoch, Loss, Format, FirstRole };

  FolderTable(std::shared_ptr<const Scan> scan, std::filesystem::path folder, int sortColumn,
              bool descending);

  static std::vector<TableModel::Column> columns();
  /// The column of a role's bytes.

  size_t size() const { return order_.size(); }
  const ScannedFile& fileAt(size_t row) const { return scan_->files[order_[row]]; }
  TableModel::Cell cell(size_t row, int column) const;
  /// Why the file cannot be read, or what it is a copy of. Usually empty.
  QString noteOn(size_t row) const;

private:
  QString nameOf(const ScannedFile& file) const;

  std::shared_ptr<const Scan> scan_;
  std::filesystem::path folder_;
  std::vector<size_t> order_;
};

}  // namespace wick::gui
