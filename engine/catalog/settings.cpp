#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/catalog/catalog.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"

namespace wick {
namespace {

/// Fills in a ClassEntry::settings template.
class SettingsWriter {
public:
  SettingsWriter(const Graph& graph, NodeId module, std::string_view pattern)
      : graph_(graph), module_(module), rest_(pattern) {}

  struct Part {
    std::string text;
    /// A field in it is present, and not at its default.
    bool matters = false;
  };

  /// Up to the end of the template or of the group.
  Part group() {
    Part part;
    while (!rest_.empty()) {
      const char next = rest_[0];
      rest_.remove_prefix(1);
      if (next == ']') break;
      Part inner = next == '[' ? group() : next == '{' ? placeholder() : Part{{next}};
      if (next != '[' || inner.matters) part.text += inner.text;
      part.matters = part.matters || inner.matters;
    }
    return part;
  }

private:
  Part placeholder() {
    const std::string_view whole = rest_.substr(0, rest_.find('}'));
    rest_.remove_prefix(whole.size() + 1);
    const size_t split = std::min(whole.find_first_of("#?!="), whole.size());
    const Value value = firstPresent(whole.substr(0, split));
    const char operation = split < whole.size() ? whole[split] : '=';
    const std::string argument(whole.substr(std::min(split + 1, whole.size())));
    if (operation == '?' || operation == '!') {
      return value.isTrue() == (operation == '?') ? Part{argument, true} : Part{};
    }
    if (operation == '#') {
      const Tensor* tensor = graph_.tensor(value.id());
      const size_t dimension = argument[0] - '1';
      if (!tensor || dimension >= tensor->size.size()) return {"?"};
      return {std::to_string(tensor->size[dimension]), true};
    }
    if (value.isNil()) return {argument.empty() ? "?" : argument};
    std::string text = describe(value);
    const bool matters = text != argument;
    return {std::move(text), matters};
  }

  Value firstPresent(std::string_view names) const {
    const size_t bar = names.find('|');
    const Value value = graph_.field(module_, names.substr(0, bar));
    return value.isNil() && bar != std::string_view::npos ? firstPresent(names.substr(bar + 1))
                                                          : value;
  }

  std::string describe(Value value) const {
    constexpr int64_t mostSizes = 16;
    if (const auto number = value.toNumber(); number && !value.toInteger())
      return fmt::format("{:g}", *number);
    const Storage* sizes = graph_.storage(value.id());
    if (sizes && sizes->count <= mostSizes) return formatShape(readIntegers(graph_, value.id()));
    return describeValue(graph_, value);
  }

  const Graph& graph_;
  NodeId module_;
  std::string_view rest_;
};

/// The first few plain attributes of a pickled module.
std::string describeAttributes(const Graph& graph, NodeId module) {
  constexpr size_t mostShown = 4;
  constexpr size_t longestName = 40;
  const Table* attributes = graph.table(graph.fieldsOf(module));
  if (!attributes || attributes->kind != Table::Kind::Attributes) return "";
  std::vector<std::string> shown;
  for (const auto& [key, value] : attributes->entries) {
    if (key.text().starts_with('_') || key.text() == "training" || shown.size() == mostShown)
      continue;
    const Table* tuple = graph.table(value.id());
    Shape sizes;
    if (tuple && tuple->kind == Table::Kind::Tuple && tuple->entries.size() <= mostShown) {
      for (const Entry& size : tuple->entries) sizes.push_back(size.value.toInteger().value_or(-1));
    }
    const bool isShape = !sizes.empty() && std::ranges::min(sizes) >= 0;
    if (!isShape && !value.toNumber()) continue;
    shown.push_back(fmt::format("{}={}", printable(key.text().substr(0, longestName)),
                                isShape ? formatShape(sizes) : describeValue(graph, value)));
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

}  // namespace

std::string describeSettings(const Graph& graph, NodeId module) {
  if (graph.isPython()) return describeAttributes(graph, module);
  const ClassInfo* info = classOf(graph, module);
  if (!info) return "";
  const SettingsWriter::Part whole = SettingsWriter(graph, module, info->settings).group();
  return whole.matters ? whole.text : "";
}

}  // namespace wick
