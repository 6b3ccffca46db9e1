#pragma once

#include <string_view>
#include <vector>

#include "engine/model/dataflow/dataflow.h"
#include "engine/plan/sizes.h"

namespace wick {

/// A field of a module that holds one tensor.
struct BufferPlace {
  NodeId module = noNode;
  std::string_view field;
};

/// Memory that a forward pass needs from `begin` to `end` on the clock of its Dataflow.
struct Lifetime {
  /// Several where element-wise modules may write their output over an input that is done with.
  std::vector<BufferPlace> places;
  TensorType type;
  uint32_t begin = 0;
  uint32_t end = 0;
  /// The size of each place, or 0 where it is not known.
  uint64_t bytes = 0;
  bool isScratch = false;
};

/// The outputs and scratch buffers of a forward pass that something else may use before and after.
/// That leaves out the model's own output, and the buffers of `pinned` modules (by ModuleIndex).
std::vector<Lifetime> findLifetimes(const Inventory& inventory, const Dataflow& flow,
                                    const CallShapes& shapes, const std::vector<bool>& pinned);

}  // namespace wick
