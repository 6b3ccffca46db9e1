#include "io/export/sidecar.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "engine/base/text.h"
#include "engine/graph/elements.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {
namespace {

using Text = std::optional<std::string>;

/// Enough for a mean image, and too little for most optimisers' state.
constexpr int64_t largestTensor = 250'000;
constexpr size_t mostValues = 20'000'000;
constexpr size_t deepestTable = 64;
constexpr size_t widestLine = 80;

/// A byte that is no part of UTF-8 becomes the lone surrogate that Python's "surrogateescape" makes
/// of it. A character model's vocabulary has such keys, and they must stay apart.
std::string jsonString(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const size_t valid = validUtf8Length(bytes);
    const std::string whole = nlohmann::json(bytes.substr(0, valid)).dump();
    text.append(whole, 1, whole.size() - 2);
    if (valid < bytes.size())
      text += fmt::format("\\udc{:02x}", static_cast<unsigned char>(bytes[valid]));
    bytes.remove_prefix(std::min(valid + 1, bytes.size()));
  }
  return '"' + text + '"';
}

/// JSON has no word for the last three, so they are strings that Python's `float` takes.
std::string jsonNumber(double value) {
  return std::isfinite(value) ? fmt::to_string(value) : fmt::format("\"{}\"", value);
}

std::string enclose(const std::vector<std::string>& items, std::string_view brackets,
                    size_t depth) {
  std::string line = fmt::format("{}{}{}", brackets[0], fmt::join(items, ", "), brackets[1]);
  const bool areNumbers = brackets == "[]" && line.find_first_of("\"[{", 1) == std::string::npos;
  if (line.size() <= widestLine || areNumbers) return line;
  const std::string indent(2 * depth, ' ');
  return fmt::format("{}\n  {}{}\n{}{}", brackets[0], indent, fmt::join(items, ",\n  " + indent),
                     indent, brackets[1]);
}

class Writer {
public:
  Writer(const Inventory& inventory, const Progress& progress)
      : inventory_(inventory), graph_(inventory.graph()), progress_(progress) {
    for (const View& view : inventory.views()) {
      if (view.role != Role::Other) weights_.insert(view.node);
    }
  }

  /// None for what has no place in the file.
  Text textOf(Value value, size_t depth) {
    spend(1);
    if (value.isBoolean()) return value.isTrue() ? "true" : "false";
    if (value.kind() == Value::Kind::None) return "null";
    if (value.kind() == Value::Kind::Integer) return std::to_string(*value.toInteger());
    if (value.isNumber()) return jsonNumber(*value.toNumber());
    if (value.isString() || value.kind() == Value::Kind::Blob) {
      spend(value.bytes().size() / 8);
      return jsonString(value.bytes());
    }
    const NodeId id = value.id();
    if (id == noNode || weights_.contains(id)) return std::nullopt;
    if (graph_.tensor(id) || graph_.storage(id)) return textOfTensor(id, depth);
    const Table* table = graph_.table(graph_.fieldsOf(id));
    if (table == nullptr || depth == deepestTable || !open_.insert(id).second) return leaveOut(id);
    const ModuleIndex module = inventory_.moduleAt(id);
    Text text =
        module == noModule ? textOfTable(*table, depth) : textOfModule(module, *table, depth);
    open_.erase(id);
    return text;
  }

  const std::set<NodeId>& leftOut() const { return leftOut_; }

private:
  void spend(size_t values) {
    progress_.throwIfCancelled();
    values_ += values;
    if (values_ > mostValues) throw LimitError("the file holds too many values to write as JSON");
  }

  Text leaveOut(NodeId id) {
    leftOut_.insert(id);
    return std::nullopt;
  }

  Text textOfTensor(NodeId id, size_t depth) {
    const Tensor view = viewOf(graph_, id);
    if (view.count() > largestTensor || componentOf(view.type.scalar)) return leaveOut(id);
    if (view.isEmpty()) return "[]";
    spend(view.count() * view.size.size());
    std::vector<std::string> items;
    if (!isFloating(view.type.scalar)) {
      for (const int64_t element : readIntegers(graph_, id))
        items.push_back(std::to_string(element));
    } else {
      for (const double element : readDoubles(graph_, id)) {
        const bool isSingle = view.type.scalar == Scalar::Float && std::isfinite(element);
        items.push_back(isSingle ? fmt::to_string(static_cast<float>(element))
                                 : jsonNumber(element));
      }
    }
    const Shape shape = view.shape();
    for (size_t axis = shape.size(); axis-- > 0;) {
      std::vector<std::string> rows;
      for (auto first = items.begin(); first != items.end(); first += shape[axis])
        rows.push_back(enclose({first, first + shape[axis]}, "[]", depth + axis));
      items = std::move(rows);
    }
    return items[0];
  }

