#pragma once

#include <optional>
#include <unordered_map>

#include "engine/verify/compare/comparison.h"

// The forms in which modules that are built differently can be set side by side.

namespace wick {

/// Whether a field holds what a pass leaves behind: buffers, steps and cached sizes.
bool isScratch(FieldKind kind);

/// Whether a module holds nothing that a program could have attached to it.
bool isBare(const Graph& graph, const Module& module);

/// The same classes, settings, sizes and links, whatever the values of the tensors. Scratch,
/// gradients, modes and types play no part.
bool haveSameForm(const Graph& ours, NodeId a, const Graph& theirs, NodeId b);

class Forms {
public:
  explicit Forms(const Comparison& comparison) : c_(comparison) {}

  /// A file with each module converted to nn, to cudnn and back where it can be, which spells out
  /// its defaults and removes its bookkeeping. Modules keep their ids. Made on first use.
  const Graph& normal(bool ofSecond);

  /// Whether the normal forms have one class.
  bool areTwins(const ModulePair& pair);

  /// The layers that a module runs in turn, once every bare Sequential is replaced by its children
  /// and every bare Identity left out. `top` itself is opened even if it is not bare.
  std::vector<ModuleIndex> layersOf(const Inventory& inventory, ModuleIndex top);

  /// Whether a module is a Sequential, of no derived class, with at least one child.
  static bool isChain(const Inventory& inventory, ModuleIndex module);

  /// Whether a module is a bare Contiguous.
  static bool onlyCopies(const Inventory& inventory, ModuleIndex module);

  /// The size of layersOf without those that only copy, but with `module` as one layer unless it is
  /// bare.
  size_t countLayers(const Inventory& inventory, ModuleIndex module);

private:
  void addLayers(const Inventory& inventory, ModuleIndex module, int depth,
                 std::vector<ModuleIndex>& layers);

  const Comparison& c_;
  std::optional<Graph> normal_[2];
  size_t steps_ = 0;
};

}  // namespace wick
