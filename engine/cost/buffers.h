#pragma once

#include <map>
#include <vector>

#include "engine/layers/trace.h"
#include "engine/model/inventory.h"

namespace wick {

/// The memory that one field of a module owns, in all its clones together.
struct BufferCost {
  std::string_view field;
  TensorType type;
  /// In elements, after a forward pass in evaluation, and after both passes in training.
  int64_t inference = 0;
  int64_t training = 0;
  /// The same in the largest clone alone.
  int64_t trainingInOne = 0;

  uint64_t bytesOf(int64_t elements) const {
    return checkedMultiply(elements, static_cast<int64_t>(widthOf(type.scalar)));
  }
};

/// What Torch7 would hold in the buffers of each module after the passes of a trace, from a cleared
/// state. The input and the gradOutput count under the model's `_input` and `_gradOutput`, as far
/// as a module keeps a view of them.
std::map<ModuleIndex, std::vector<BufferCost>> forecastBuffers(const Inventory& inventory,
                                                               const layers::Trace& trace);

}  // namespace wick
