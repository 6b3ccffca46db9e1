#include "gui/tree/tree_tips.h"

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "gui/core/text.h"
#include "gui/core/theme.h"
#include "gui/tree/tree_model.h"
#include "gui/views/common/descriptions.h"

namespace wick::gui {
namespace {

QString pathOf(const Outline& outline, RowIndex row) {
  return toQt(displayPath(outline.inventory().pathOf(outline.rows()[row].slot)));
}

QString describeName(const Outline& outline, RowIndex index) {
  const Row& row = outline.rows()[index];
  switch (row.kind) {
    case Row::Kind::Module:
      return describeModule(outline.inventory(), row.subject);
    case Row::Kind::View:
      return describeView(outline.inventory(), row.subject);
    case Row::Kind::Link:
      return QObject::tr(
                 "%1\nThe same module as %2, where its bytes are counted. Enter goes there.")
          .arg(pathOf(outline, index), pathOf(outline, outline.rowOfModule(row.subject)));
    case Row::Kind::Clones:
      return QObject::tr(
                 "%1\nA copy for each time step, with the original's parameters.\n"
                 "Clearing state removes them, and Torch7 makes them again.")
          .arg(pathOf(outline, index));
    case Row::Kind::Category:
      return toQt(outline.label(index) + ", " + formatBytes(outline.bytes(index).total()) + " " +
                  outline.detail(index))
          .trimmed();
    case Row::Kind::Page:
      return toQt(outline.label(index));
    default:
      return pathOf(outline, index);
  }
}

QString describeSize(const Outline& outline, RowIndex index) {
  const RoleBytes bytes = outline.bytes(index);
  const Row& row = outline.rows()[index];
  QStringList lines{exactBytesText(bytes.total())};
  for (const Role role : allRoles) {
    if (bytes[role] > 0) lines << roleTitle(role) + ": " + bytesText(bytes[role]);
  }
  if (row.bond != noBond && (row.kind == Row::Kind::Link || bytes.total() < row.viewed)) {
    lines << QObject::tr("Shared bytes are counted in another row.");
  }
  return lines.join('\n');
}

}  // namespace

QString describeColumn(int column) {
  return std::array{
      QObject::tr("Each module with its settings, and the tensors that it holds.\n"
                  "Sorts in the order of the file."),
      QObject::tr(
          "The tensor data that a row accounts for. A shared byte is counted once,\n"
          "so rows add up. Bars are by role and to one scale; a pale one is too long to fit."),
      QObject::tr("The change in size since the file was opened."),
      QObject::tr("The sizes of the tensors, added up with no regard to sharing."),
      QObject::tr("The whole size of the storages that the tensors view:\n"
                  "what they would take if saved alone."),
      QObject::tr("tied: overlaps another parameter, gradient or statistic\n"
                  "linked: one module in several places\n"
                  "flattened: a slice of one storage that holds many parameters\n"
                  "clones: shared with time-step clones\n"
                  "shared: another tensor views the same storage\n"
                  "alias: a container's second name for a tensor of a module inside it"),
      QObject::tr(
          "How far the values have moved in the other file: the norm of the change\n"
          "over that of the old values. Bars are logarithmic, from 0.001% to 100%.")}[column];
}

QString describeBond(const Outline& outline, BondIndex index, RowIndex from) {
  constexpr qsizetype mostListed = 6;
  const Bond& bond = outline.bonds()[index];
  QStringList paths;
  for (const RowIndex row : bond.rows) {
    if (paths.size() == mostListed) break;
    if (row != from) paths << pathOf(outline, row);
  }
  const auto rest = std::ssize(bond.rows) - paths.size() - (from != noRow);
  if (rest > 0) paths << QObject::tr("and %1 more").arg(countText(rest));
  const QString title =
      std::array{QString(),
                 QObject::tr("One tensor, also held as:"),
                 QObject::tr("One storage, also viewed by:"),
                 QObject::tr("Shared with time-step clones:"),
                 QObject::tr("One flattened storage, also viewed by:"),
                 QObject::tr("One module, also held by:"),
                 QObject::tr("Tied, so that changing it changes:")}[size_t(bond.sharing)];
  return title + "\n  " + paths.join("\n  ");
}

QString describeCell(const Outline& outline, RowIndex index, int column) {
  const Row& row = outline.rows()[index];
  switch (column) {
    case TreeModel::Name:
      return describeName(outline, index);
    case TreeModel::Size:
      return describeSize(outline, index);
    case TreeModel::Change:
      return QObject::tr("%1 when opened, %2 now")
          .arg(exactBytesText(outline.bytesBefore(index)),
               exactBytesText(outline.bytes(index).total()));
    case TreeModel::Viewed:
      return exactBytesText(row.viewed);
    case TreeModel::KeptAlive:
      return exactBytesText(row.keptAlive);
    default:
      if (row.bond != noBond) return describeBond(outline, row.bond, index);
      if (row.sharing <= BondKind::Alias) return {};
      return QObject::tr("Something beneath is marked “%1”.").arg(toQt(nameOf(row.sharing)));
  }
}

}  // namespace wick::gui
