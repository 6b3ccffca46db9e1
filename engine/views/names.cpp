#include "engine/views/names.h"

#include "engine/base/text.h"
#include "engine/catalog/conventions.h"
#include "engine/graph/path.h"
#include "engine/graph/python.h"

namespace wick {

std::string shortClassName(const Inventory& inventory, ModuleIndex module) {
  constexpr size_t longest = 80;
  return printable(unqualifiedClassName(inventory, module).substr(0, longest));
}

std::string_view unqualifiedClassName(const Inventory& inventory, ModuleIndex module) {
  const std::string_view name = inventory.classNameOf(module);
  return inventory.graph().isPython() ? name.substr(name.rfind('.') + 1) : withoutNn(name);
}

std::string moduleLabel(const Inventory& inventory, ModuleIndex module) {
  const Module& entry = inventory.modules()[module];
  return mentionLabel(inventory, entry.parent, inventory.placeOf(entry.node));
}

std::string mentionLabel(const Inventory& inventory, ModuleIndex parent, Slot slot) {
  const ModuleIndex module = inventory.moduleAt(valueAt(inventory.graph(), slot).id());
  std::string place = inventory.pathWithin(parent, slot);
  const auto shorten = [&](std::string_view before, std::string_view after, const char* prefix) {
    if (!place.starts_with(before) || !place.ends_with(after) ||
        place.find(']') != place.size() - after.size())
      return;
    place = prefix + place.substr(before.size(), place.size() - before.size() - after.size());
  };
  shorten("modules[", "]", "");
  // Early versions of nngraph keep no list of modules.
  shorten("forwardnodes[", "].data.module", "#");
  const std::string name = shortClassName(inventory, module);
  return place + (place.empty() || name.empty() ? "" : " ") + name;
}

std::string annotatedName(const Graph& graph, NodeId data) {
  constexpr size_t longest = 60;
  return printable(
      graph.field(graph.field(data, "annotations").id(), "name").text().substr(0, longest));
}

std::string shortTypeName(const Graph& graph, const Storage& storage) {
  if (!graph.isPython()) return shortTypeName(storage.type);
  const std::string dtype(dtypeOf(storage.type.scalar));
  return isOnDevice(storage) ? dtype + " " + printable(storage.location.text().substr(0, 20))
                             : dtype;
}

std::string storageClassOf(const Storage& storage) {
  return storage.isUntyped ? "torch.UntypedStorage" : storage.type.storageClass();
}

std::string shortTypeName(TensorType type) {
  std::string scalar = lowerCase(std::string(nameOf(type.scalar)));
  if (type.residence == Residence::Host) return scalar;
  const std::string device = type.residence == Residence::Cuda ? "cuda" : "cl";
  return type.scalar == Scalar::Float ? device : device + "-" + scalar;
}

std::string viewLabel(const Inventory& inventory, const View& view) {
  const std::string path = inventory.pathWithin(view.module, view.slot);
  // What tells an optimiser's tensors apart is at the end.
  constexpr std::string_view state = "[\"state\"]";
  const size_t start = view.role == Role::Optimizer ? path.find(state) : std::string::npos;
  return displayPath(start == std::string::npos ? path : path.substr(start + state.size()));
}

}  // namespace wick
