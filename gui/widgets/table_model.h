#pragma once

#include <QAbstractTableModel>
#include <optional>
#include <vector>

#include "gui/core/theme.h"

namespace wick::gui {

/// A read-only table whose cells are made when they are shown, so that its length costs nothing.
class TableModel : public QAbstractTableModel {
  Q_OBJECT

public:
  enum class Content : uint8_t {
    Text,
    Number,     ///< aligned to the right
    Path,       ///< shortened on the left, since paths differ at their ends
    Sentences,  ///< wrapped, in the last column
  };
  /// The Qt::TextElideMode of a cell.
  static constexpr int ElideRole = Qt::UserRole;

  struct Column {
    QString title;
    /// Defines the column.
    QString tip;
    Content content = Content::Text;
  };

  struct Cell {
    QString text;
    /// Plain text. The text itself if empty.
    QString tip;
    std::optional<Tone> color;
    std::optional<Tone> icon;
    bool isBold = false;
  };

  using Cells = std::function<Cell(int row, int column)>;

  explicit TableModel(std::vector<Column> columns, QObject* parent = nullptr);

  /// `cells` keeps alive what it reads.
  void setRows(size_t count, Cells cells);
  void clear() { setRows(0, {}); }
  /// Asks for every cell again.
  void refresh();

  Content contentOf(int column) const { return columns_[column].content; }

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
  QVariant alignmentOf(int column) const;

  std::vector<Column> columns_;
  int rows_ = 0;
  Cells cells_;
};

/// A Lua path.
TableModel::Cell pathCell(std::string_view path);

}  // namespace wick::gui