  Text textOfTable(const Table& table, size_t depth) {
    std::vector<Value> values = table.isSequence() ? std::vector<Value>() : table.array();
    for (size_t i = 0; table.isSequence() && i < table.entries.size(); ++i)
      values.push_back(table.entries[i].value);
    if (table.isDict() || values.size() != table.entries.size())
      return textOfEntries(table.entries, depth);
    std::vector<std::string> items;
    bool holdsAny = values.empty();
    for (const Value value : values) {
      const Text text = textOf(value, depth + 1);
      holdsAny = holdsAny || text;
      items.push_back(text.value_or("null"));
    }
    return holdsAny ? Text(enclose(items, "[]", depth)) : std::nullopt;
  }

  Text textOfEntries(std::span<const Entry> entries, size_t depth) {
    // Numbers come first, in their order. A string wins over the number that is spelt like it.
    std::map<std::pair<double, std::string>, std::string> sorted;
    std::set<std::string> strings;
    for (const Entry& entry : entries) {
      if (entry.key.isString()) strings.emplace(entry.key.text());
    }
    for (const Entry& entry : entries) {
      const Text value =
          entry.key.isNode() ? leaveOut(entry.key.id()) : textOf(entry.value, depth + 1);
      if (!value) continue;
      std::string key(entry.key.text());
      if (!entry.key.isString()) {
        key = textOf(entry.key, depth).value_or("");
        while (strings.contains(key)) key.insert(0, "[").push_back(']');
      }
      const double rank = entry.key.toNumber().value_or(INFINITY);
      sorted[{std::isnan(rank) ? INFINITY : rank, key}] = *value;
    }
    if (sorted.empty() && !entries.empty()) return std::nullopt;
    std::vector<std::string> items;
    items.reserve(sorted.size());
    for (const auto& [key, value] : sorted) items.push_back(jsonString(key.second) + ": " + value);
    return enclose(items, "{}", depth);
  }

  /// What a script attached to a model: its tables, tensors and texts in fields that the class does
  /// not know.
  Text textOfModule(ModuleIndex index, const Table& fields, size_t depth) {
    const Module& module = inventory_.modules()[index];
    if (graph_.isPython() || module.parent != noModule || module.info->isCriterion)
      return std::nullopt;
    std::vector<Entry> attached;
    for (const Entry& entry : fields.entries) {
      const std::string_view name = entry.key.text();
      const NodeId id = entry.value.id();
      if (name.empty() || name.starts_with('_') || module.info->kindOf(name) != FieldKind::Unknown)
        continue;
      const Table* table = graph_.table(id);
      const auto isObject = [&](const Entry& item) {
        return graph_.object(item.value.id()) != nullptr;
      };
      const bool isData =
          table && !table->entries.empty() && std::ranges::none_of(table->entries, isObject);
      if (isData || graph_.tensor(id) || entry.value.isString()) attached.push_back(entry);
    }
    return attached.empty() ? std::nullopt : textOfEntries(attached, depth);
  }

  const Inventory& inventory_;
  const Graph& graph_;
  const Progress& progress_;
  std::unordered_set<NodeId> weights_;
  std::set<NodeId> open_;
  std::set<NodeId> leftOut_;
  size_t values_ = 0;
};

}  // namespace

std::vector<std::string> writeSidecar(const Inventory& inventory, const ExportRequest& request,
                                      ExportFiles& files, const Progress& progress) {
  Writer writer(inventory, progress);
  const std::vector<Value>& roots = inventory.graph().roots;
  std::vector<std::string> items;
  bool holdsAny = false;
  for (const Value root : roots) {
    const Text text = writer.textOf(root, roots.size() > 1 ? 1 : 0);
    holdsAny = holdsAny || text;
    items.push_back(text.value_or("{}"));
  }
  if (holdsAny || request.sidecar)
    writeText(files.addCompanion(sidecarSuffix),
              (items.size() == 1 ? items[0] : enclose(items, "[]", 0)) + "\n");

  std::vector<std::string> notes;
  if (!holdsAny && request.sidecar)
    notes.emplace_back("The file holds nothing beside its weights, so the JSON is empty.");
  if (const std::set<NodeId>& left = writer.leftOut(); !left.empty()) {
    notes.push_back(
        fmt::format("The JSON leaves out {} ({}{}): functions, cycles, objects as keys and tensors "
                    "of over {} elements. "
                    "An export to safetensors with --extras has all tensors.",
                    plural(left.size(), "value"), displayPath(inventory.pathOf(*left.begin())),
                    left.size() > 1 ? ", ..." : "", formatCount(largestTensor)));
  }
  return notes;
}

}  // namespace wick
