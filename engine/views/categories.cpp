#include "engine/views/categories.h"

#include <algorithm>
#include <map>

#include "engine/base/text.h"
#include "engine/graph/key_groups.h"
#include "engine/model/field_names.h"
#include "engine/views/names.h"

namespace wick {
namespace {

constexpr size_t longestName = 80;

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

    std::array names{classOf(inventory, view), fieldNameOf(inventory, view)};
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
