#include "gui/folder/folder_table.h"

#include <QCollator>
#include <cmath>
#include <numeric>

#include "gui/core/text.h"

namespace wick::gui {
namespace {

std::optional<double> numberOf(const ScannedFile& file, int column) {
  if (column == FolderTable::Epoch) return file.epoch;
  if (column == FolderTable::Loss) return file.loss;
  if (column == FolderTable::Size) return file.bytes;
  if (column == FolderTable::Reclaimable) return file.reclaimable;
  if (column < FolderTable::FirstRole) return std::nullopt;
  return file.roles[allRoles[column - FolderTable::FirstRole]];
}

}  // namespace

FolderTable::FolderTable(std::shared_ptr<const Scan> scan, std::filesystem::path folder,
                         int sortColumn, bool descending)
    : scan_(std::move(scan)), folder_(std::move(folder)), order_(scan_->files.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  // Files without the number come last, either way.
  std::vector<std::pair<double, QString>> keys;
  for (size_t row = 0; row < size(); ++row) {
    const double number = numberOf(fileAt(row), sortColumn).value_or(NAN);
    keys.emplace_back(std::isnan(number) ? HUGE_VAL
                      : descending       ? -number
                                         : number,
                      cell(row, sortColumn).text);
  }
  // So that epoch2 stands before epoch10.
  QCollator collator(QLocale::English);
  collator.setNumericMode(true);
  std::ranges::stable_sort(order_, [&](size_t a, size_t b) {
    if (keys[a].first != keys[b].first) return keys[a].first < keys[b].first;
    return collator.compare(keys[descending ? b : a].second, keys[descending ? a : b].second) < 0;
  });
}

std::vector<TableModel::Column> FolderTable::columns() {
  using enum TableModel::Content;
  std::vector<TableModel::Column> all{
      {QObject::tr("File"), QObject::tr("Its path within the folder"), Path},
      {QObject::tr("Size"), QObject::tr("On the disk"), Number},
      {QObject::tr("Reclaimable"), QObject::tr("What cleaning it saves"), Number},
      {QObject::tr("Epoch"), QObject::tr("As the file states it"), Number},
      {QObject::tr("Loss"), QObject::tr("As the file states it, for validation if it can"), Number},
      {QObject::tr("Format"), QObject::tr("Told by its content")}};
  for (const Role role : allRoles)
    all.push_back({roleTitle(role), QObject::tr("The bytes of tensors in this role"), Number});
  return all;
}

QString FolderTable::nameOf(const ScannedFile& file) const {
  return toQt(file.path.lexically_relative(folder_).string());
}

QString FolderTable::noteOn(size_t row) const {
  const ScannedFile& file = fileAt(row);
  return file.copyOf ? QObject::tr("A copy of %1.").arg(nameOf(scan_->files[*file.copyOf]))
                     : sentence(file.error);
}

TableModel::Cell FolderTable::cell(size_t row, int column) const {
  const ScannedFile& file = fileAt(row);
  if (column == Name) return {nameOf(file)};
  if (column == Format && !file.error.empty())
    return {QObject::tr("unreadable"), noteOn(row), {}, Tone::Bad};
  if (column == Format)
    return {toQt(file.format) + (file.copyOf ? QObject::tr(", a copy") : ""), noteOn(row)};
  const std::optional<double> number = numberOf(file, column);
  if (column == Epoch || column == Loss) return {number ? QString::number(*number, 'g', 5) : ""};
  return {number > 0 ? bytesText(static_cast<uint64_t>(*number)) : ""};
}

}  // namespace wick::gui
