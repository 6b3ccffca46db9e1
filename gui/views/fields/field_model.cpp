#include "gui/views/fields/field_model.h"

#include <QColor>

#include "engine/edits/deliberate/settings.h"
#include "engine/graph/path.h"
#include "engine/views/fields.h"
#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

constexpr size_t mostRows = 200;

}  // namespace

struct FieldModel::Row {
  Row* parent = nullptr;
  /// Nothing for the root and for a range.
  std::optional<Slot> slot;
  bool isLink = false;
  /// Beneath it are `count` entries of `node`, from `first`.
  NodeId node = noNode;
  size_t first = 0;
  size_t count = 0;
  /// Filled once, so that indexes can point into it.
  std::vector<Row> children;
};

FieldModel::FieldModel(QObject* parent)
    : QAbstractItemModel(parent), root_(std::make_unique<Row>()) {}

FieldModel::~FieldModel() = default;

void FieldModel::setRoot(SnapshotPtr snapshot, NodeId root) {
  beginResetModel();
  snapshot_ = std::move(snapshot);
  *root_ = {.node = root, .count = entryCount(snapshot_->graph(), root)};
  endResetModel();
}

FieldModel::Row& FieldModel::rowAt(const QModelIndex& index) const {
  return index.isValid() ? *static_cast<Row*>(index.internalPointer()) : *root_;
}

std::vector<FieldModel::Row>& FieldModel::childrenOf(Row& row) const {
  if (!row.children.empty() || row.count == 0) return row.children;
  if (row.count > mostRows) {
    size_t each = mostRows;
    while (row.count > each * mostRows) each *= mostRows;
    for (size_t done = 0; done < row.count; done += each) {
      row.children.push_back({.parent = &row,
                              .node = row.node,
                              .first = row.first + done,
                              .count = std::min(each, row.count - done)});
    }
    return row.children;
  }
  const Graph& graph = snapshot_->graph();
  for (const Slot slot : entrySlots(graph, row.node, row.first, row.count)) {
    Row child{.parent = &row, .slot = slot, .node = valueAt(graph, slot).id()};
    if (child.node != noNode) child.count = entryCount(graph, child.node);
    child.isLink = child.count > 0 && snapshot_->inventory.placeOf(child.node) != slot;
    if (child.isLink) child.count = 0;
    row.children.push_back(std::move(child));
  }
  return row.children;
}

std::optional<Slot> FieldModel::slotAt(const QModelIndex& index) const {
  return rowAt(index).slot;
}

bool FieldModel::isLink(const QModelIndex& index) const {
  return rowAt(index).isLink;
}

QModelIndex FieldModel::find(const std::vector<Slot>& chain) const {
  QModelIndex found;
  for (size_t step = 0; step < chain.size();) {
    const size_t entry = entryOf(snapshot_->inventory, chain[step]);
    const std::vector<Row>& rows = childrenOf(rowAt(found));
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const Row& candidate) {
      return candidate.slot ? candidate.slot == chain[step]
                            : entry < candidate.first + candidate.count;
    });
    if (row == rows.end()) return {};
    if (row->slot) ++step;
    found = index(static_cast<int>(row - rows.begin()), 0, found);
  }
  return found;
}

QModelIndex FieldModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, &childrenOf(rowAt(parent))[row]);
}

QModelIndex FieldModel::parent(const QModelIndex& child) const {
  const Row* row = rowAt(child).parent;
  if (row == nullptr || row->parent == nullptr) return {};
  return createIndex(static_cast<int>(row - row->parent->children.data()), 0, row);
}

bool FieldModel::hasChildren(const QModelIndex& parent) const {
  return parent.column() <= 0 && rowAt(parent).count > 0;
}

int FieldModel::rowCount(const QModelIndex& parent) const {
  return hasChildren(parent) ? static_cast<int>(childrenOf(rowAt(parent)).size()) : 0;
}

int FieldModel::columnCount(const QModelIndex& /*parent*/) const {
  return ColumnCount;
}

QString FieldModel::text(const Row& row, int column) const {
  if (!row.slot) {
    if (column != NameColumn) return {};
    return tr("entries %1–%2").arg(countText(row.first + 1), countText(row.first + row.count));
  }
  const Inventory& inventory = snapshot_->inventory;
  if (column == NameColumn) return toQt(fieldName(inventory.graph(), *row.slot));
  if (column == UseColumn) return toQt(fieldUse(inventory, *row.slot));
  const QString value =
      toQt(summariseValue(inventory.graph(), valueAt(inventory.graph(), *row.slot)));
  return row.isLink ? value + " → " + toQt(displayPath(inventory.pathOf(row.node))) : value;
}

QVariant FieldModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Row& row = rowAt(index);
  if (role == Qt::DisplayRole) return text(row, index.column());
  if (role == Qt::EditRole && flags(index).testFlag(Qt::ItemIsEditable)) {
    const Value value = valueAt(snapshot_->graph(), *row.slot);
    return toQt(value.isString() ? value.text() : *spellSetting(snapshot_->graph(), value));
  }
  if (role == Qt::ToolTipRole) {
    const bool isEditable = flags(index).testFlag(Qt::ItemIsEditable);
    return plainTip(text(row, index.column()) +
                    (isEditable ? '\n' + tr("Double-click or press F2 to change it.") : QString()));
  }
  if (role != Qt::ForegroundRole) return {};
  if (!row.slot || index.column() == UseColumn) return toneColor(Tone::Muted);
  return row.isLink && index.column() == ValueColumn ? QVariant(toneColor(Tone::Accent))
                                                     : QVariant();
}

Qt::ItemFlags FieldModel::flags(const QModelIndex& index) const {
  const std::optional<Slot> slot = index.column() == ValueColumn ? slotAt(index) : std::nullopt;
  const Value key =
      slot && !snapshot_->graph().isPython() ? keyOf(snapshot_->graph(), *slot) : Value();
  const bool isEditable = !key.isNil() && !key.isNode() &&
                          whyNotSettable(snapshot_->inventory, slot->holder, key).empty();
  return QAbstractItemModel::flags(index).setFlag(Qt::ItemIsEditable, isEditable);
}

bool FieldModel::setData(const QModelIndex& index, const QVariant& value, int role) {
  if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable) ||
      value == data(index, role))
    return false;
  const Slot slot = *slotAt(index);
  const std::string typed = value.toString().toStdString();
  Q_EMIT editRequested(
      {.kind = EditKind::Set,
       .path = snapshot_->inventory.pathOf(slot),
       .value = valueAt(snapshot_->graph(), slot).isString() ? '"' + typed + '"' : typed});
  return true;
}

QVariant FieldModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal) return {};
  if (role == Qt::DisplayRole)
    return QStringList{tr("Field"), tr("Value"), tr("Use")}.value(section);
  if (role == Qt::ToolTipRole && section == UseColumn) {
    return tr("What the module's class uses the field for, where Wick knows");
  }
  return {};
}

}  // namespace wick::gui
