#include "engine/views/outline.h"

#include <fmt/format.h>

#include "engine/base/text.h"
#include "engine/graph/path.h"
#include "engine/views/blocks.h"
#include "engine/views/names.h"

namespace wick {
namespace {

std::string describeLayout(const Graph& graph, const View& view) {
  const Tensor* tensor = graph.tensor(view.node);
  if (!tensor) {
    const Storage& storage = *graph.storage(view.node);
    return fmt::format("{} {} storage", storage.count, shortTypeName(graph, storage));
  }
  return tensor->isEmpty()
             ? "empty"
             : describeShape(*tensor) + " " + shortTypeName(graph, *graph.storage(tensor->storage));
}

std::string describeModule(const Graph& graph, const Module& module,
                           const std::map<NodeId, std::string>& names) {
  constexpr size_t longestName = 80;
  std::string text = describeSettings(graph, module.node);
  if (!text.empty()) text = "(" + text + ")";
  const auto append = [&](const std::string& more) { text += (text.empty() ? "" : " ") + more; };
  if (graph.isPython()) return text;
  if (const auto name = graph.field(module.node, "name").text(); !name.empty()) {
    append('"' + printable(name.substr(0, longestName)) + '"');
  } else if (const auto annotated = names.find(module.node); annotated != names.end()) {
    append('"' + annotated->second + '"');
  }
  if (!module.info->known) append("unknown class");
  return text;
}

}  // namespace

std::string_view nameOf(BondKind sharing) {
  constexpr std::array<std::string_view, 7> names{"",          "alias",  "shared", "clones",
                                                  "flattened", "linked", "tied"};
  return names[static_cast<size_t>(sharing)];
}

RowKey Outline::keyOf(RowIndex row) const {
  const Row& entry = rows_[row];
  return entry.isGroup() ? groups_[entry.subject].key
                         : RowKey{entry.kind, inventory_.modules()[entry.subject].node};
}

RowIndex Outline::find(const RowKey& key) const {
  if (key.kind == Row::Kind::Module) {
    const ModuleIndex module = inventory_.moduleAt(key.node);
    return module == noModule ? noRow : moduleRows_[module];
  }
  const auto found = groupRows_.find(key);
  return found == groupRows_.end() ? noRow : found->second;
}

RoleBytes Outline::bytes(RowIndex row) const {
  const Row& entry = rows_[row];
  if (entry.isGroup()) return groups_[entry.subject].bytes;
  if (entry.kind == Row::Kind::Link) return {};
  return entry.kind == Row::Kind::View ? accounting_.ofView(entry.subject)
                                       : accounting_.ofModule(entry.subject);
}

uint64_t Outline::bytesBefore(RowIndex row) const {
  return before_.empty() ? bytes(row).total() : before_[row];
}

ModuleIndex Outline::ownerOf(RowIndex row) const {
  do {
    row = rows_[row].parent;
  } while (row != noRow && rows_[row].isGroup());
  return row == noRow ? noModule : rows_[row].subject;
}

std::string Outline::label(RowIndex row) const {
  const Row& entry = rows_[row];
  switch (entry.kind) {
    case Row::Kind::Module:
      return blockLabel(inventory_, entry.subject);
    case Row::Kind::Link:
      return mentionLabel(inventory_, ownerOf(row), entry.slot);
    case Row::Kind::View:
    case Row::Kind::Table:
      return displayPath(inventory_.pathWithin(ownerOf(row), entry.slot));
    case Row::Kind::Clones:
      return plural(groups_[entry.subject].modules, "clone");
    case Row::Kind::Page: {
      const Group& page = groups_[entry.subject];
      return formatCount(page.key.first + 1) + " to " + formatCount(page.key.first + page.children);
    }
    case Row::Kind::Category:
      return groups_[entry.subject].category->name;
  }
  return {};
}

std::string Outline::detail(RowIndex row) const {
  const Row& entry = rows_[row];
  switch (entry.kind) {
    case Row::Kind::Module: {
      std::string text =
          describeModule(inventory_.graph(), inventory_.modules()[entry.subject], names_);
      if (!text.empty()) return text;
      const BlockName name = nameBlock(inventory_, entry.subject);
      return name.replacesClass() ? shortClassName(inventory_, entry.subject) : name.text;
    }
    case Row::Kind::Link:
      return "-> " + displayPath(inventory_.pathOf(inventory_.modules()[entry.subject].node));
    case Row::Kind::View:
      return describeLayout(inventory_.graph(), inventory_.views()[entry.subject]);
    case Row::Kind::Clones:
      return "in " + inventory_.pathWithin(ownerOf(row), entry.slot);
    case Row::Kind::Category:
      return groups_[entry.subject].category->spread();
    case Row::Kind::Table:
    case Row::Kind::Page: {
      const Group& group = groups_[entry.subject];
      if (group.modules == 0) return plural(group.tensors, "tensor");
      return plural(group.modules, "module") +
             (group.tensors == 0 ? "" : ", " + plural(group.tensors, "tensor"));
    }
  }
  return {};
}

}  // namespace wick
