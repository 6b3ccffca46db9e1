#include "gui/views/compare/change_table.h"

#include <QObject>
#include <algorithm>

#include "engine/graph/path.h"
#include "gui/core/text.h"
#include "gui/views/common/descriptions.h"
#include "gui/views/common/heat.h"

namespace wick::gui {
namespace {

TableModel::Cell differenceCell(const Difference& difference) {
  const QString message = sentence(difference.message);
  if (difference.was.empty() && difference.is.empty())
    return {.text = message, .color = Tone::Warning};
  if (difference.is.empty())
    return {QObject::tr("Removed: %1").arg(toQt(difference.was)), message, Tone::Bad};
  if (difference.was.empty())
    return {QObject::tr("Added: %1").arg(toQt(difference.is)), message, Tone::Good};
  // Six digits of a loss, where those show the change.
  const auto brief = [](const QString& text) {
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    return isNumber && text.contains('.') ? QString::number(number) : text;
  };
  const QString was = toQt(difference.was);
  const QString is = toQt(difference.is);
  return {brief(was) == brief(is) ? was + " → " + is : brief(was) + " → " + brief(is), message};
}

TableModel::Cell tensorCell(const Magnitude& magnitude, int column) {
  const QString tip = sentence(describeMagnitude(magnitude));
  const std::optional<Tone> tone =
      magnitude.exceedsCast ? std::nullopt : std::optional(Tone::Accent);
  if (column == ChangeTable::Relative) return {heatText(magnitude), tip, tone};
  if (magnitude.changed == 0)
    return {column == ChangeTable::What ? QObject::tr("Unchanged") : QString(), tip, tone};
  if (column == ChangeTable::Largest) return {QString::number(magnitude.largest, 'g', 3), tip};
  return {QObject::tr("%1 of %2").arg(countText(magnitude.changed), countText(magnitude.count)),
          tip, Tone::Muted};
}

}  // namespace

std::vector<TableModel::Column> ChangeTable::columns() {
  using Content = TableModel::Content;
  return {{QObject::tr("Where"), QObject::tr("The path. Sorts tensors in the order of the file."),
           Content::Path},
          {QObject::tr("Relative"),
           QObject::tr("The norm of the change, over that of the old values"), Content::Number},
          {QObject::tr("Largest"), QObject::tr("The largest change of one value"), Content::Number},
          {QObject::tr("Change"),
           QObject::tr("Old beside new, or how many values of a tensor have changed")}};
}

ChangeTable::ChangeTable(FileComparison comparison, Column order, bool descending)
    : comparison_(std::move(comparison)) {
  for (const TensorChange& tensor : comparison_.diff->tensors) tensors_.push_back(&tensor);
  std::ranges::stable_sort(tensors_, {}, [&](const TensorChange* tensor) {
    const Magnitude& magnitude = tensor->magnitude;
    const double weight = order == Relative  ? magnitude.relative()
                          : order == Largest ? magnitude.largest
                          : order == What    ? static_cast<double>(magnitude.changed)
                                             : tensor->before;
    return descending ? -weight : weight;
  });
}

size_t ChangeTable::size() const {
  const Diff& diff = *comparison_.diff;
  return diff.differences.size() + tensors_.size() + diff.explanations.size() +
         diff.unjudged.size();
}

const TensorChange* ChangeTable::tensorAt(size_t row) const {
  const size_t first = comparison_.diff->differences.size();
  return row >= first && row - first < tensors_.size() ? tensors_[row - first] : nullptr;
}

std::string ChangeTable::pathAt(size_t row) const {
  const Diff& diff = *comparison_.diff;
  const Inventory& inventory = comparison_.before->inventory;
  if (const TensorChange* tensor = tensorAt(row))
    return inventory.pathOf(inventory.views()[tensor->before].slot);
  if (row < diff.differences.size()) return diff.differences[row].exactPath();
  row -= diff.differences.size() + tensors_.size();
  return row < diff.explanations.size() ? diff.explanations[row].path
                                        : diff.unjudged[row - diff.explanations.size()].path;
}

TableModel::Cell ChangeTable::cell(size_t row, int column) const {
  const Diff& diff = *comparison_.diff;
  if (column == Where) return pathCell(pathAt(row));
  if (const TensorChange* tensor = tensorAt(row)) return tensorCell(tensor->magnitude, column);
  if (column != What) return {};
  if (row < diff.differences.size()) return differenceCell(diff.differences[row]);
  row -= diff.differences.size() + tensors_.size();
  if (row >= diff.explanations.size())
    return {.text = sentence(diff.unjudged[row - diff.explanations.size()].reason),
            .color = Tone::Warning};
  const RuleRow& rule = wick::rowOf(diff.explanations[row].rule);
  return {QObject::tr("Harmless: %1 (%2)")
              .arg(toQt(rule.name), countText(diff.explanations[row].count)),
          toQt(rule.reason), Tone::Muted};
}

Item ChangeTable::itemAt(size_t row) const {
  const Inventory& inventory = comparison_.before->inventory;
  if (const TensorChange* tensor = tensorAt(row)) return Item::ofView(inventory, tensor->before);
  const std::vector<Difference>& differences = comparison_.diff->differences;
  if (row >= differences.size()) return {};
  return itemAtPath(inventory, differences[row].path, differences[row].module);
}

std::optional<size_t> ChangeTable::rowOf(const Item& item) const {
  const Inventory& inventory = comparison_.before->inventory;
  const std::optional<ViewIndex> view = viewOf(inventory, item);
  const ModuleIndex module = item.kind == Item::Kind::Module ? moduleOf(inventory, item) : noModule;
  const auto found = std::ranges::find_if(tensors_, [&](const TensorChange* tensor) {
    return tensor->before == view ||
           (module != noModule && inventory.views()[tensor->before].module == module);
  });
  if (found == tensors_.end()) return std::nullopt;
  return comparison_.diff->differences.size() + (found - tensors_.begin());
}

}  // namespace wick::gui
