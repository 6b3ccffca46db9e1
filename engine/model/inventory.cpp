#include "engine/model/inventory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/graph/key_groups.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {
namespace {

/// An object and its table of fields are a step each, so this is some 80 nested containers.
constexpr size_t mostSteps = 256;
constexpr size_t stepsKept = 12;

std::string pathUpTo(const Inventory& inventory, Slot slot, NodeId ancestor) {
  std::vector<Slot> slots{slot};
  while (slots.back().holder != ancestor && slots.back().holder != noNode &&
         slots.size() <= mostSteps) {
    slots.push_back(inventory.placeOf(slots.back().holder));
  }
  const bool cut = slots.size() > mostSteps;
  std::string path;
  for (size_t i = cut ? stepsKept : slots.size(); i-- > 0;)
    path += stepTo(inventory.graph(), slots[i]);
  return (cut ? "..." : "") + joinPath("", path);
}

/// Starts with a bare name, which in a state_dict is what follows the module's own prefix.
std::string pythonPathWithin(const Inventory& inventory, ModuleIndex module, Slot slot) {
  const Graph& graph = inventory.graph();
  const NodeId node = inventory.modules()[module].node;
  const KeyGroup group = keyGroupOf(graph, node).value_or(KeyGroup{graph.fieldsOf(node)});
  Slot first = slot;
  for (size_t step = 0; step < mostSteps && first.holder != noNode; ++step) {
    const Table* holder = graph.table(first.holder);
    const Table::Kind kind = holder ? holder->kind : Table::Kind::Lua;
    if (first.holder == group.dict || kind == Table::Kind::KeyIndex ||
        kind == Table::Kind::Members) {
      constexpr size_t longest = 200;
      std::string_view name = keyOf(graph, first).text();
      if (name.size() <= group.prefix.size()) break;
      name.remove_prefix(group.prefix.size());
      if (kind == Table::Kind::KeyIndex) name.remove_suffix(1);
      const std::string shown = printable(name.substr(0, longest));
      return first == slot ? shown
                           : joinPath(shown, pathUpTo(inventory, slot, valueAt(graph, first).id()));
    }
    first = inventory.placeOf(first.holder);
  }
  return pathUpTo(inventory, slot, node);
}

}  // namespace

std::string_view nameOf(Role role) {
  constexpr std::array<std::string_view, allRoles.size()> names{
      "parameter", "state", "gradient", "buffer", "optimizer", "other", "unreferenced"};
  return names[static_cast<size_t>(role)];
}

bool hasRole(Dialect dialect, Role role) {
  return dialect == Dialect::Lua ? role != Role::Optimizer
                                 : role != Role::Gradient && role != Role::Buffer;
}

std::string_view Inventory::classNameOf(ModuleIndex module) const {
  const NodeId node = modules_[module].node;
  return graph_.isPython() && dictOf(graph_, node) ? "state_dict" : graph_.className(node);
}

ModuleIndex Inventory::moduleAt(NodeId node) const {
  return node < positions_.size() && !graph_.storage(node) ? positions_[node] - 1 : noModule;
}

// noModule + 1 wraps to 0, where the file's own part starts.

std::span<const Mention> Inventory::mentionsIn(ModuleIndex module) const {
  return {mentions_.data() + mentionStarts_[module + 1],
          mentions_.data() + mentionStarts_[module + 2]};
}

std::span<const View> Inventory::viewsIn(ModuleIndex module) const {
  return {views_.data() + viewStarts_[module + 1], views_.data() + viewStarts_[module + 2]};
}

std::span<const View> Inventory::viewsUnder(ModuleIndex module) const {
  if (module == noModule) return views_;
  return {views_.data() + viewStarts_[module + 1],
          views_.data() + viewStarts_[modules_[module].end + 1]};
}

const View* Inventory::gradientOf(const View& parameter) const {
  if (parameter.module == noModule) return nullptr;
  const Module& module = modules_[parameter.module];
  const auto& listed = module.info->parameters;
  const auto fields =
      std::ranges::find(listed, keyOf(graph_, parameter.slot).text(), &ParameterFields::value);
  if (fields == listed.end()) return nullptr;
  const std::optional<Slot> slot = findField(graph_, module.node, fields->gradient);
  const Tensor* tensor = slot ? graph_.tensor(valueAt(graph_, *slot).id()) : nullptr;
  if (tensor == nullptr || tensor->isEmpty()) return nullptr;
  const std::span<const View> views = viewsIn(parameter.module);
  const auto gradient = std::ranges::find(views, *slot, &View::slot);
  return gradient == views.end() ? nullptr : &*gradient;
}

std::span<const ViewIndex> Inventory::viewsOf(NodeId storage) const {
  if (!graph_.storage(storage) || positions_[storage] == 0) return {};
  const uint32_t position = positions_[storage] - 1;
  return {viewsByStorage_.data() + storageStarts_[position],
          viewsByStorage_.data() + storageStarts_[position + 1]};
}

std::string Inventory::pathOf(Slot slot) const {
  return pathUpTo(*this, slot, noNode);
}

std::string Inventory::pathWithin(ModuleIndex module, Slot slot) const {
  if (graph_.isPython() && module != noModule) return pythonPathWithin(*this, module, slot);
  return pathUpTo(*this, slot,
                  module == noModule ? noNode : graph_.fieldsOf(modules_[module].node));
}

std::vector<ModuleIndex> Inventory::models() const {
  std::vector<ModuleIndex> found;
  for (ModuleIndex module = 0; module < modules_.size(); module = modules_[module].end) {
    if (!modules_[module].info->isCriterion) found.push_back(module);
  }
  return found;
}

ModuleIndex Inventory::modelAround(ModuleIndex module) const {
  while (modules_[module].parent != noModule) module = modules_[module].parent;
  return module;
}

ModuleIndex Inventory::chooseModule(const std::optional<std::string>& path) const {
  constexpr size_t mostListed = 12;
  const std::vector<ModuleIndex> choices = models();
  std::string problem = fmt::format("the file holds {} models", choices.size());
  if (path) {
    const Value value = valueAt(graph_, resolvePath(graph_, *path));
    if (const ModuleIndex module = moduleAt(value.id()); module != noModule) return module;
    problem =
        fmt::format("{} is not a module but {}", displayPath(*path), describeValue(graph_, value));
  } else if (choices.size() == 1) {
    return choices[0];
  }
  if (choices.empty()) throw RequestError("the file holds no model");
  std::vector<std::string> paths;
  for (size_t i = 0; i < std::min(choices.size(), mostListed); ++i) {
    paths.push_back(displayPath(pathOf(modules_[choices[i]].node)));
  }
  if (choices.size() > mostListed) paths.emplace_back("...");
  throw RequestError(
      fmt::format("{}: pass --module with one of {}", problem, fmt::join(paths, ", ")));
}

}  // namespace wick
