#include "engine/views/blocks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/model/dataflow/composition.h"
#include "engine/views/names.h"

namespace wick {
namespace {

constexpr size_t mostModules = 48;
constexpr size_t mostWidths = 5;

/// The planes or features that go in and come out of each layer on the longest way through.
struct Widths {
  const Inventory& inventory;
  std::vector<int64_t> widths;
  int sums = 0;
  /// One child may be listed any number of times.
  size_t visits = 0;

  void add(int64_t width) {
    if (width > 0 && (widths.empty() || widths.back() != width)) widths.push_back(width);
  }

  void follow(ModuleIndex module) {
    const Module& entry = inventory.modules()[module];
    const Graph& graph = inventory.graph();
    const Tensor* weight = graph.tensor(graph.field(entry.node, "weight").id());
    if (entry.info->is(Trait::WeightedSum) && weight && weight->size.size() > 1) {
      add(graph.field(entry.node, "nInputPlane").toInteger().value_or(weight->size[1]));
      add(graph.field(entry.node, "nOutputPlane").toInteger().value_or(weight->size[0]));
    }
    Composition parts = compositionOf(inventory, module);
    // A link could lead anywhere, even back here.
    std::erase_if(parts.children,
                  [&](ModuleIndex child) { return inventory.modules()[child].parent != module; });
    if (parts.children.empty() || ++visits > mostModules) return;
    if (parts.routing != Routing::Sequential) {
      return follow(std::ranges::max(parts.children, {}, [&](ModuleIndex child) {
        return inventory.modules()[child].end - child;
      }));
    }
    const ClassInfo* previous = nullptr;
    for (const ModuleIndex child : parts.children) {
      const ClassInfo* info = inventory.modules()[child].info;
      // Of the classes that take a table, only a sum may work in place.
      if (previous && previous->routing == Routing::ConcatTable &&
          info->is(Trait::MayOverwriteInput))
        ++sums;
      previous = info;
      follow(child);
    }
  }
};

}  // namespace

BlockName nameBlock(const Inventory& inventory, ModuleIndex module) {
  const Module& entry = inventory.modules()[module];
  if (inventory.graph().isPython() || entry.info->routing != Routing::Sequential ||
      entry.parent == noModule || entry.end - module > mostModules)
    return {};
  Widths walk{inventory};
  walk.follow(module);
  if (walk.widths.empty() || walk.widths.size() > mostWidths || walk.sums > 1) return {};
  return {walk.sums == 1, fmt::format("{} {}", walk.sums == 1 ? "Residual" : "Block",
                                      fmt::join(walk.widths, " > "))};
}

std::string blockLabel(const Inventory& inventory, ModuleIndex module) {
  std::string label = moduleLabel(inventory, module);
  if (const BlockName name = nameBlock(inventory, module); name.isResidual)
    label.replace(label.size() - shortClassName(inventory, module).size(), label.npos, name.text);
  return label;
}

bool areAlike(const Inventory& inventory, ModuleIndex first, ModuleIndex second) {
  const std::vector<Module>& modules = inventory.modules();
  const auto isLike = [&](const Module& a, const Module& b) {
    return a.info == b.info && a.depth == b.depth &&
           describeSettings(inventory.graph(), a.node) ==
               describeSettings(inventory.graph(), b.node);
  };
  return std::equal(modules.begin() + first, modules.begin() + modules[first].end,
                    modules.begin() + second, modules.begin() + modules[second].end, isLike);
}

}  // namespace wick
