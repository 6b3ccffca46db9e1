#include "engine/edits/deliberate/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/base/text.h"
#include "engine/catalog/conventions.h"
#include "engine/catalog/stock.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

constexpr int64_t mostItems = 64;

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == text.npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

bool isEnclosed(std::string_view text, std::initializer_list<std::string_view> pairs) {
  return text.size() >= 2 && std::ranges::any_of(pairs, [&](std::string_view pair) {
           return text.front() == pair[0] && text.back() == pair[1];
         });
}

std::optional<double> parseNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || std::isnan(number)) return std::nullopt;
  return number;
}

std::optional<bool> parseFlag(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return std::nullopt;
}

std::string_view unquoted(std::string_view text) {
  return isEnclosed(text, {"\"\"", "''"}) ? text.substr(1, text.size() - 2) : text;
}

/// A number, a flag or text, by its looks.
Value parsePlain(const Graph& graph, std::string_view text) {
  if (const auto flag = parseFlag(text)) return Value::boolean(*flag);
  if (const auto number = parseNumber(text)) return Value::number(*number);
  return graph.string(unquoted(text));
}

/// With or without brackets. Numbers may also be parted by spaces, or by x as in a shape.
std::vector<Value> parseList(const Graph& graph, std::string_view text) {
  if (isEnclosed(text, {"{}", "[]", "()"})) text = text.substr(1, text.size() - 2);
  const bool hasWords = text.find_first_not_of("0123456789+-.eEx, \t") != text.npos;
  std::vector<Value> items;
  char quote = 0;
  for (size_t at = 0, start = 0; at <= text.size(); ++at) {
    const char next = at < text.size() ? text[at] : ',';
    if (next == quote) {
      quote = 0;
    } else if (quote == 0 && (next == '"' || next == '\'')) {
      quote = next;
    } else if (quote == 0 && (next == ',' || (!hasWords && (next == ' ' || next == 'x')))) {
      const std::string_view item = trimmed(text.substr(start, at - start));
      if (!item.empty()) items.push_back(parsePlain(graph, item));
      start = at + 1;
    }
  }
  if (quote != 0) throw RequestError("a quote in the list is not closed");
  if (std::ssize(items) > mostItems)
    throw RequestError(fmt::format("a list may have at most {} items", mostItems));
  return items;
}

/// A storage or a tensor like `old`.
Value parseNumbers(Graph& graph, NodeId old, std::string_view text) {
  const Tensor view = viewOf(graph, old);
  std::vector<double> numbers;
  for (const Value item : parseList(graph, text)) {
    if (isFloating(view.type.scalar) ? !item.isNumber() : !item.toInteger()) {
      throw RequestError(fmt::format("it takes a list of {}numbers, and {} is not one",
                                     isFloating(view.type.scalar) ? "" : "whole ",
                                     describeValue(graph, item)));
    }
    numbers.push_back(*item.toNumber());
  }
  if (numbers.empty() || (view.size.size() > 1 && view.count() != std::ssize(numbers))) {
    throw RequestError(view.size.size() > 1 ? "it takes " + plural(view.count(), "number")
                                            : "it takes at least one number");
  }
  const NodeId tensor =
      addTensorOf(graph, view.type,
                  view.size.size() > 1 ? view.size.get() : Shape{std::ssize(numbers)}, numbers);
  if (!isFloating(view.type.scalar) && readDoubles(graph, tensor) != numbers)
    throw RequestError("a number is too large for " + view.type.tensorClass());
  return Value::node(graph.tensor(old) ? tensor : graph.tensor(tensor)->storage);
}

std::string listSettings(const Inventory& inventory, NodeId table) {
  constexpr size_t mostNamed = 24;
  std::vector<std::string> names;
  for (const Entry& entry : inventory.graph().table(table)->entries) {
    if (names.size() < mostNamed && entry.key.isString() &&
        whyNotSettable(inventory, table, entry.key).empty())
      names.push_back(printable(entry.key.text()));
  }
  std::ranges::sort(names);
  return names.empty() ? "" : fmt::format("; there are {}", fmt::join(names, ", "));
}

}  // namespace

Aim aimAtSetting(const Graph& graph, const Edit& edit) {
  const std::string& path = *edit.path;
  Slot slot;
  try {
    slot = resolvePath(graph, path);
  } catch (const RequestError&) {
    const size_t dot = path.find_last_of(".]");
    if (dot != path.npos && (path[dot] == ']' || dot + 1 == path.size())) throw;
    const Slot above = resolvePath(graph, dot == path.npos ? "" : path.substr(0, dot));
    const NodeId table = graph.fieldsOf(valueAt(graph, above).id());
    if (table == noNode) throw;
    return {edit, {table}, {}, graph.string(path.substr(dot + 1))};
  }
  const Value key = keyOf(graph, slot);
  if (key.isNil() || key.isNode())
    throw RequestError(displayPath(path) + " is not a field that can be set");
  return {edit, slot, {}, key};
}

ModuleIndex moduleWithFields(const Inventory& inventory, NodeId table) {
  const NodeId above = inventory.placeOf(table).holder;
  return inventory.moduleAt(above != noNode && inventory.graph().fieldsOf(above) == table ? above
                                                                                          : table);
}

