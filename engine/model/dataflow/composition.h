#pragma once

#include <vector>

#include "engine/model/dataflow/wiring.h"
#include "engine/model/inventory.h"

namespace wick {

/// The children that a module runs, and how it wires them.
struct Composition {
  /// One that routesToChildren, or Opaque where only the module's Lua code knows, or where it has
  /// no children. A known class with one child counts as a Wrapper.
  Routing routing = Routing::Opaque;
  /// In order, without replicas. One module may come several times, and may be an ancestor.
  std::vector<ModuleIndex> children;
  /// The class itself states this routing, and every child that it lists is a module. Otherwise the
  /// composition is good for a picture, but proves nothing.
  bool isCertain = false;
  /// The one child is a time step, which also takes this many of its results from the step before.
  int states = 0;
  /// Of a Graph. Those with a module are the children, in order.
  std::vector<WiredNode> nodes;
};

Composition compositionOf(const Inventory& inventory, ModuleIndex module);

}  // namespace wick
