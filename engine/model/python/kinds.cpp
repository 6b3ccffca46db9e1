#include "engine/model/python/kinds.h"

#include <algorithm>
#include <unordered_set>

#include "engine/base/error.h"
#include "engine/graph/key_groups.h"

namespace wick {
namespace {

constexpr std::string_view compiled = "_orig_mod.";

std::string_view lastPartOf(std::string_view key) {
  return key.substr(key.rfind('.') + 1);
}

bool isScriptModule(const Graph& graph, NodeId id) {
  return graph.python->kind == PythonFile::Kind::TorchScript &&
         graph.className(id).starts_with("__torch__");
}

bool holdsWeights(const Graph& graph, NodeId id) {
  const Tensor* tensor = graph.tensor(id);
  return !tensor || (isFloating(tensor->type.scalar) && !tensor->marks.isScalar);
}

std::span<const Entry> entriesOf(const Graph& graph, Value dict) {
  const Table* table = graph.table(graph.fieldsOf(dict.id()));
  return table ? std::span(table->entries) : std::span<const Entry>();
}

/// Lists a module's tensors as Module.state_dict does.
class Flattener {
public:
  explicit Flattener(const Graph& graph) : graph_(graph) {}

  std::vector<Entry> flatten(NodeId module) {
    pending_.emplace_back(module, "");
    while (!pending_.empty()) {
      const auto [next, prefix] = std::move(pending_.back());
      pending_.pop_back();
      const auto firstChild = std::ssize(pending_);
      addModule(next, prefix);
      std::reverse(pending_.begin() + firstChild, pending_.end());
    }
    return std::move(entries_);
  }

private:
  void addModule(NodeId module, const std::string& prefix) {
    spend(entriesOf(graph_, Value::node(module)).size());
    if (isScriptModule(graph_, module)) return addMembers(Value::node(module), prefix, {});
    std::unordered_set<std::string_view> unsaved;
    for (const Value name : itemsOf(graph_, graph_.field(module, "_non_persistent_buffers_set"))) {
      spend(name.text().size() + 1);
      unsaved.insert(name.text());
    }
    addMembers(graph_.field(module, "_parameters"), prefix, {});
    addMembers(graph_.field(module, "_buffers"), prefix, unsaved);
    addMembers(graph_.field(module, "_modules"), prefix, {});
  }

  void addMembers(Value dict, const std::string& prefix,
                  const std::unordered_set<std::string_view>& unsaved) {
    for (const auto& [key, value] : entriesOf(graph_, dict)) {
      spend(prefix.size() + key.text().size() + sizeof(Entry));
      if (unsaved.contains(key.text())) continue;
      const std::string name = prefix + std::string(key.text());
      if (isTensorLike(graph_, value.id())) {
        entries_.push_back({graph_.string(name), value});
      } else if (isPickledModule(graph_, value.id())) {
        pending_.emplace_back(value.id(), name + ".");
      }
    }
  }

  void spend(size_t bytes) {
    constexpr size_t mostBytes = 64 << 20;
    spent_ += bytes;
    if (spent_ > mostBytes) {
      throw LimitError(
          "a module contains itself, or has too many tensors to name, counting each use");
    }
  }

