#include "engine/graph/path.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/python.h"
#include "engine/graph/python_path.h"

namespace wick {
namespace {

bool isDigit(char c) {
  return c >= '0' && c <= '9';
}

bool isNameCharacter(char c) {
  return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

template <typename Number>
std::optional<Number> parseNumber(std::string_view text) {
  Number number{};
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (status != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Follows a path step by step, keeping the text so far for messages.
class Resolver {
public:
  Resolver(const Graph& graph, std::string_view path) : graph_(graph), path_(path), rest_(path) {
    if (graph.roots.size() == 1) slot_ = Slot();
  }

  Slot resolve() {
    while (!rest_.empty()) {
      reached_ = path_.substr(0, path_.size() - rest_.size());
      step();
    }
    if (!slot_) failAtRoots();
    return *slot_;
  }

private:
  void step() {
    if (skip(":get(")) {
      follow(graph_.string("modules"));
      follow(literal(until(')')));
    } else if (skip("[#")) {
      const std::optional<uint32_t> index = parseNumber<uint32_t>(until(']'));
      const NodeId holder = slotHolder();
      if (!index || holder == noNode || *index >= slotCount(graph_, holder)) failSyntax();
      slot_ = Slot{holder, *index};
    } else if (skip("[\"") || skip("['")) {
      follow(graph_.string(unquote(path_[path_.size() - rest_.size() - 1])));
    } else if (skip("[")) {
      follow(literal(until(']')));
    } else {
      if (!skip(".") && !reached_.empty()) failSyntax();
      const size_t length = std::min(rest_.find_first_of(".[:"), rest_.size());
      if (length == 0) failSyntax();
      follow(graph_.string(rest_.substr(0, length)));
      rest_.remove_prefix(length);
    }
  }

  /// The node whose slots `[#n]` counts.
  NodeId slotHolder() const {
    const NodeId id = slot_ ? valueAt(graph_, *slot_).id() : noNode;
    return graph_.fieldsOf(id) != noNode ? graph_.fieldsOf(id) : id;
  }

  void follow(Value key) {
    if (!slot_) {
      const int64_t index = key.toInteger().value_or(0);
      if (index < 1 || index > std::ssize(graph_.roots)) failAtRoots();
      slot_ = Slot{noNode, static_cast<uint32_t>(index - 1)};
      return;
    }
    const Value here = valueAt(graph_, *slot_);
    const NodeId fields = graph_.fieldsOf(here.id());
    if (const Table* table = graph_.table(fields)) {
      for (size_t i = table->entries.size(); i-- > 0;) {
        if (table->entries[i].key != key) continue;
        slot_ = Slot::ofEntry(fields, i);
        return;
      }
    }
    throw RequestError(fmt::format("{} leads nowhere: {} ({}) has no {}{}", printable(path_),
                                   displayPath(reached_), describeValue(graph_, here),
                                   joinPath("", stepFor(key)), keysHint(fields)));
  }

  std::string keysHint(NodeId fields) const {
    constexpr size_t most = 12;
    const Table* table = graph_.table(fields);
    if (!table || table->entries.empty()) return "";
    std::vector<std::string> keys;
    for (size_t i = 0; i < std::min(most, table->entries.size()); ++i) {
      keys.push_back(joinPath("", stepTo(graph_, Slot::ofEntry(fields, i))));
    }
    if (table->entries.size() > most) keys.emplace_back("...");
    return fmt::format("; it has {}", fmt::join(keys, ", "));
  }

  Value literal(std::string_view text) const {
    if (text == "true" || text == "false") return Value::boolean(text == "true");
    const std::optional<double> number = parseNumber<double>(text);
    if (!number) failSyntax();
    return Value::number(*number);
  }

  std::string unquote(char quote) {
    std::string text;
    while (!rest_.empty() && rest_[0] != quote) {
      const bool escaped = skip("\\");
      if (rest_.empty()) break;
      const auto code = escaped ? parseNumber<uint8_t>(rest_.substr(0, 3)) : std::nullopt;
      text += code ? static_cast<char>(*code) : rest_[0];
      rest_.remove_prefix(code ? std::min<size_t>(3, rest_.size()) : 1);
    }
    if (!skip({&quote, 1}) || !skip("]")) failSyntax();
    return text;
  }

  std::string_view until(char close) {
    const size_t end = rest_.find(close);
    if (end == std::string_view::npos) failSyntax();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  [[noreturn]] void failSyntax() const {
    throw RequestError(
        fmt::format("'{}' is not a path such as model.modules[3].weight", printable(path_)));
  }

  [[noreturn]] void failAtRoots() const {
    throw RequestError(
        fmt::format("the file has {0} top-level values: start the path with [1] to [{0}]",
                    graph_.roots.size()));
  }

  const Graph& graph_;
  std::string_view path_;
  std::string_view rest_;
  std::string_view reached_;
  /// Empty before the first step in a file with several roots.
  std::optional<Slot> slot_;
};

}  // namespace

std::string quoteText(std::string_view text) {
  std::string escaped;
  for (char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return fmt::format("\"{}\"", printable(escaped));
}

std::string stepFor(Value key) {
  if (key.isBoolean()) return key.isTrue() ? "[true]" : "[false]";
  if (const auto number = key.toNumber()) return fmt::format("[{}]", *number);
  const std::string_view name = key.text();
  if (!name.empty() && !isDigit(name[0]) &&
      std::all_of(name.begin(), name.end(), isNameCharacter)) {
    return fmt::format(".{}", name);
  }
  return fmt::format("[{}]", quoteText(name));
}

std::string stepTo(const Graph& graph, Slot slot) {
  if (graph.isPython()) return pythonStepTo(graph, slot);
  if (slot.holder == noNode) {
    return graph.roots.size() == 1 ? "" : fmt::format("[{}]", slot.index + 1);
  }
  if (graph.object(slot.holder)) {
    return slot.index == 0 ? "" : fmt::format("(header {})", slot.index);
  }
  const Value key = keyOf(graph, slot);
  constexpr size_t longestKey = 200;
  if (key.isNil() || key.isNode() || key.text().size() > longestKey) {
    return fmt::format("[#{}]", slot.index);
  }
  return stepFor(key);
}

std::string joinPath(std::string_view path, std::string_view step) {
  if (step.starts_with('.')) step.remove_prefix(1);
  const bool needsDot = !path.empty() && !step.empty() && isNameCharacter(step[0]);
  return fmt::format("{}{}{}", path, needsDot ? "." : "", step);
}

std::string displayPath(std::string_view path) {
  return path.empty() ? "(root)" : printable(path);
}

Slot resolvePath(const Graph& graph, std::string_view path) {
  if (path == "(root)" || path == ".") path = "";
  return graph.isPython() ? resolvePythonPath(graph, path) : Resolver(graph, path).resolve();
}

std::string describeShape(const Tensor& tensor) {
  return tensor.marks.isScalar ? "scalar"
         : tensor.size.empty() ? "empty"
                               : formatShape(tensor.size);
}

std::string describeValue(const Graph& graph, Value value) {
  constexpr size_t longest = 80;
  if (graph.isPython()) return describePython(graph, value);
  if (value.isNil()) return "nil";
  if (value.isBoolean()) return value.isTrue() ? "true" : "false";
  if (const auto number = value.toNumber()) return fmt::format("{}", *number);
  if (value.isString()) {
    return quoteText(value.text().substr(0, longest)) +
           (value.text().size() > longest ? "..." : "");
  }
  const NodeId id = value.id();
  if (const Tensor* tensor = graph.tensor(id)) {
    return fmt::format("{} {}", tensor->type.tensorClass(), describeShape(*tensor));
  }
  if (const Storage* storage = graph.storage(id)) {
    return fmt::format("{} {}", storage->type.storageClass(), storage->count);
  }
  if (const Table* table = graph.table(id))
    return fmt::format("table of {}", table->entries.size());
  return graph.function(id) ? "function" : printable(graph.className(id));
}

}  // namespace wick