std::string whyNotSettable(const Inventory& inventory, NodeId table, Value key) {
  const Graph& graph = inventory.graph();
  const Value old = graph.table(table)->get(key);
  const ModuleIndex owner = moduleWithFields(inventory, table);
  const ClassInfo* info = owner == noModule ? nullptr : inventory.modules()[owner].info;
  const std::string_view name = key.text();
  if (old.isNil() && !(info && takesSetting(*info, name)))
    return "there is no such setting" + listSettings(inventory, table);
  if (!spellSetting(graph, old))
    return fmt::format("it is {}, and only numbers, flags, text and short lists can be set",
                       describeValue(graph, old));
  if (!info) {
    const bool isWiring =
        graph.field(table, "mapindex").isNode() || graph.field(table, "visited").isBoolean();
    return isWiring ? "it is part of the wiring of an nngraph" : "";
  }
  if (const FieldKind kind = info->kindOf(name);
      kind != FieldKind::Unknown && kind != FieldKind::State)
    return "it is no setting, but something that the module learns, computes or runs";
  if (std::ranges::count(typeFields, name) > 0)
    return "it names the type of the tensors: cast them instead";
  if (info->kindOf("size") == FieldKind::State &&
      (name == "numElements" || name == "nelement" || name == "batchsize"))
    return "it follows from size: set that instead";
  const bool hasParameters =
      std::ranges::count(inventory.viewsUnder(owner), Role::Parameter, &View::role) > 0;
  return hasParameters && sizesParameters(name) ? "the sizes of the module's parameters fix it"
                                                : "";
}

std::optional<std::string> spellSetting(const Graph& graph, Value value) {
  if (value.isNil()) return "nil";
  if (value.isBoolean()) return value.isTrue() ? "true" : "false";
  if (value.isNumber()) return fmt::format("{}", *value.toNumber());
  if (value.isString()) return quoteText(value.text());
  std::vector<std::string> items;
  if (const Table* table = graph.table(value.id())) {
    if (std::ssize(table->entries) > mostItems || table->array().size() != table->entries.size())
      return std::nullopt;
    for (const Value item : table->array()) {
      if (item.isNode()) return std::nullopt;
      items.push_back(*spellSetting(graph, item));
    }
  } else if (graph.tensor(value.id()) || graph.storage(value.id())) {
    const Tensor view = viewOf(graph, value.id());
    if (view.count() > mostItems) return std::nullopt;
    for (const double number : readDoubles(graph, value.id())) {
      items.push_back(view.type.scalar == Scalar::Float
                          ? fmt::format("{}", static_cast<float>(number))
                          : fmt::format("{}", number));
    }
  } else {
    return std::nullopt;
  }
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

Value parseSetting(Graph& graph, Value old, std::string_view text) {
  text = trimmed(text);
  if (text == "nil") return {};
  if (old.isString()) return graph.string(unquoted(text));
  if (graph.tensor(old.id()) || graph.storage(old.id())) return parseNumbers(graph, old.id(), text);
  if (old.isNode() || (old.isNil() && isEnclosed(text, {"{}", "[]"})))
    return Value::node(graph.addArray(parseList(graph, text)));
  const Value value = parsePlain(graph, text);
  if (old.isNil() ? !value.isString() : value.kind() == old.kind()) return value;
  throw RequestError(fmt::format("it takes {}, not {}",
                                 old.isNil()      ? "a number, true or false"
                                 : old.isNumber() ? "a number, such as 0.5"
                                                  : "true or false",
                                 quoteText(text)));
}

std::vector<Entry> entriesFollowing(Graph& graph, NodeId table, Value key, Value value) {
  if (key.text() != "size" || !graph.storage(value.id())) return {};
  Shape size = readIntegers(graph, value.id());
  std::vector<Entry> entries;
  if (graph.field(table, "batchsize").isNode()) {
    Shape withBatch = size;
    withBatch.insert(withBatch.begin(), 0);
    entries.push_back({graph.string("batchsize"), Value::node(addLongStorage(graph, withBatch))});
  }
  // Reshape multiplies all its sizes, and View leaves out the one that it infers.
  for (const std::string_view name : {"nelement", "numElements"}) {
    if (name == "numElements") std::erase(size, -1);
    if (graph.field(table, name).isNumber())
      entries.push_back(
          {graph.string(name), Value::number(static_cast<double>(elementCount(size)))});
  }
  return entries;
}

Edit parseAssignment(std::string_view text) {
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (quote != 0) {
      at += text[at] == '\\' ? 1 : 0;
      if (at < text.size() && text[at] == quote && text[at - 1] != '\\') quote = 0;
    } else if (text[at] == '"' || text[at] == '\'') {
      quote = text[at];
    } else if (text[at] == '=') {
      return {.kind = EditKind::Set,
              .path = std::string(trimmed(text.substr(0, at))),
              .value = std::string(trimmed(text.substr(at + 1)))};
    }
  }
  throw RequestError(
      fmt::format("'{}' is not PATH=VALUE, such as modules[2].p=0.3", printable(text)));
}

}  // namespace wick
