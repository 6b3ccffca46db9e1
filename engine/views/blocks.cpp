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

/// Has no widths unless the module is a small chain.
Widths widthsOf(const Inventory& inventory, ModuleIndex module) {
  const Module& entry = inventory.modules()[module];
  Widths walk{inventory};
  if (entry.info->routing == Routing::Sequential && entry.end - module <= mostModules)
    walk.follow(module);
  if (walk.widths.size() > mostWidths || walk.sums > 1) walk.widths.clear();
  return walk;
}

BlockName nameStage(const Inventory& inventory, ModuleIndex module) {
  const std::vector<Module>& modules = inventory.modules();
  if (modules[module].info->routing != Routing::Sequential) return {};
  int64_t first = 0;
  int64_t last = 0;
  for (ModuleIndex child = module + 1; child < modules[module].end; child = modules[child].end) {
    const Widths block = widthsOf(inventory, child);
    if (block.widths.empty() || block.sums == 0) return {};
    if (first == 0) first = block.widths.front();
    last = block.widths.back();
  }
  if (first == 0) return {};
  return {BlockName::Kind::Stage, fmt::format("Stage {} > {}", first, last)};
}

}  // namespace

BlockName nameBlock(const Inventory& inventory, ModuleIndex module) {
  if (inventory.graph().isPython() || inventory.modules()[module].parent == noModule) return {};
  const Widths block = widthsOf(inventory, module);
  if (block.widths.empty()) return nameStage(inventory, module);
  const std::string widths = fmt::to_string(fmt::join(block.widths, " > "));
  if (block.sums == 0) return {BlockName::Kind::Plain, "Block " + widths};
  return {BlockName::Kind::Residual, "Residual " + widths};
}

std::string blockLabel(const Inventory& inventory, ModuleIndex module) {
  std::string label = moduleLabel(inventory, module);
  if (const BlockName name = nameBlock(inventory, module); name.replacesClass())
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
