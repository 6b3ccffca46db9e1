#include "engine/graph/python_path.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {
namespace {

constexpr size_t longestKey = 1000;
constexpr int mostHiddenLevels = 3;

bool isNumeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

const Table* contentOf(const Graph& graph, Value value, Table::Kind kind) {
  const Table* table = graph.table(graph.fieldsOf(value.id()));
  return table && table->kind == kind ? table : nullptr;
}

std::string stepInObject(const Graph& graph, Slot slot) {
  const Table* table = graph.table(valueAt(graph, slot).id());
  if (slot.index == 0 || (table && table->kind == Table::Kind::Attributes)) return "";
  return fmt::format(".__reduce__()[{}]", slot.index - 1);
}

/// One way to go on from a value.
struct Option {
  Slot slot;
  /// As stepTo gives it, and as a user may type it.
  std::string step;
  std::string name;
};

class Resolver {
public:
  Resolver(const Graph& graph, std::string_view path) : graph_(graph), path_(path), rest_(path) {}

  Slot resolve() {
    while (!rest_.empty()) {
      if (!takeSlotNumber()) takeStep();
    }
    return slot_;
  }

private:
  NodeId here() const { return valueAt(graph_, slot_).id(); }

  bool takeSlotNumber() {
    if (!rest_.starts_with("[#")) return false;
    uint32_t index = 0;
    const char* end = rest_.data() + rest_.size();
    const char* stop = std::from_chars(rest_.data() + 2, end, index).ptr;
    const NodeId holder = graph_.fieldsOf(here());
    if (stop == end || *stop != ']' || holder == noNode || index >= slotCount(graph_, holder))
      fail(options());
    slot_ = {holder, index};
    rest_.remove_prefix(stop + 1 - rest_.data());
    return true;
  }

  /// What has no step of its own, such as a module's `_parameters`, offers its entries too.
  void addEntries(NodeId table, std::vector<Option>& found, int levels) const {
    constexpr size_t mostOptions = 10'000'000;
    if (found.size() > mostOptions)
      throw LimitError("a value has too many entries for a path to be looked up");
    const Table* entries = graph_.table(table);
    for (size_t i = 0; entries && i < entries->entries.size(); ++i) {
      const Slot slot = Slot::ofEntry(table, i);
      const auto& [key, value] = entries->entries[i];
      std::string step = pythonStepTo(graph_, slot);
      if (step.empty() && levels > 0) addEntries(graph_.fieldsOf(value.id()), found, levels - 1);
      if (key.isNode() || key.bytes().size() > longestKey) continue;
      found.push_back(
          {slot, std::move(step), key.isString() ? std::string(key.text()) : spellPython(key)});
    }
  }

  std::vector<Option> options() const {
    std::vector<Option> found;
    if (const std::optional<KeyGroup> group = keyGroupOf(graph_, here())) {
      addEntries(group->dict, found, 0);
      addGroups(group->dict, found);
      std::erase_if(found,
                    [&](const Option& each) { return !each.name.starts_with(group->prefix); });
      for (Option& option : found) option.name.erase(0, group->prefix.size());
      return found;
    }
    addEntries(graph_.fieldsOf(here()), found, mostHiddenLevels);
    addGroups(graph_.fieldsOf(here()), found);
    for (uint32_t index = 1; graph_.object(here()) && index <= callSlots; ++index) {
      const Slot slot{here(), index};
      if (valueAt(graph_, slot).isNil()) continue;
      std::string step = stepInObject(graph_, slot);
      if (step.empty()) addEntries(valueAt(graph_, slot).id(), found, mostHiddenLevels);
      found.push_back({slot, std::move(step), ""});
    }
    return found;
  }

  void addGroups(NodeId dict, std::vector<Option>& found) const {
    const auto index = graph_.keyIndexes.find(dict);
    if (index == graph_.keyIndexes.end()) return;
    const auto& groups = graph_.table(index->second)->entries;
    for (size_t i = 0; i < groups.size(); ++i) {
      const Slot slot = Slot::ofEntry(index->second, i);
      const std::string prefix(groups[i].key.text());
      found.push_back({slot, pythonStepTo(graph_, slot), prefix.substr(0, prefix.size() - 1)});
      found.push_back({slot, "", prefix + "*"});
    }
  }