  const Graph& graph_;
  std::vector<std::pair<NodeId, std::string>> pending_;
  std::vector<Entry> entries_;
  size_t spent_ = 0;
};

}  // namespace

bool isTensorLike(const Graph& graph, NodeId id) {
  const std::string_view name = graph.className(id);
  return graph.tensor(id) || name.starts_with("torch._utils._rebuild_") ||
         name.starts_with("torch._tensor._rebuild_") || name == "torch.nn.parameter.Parameter";
}

NodeId plainTensorOf(const Graph& graph, NodeId id) {
  const auto argument = [&](Value tuple, size_t position) {
    const std::span<const Entry> entries = entriesOf(graph, tuple);
    return position < entries.size() ? entries[position].value : Value();
  };
  // A Parameter may wrap a tensor with attributes, and nothing wraps that.
  for (int depth = 0; depth < 2 && graph.object(id); ++depth) {
    const std::string_view name = graph.className(id);
    const Value arguments = partsOf(graph, *graph.object(id)).arguments;
    // A further argument holds the flags that negate or conjugate the values when they are read.
    constexpr size_t flagsPosition = 3;
    if (name.starts_with("torch._utils._rebuild_parameter") ||
        name == "torch.nn.parameter.Parameter" ||
        (name == "torch._utils._rebuild_tensor_v2" && argument(arguments, flagsPosition).isNil())) {
      id = argument(arguments, 0).id();
    } else if (name.starts_with("torch._tensor._rebuild_from_type") &&
               nameOfGlobal(argument(arguments, 0)) == "torch._utils._rebuild_tensor_v2" &&
               argument(argument(arguments, 2), flagsPosition).isNil()) {
      id = argument(argument(arguments, 2), 0).id();
    }
  }
  return graph.tensor(id) ? id : noNode;
}

bool isPickledModule(const Graph& graph, NodeId id) {
  const Table* attributes = graph.object(id) ? graph.table(graph.fieldsOf(id)) : nullptr;
  if (!attributes || attributes->kind != Table::Kind::Attributes) return false;
  return isScriptModule(graph, id) ||
         (attributes->get("_parameters").isNode() && attributes->get("_modules").isNode());
}

bool isStateDict(const Graph& graph, NodeId id) {
  const Table* dict = dictOf(graph, id);
  if (!dict || dict->kind != Table::Kind::Dict) return false;
  size_t tensors = 0;
  bool hasWeights = false;
  bool hasDots = false;
  for (const auto& [key, value] : dict->entries) {
    if (!key.isString()) return false;
    if (!isTensorLike(graph, value.id())) continue;
    ++tensors;
    hasWeights = hasWeights || holdsWeights(graph, value.id());
    hasDots = hasDots || key.text().substr(0, 1000).find('.') != std::string_view::npos;
  }
  const Object* object = graph.object(id);
  const NodeId state = object ? object->extra[stateSlot].id() : noNode;
  const bool isMarked =
      graph.field(state, "_metadata").isNode() ||
      (graph.python->kind == PythonFile::Kind::Safetensors && id == graph.roots[0].id());
  return tensors > 0 && (isMarked || (hasWeights && (hasDots || tensors == dict->entries.size())));
}

bool isOptimizer(const Graph& graph, NodeId id) {
  const Table* groups = graph.table(graph.field(id, "param_groups").id());
  return groups && groups->isSequence() && graph.field(id, "state").isNode();
}

bool holdsOnlyOptimizers(const Graph& graph, NodeId id) {
  const std::span<const Entry> entries = entriesOf(graph, Value::node(id));
  const auto holdsOne = [&](const Entry& entry) { return isOptimizer(graph, entry.value.id()); };
  return isOptimizer(graph, id) || (!entries.empty() && std::ranges::all_of(entries, holdsOne));
}

NodeId metadataTableOf(const Graph& graph, NodeId stateDict) {
  const Object* object = graph.object(stateDict);
  const NodeId state = object ? object->extra[stateSlot].id() : noNode;
  for (const char* name : {"_metadata", "__metadata__"}) {
    const NodeId dict = graph.field(state, name).id();
    if (dictOf(graph, dict)) return graph.fieldsOf(dict);
  }
  return noNode;
}

bool namesState(std::string_view key) {
  constexpr std::string_view names[]{"inv_freq", "masked_bias", "mask", "position_ids"};
  const std::string_view last = lastPartOf(key);
  return last.starts_with("running_") || last.ends_with("_mask") || namesCount(key) ||
         std::ranges::count(names, last) > 0;
}

bool namesCount(std::string_view key) {
  constexpr std::string_view names[]{
      "step", "steps",     "count",       "counts",     "epoch",
      "iter", "iteration", "num_updates", "n_averaged", "num_batches_tracked"};
  const std::string_view last = lastPartOf(key);
  return last.ends_with("_step") || last.ends_with("_steps") || last.ends_with("_count") ||
         last.ends_with("_counts") || std::ranges::count(names, last) > 0;
}

std::vector<Entry> stateDictOf(const Graph& graph, NodeId module) {
  if (isPickledModule(graph, module)) return Flattener(graph).flatten(module);
  const KeyGroup group = keyGroupOf(graph, module).value_or(KeyGroup{graph.fieldsOf(module)});
  std::vector<Entry> entries;
  for (const auto& [key, value] : entriesOf(graph, Value::node(group.dict))) {
    if (!group.holds(key)) continue;
    entries.push_back({group.prefix.empty()
                           ? key
                           : graph.string(key.text().substr(group.prefix.size()), key.kind()),
                       value});
  }
  return entries;
}

std::string wrapperPrefixOf(const Table& dict) {
  constexpr size_t mostWrappers = 8;
  std::string prefix;
  for (size_t round = 0; round < mostWrappers && !dict.entries.empty(); ++round) {
    for (const std::string_view wrapper : {std::string_view("module."), compiled}) {
      const std::string longer = prefix + std::string(wrapper);
      const auto has = [&](const Entry& entry) { return entry.key.text().starts_with(longer); };
      if (std::ranges::all_of(dict.entries, has)) prefix = longer;
    }
  }
  return prefix;
}

std::string unwrappedKey(std::string_view key, std::string_view prefix) {
  if (key.starts_with(prefix)) key.remove_prefix(prefix.size());
  std::string result;
  while (!key.empty()) {
    const std::string_view part = key.substr(0, std::min(key.find('.'), key.size() - 1) + 1);
    if (part != compiled) result += part;
    key.remove_prefix(part.size());
  }
  return result;
}

}  // namespace wick
