#pragma once

#include "engine/run/input.h"

namespace wick {

/// A module that Wick can trace, and an input that it takes.
struct Probe {
  NodeId module = noNode;
  InputShape input;
  /// It is a whole model.
  bool isModel = false;
};

/// The outermost module that is `module` or lies around it, and for which an input is found.
/// See inferInput for `original`.
std::optional<Probe> probeAround(const Inventory& inventory, ModuleIndex module,
                                 const Progress& progress = {},
                                 const Inventory* original = nullptr);

}  // namespace wick
