#include "engine/views/fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"
#include "engine/views/values.h"

namespace wick {
namespace {

constexpr int64_t mostInlineValues = 8;
constexpr size_t longestName = 200;
constexpr size_t longestDetail = 8000;

size_t tableEntries(const Graph& graph, NodeId node) {
  const Table* table = graph.table(graph.fieldsOf(node));
  return table ? table->entries.size() : 0;
}

auto sortKey(const Graph& graph, Slot slot) {
  const Value key = keyOf(graph, slot);
  const double number = key.toNumber().value_or(0);
  const int group = key.isNumber() ? 0 : key.isString() ? 1 : 2;
  return std::tuple(group, std::isnan(number) ? 0 : number, key.text().substr(0, longestName));
}

std::string printableLines(std::string_view text) {
  std::string lines;
  for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    lines += printable(text.substr(0, end)) + '\n';
  }
  return lines + printable(text);
}

}  // namespace

size_t entryCount(const Graph& graph, NodeId node) {
  if (node == noNode) return graph.roots.size();
  if (const Function* function = graph.function(node)) return function->upvalues.isNil() ? 0 : 1;
  const Object* object = graph.object(node);
  return tableEntries(graph, node) + (object ? object->extra.size() : 0);
}

std::vector<Slot> entrySlots(const Graph& graph, NodeId node, size_t first, size_t count) {
  const NodeId table = graph.fieldsOf(node);
  const size_t inTable = tableEntries(graph, node);
  std::vector<Slot> slots;
  for (size_t entry = first; entry < first + count; ++entry) {
    if (entry >= inTable) {
      const size_t index = entry - inTable + (graph.object(node) ? 1 : 0);
      const Slot slot{node, static_cast<uint32_t>(index)};
      if (!graph.isPython() || !valueAt(graph, slot).isNil()) slots.push_back(slot);
      continue;
    }
    const Slot value = Slot::ofEntry(table, entry);
    if (keyOf(graph, value).isNode()) slots.push_back({table, value.index - 1});
    slots.push_back(value);
  }
  if (graph.isPython()) return slots;
  std::stable_sort(slots.begin(), slots.end(),
                   [&](Slot a, Slot b) { return sortKey(graph, a) < sortKey(graph, b); });
  return slots;
}

size_t entryOf(const Inventory& inventory, Slot slot) {
  const Graph& graph = inventory.graph();
  if (graph.table(slot.holder)) return slot.index / 2;
  if (graph.object(slot.holder) && slot.index > 0) {
    return tableEntries(graph, slot.holder) + slot.index - 1;
  }
  return slot.index;
}

NodeId ownerOf(const Inventory& inventory, Slot slot) {
  if (!inventory.graph().table(slot.holder)) return slot.holder;
  const Slot place = inventory.placeOf(slot.holder);
  return inventory.graph().object(place.holder) && place.index == 0 ? place.holder : slot.holder;
}

std::string fieldName(const Graph& graph, Slot slot) {
  if (graph.function(slot.holder)) return "upvalues";
  if (graph.table(slot.holder) && slot.index % 2 == 0) {
    return fmt::format("key of {}", stepTo(graph, {slot.holder, slot.index + 1}));
  }
  if (graph.isPython() && graph.object(slot.holder) && slot.index > 0)
    return std::array{"(made by)", "(arguments)", "(state)", "(appended)"}.at(slot.index - 1);
  const Value key = keyOf(graph, slot);
  if (graph.isPython() && key.isString() && key.text().empty())
    return graph.table(slot.holder)->isDict() ? "\"\"" : "(data)";
  if (!key.text().empty()) return printable(key.text().substr(0, longestName));
  return displayPath(stepTo(graph, slot));
}

std::string_view fieldUse(const Inventory& inventory, Slot slot) {
  const NodeId owner = ownerOf(inventory, slot);
  const ModuleIndex module = owner == noNode ? noModule : inventory.moduleAt(owner);
  if (module == noModule) return {};
  switch (inventory.modules()[module].info->kindOf(keyOf(inventory.graph(), slot).text())) {
    case FieldKind::Parameter:
      return "parameter";
    case FieldKind::Gradient:
      return "gradient";
    case FieldKind::State:
      return "state";
    case FieldKind::Buffer:
    case FieldKind::Transient:
    case FieldKind::Steps:
    case FieldKind::CachedSize:
      return "buffer";
    case FieldKind::Child:
      return "children";
    case FieldKind::Clones:
      return "clones";
    default:
      return {};
  }
}

std::string summariseValue(const Graph& graph, Value value) {
  std::vector<std::string> items;
  if (const Storage* storage = graph.storage(value.id());
      storage && storage->count <= mostInlineValues) {
    try {
      items = readValuePage(graph, viewOf(graph, value.id()), {}).values;
    } catch (const FileError&) {
      return describeValue(graph, value) + " (unreadable)";
    }
  } else if (const Table* table = graph.table(value.id());
             table && std::ssize(table->entries) <= mostInlineValues) {
    for (const Value item : graph.isPython() ? itemsOf(graph, value) : table->array()) {
      if (!item.isNode()) items.push_back(describeValue(graph, item));
    }
    if (items.size() < table->entries.size()) items.clear();
  }
  const std::string summary = describeValue(graph, value);
  return items.empty() ? summary : fmt::format("{}: {}", summary, fmt::join(items, ", "));
}

std::string detailValue(const Graph& graph, Value value) {
  if (value.isString()) {
    const std::string_view text = value.text();
    std::string shown = printableLines(text.substr(0, longestDetail));
    if (text.size() <= longestDetail) return shown;
    return fmt::format("{}\n... and {}", shown, plural(text.size() - longestDetail, "more byte"));
  }
  std::string summary = summariseValue(graph, value);
  if (const Tensor* tensor = graph.tensor(value.id()); tensor && !tensor->isEmpty()) {
    return fmt::format("{}, strides {}, from element {} of a storage of {}", summary,
                       fmt::join(tensor->stride, ", "),
                       formatCount(tensor->offset + firstIndexOf(graph)),
                       formatCount(graph.storage(tensor->storage)->count));
  }
  if (const Object* object = graph.object(value.id()); object && object->version != unversioned) {
    return fmt::format("{}, version {}", summary, object->version);
  }
  if (const Function* function = graph.function(value.id())) {
    return fmt::format("a function of {}, which Wick never runs",
                       plural(function->bytecode.text().size(), "byte"));
  }
  return summary;
}

}  // namespace wick
