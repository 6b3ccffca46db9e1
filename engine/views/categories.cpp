#include "engine/views/categories.h"

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/graph/key_groups.h"
#include "engine/views/names.h"

namespace wick {
namespace {

constexpr size_t longestName = 80;

/// The last part of a dotted key that is no number: "q_proj" for "layers.3.q_proj.".
std::string_view lastWordOf(std::string_view key) {
  key = key.substr(0, key.find_last_not_of(".0123456789") == key.npos
                          ? 0
                          : key.find('.', key.find_last_not_of(".0123456789")));
  return key.substr(key.rfind('.') + 1);
}

/// In a Torch7 module, its own field that leads to the view: "output" for `output[2]`. Elsewhere
/// the nearest name: "exp_avg" for `state[3].exp_avg`.
std::string_view fieldOf(const Inventory& inventory, const View& view) {
  constexpr int mostSteps = 16;
  const Graph& graph = inventory.graph();
  const bool wantsNearest = graph.isPython() || view.module == noModule;
  std::string_view name;
  Slot slot = view.slot;
  for (int step = 0; step < mostSteps && slot.holder != noNode; ++step) {
    const Table* table = graph.table(slot.holder);
    const Value key = table && !table->isSequence() ? keyOf(graph, slot) : Value();
    if (key.isString()) name = graph.isPython() ? lastWordOf(key.text()) : key.text();
    if (wantsNearest ? !name.empty() : inventory.moduleAt(slot.holder) != noModule) break;
    slot = inventory.placeOf(slot.holder);
  }
  return name.empty() ? "without a name" : name;
}

/// A state_dict has no classes, so the names of its modules stand in for them.
std::string_view classOf(const Inventory& inventory, const View& view) {
  if (view.module == noModule) return "outside the models";
  const auto group = keyGroupOf(inventory.graph(), inventory.modules()[view.module].node);
  if (!group) return unqualifiedClassName(inventory, view.module);
  const std::string_view name = lastWordOf(group->prefix);
  return name.empty() ? "numbered layers" : name;
}

/// A category while views are added to it, module by module.
struct Draft {
  Category category;
  ModuleIndex lastLayer = noModule;
  std::map<std::string_view, Draft> parts;

  void add(const RoleBytes& bytes, ModuleIndex layer) {
    category.bytes += bytes;
    if (layer != noModule && std::exchange(lastLayer, layer) != layer) ++category.layers;
  }

  Category finish(std::string_view name, const Accounting& accounting) {
    category.name = printable(name.substr(0, longestName));
    for (auto& [partName, part] : parts)
      category.parts.push_back(part.finish(partName, accounting));
    std::ranges::stable_sort(category.parts, std::greater(),
                             [](const Category& part) { return part.bytes.total(); });
    std::ranges::stable_sort(category.views, std::greater(),
                             [&](ViewIndex view) { return accounting.ofView(view).total(); });
    return std::move(category);
  }
};

}  // namespace

std::string Category::spread() const {
  return layers == 0 ? "" : "in " + plural(layers, "layer");
}

Category categorise(const Inventory& inventory, const Accounting& accounting, Grouping grouping,
                    const Progress& progress) {
  Draft file;
  file.category.bytes = accounting.file();
  for (const View& view : inventory.views()) {
    const ViewIndex index = inventory.indexOf(view);
    if (index % 65536 == 0) progress.report("Grouping", index, inventory.views().size());
    const RoleBytes bytes = accounting.ofView(index);
    const bool inClone = view.module != noModule && inventory.modules()[view.module].inClone;
    if (inClone ? bytes.total() == 0 : isAlias(inventory, accounting, index)) continue;

    std::array names{classOf(inventory, view), fieldOf(inventory, view)};
    if (grouping == Grouping::Field) std::swap(names[0], names[1]);
    const Storage* storage = inventory.graph().storage(view.storage);
    const ModuleIndex layer = !inClone && storage && storage->count > 0 ? view.module : noModule;
    Draft& outer = file.parts[names[0]];
    Draft& inner = outer.parts[names[1]];
    outer.add(bytes, layer);
    inner.add(bytes, layer);
    if (inClone) {
      inner.parts["in time-step clones"].add(bytes, noModule);
    } else {
      inner.category.views.push_back(index);
    }
  }
  return file.finish("File", accounting);
}

bool isAlias(const Inventory& inventory, const Accounting& accounting, ViewIndex index) {
  // Keeps the search short where thousands of modules share one storage.
  constexpr ptrdiff_t mostCandidates = 256;
  const View& view = inventory.views()[index];
  if (view.role != Role::Buffer || view.module == noModule || accounting.ofView(index).total() > 0)
    return false;
  const std::span<const View> under = inventory.viewsUnder(view.module);
  const ViewIndex first = inventory.indexOf(under.front()) + inventory.viewsIn(view.module).size();
  const std::span<const ViewIndex> sharers = inventory.viewsOf(view.storage);
  const auto begin = std::ranges::lower_bound(sharers, first);
  const auto end = std::ranges::upper_bound(sharers, inventory.indexOf(under.back()));
  return std::any_of(begin, begin + std::min(end - begin, mostCandidates),
                     [&](ViewIndex other) { return inventory.views()[other].node == view.node; });
}

}  // namespace wick
