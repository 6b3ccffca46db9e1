#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/inspect/inspection.h"
#include "cli/support/columns.h"
#include "cli/support/terminal.h"
#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/model/python/loading.h"

namespace wick::cli {
namespace {

constexpr size_t mostListed = 5;

Cells shareRow(std::string_view label, int64_t bytes, uint64_t whole) {
  constexpr double barWidth = 30;
  const double share = static_cast<double>(bytes) / static_cast<double>(whole);
  const char* sign = bytes < 0 ? "-" : "";
  return {std::string(label), sign + formatBytes(std::abs(bytes)),
          sign + formatCount(std::abs(bytes)), fmt::format("{:.1f}%", 100 * share),
          std::string(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * barWidth), '#')};
}

/// What a checkpoint keeps beside its models and tensors: an epoch, a loss, a table of options.
void printOtherValues(const Inspection& inspection) {
  constexpr size_t mostValues = 20;
  const Inventory& inventory = inspection.inventory;
  const Graph& graph = inventory.graph();
  const NodeId root = graph.roots.size() == 1 ? graph.roots[0].id() : noNode;
  if (inventory.moduleAt(root) != noModule || (graph.isPython() && graph.tensor(root))) return;
  const NodeId holder = graph.fieldsOf(root);
  std::vector<Cells> rows;
  size_t count = 0;
  for (uint32_t index = 0; index < slotCount(graph, holder); ++index) {
    const Value value = valueAt(graph, {holder, index});
    const bool isKey = holder != noNode && index % 2 == 0;
    const bool isInTree = graph.tensor(value.id()) || inventory.moduleAt(value.id()) != noModule;
    if (isKey || isInTree || ++count > mostValues) continue;
    rows.push_back(
        {displayPath(inventory.pathOf(Slot{holder, index})), describeValue(graph, value)});
  }
  if (rows.empty()) return;
  std::stable_sort(rows.begin(), rows.end(), [](const Cells& a, const Cells& b) {
    return !a[0].starts_with('[') && (b[0].starts_with('[') || a[0] < b[0]);
  });
  if (count > mostValues) rows.push_back({fmt::format("and {} more", count - mostValues)});
  printHeading("Other top-level values");
  printColumns(rows, "ll", "  ");
}

void printRoles(const Inspection& inspection) {
  const uint64_t whole = inspection.file.bytes;
  std::vector<Cells> rows;
  rows.reserve(allRoles.size() + 2);
  for (const Role role : allRoles) {
    if (!hasRole(inspection.inventory.graph().dialect(), role)) continue;
    rows.push_back(
        shareRow(nameOf(role), static_cast<int64_t>(inspection.accounting.file()[role]), whole));
  }
  const bool isText = inspection.file.format->isText();
  rows.push_back(
      shareRow(isText ? "structure and text" : "structure", inspection.structureBytes(), whole));
  rows.push_back({"file", formatBytes(whole), formatCount(whole)});
  printHeading(inspection.inventory.graph().isPython()
                   ? "Bytes by role, inferred from names and shapes"
                   : "Bytes by role");
  printColumns(rows, "lrrrl", "  ");
}

void printLargestBuffers(const Inspection& inspection) {
  const Inventory& inventory = inspection.inventory;
  std::vector<std::pair<uint64_t, const View*>> buffers;
  for (const View& view : inventory.views()) {
    if (view.role != Role::Buffer) continue;
    const uint64_t owned = inspection.accounting.ofView(inventory.indexOf(view)).total();
    if (owned > 0) buffers.emplace_back(owned, &view);
  }
  if (buffers.empty()) return;
  const auto last = buffers.begin() + static_cast<ptrdiff_t>(std::min(mostListed, buffers.size()));
  std::partial_sort(buffers.begin(), last, buffers.end(), [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  });
  buffers.erase(last, buffers.end());
  std::vector<Cells> rows;
  rows.reserve(buffers.size());
  for (const auto& [bytes, view] : buffers) {
    rows.push_back({formatBytes(bytes), inventory.pathOf(view->slot),
                    describeValue(inventory.graph(), Value::node(view->node))});
  }
  printHeading("Largest buffers");
  printColumns(rows, "rll", "  ");
}

void printTies(const Inspection& inspection) {
  if (inspection.ties.empty()) return;
  const Inventory& inventory = inspection.inventory;
  std::vector<Cells> rows;
  for (size_t i = 0; i < std::min(mostListed, inspection.ties.size()); ++i) {
    const Tie& tie = inspection.ties[i];
    rows.push_back(
        {formatBytes(tie.bytes),
         fmt::format(
             "{} = {}{}", inventory.pathOf(inventory.views()[tie.views[0]].slot),
             inventory.pathOf(inventory.views()[tie.views[1]].slot),
             tie.views.size() > 2 ? fmt::format(" and {} more", tie.views.size() - 2) : "")});
  }
  if (inspection.ties.size() > mostListed) {
    rows.push_back({"", fmt::format("and {} more", inspection.ties.size() - mostListed)});
  }
  printHeading(inventory.graph().isPython() ? "Tied tensors" : "Tied parameters");
  printColumns(rows, "rl", "  ");
}

void printPythonFacts(const Inventory& inventory) {
  if (!inventory.packages().empty())
    printLine(printable(
        fmt::format("Needs the Python packages: {}", fmt::join(inventory.packages(), ", "))));
  if (inventory.graph().python->kind != PythonFile::Kind::Pickle) return;
  printLine(loadsWithWeightsOnly(inventory)
                ? "Loads with weights_only=True"
                : "Loads only with weights_only=False: wick check says why");
}

void printFacts(const Inspection& inspection) {
  const Inventory& inventory = inspection.inventory;
  printHeading(fmt::format("{}: {}, {}, {}, {}", inspection.file.path.string(),
                           formatBytes(inspection.file.bytes), inspection.file.format->name(),
                           plural(inventory.modules().size(), "module"),
                           plural(inventory.storages().size(), "storage")));
  if (inventory.graph().isPython()) return printPythonFacts(inventory);
  printLine(inventory.packages().empty()
                ? "Needs no Lua package but torch"
                : fmt::format("Needs the Lua packages: {}", fmt::join(inventory.packages(), ", ")));
  std::set<std::string_view> unknown;
  for (const Module& module : inventory.modules()) {
    if (!module.info->known) unknown.insert(inventory.graph().className(module.node));
  }
  if (!unknown.empty())
    printLine(fmt::format("Unknown classes, kept as they are: {}", fmt::join(unknown, ", ")));
  if (!inventory.functions().empty()) {
    printLine(
        fmt::format("Holds {}, never run", plural(inventory.functions().size(), "saved function")));
  }
}

}  // namespace

void printSummary(const Inspection& inspection) {
  printOtherValues(inspection);
  printRoles(inspection);
  printLargestBuffers(inspection);
  printTies(inspection);
  printFacts(inspection);
}

}  // namespace wick::cli
