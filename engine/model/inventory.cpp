#include "engine/model/inventory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/error.h"
#include "engine/graph/path.h"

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

}  // namespace

std::string_view nameOf(Role role) {
  constexpr std::array<std::string_view, allRoles.size()> names{
      "parameter", "state", "gradient", "buffer", "other", "unreferenced"};
  return names[static_cast<size_t>(role)];
}

ModuleIndex Inventory::moduleAt(NodeId node) const {
  return node < positions_.size() && !graph_.storage(node) ? positions_[node] : noModule;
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
  if (!graph_.storage(storage) || positions_[storage] == UINT32_MAX) return {};
  const uint32_t position = positions_[storage];
  return {viewsByStorage_.data() + storageStarts_[position],
          viewsByStorage_.data() + storageStarts_[position + 1]};
}

std::string Inventory::pathOf(Slot slot) const {
  return pathUpTo(*this, slot, noNode);
}

std::string Inventory::pathWithin(ModuleIndex module, Slot slot) const {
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