  /// How much of the path an option takes, or 0.
  size_t matchOf(const Option& option) const {
    size_t longest = 0;
    const auto consider = [&](std::string_view before, std::string_view text,
                              std::string_view after) {
      std::string_view rest = rest_;
      for (const std::string_view part : {before, text, after}) {
        if (!rest.starts_with(part)) return;
        rest.remove_prefix(part.size());
      }
      if (!text.empty() && (rest.empty() || rest.find_first_of(".[/") == 0))
        longest = std::max(longest, rest_.size() - rest.size());
    };
    consider("", option.step, "");
    if (rest_.size() == path_.size()) consider("", joinPath("", option.step), "");
    for (const char* separator : {rest_.size() == path_.size() ? "" : ".", ".", "/"})
      consider(separator, option.name, "");
    consider("[", option.name, "]");
    consider("[\"", option.name, "\"]");
    consider("['", option.name, "']");
    return longest;
  }

  /// The longest match wins, and of two such the one that is spelt exactly.
  void takeStep() {
    const std::vector<Option> all = options();
    const Option* best = nullptr;
    std::pair<size_t, bool> bestScore{0, true};
    for (const Option& option : all) {
      const std::pair score{matchOf(option),
                            !option.step.empty() && rest_.starts_with(option.step)};
      if (score <= bestScore) continue;
      const std::optional<KeyGroup> group = keyGroupOf(graph_, valueAt(graph_, option.slot).id());
      if (group && !findKeyGroup(graph_, group->dict, group->prefix)) continue;
      best = &option;
      bestScore = score;
    }
    if (!best) fail(all);
    slot_ = best->slot;
    rest_.remove_prefix(bestScore.first);
  }

  [[noreturn]] void fail(const std::vector<Option>& all) const {
    constexpr size_t mostListed = 12;
    std::vector<std::string> names;
    for (const Option& option : all) {
      if (option.name.empty() || keyGroupOf(graph_, valueAt(graph_, option.slot).id())) continue;
      if (names.size() <= mostListed)
        names.push_back(names.size() < mostListed ? printable(option.name) : "...");
    }
    throw RequestError(fmt::format("{} leads nowhere: {} ({}) has no {}{}{}", printable(path_),
                                   displayPath(path_.substr(0, path_.size() - rest_.size())),
                                   describeValue(graph_, valueAt(graph_, slot_)),
                                   printable(joinPath("", rest_)), names.empty() ? "" : "; it has ",
                                   fmt::join(names, ", ")));
  }

  const Graph& graph_;
  std::string_view path_;
  std::string_view rest_;
  Slot slot_;
};

}  // namespace

std::string pythonStepTo(const Graph& graph, Slot slot) {
  if (slot.holder == noNode) return "";
  if (graph.object(slot.holder)) return stepInObject(graph, slot);
  const Table* table = graph.table(slot.holder);
  if (!table) return ".untyped_storage()";
  const Value key = keyOf(graph, slot);
  const std::string_view text = key.text();
  if (key.isNil() || key.isNode() || key.kind() == Value::Kind::Blob ||
      key.bytes().size() > longestKey)
    return fmt::format("[#{}]", slot.index);
  if (!key.isString()) return fmt::format("[{}]", spellPython(key));
  if (table->isSequence()) return text.empty() ? "" : fmt::format(".{}", text);
  if (table->kind == Table::Kind::KeyIndex)
    return fmt::format("[{}]", quoteText(std::string(text) + "*"));
  if (table->kind == Table::Kind::Members && isNumeral(text)) return fmt::format("[{}]", text);
  if (table->kind == Table::Kind::Attributes &&
      contentOf(graph, valueAt(graph, slot), Table::Kind::Members)) {
    return "";
  }
  return table->kind == Table::Kind::Dict ? fmt::format("[{}]", quoteText(text)) : stepFor(key);
}

Slot resolvePythonPath(const Graph& graph, std::string_view path) {
  return Resolver(graph, path).resolve();
}

}  // namespace wick
